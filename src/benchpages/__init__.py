"""Continuous benchmarking with nothing but git and a static host."""

from os import PathLike
from typing import TYPE_CHECKING

from benchpages.errors import BenchpagesError

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["BenchpagesError", "load_history"]


def load_history(
    repo: str | PathLike[str] = ".", *, remote: str | None = None, results_branch: str | None = None
) -> "pd.DataFrame":
    """Every stored point, with the columns of `benchpages export`."""
    from pathlib import Path

    from benchpages.history.tidy import tidy_frame
    from benchpages.project.histories import whole_history
    from benchpages.project.project import open_project

    with open_project(Path(repo), remote=remote, results_branch=results_branch) as project:
        return tidy_frame(whole_history(project, keep_everything=True))
