"""What the site lists by commit: changes, failures, breaks and changes of hardware.

The overview counts these events and the page of changes lists them, so a count equals what its link opens.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from benchpages import ratios
from benchpages.analysis.events import worst_first
from benchpages.analysis.findings import Analysis, Change
from benchpages.history.model import Commit, History
from benchpages.site.data.sheets import Sheet

# `ended` is an open regression in a series that is no longer measured.
ChangeKind = Literal["open", "ended", "unconfirmed", "accepted", "recovered", "improved"]


class Notice(NamedTuple):
    """Something that is no step in a series' values. `row` is None where it concerns the whole table."""

    kind: Literal["failing", "break", "hardware", "runners"]
    # Its index in `History.commits`.
    commit: int
    table: int
    row: int | None
    reason: str = ""


@dataclass(frozen=True)
class SiteEvent:
    """Changes that share a cause, worst first."""

    commit: Commit
    changes: list[Change]
    note: str = ""
    unconfirmed: bool = False

    def kind_of(self, change: Change) -> ChangeKind:
        if self.unconfirmed:
            return "unconfirmed"
        if change.verdict == "improvement":
            return "improved"
        return "ended" if change.state == "open" and change.ended else change.state

    def only(self, kind: ChangeKind) -> "SiteEvent":
        kept = [change for change in self.changes if self.kind_of(change) == kind]
        return SiteEvent(self.commit, kept, self.note, self.unconfirmed)

    @property
    def span(self) -> tuple[Commit, Commit]:
        """The commit before the first suspect of any of its changes, and the last suspect."""
        return (
            min((change.before_commit for change in self.changes), key=lambda commit: commit.position),
            max((change.commit for change in self.changes), key=lambda commit: commit.position),
        )

    @property
    def before_commit(self) -> Commit:
        return self.span[0]

    @property
    def by_benchmark(self) -> list[list[Change]]:
        """With the params and environments of each benchmark folded together."""
        groups = defaultdict(list)
        for change in self.changes:
            groups[change.series.benchmark, change.series.metric].append(change)
        return list(groups.values())


def events_of(analysis: Analysis) -> list[SiteEvent]:
    """Oldest first, and then the jumps that are too new to confirm."""
    jumps = defaultdict(list)
    for change in analysis.unconfirmed:
        jumps[change.commit].append(change)
    return [
        *(SiteEvent(event.commit, event.changes, event.note) for event in analysis.events),
        *(SiteEvent(at, sorted(found, key=worst_first), unconfirmed=True) for at, found in jumps.items()),
    ]


def of_kind(events: list[SiteEvent], kind: ChangeKind) -> list[SiteEvent]:
    """The events cut down to their changes of one kind, in the order of `benchpages changes`: worst first."""
    found = [part for event in events if (part := event.only(kind)).changes]
    return sorted(found, key=lambda event: worst_first(event.changes[0]))


def failures_of(sheets: list[Sheet]) -> Iterator[Notice]:
    """What fails now, each at the commit since which it has."""
    for number, sheet in enumerate(sheets):
        table = sheet.table
        if sheet.retired or not sheet.drawn:
            continue
        newest = next(run for run in reversed(table.runs) if run.column < sheet.drawn)
        if newest.header.failure:
            yield Notice("failing", int(table.commits[newest.column]), number, None, newest.header.failure)
        for row in np.flatnonzero(sheet.failing_since >= 0).tolist():
            yield Notice("failing", int(table.commits[sheet.failing_since[row]]), number, row)


def breaks_in(sheets: list[Sheet]) -> Iterator[Notice]:
    for number, sheet in enumerate(sheets):
        for row, breaks in sheet.breaks.items():
            yield from (Notice("break", commit, number, row, reason) for commit, reason in breaks)


def host_changes(history: History, analysis: Analysis) -> Iterator[Notice]:
    """Where series moved with the hardware or the runners. That is not held against the code."""

    def moved(ratio: float) -> str:
        return f"The usual timings moved by {ratios.ratio_text(ratio)}."

    for one in analysis.hardware_changes:
        reason = f"From {one.before} to {one.after}. {moved(one.ratio)}"
        yield Notice("hardware", history.commit_index[one.commit.sha], one.table, None, reason)
    for other in analysis.runner_changes:
        reason = f"Other runners, known only by their timings, became the usual ones. {moved(other.ratio)}"
        yield Notice("runners", history.commit_index[other.commit.sha], other.table, None, reason)
