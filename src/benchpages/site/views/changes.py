"""The events that the page of changes lists."""

from collections import defaultdict

from benchpages.analysis.model import Analysis, Change
from benchpages.analysis.policy import accept_rule
from benchpages.history.model import Commit, History
from benchpages.site.data.files import Writing, write_data
from benchpages.site.data.sheets import Sheet

MOST_SUSPECTS = 10


def write_changes(history: History, analysis: Analysis, sheets: list[Sheet]) -> Writing[str]:
    return write_data("found", "changes", _events(history, analysis, sheets))


def step_of(history: History, change: Change, unconfirmed: bool) -> dict[str, object]:
    return {
        "from": history.commit_index[change.before_commit.sha],
        "at": history.commit_index[change.commit.sha],
        "before": change.before,
        "after": change.after,
        "ratio": change.ratio,
        "verdict": change.verdict,
        "state": "unconfirmed" if unconfirmed else change.state,
        "confidence": round(change.confidence, 2),
        "gradual": change.gradual,
    }


def _events(history: History, analysis: Analysis, sheets: list[Sheet]) -> list[dict[str, object]]:
    """Newest first. Unconfirmed jumps are folded by commit as well."""

    def event(
        before: Commit, commit: Commit, changes: list[Change], note: str, young: bool
    ) -> dict[str, object]:
        first = max(before.position + 1, commit.position + 1 - MOST_SUSPECTS)
        regressions = [change.series for change in changes if change.verdict == "regression"]
        return {
            "from": history.commit_index[before.sha],
            "at": history.commit_index[commit.sha],
            "note": note,
            "suspects": [(one.sha, one.subject) for one in history.line[first : commit.position + 1]],
            "rule": accept_rule(commit.sha, regressions) if regressions and not young else "",
            "changes": [_named(sheets, change) | step_of(history, change, young) for change in changes],
        }

    jumps = defaultdict(list)
    for change in sorted(analysis.unconfirmed, key=lambda one: (-one.commit.position, -one.size)):
        jumps[change.commit].append(change)
    return [event(found[0].before_commit, commit, found, "", True) for commit, found in jumps.items()] + [
        event(one.before_commit, one.commit, one.changes, one.note, False)
        for one in reversed(analysis.events)
    ]


def _named(sheets: list[Sheet], change: Change) -> dict[str, object]:
    sheet = sheets[change.table]
    return {
        "benchmark": change.series.benchmark,
        "params": change.series.params,
        "metric": change.series.metric,
        "unit": change.unit,
        "table": change.table,
        "slot": sheet.slots[change.row],
        "live": not change.ended,
    }
