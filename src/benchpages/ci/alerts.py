"""Which events are news, and how an event that was announced is known again."""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple, Self

from benchpages.analysis.findings import Event
from benchpages.history.model import History
from benchpages.model import Series
from benchpages.reports.wording import short
from benchpages.text import counted

# An event is new while it is among this many measured commits of its machine. Turning alerts on raises
# none for the years before.
NEW_FOR_COMMITS = 30
# More runs can move the estimate of where a step is, by up to about this many measured commits.
DRIFT_COMMITS = 3
MAX_SERIES_MARKED = 200
_MARKER = re.compile(r"<!-- benchpages:event ([0-9a-f]+)\.\.([0-9a-f]+) ([0-9a-f,]*) -->")


class Marker(NamedTuple):
    """An event as it was when it was announced: its range of commits, and a hash of each of its series."""

    before: str
    commit: str
    series: tuple[str, ...]

    @classmethod
    def of(cls, event: Event) -> Self:
        hashes = series_hashes(change.series for change in event.open_regressions)
        return cls(event.before_commit.sha, event.commit.sha, tuple(hashes[:MAX_SERIES_MARKED]))

    @classmethod
    def at_start_of(cls, text: str) -> Self | None:
        found = _MARKER.match(text)
        return cls(found[1], found[2], tuple(found[3].split(","))) if found else None

    def __str__(self) -> str:
        return f"<!-- benchpages:event {self.before}..{self.commit} {','.join(self.series)} -->"

    def is_about(self, event: Event, history: History) -> bool:
        """Its suspects overlap, as after a bisection, or the same series stepped at nearly that commit."""
        before, after = history.position(self.before), history.position(self.commit)
        if before is None or after is None:
            return self.commit == event.commit.sha
        start, end = max(before, event.before_commit.position), min(after, event.commit.position)
        if start < end:
            return True
        if set(self.series).isdisjoint(series_hashes(change.series for change in event.regressions)):
            return False
        return sum(end <= position <= start for position in _measured(history, event)) <= DRIFT_COMMITS


def new_events(history: History, events: list[Event]) -> list[Event]:
    """Those with an open regression, oldest first."""
    fresh = (event for event in events if event.open_regressions and _is_new(history, event))
    return sorted(fresh, key=lambda event: event.commit.position)


def headline(event: Event) -> str:
    """It holds none of the user's text: GitHub acts on mentions in titles too."""
    where = short(event.commit.sha)
    if event.commit.position - event.before_commit.position > 1:
        where = f"{short(event.before_commit.sha)}..{where}"
    return f"{counted(len(event.open_regressions), 'benchmark regression')} at {where}"


def series_hashes(series: Iterable[Series]) -> list[str]:
    return [hashlib.sha256(repr(tuple(one)).encode()).hexdigest()[:8] for one in series]


def _measured(history: History, event: Event) -> list[int]:
    """The positions on the line at which the event's machines have runs."""
    changes = event.open_regressions or event.regressions
    tables = (history.tables[index] for index in {change.table for change in changes})
    return sorted(
        {history.commits[index].position for table in tables for index in table.commits[table.on_line]}
    )


def _is_new(history: History, event: Event) -> bool:
    return sum(position >= event.commit.position for position in _measured(history, event)) <= NEW_FOR_COMMITS
