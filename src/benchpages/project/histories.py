"""Loading a project's history from its store: all of it, or the little that a comparison needs."""

import logging
from collections.abc import Collection, Sequence

from benchpages.git.graph import Graph
from benchpages.history.build import build_history, ruled_columns
from benchpages.history.columns import Layouts, RunColumns
from benchpages.history.loading import load_runs
from benchpages.history.model import History
from benchpages.history.order import warn_of_side_commits
from benchpages.history.rules import ReadingRules
from benchpages.model import Run
from benchpages.project.project import Project
from benchpages.store.layout import RunFile

log = logging.getLogger(__name__)


def whole_history(project: Project, branch: str | None = None, keep_everything: bool = False) -> History:
    store = project.store
    store.warn_of_gaps()
    runs = _read(project, store.listing.runs, keep_everything)
    graph = usable_graph(project, branch, store.commits)
    history = build_history(runs, project.settings, graph, limited=not keep_everything)
    warn_of_strays([history], runs)
    return history


def recent_history(project: Project, base: str, head: str, window: int, extra: Sequence[Run] = ()) -> History:
    """Of those two commits, the last `window` measured ones up to the base, and runs in memory."""
    graph = project.graph(wanted=(base, head))
    measured = project.store.commits
    before: list[str] = []
    if graph:
        end, head_position = graph.fork_position(base), graph.positions.get(head, len(graph.line))
        line = graph.line[: min(end if end >= 0 else len(graph.line), head_position) + 1]
        before = [commit for commit in line if commit in measured][-window:] if window else []
    runs = _read(project, project.store.runs_of([*before, base, head]), keep_everything=False)
    return build_history(runs + ruled_columns(extra, project.settings), project.settings, graph)


def usable_graph(
    project: Project, branch: str | None, commits: Collection[str], public: bool = False
) -> Graph | None:
    """The branch's graph; or None, with a warning, if git knows none of the measured commits."""
    graph = project.graph(branch, commits, public)
    if not commits or (graph and any(commit in project.commit_graph.nodes for commit in commits)):
        return graph
    log.warning(
        "git knows none of the measured commits here, so their stored dates order them. "
        "For git's own order, run this in the project's checkout."
    )
    return None


def warn_of_strays(histories: Sequence[History], runs: Sequence[RunColumns]) -> None:
    """Warn of measured commits that are on no charted branch and belong to no pull request."""
    expected = {run.header.commit for run in runs if run.header.ci and run.header.ci.base}
    expected |= {c.sha for history in histories[1:] for c in history.commits if c.place != "side"}
    warn_of_side_commits(histories[0].commits, histories[0].branch, expected)


def _read(project: Project, files: Sequence[RunFile], keep_everything: bool) -> list[RunColumns]:
    layouts = Layouts()
    return load_runs(project.store, files, ReadingRules(project.settings, layouts, keep_everything), layouts)
