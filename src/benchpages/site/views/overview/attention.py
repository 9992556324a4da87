"""What a maintainer should look at first: failures and open regressions, folded by commit."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from benchpages.analysis.model import Analysis, Change, Event
from benchpages.history.model import Commit, History
from benchpages.model import Series
from benchpages.site import sparklines
from benchpages.site.data.sheets import Sheet

# A change's small chart shows this many points on each side.
POINTS_AROUND = 20


@dataclass(frozen=True)
class Failure:
    """What has failed ever since a commit."""

    commit: Commit
    series: list[tuple[Series, Sheet]]
    # Runs that gave no results, and why.
    runs: list[tuple[str, Sheet]]


@dataclass(frozen=True)
class Attention:
    """Newest first, and only of series that are still measured."""

    failures: list[Failure]
    regressions: list[tuple[Event, list[Change]]]
    unconfirmed: list[Change]
    # Open regressions of series that have ended: nobody can mend them.
    ended: int
    # Good news: the largest improvement of each commit.
    improvements: list[Change]

    @property
    def failing(self) -> int:
        return sum(len(failure.series) + len(failure.runs) for failure in self.failures)

    @property
    def regressed(self) -> int:
        return sum(len(changes) for _, changes in self.regressions)


def attention_of(history: History, analysis: Analysis, sheets: list[Sheet]) -> Attention:
    def live(changes: list[Change]) -> list[Change]:
        return [change for change in changes if not change.ended]

    events = [(event, live(event.open_regressions)) for event in reversed(analysis.events)]
    improvements = [
        live([one for one in event.changes if (one.verdict, one.state) == ("improvement", "open")])
        for event, _ in events
    ]
    return Attention(
        failures=_failures(history, sheets),
        regressions=[(event, changes) for event, changes in events if changes],
        unconfirmed=[change for change in analysis.unconfirmed if change.verdict == "regression"],
        ended=sum(len(event.open_regressions) - len(changes) for event, changes in events),
        improvements=[max(gains, key=lambda change: change.size) for gains in improvements if gains],
    )


def _failures(history: History, sheets: list[Sheet]) -> list[Failure]:
    series, runs = defaultdict(list), defaultdict(list)
    for sheet in sheets:
        table = sheet.table
        if sheet.retired or not sheet.drawn:
            continue
        for row in np.flatnonzero(sheet.failing_since >= 0).tolist():
            series[int(table.commits[sheet.failing_since[row]])].append((table.series[row], sheet))
        newest = next(run for run in reversed(table.runs) if run.column < sheet.drawn)
        if newest.header.failure:
            runs[int(table.commits[newest.column])].append((newest.header.failure, sheet))
    return [
        Failure(history.commits[index], series[index], runs[index])
        for index in sorted({*series, *runs}, reverse=True)
    ]


def around(history: History, change: Change) -> tuple[str, str]:
    """Two sparklines on one scale: up to the change, and from the point before it on."""
    table = history.tables[change.table]
    values = table.points.values[change.row]
    column = int(np.searchsorted(table.commits, history.commit_index[change.commit.sha]))
    alike = table.epochs[change.row] == table.epochs[change.row, column]
    columns = np.flatnonzero(table.on_line & alike & ~np.isnan(values))
    before, after = columns[columns < column][-POINTS_AROUND:], columns[columns >= column][:POINTS_AROUND]
    [line] = sparklines.encode(sparklines.proportional(values[None, [*before, *after]]), least_span=0.1)
    joint = max(len(before) - 1, 0)
    return line[: len(before)].ljust(len(line), "."), line[joint:].rjust(len(line), ".")
