"""How the suite, and each series, moved since the last release.

The suite's index is a chained geometric mean: from commit to commit it moves by the mean step of the series
that go on. So a benchmark that is added, removed or redefined does not move it.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchpages.analysis.model import Analysis
from benchpages.history.model import Commit, History
from benchpages.site import sparklines
from benchpages.site.data.sheets import Sheet

Floats = NDArray[np.float64]

# With no release to start from, look back this many measured commits.
DEFAULT_COMMITS = 100
# Small charts show at least this many commits, in at most this many points.
LEAST_COMMITS = 30
MOST_POINTS = 40
# Each end of a change is the median of at most this many points on either side of one.
REACH = 3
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
    within_noise: bool
    # For each table and row: its log ratio since the base (NaN if it has none), and its small chart.
    changes: list[Floats]
    shapes: list[NDArray[np.float32]]


def trend_of(history: History, analysis: Analysis, sheets: list[Sheet]) -> Trend | None:
    """None until two commits of the line are measured."""
    window = _window(history)
    if window is None:
        return None
    size = len(window.commits)
    total, members = np.zeros(size), np.zeros(size)
    edges = np.unique(np.linspace(0, size, MOST_POINTS, endpoint=False).astype(np.intp))
    changes, shapes = [], []
    for number, sheet in enumerate(sheets):
        moved = [
            history.commit_index[one.commit.sha] for one in analysis.hardware_changes if one.table == number
        ]
        changes.append(np.full(len(sheet.order), np.nan))
        shapes.append(np.full((len(sheet.order), len(edges)), np.nan, np.float32))
        signs = np.array([1 if better == "lower" else -1 for better in sheet.table.better])
        for rows, steps, measured, positive in _steps(sheet, window, moved):
            begun = np.logical_or.accumulate(measured, axis=1)
            going = np.logical_or.accumulate(measured[:, ::-1], axis=1)[:, ::-1]
            total += (steps * (signs[rows] * positive)[:, None]).sum(axis=0)
            members[1:] += (begun[:, :-1] & going[:, 1:])[positive].sum(axis=0)
            levels = steps.cumsum(axis=1)
            comparable = positive & (measured.sum(axis=1) > 1) & going[:, window.base + 1]
            then, since = _ends(levels, window.base)
            changes[-1][rows] = np.where(comparable, since - then, np.nan)
            with np.errstate(invalid="ignore"):
                sums = np.add.reduceat(levels * measured, edges, axis=1)
                shapes[-1][rows] = sums / np.add.reduceat(measured, edges, axis=1, dtype=np.intp)
    index = (total / np.maximum(members, 1)).cumsum()
    base, now = (float(level[0]) for level in _ends(index[None], window.base))
    change = now - base
    return Trend(window, index, base, change, _is_noise(change, index, window.base), changes, shapes)


def _window(history: History) -> Window | None:
    line = [index for index, commit in enumerate(history.commits) if commit.place == "line"]
    if len(line) < 2:
        return None
    positions = [history.commits[index].position for index in line]
    tagged = [
        commit for commit in (*history.line, *history.commits) if commit.tags and commit.place != "side"
    ]
    releases = [commit for commit in tagged if positions[0] <= commit.position < positions[-1]]
    release = max(releases, key=lambda commit: (commit.position, commit.date), default=None)
    base = (
        bisect_right(positions, release.position) - 1 if release else max(len(line) - 1 - DEFAULT_COMMITS, 0)
    )
    start = max(min(base - REACH, len(line) - LEAST_COMMITS), 0)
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


def _reach(size: int, base: int) -> int:
    """Few commits since the base leave no room for a median."""
    return min((size - 1 - base) // 6, REACH)


def _ends(levels: Floats, base: int) -> tuple[Floats, Floats]:
    """Each row's level at the base, and now."""
    reach = _reach(levels.shape[1], base)
    then, now = levels[:, max(base - reach, 0) : base + reach + 1], levels[:, -2 * reach - 1 :]
    return np.median(then, axis=1), np.median(now, axis=1)


def _is_noise(change: float, index: Floats, base: int) -> bool:
    """Under two standard errors of a difference of medians, or under half a percent."""
    scatter = 1.48 * float(np.median(np.abs(np.diff(index)))) if len(index) >= 10 else 0
    return bool(abs(change) < max(2 * 1.25 * scatter / (2 * _reach(len(index), base) + 1) ** 0.5, 0.005))
