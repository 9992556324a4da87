"""Fitted levels as figures in the series' own unit. Every figure lies among the values that were measured."""

import math
from typing import NamedTuple

import numpy as np

from benchpages.analysis.findings import passes_threshold, rounded
from benchpages.analysis.fit import STEP_PRICE, Fit
from benchpages.analysis.observations import jitter
from benchpages.analysis.robust import Floats, Ints, filled, median, sigma

# How many runs on either side of a step tell its place and its figures.
REACH = 32
# Two runs are on one kind of host if the runner's effects on a series differ by less than this log ratio.
LIKE_HOSTS = 0.03
# A kind of host is seen on a side if it ran more than this share of the runs there. Fewer may be strays.
LEAST_SHARE = 0.1
# From this many points on, a line is drawn at their median. Fewer may mostly be from an unusual host.
MEDIAN_POINTS = 10
# A chart's line ignores steps under this share of the threshold.
LEAST_DRAWN = 0.25
# A series' smallest detectable change is the one that it would show after this many runs at the new level.
DETECTABLE_WITHIN = 10


class Sides(NamedTuple):
    before: float
    after: float
    # Whether one kind of host measured both.
    like_hosts: bool


def measured_sides(fit: Fit, steps: Ints) -> list[Sides | None]:
    """None for a step that the measured values do not show.

    A row of `steps` has the old level, the new level, and the last point at which that may begin.
    """
    if not len(steps):
        return []
    seen, bounds, reach = fit.seen, fit.levels.bounds, np.arange(REACH)
    old, new, last = steps.T
    rows, heights = fit.levels.rows[new], fit.levels.heights[np.stack([old, new])]
    # Both sides by steps by runs, leaving out the runs that may belong to the neighbouring change.
    ends = np.minimum(bounds[old + 1], last) - 1, np.maximum(bounds[new], last)
    places = np.stack([ends[0][:, None] - reach, ends[1][:, None] + reach])
    earliest = np.minimum(np.maximum(bounds[old], np.append(0, last[:-1])), ends[0])
    latest = np.maximum(np.minimum(bounds[new + 1], np.append(last[1:], bounds[-1])) - 1, ends[1])
    inside = (places >= earliest[:, None]) & (places <= latest[:, None])
    cells = rows[:, None], fit.levels.points.columns[np.where(inside, places, last[:, None])]
    values = np.where(inside, seen.values[cells], np.nan)
    effects = np.where(inside, seen.value_logs[cells] - fit.corrected[cells], np.nan)
    # Take the host of the later run whose kind is commonest on the side where it is rarer.
    alike = np.abs(effects[1][:, :, None] - effects[:, :, None, :]) < LIKE_HOSTS
    shares = (alike.sum(axis=3) / inside.sum(axis=2)[:, :, None]).min(axis=0)
    like_hosts = shares.max(axis=1) > LEAST_SHARE * ~seen.disturbed[rows]
    shared = median(np.where(alike[1, np.arange(len(new)), shares.argmax(axis=1)], effects[1], np.nan))
    figures = seen.scale.values(rows, heights + np.where(like_hosts, shared, [*map(median, effects)]))
    figures = np.clip(figures, np.fmin.reduce(values, axis=2), np.fmax.reduce(values, axis=2))
    distances = filled(np.abs(values / 2 - figures[:, :, None] / 2), np.inf)
    nearest = np.take_along_axis(values, distances.argmin(axis=2)[:, :, None], axis=2)[:, :, 0]
    rises = (heights[1] > heights[0]) == (seen.scale.sign[rows] > 0)
    # Where the values stood still and the runner's effect made the whole step, the series does not follow it.
    counts, means = inside.sum(axis=2), np.nanmean(effects, axis=2)
    shift, error = means[1] - means[0], np.sqrt((np.nanvar(effects, axis=2).max(axis=0) / counts).sum(axis=0))
    move = heights[1] - heights[0]
    is_phantom = (
        ((move + shift) * np.sign(move) < np.abs(move) / 3)
        & (np.abs(shift) > 2.5 * error)
        & ~seen.disturbed[rows]
    )
    found: list[Sides | None] = []
    for index, row in enumerate(rows.tolist()):
        before, after = (
            nearest[:, index].tolist() if _is_discrete(fit, row) else map(rounded, figures[:, index].tolist())
        )
        shows = (after > before) == rises[index] and passes_threshold(
            before, after, math.expm1(fit.thresholds[row])
        )
        # A timing at the edge between two printed values flips between them after the least change.
        shows &= abs(after - before) > 1.01 * seen.last_digit[row]
        found.append(
            Sides(before, after, bool(like_hosts[index])) if shows and not is_phantom[index] else None
        )
    return found


def level_lines(fit: Fit, periods: Ints) -> list[tuple[int, int, int, float]]:
    """The row, first column, last column and value of each line on the charts, all as the table counts them.

    `periods` are the fit's columns at which other runners became the usual ones. Lines follow those.
    """
    seen, levels, points = fit.seen, fit.levels, fit.levels.points
    effects = np.split(seen.value_logs - fit.corrected, periods, axis=1)
    period = np.searchsorted(periods, np.arange(points.known.shape[1]), side="right")
    heights = (levels.matrix + np.column_stack([*map(median, effects)]).take(period, axis=1))[points.known]
    moved = np.abs(np.diff(heights, prepend=np.float32(0))) > (LEAST_DRAWN * fit.thresholds)[points.rows]
    starts = np.flatnonzero(points.opens | moved)
    if not len(starts):
        return []
    ends, rows, values = np.append(starts[1:], len(heights)), points.rows[starts], seen.values[points.known]
    figures = seen.scale.values(rows, np.add.reduceat(heights, starts, dtype=np.float64) / (ends - starts))
    figures = np.clip(figures, np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts))
    lines, columns = [], seen.columns[points.columns]
    for row, start, end, figure in zip(
        rows.tolist(), starts.tolist(), ends.tolist(), figures.tolist(), strict=True
    ):
        own = values[start:end]
        if len(own) >= MEDIAN_POINTS:
            figure = float(np.partition(own, len(own) // 2)[len(own) // 2])
        elif _is_discrete(fit, row):
            figure = float(own[np.abs(own / 2 - figure / 2).argmin()])
        else:
            figure = rounded(figure)
        lines.append((int(seen.rows[row]), int(columns[start]), int(columns[end - 1]), figure))
    return lines


def noise_figures(fit: Fit, limit: Floats) -> Floats:
    """As shares: the noise as charted, and the smallest change that shows for good, and in one run."""
    points, own = fit.levels.points.known.sum(axis=1), sigma(jitter(fit.corrected))
    lasting = own * np.sqrt(
        2 * STEP_PRICE * (1 / np.clip(points, 1, DETECTABLE_WITHIN) + 1 / np.maximum(points, 1))
    )
    figures = np.array([np.fmax(sigma(jitter(fit.seen.value_logs)), own), lasting, limit])
    # A share of a value near zero means nothing.
    meaningful = ((fit.seen.scale.knee == 0) | fit.seen.exact) & (points > 2) & (figures < math.log(1000))
    return np.where(meaningful, np.expm1(np.minimum(figures, 20)), np.nan)


def _is_discrete(fit: Fit, row: int) -> bool:
    """Counts, coarsely printed timings and series about zero are told in values that they really had."""
    return bool(fit.seen.exact[row] or fit.seen.resolution[row] > 0.01 or fit.seen.scale.knee[row] > 0)
