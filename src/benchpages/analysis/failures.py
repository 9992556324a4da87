"""Benchmarks that have begun to fail on the branch, and why."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from benchpages.analysis.findings import Failure
from benchpages.analysis.policy import row_rules
from benchpages.config.settings import Settings
from benchpages.history.model import ABSENT, FAILED, OK, History, Table
from benchpages.history.retirement import is_retired
from benchpages.model import RunHeader, Series


def reason_of(series: Series, runs: Sequence[RunHeader]) -> str:
    """What the harness said of this benchmark in these runs, or else of a whole run."""
    reasons = [*(run.reasons.get(series.name) for run in runs), *(run.failure for run in runs)]
    return next(filter(None, reasons), "")


def open_failures(history: History, settings: Settings) -> list[Failure]:
    """Of benchmarks that once had a value, and have none at their machine's newest commit. Oldest first."""
    found: dict[int, dict[Series, str]] = defaultdict(dict)
    for table in history.tables:
        if table.on_line.any() and not is_retired(history, table):
            for column, series, reason in _failing(table.by_time, settings):
                found[int(table.by_time.commits[column])][series] = reason
    return [Failure(history.commits[index], found[index]) for index in sorted(found)]


def _failing(table: Table, settings: Settings) -> Iterator[tuple[int, Series, str]]:
    """Each failing benchmark once, however many metrics it has, with the column since which it has failed."""
    line, status = np.flatnonzero(table.on_line), table.points.status
    newest = [run.header for run in table.runs if run.column == line[-1]]
    crashed = np.isin(line, [run.column for run in table.runs if run.header.failure])
    suspects = status[:, line[-1]] == FAILED
    if crashed[-1]:
        # What the last whole run measured, and the newest did not reach. The others were removed earlier.
        last_whole = line[~crashed][-1] if not crashed.all() else line[0]
        suspects = suspects | ((status[:, line[-1]] == ABSENT) & (status[:, last_whole] == OK))
    rows = np.flatnonzero(suspects).tolist()
    alert = row_rules(settings, [table.series[row] for row in rows]).alert
    named = set()
    for row in compress(rows, alert):
        series, own = table.series[row], status[row][line]
        valued = np.flatnonzero(own == OK)
        if len(valued) and series.name not in named:
            named.add(series.name)
            start = valued[-1] + 1
            broken = (own[start:] == FAILED) | (crashed[start:] & (own[start:] == ABSENT))
            yield int(line[start + broken.argmax()]), series, reason_of(series, newest)
