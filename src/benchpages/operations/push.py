"""`push-results`: store the runs of some files."""

import os.path
from collections.abc import Sequence
from pathlib import Path

from benchpages.errors import InputError
from benchpages.model import Run, Submission, commits_of
from benchpages.project.intake import IntakeOptions, settle
from benchpages.project.profiles import given_profiles, stored_runs_with
from benchpages.project.project import Project
from benchpages.project.provenance import Provenance
from benchpages.project.storing import Pushed, push_profiles, push_submissions
from benchpages.readers.discovery import read_paths


def push_results(
    project: Project,
    paths: Sequence[Path],
    options: IntakeOptions,
    *,
    commit: str | None = None,
    attach: Sequence[Path] = (),
    profiles: Sequence[str] = (),
    dry_run: bool = False,
) -> Pushed:
    """`profiles` are BENCHMARK=FILE."""
    folder, named = _default_folder(project), [_named_profile(text) for text in profiles]
    if paths or folder.exists():
        found = read_paths(paths or [folder], options.input_format, [file for _, file in named])
        submissions = settle(found, project.settings, options)
    elif named and not attach:
        return _push_to_stored_runs(project, named, options, commit, dry_run)
    elif attach and not named:
        submissions = settle([Submission(Run(), str(attach[0]))], project.settings, options)
    else:
        raise InputError(f"{folder}: no such folder. Name the files or folders that your harness wrote.")
    if not named:
        return push_submissions(project, submissions, commit=commit, attach=attach, dry_run=dry_run)
    listed = list(submissions)
    runs = [submission.run for submission in listed]
    # asv's folder keeps every commit's results, so there --commit says whose profile this is.
    if commit and not (paths or attach) and len(commits_of(runs)) > 1:
        return _push_to_stored_runs(project, named, options, commit, dry_run)
    given = given_profiles(named, runs)
    return push_submissions(project, listed, commit=commit, attach=attach, profiles=given, dry_run=dry_run)


def _default_folder(project: Project) -> Path:
    """A configured folder is an absolute path. The default one is looked for here, then at the root."""
    here = project.start / project.settings.results_dir
    return here if here.exists() else project.root / project.settings.results_dir


def _named_profile(text: str) -> tuple[str, Path]:
    """Both a benchmark's name and a path may hold a `=`, so the text is cut where the rest is a file."""
    cuts = [(text[:at], Path(text[at + 1 :])) for at, sign in enumerate(text) if sign == "=" and at]
    if not cuts or text.endswith("="):
        raise InputError(
            f"--profile {text}: is not BENCHMARK=FILE. Write, for example, --profile sort=cpu.prof."
        )
    return next((cut for cut in cuts if os.path.exists(cut[1])), cuts[-1])  # noqa: PTH110 (for long names)


def _push_to_stored_runs(
    project: Project, named: list[tuple[str, Path]], options: IntakeOptions, commit: str | None, dry_run: bool
) -> Pushed:
    settings = project.settings
    sha = Provenance(project, commit, measured_here=False).place(Submission(Run(), "--profile"))
    runs = stored_runs_with(project, sha, options.machine or settings.machine, settings.env | options.env)
    places = sorted({", ".join([run.machine, *map("=".join, run.env.items())]) for _, run in runs})
    if len(places) != 1:
        problem = f"has results of {'; '.join(places)}" if places else "has no results of that machine"
        raise InputError(
            f"--profile: commit {sha[:12]} {problem}. Name the files that your harness wrote, or choose "
            "stored ones with --commit, --machine and --env."
        )
    given = given_profiles(named, [run for _, run in runs])
    return push_profiles(project, [(file, run, given) for file, run in runs], dry_run)
