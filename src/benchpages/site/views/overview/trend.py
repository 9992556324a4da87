"""How the suite, and each series, moved since the last release.

The suite's index is a chained geometric mean of levels: from commit to commit it moves by the mean step of
the levels of the series that go on. So neither one lucky run nor a benchmark that is added, removed or
redefined moves it. Jumps that are too new to confirm are kept apart.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchpages.analysis.estimates import ERA, HIGH, LOW, UNIT
from benchpages.analysis.findings import Analysis
from benchpages.analysis.steps import CONFIRMING_POINTS
from benchpages.history.model import Commit, History
from benchpages.site import sparklines
from benchpages.site.data.sheets import Sheet

Floats = NDArray[np.float64]

# With no release to start from, look back this many measured commits.
DEFAULT_COMMITS = 100
# Small charts show at least this many commits, in at most this many points.
LEAST_COMMITS = 30
MOST_POINTS = 40
# A smaller change of the whole suite, as a log ratio, is not worth a colour.
LEAST_CHANGE = 0.005
# Points at a time, which bounds the memory.
CHUNK = 250_000


@dataclass(frozen=True)
class Window:
    """The newest measured commits of the line, as indexes in `History.commits`."""

    commits: NDArray[np.intp]
    # The place in `commits` that changes are measured from, and the release there, if any.
    base: int
    tag: str
    base_commit: Commit
    head_commit: Commit


@dataclass(frozen=True)
class Trend:
    window: Window
    # Log ratios, where more is worse: the suite at each commit, at the base, and its change since.
    index: Floats
    base_level: float
    change: float
    # What the jumps that are too new to confirm would add to it.
    unconfirmed: float
    # For each table and row: its log ratio since the base (NaN if it has none), and its small chart.
    changes: list[Floats]
    shapes: list[NDArray[np.float32]]


def trend_of(history: History, analysis: Analysis, sheets: list[Sheet]) -> Trend | None:
    """None until two commits of the line are measured."""
    window = _window(history)
    if window is None:
        return None
    size = len(window.commits)
    total, pending, members = np.zeros((3, size))
    edges = np.unique(np.linspace(0, size, MOST_POINTS, endpoint=False).astype(np.intp))
    changes, shapes = [], []
    for number, sheet in enumerate(sheets):
        moved = [
            history.commit_index[one.commit.sha] for one in analysis.hardware_changes if one.table == number
        ]
        changes.append(np.full(len(sheet.order), np.nan))
        shapes.append(np.full((len(sheet.order), len(edges)), np.nan, np.float32))
        signs = np.array([1 if better == "lower" else -1 for better in sheet.table.better])
        step_rows, places, sizes = _level_steps(sheet, window)
        # For each row, the first place in the window that is too new to confirm.
        doubted = np.full((len(sheet.order), 1), size)
        for jump in (one for one in analysis.unconfirmed if one.table == number):
            doubted[jump.row] = np.searchsorted(window.commits, history.commit_index[jump.commit.sha])
        for rows, steps, measured, positive in _steps(sheet, window, moved):
            begun = np.logical_or.accumulate(measured, axis=1)
            going = np.logical_or.accumulate(measured[:, ::-1], axis=1)[:, ::-1]
            counted = begun[:, :-1] & going[:, 1:] & positive[:, None]
            members[1:] += counted.sum(axis=0)
            own = (step_rows >= rows.start) & (step_rows < rows.stop)
            worsening = np.zeros(steps.shape)
            np.add.at(worsening, (step_rows[own] - rows.start, places[own]), sizes[own])
            confirmed = np.arange(1, size) < doubted[rows]
            total[1:] += (worsening[:, 1:] * (counted & confirmed)).sum(axis=0)
            pending[1:] += (worsening[:, 1:] * (counted & ~confirmed)).sum(axis=0)
            since = worsening[:, window.base + 1 :].sum(axis=1)
            # With too few points to know its noise, a series cannot be said to have stayed level.
            judged = ~np.isnan(sheet.analysis.noise[rows]) | (since != 0)
            comparable = counted[:, window.base :].any(axis=1) & judged
            changes[-1][rows] = np.where(comparable, since * signs[rows], np.nan)
            levels = steps.cumsum(axis=1)
            with np.errstate(invalid="ignore"):
                sums = np.add.reduceat(levels * measured, edges, axis=1)
                shapes[-1][rows] = sums / np.add.reduceat(measured, edges, axis=1, dtype=np.intp)
    index = (total / np.maximum(members, 1)).cumsum()
    base = float(index[window.base])
    change = float(index[-1]) - base
    unconfirmed = float((pending / np.maximum(members, 1))[window.base + 1 :].sum())
    return Trend(window, index, base, change, unconfirmed, changes, shapes)


def _window(history: History) -> Window | None:
    line = [index for index, commit in enumerate(history.commits) if commit.place == "line"]
    if len(line) < 2:
        return None
    positions = [history.commits[index].position for index in line]
    tagged = [
        commit for commit in (*history.line, *history.commits) if commit.tags and commit.place != "side"
    ]
    releases = [commit for commit in tagged if positions[0] <= commit.position < positions[-1]]
    # No level can have moved since a release that too few commits follow, so an older one says more.
    settled = [
        commit
        for commit in releases
        if len(line) - bisect_right(positions, commit.position) >= CONFIRMING_POINTS
    ]
    release = max(settled or releases, key=lambda commit: (commit.position, commit.date), default=None)
    base = (
        bisect_right(positions, release.position) - 1 if release else max(len(line) - 1 - DEFAULT_COMMITS, 0)
    )
    start = max(min(base, len(line) - LEAST_COMMITS), 0)
    tag = release.tags[-1] if release else ""
    ends = history.commits[line[base]], history.commits[line[-1]]
    return Window(np.array(line[start:]), base - start, tag, *ends)


def _steps(
    sheet: Sheet, window: Window, hardware_changes: list[int]
) -> Iterator[tuple[slice, Floats, NDArray[np.bool_], NDArray[np.bool_]]]:
    """For some rows at a time: each point's step from the one before, where there are points, and which
    rows stay above zero. There is no step across a break or a change of hardware."""
    table, size = sheet.table, len(window.commits)
    columns = np.flatnonzero(np.isin(table.commits, window.commits))
    if not columns.size:
        return
    places = np.searchsorted(window.commits, table.commits[columns])
    machines = np.searchsorted(sorted(hardware_changes), table.commits[columns], side="right")
    height = max(CHUNK // size, 1)
    for top in range(0, len(table.series), height):
        rows = slice(top, top + height)
        values, epochs = table.points.values[rows, columns], table.epochs[rows, columns]
        levels = sparklines.proportional(values)
        known = ~np.isnan(levels)
        before = np.maximum.accumulate(known * np.arange(len(columns)), axis=1)[:, :-1]
        moves = levels[:, 1:] - np.take_along_axis(levels, before, axis=1)
        joined = (epochs[:, 1:] == np.take_along_axis(epochs, before, axis=1)) & (
            machines[1:] == machines[before]
        )
        steps, measured = np.zeros((len(values), size)), np.zeros((len(values), size), np.bool_)
        steps[:, places[1:]] = np.where(joined & ~np.isnan(moves), moves, 0)
        measured[:, places] = known
        yield rows, steps, measured, np.asarray(~(values <= 0).any(axis=1))


def _level_steps(sheet: Sheet, window: Window) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """The row of each step of a level, its place in the window, and its log ratio, where more is worse.

    Estimates that are in doubt are passed over. There is no step across a break or a change of hardware.
    """
    table, estimates = sheet.table, sheet.analysis.estimates
    sure = (estimates.fields[:, LOW] == estimates.fields[:, HIGH]) & table.on_line[estimates.columns]
    rows, columns, fields = estimates.rows[sure], estimates.columns[sure], estimates.fields[sure]
    commits = table.commits[columns[1:]]
    alike = np.diff([rows, table.epochs[rows, columns], fields[:, ERA]]) == 0
    kept = alike.all(axis=0) & (commits > window.commits[0])
    sizes = np.diff(fields[:, LOW])[kept] * UNIT
    return rows[1:][kept].astype(np.intp), np.searchsorted(window.commits, commits[kept]), sizes
