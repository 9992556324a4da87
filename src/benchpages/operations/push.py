"""`push-results`: store the runs of some files."""

from collections.abc import Sequence
from pathlib import Path

from benchpages.errors import InputError
from benchpages.model import Run, Submission
from benchpages.project.intake import IntakeOptions, read_runs, settle
from benchpages.project.project import Project
from benchpages.project.storing import Pushed, push_submissions


def push_results(
    project: Project,
    paths: Sequence[Path],
    options: IntakeOptions,
    *,
    commit: str | None = None,
    attach: Sequence[Path] = (),
    dry_run: bool = False,
) -> Pushed:
    folder = _default_folder(project)
    if paths or folder.exists():
        submissions = read_runs(paths or [folder], project.settings, options)
    elif attach:
        submissions = settle([Submission(Run(), str(attach[0]))], project.settings, options)
    else:
        raise InputError(f"{folder}: no such folder. Name the files or folders that your harness wrote.")
    return push_submissions(project, submissions, commit=commit, attach=attach, dry_run=dry_run)


def _default_folder(project: Project) -> Path:
    """A configured folder is an absolute path. The default one is looked for here, then at the root."""
    here = project.start / project.settings.results_dir
    return here if here.exists() else project.root / project.settings.results_dir
