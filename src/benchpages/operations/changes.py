"""`changes`: what changed along a branch."""

import logging
from dataclasses import replace

from benchpages.analysis.budgets import Breach, breaches
from benchpages.analysis.changes import analyse
from benchpages.analysis.findings import Analysis, Change, Event
from benchpages.analysis.limits import idle_budgets, limits_of
from benchpages.errors import InputError
from benchpages.history.model import History
from benchpages.project.histories import whole_history
from benchpages.project.project import Project

log = logging.getLogger(__name__)


def find_breaches(project: Project, history: History) -> list[Breach]:
    """A budget holds for the newest commit, however long ago it was passed."""
    for rule in idle_budgets(history, project.settings):
        log.warning(
            f"The budget for `{rule.benchmark}` matches no series, so it has no effect. Check its names."
        )
    return breaches(history, limits_of(history, project.settings))


def has_open_trouble(analysis: Analysis) -> bool:
    """Whether a series that is still measured has an open regression, or a benchmark has begun to fail."""
    return bool(analysis.failures) or any(
        not change.ended for event in analysis.events for change in event.open_regressions
    )


def _is_after(found: Change | Event, position: int) -> bool:
    """What moved while the branch was idle at a commit came after that commit."""
    return found.commit.position + bool(found.idle) > position


def find_changes(
    project: Project, branch: str | None, since: str | None, warn: bool = True
) -> tuple[History, Analysis]:
    """The whole history is analysed; `since` only leaves out what was found up to that revision."""
    history = whole_history(project, branch)
    analysis = analyse(history, project.settings, warn=warn, package_lists=project.packages.lists)
    if since is None:
        return history, analysis
    start = history.position(project.resolve(since))
    if start is None:
        raise InputError(f"--since {since}: is not on the branch. Give one of its commits or tags.")
    return history, replace(
        analysis,
        changes=[one for one in analysis.changes if _is_after(one, start)],
        events=[one for one in analysis.events if _is_after(one, start)],
        unconfirmed=[one for one in analysis.unconfirmed if _is_after(one, start)],
        hardware_changes=[one for one in analysis.hardware_changes if one.commit.position > start],
        runner_changes=[one for one in analysis.runner_changes if one.commit.position > start],
        failures=[one for one in analysis.failures if one.commit.position > start],
        renames=[one for one in analysis.renames if one.commit.position > start],
    )
