"""Which steps between fitted levels are believed, and which commits they may be at."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from benchpages.analysis.figures import REACH, measured_sides
from benchpages.analysis.fit import STEP_PRICE, Fit
from benchpages.analysis.noise import Noise
from benchpages.analysis.robust import Floats, Ints, Mask, median, sigma
from benchpages.analysis.runner import SCATTER_POWER

# An explanation is ruled out when the best one is ten times as likely.
RULED_OUT = math.log(10)
# The ramps that are tried in place of a step, by half their length in runs.
RAMPS = np.array([2, 4, 8, 16, 32])
# A ramp this long is a drift, unless the step is likelier by this log likelihood.
LONG_RAMP, DRIFT_ODDS = 16, 1.0
# A new level is believed from its third point on, and in an exact count from its second.
CONFIRMING_POINTS = 3
# A change must pass the threshold by this many standard errors, so that later runs seldom take it back.
MARGIN_ERRORS = 2
# A drift has ended when it has not moved for this many runs.
DRIFT_PAUSE = 40
# Where the hardware changed, a series is held against the code if it moved this far from the rest: as a
# log ratio, and in standard deviations of the rest.
STAND_OUT, STAND_OUT_SIGMAS = math.log(1.5), 5.0


@dataclass(frozen=True)
class Step:
    """From level `old` to level `new`, which begins at one of the points `first` to `last`."""

    old: int
    new: int
    first: int
    last: int
    # By how much its gain in log likelihood exceeds its price.
    evidence: float
    gradual: bool = False
    # In the series' unit.
    before: float = math.nan
    after: float = math.nan
    other_runners: bool = False

    @property
    def confidence(self) -> float:
        """A score for sorting, not a probability. It rises with the evidence and falls with each suspect."""
        strength = 0.99 - 0.3 * math.exp(-max(self.evidence, 0) / STEP_PRICE)
        return round(strength * math.pow(0.9, min(self.last - self.first, 3)), 2)


class Reading(NamedTuple):
    steps: list[Step]
    # For each level: its height, less the steps up to it that were not believed.
    heights: Floats


def read_steps(fit: Fit) -> Reading:
    levels, new = fit.levels, fit.levels.steps
    later = np.cumsum(levels.points.known.sum(axis=1))[levels.rows[new]] - levels.bounds[new]
    lasting = later >= CONFIRMING_POINTS - fit.seen.exact[levels.rows[new]]
    candidates = sorted([*_changes(fit, new[lasting]), *_across_hardware(fit)], key=lambda step: step.new)
    sides = measured_sides(fit, np.array([(s.old, s.new, s.last) for s in candidates], dtype=np.intp))
    steps = [
        replace(
            step,
            before=side.before,
            after=side.after,
            other_runners=step.other_runners or not side.like_hosts,
        )
        for step, side in zip(candidates, sides, strict=True)
        if side
    ]
    moves = np.diff(levels.heights, prepend=np.float32(0)).astype(np.float64)
    doubted = np.zeros(len(moves), dtype=np.bool_)
    doubted[new] = (np.abs(moves[new]) > fit.thresholds[levels.rows[new]]) | ~lasting
    for step in steps:
        doubted[step.old + 1 : step.new + 1] = False
    opens = levels.points.opens[levels.bounds[:-1]]
    for seam in hardware_seams(fit).values():
        doubted[seam], opens[seam] = ~stands_out(moves[seam]), False
    total = np.cumsum(moves * doubted)
    total -= total[np.maximum.accumulate(opens * np.arange(len(opens)))]
    return Reading(steps, (levels.heights - total).astype(np.float32))


def is_undone(fit: Fit, reading: Reading, step: Step) -> bool:
    """Whether a later, comparable level is back to within the threshold, and more than half way."""
    levels, old, new = fit.levels, reading.heights[step.old], reading.heights[step.new]
    back = min(old + fit.thresholds[levels.rows[step.new]], (old + new) / 2)
    return any(reading.heights[later] <= back for later in _later_levels(fit, step))


def partly_undone_to(fit: Fit, reading: Reading, step: Step) -> float | None:
    """The value furthest back that a later, believed step led to; None if none went back at all."""
    later = _later_levels(fit, step)
    start, stop = (
        bisect_left(reading.steps, end, key=lambda one: one.new) for end in (later.start, later.stop)
    )
    values = [step.after, *(one.after for one in reading.steps[start:stop])]
    best = min(values) if step.after > step.before else max(values)
    return None if best == step.after else best


def _later_levels(fit: Fit, step: Step) -> range:
    """Those of the same series, up to a break or a change of hardware."""
    levels, stop = fit.levels, step.new + 1
    while stop < len(levels.heights) and not levels.points.opens[levels.bounds[stop]]:
        stop += 1
    return range(step.new + 1, stop)


def stands_out(moves: Floats) -> Mask:
    """Of the moves of some series at one change of hardware."""
    apart = moves - median(moves)
    limit = np.fmax(STAND_OUT, STAND_OUT_SIGMAS * sigma(apart))
    return np.asarray((np.abs(apart) > limit) & (apart * moves > 0) & ((moves == moves).sum() >= 3))


def hardware_seams(fit: Fit) -> dict[int, Ints]:
    """By era: the levels that begin where other hardware took over."""
    levels = fit.levels
    columns = levels.points.columns[levels.bounds[:-1]]
    same_epoch = (np.diff(levels.rows) == 0) & (np.diff(fit.seen.epochs[levels.rows, columns]) == 0)
    new = 1 + np.flatnonzero(same_epoch & levels.points.opens[levels.bounds[1:-1]])
    eras = fit.fleet.eras[columns[new]]
    return {era: new[eras == era] for era in np.unique(eras).tolist()}


def _across_hardware(fit: Fit) -> Iterator[Step]:
    levels = fit.levels
    for new in hardware_seams(fit).values():
        lasting = np.minimum(levels.sizes[new - 1], levels.sizes[new]) >= CONFIRMING_POINTS
        for level in new[stands_out(levels.heights[new] - levels.heights[new - 1]) & lasting].tolist():
            at = int(levels.bounds[level])
            yield Step(level - 1, level, at, at, 0.0, other_runners=True)


def _changes(fit: Fit, new: Ints) -> list[Step]:
    """An abrupt step past the threshold is a change. Other steps add up to one, while they go on."""
    levels, rows = fit.levels, fit.levels.rows[new]
    heights = levels.heights.tolist()
    errors = (
        fit.noise.scale[rows]
        * np.sqrt(1 / levels.sizes[new] + 1 / levels.sizes[new - 1])
        * ~fit.seen.exact[rows]
    )
    margins = (fit.thresholds[rows] + MARGIN_ERRORS * errors).tolist()
    changes: list[Step] = []
    # The small steps since the last change, as one; and whether that change may still be going on.
    pending, drifting, previous = None, False, -1
    for (step, smooth), margin in zip(_placed(fit, new), margins, strict=True):
        if step.old != previous:
            pending, drifting = None, False
        previous = step.new
        pending = replace(step, old=pending.old, first=pending.first, gradual=True) if pending else step
        move, total = (heights[step.new] - heights[one.old] for one in (step, pending))
        last = changes[-1] if drifting and step.first - changes[-1].last <= DRIFT_PAUSE else None
        if abs(move) > margin and not smooth:
            changes.append(step)
            pending, drifting = None, False
        elif last and total * (heights[last.new] - heights[last.old]) > 0:
            changes[-1] = replace(
                step, old=last.old, first=last.first, evidence=last.evidence + step.evidence, gradual=True
            )
            pending = None
        elif abs(move) > margin or (abs(total) > margin and total * move > 0):
            changes.append(step if abs(move) > margin else pending)
            pending, drifting = None, True
    return changes


def _placed(fit: Fit, new: Ints) -> Iterator[tuple[Step, bool]]:
    """Each step with all the places that the data cannot rule out, and whether a ramp explains it as well."""
    levels = fit.levels
    at, offsets = levels.bounds[new, None], np.arange(-REACH, REACH)
    start, end = levels.bounds[new - 1, None], levels.bounds[new + 1, None] - 1
    near = np.clip(at + offsets, start, end)
    rows, columns = levels.points.rows[near], levels.points.columns[near]
    weights = fit.scatter[rows, columns] ** -SCATTER_POWER * (near == at + offsets)
    above_old = fit.corrected[rows, columns] - levels.heights[new - 1, None]
    move = levels.heights[new, None] - levels.heights[new - 1, None]

    def costs(progress: Floats | float, noise: Noise = fit.noise) -> Floats:
        return np.asarray(weights * noise.cost(rows, above_old - move * np.float32(progress)))

    as_old, as_new, prices = costs(0), costs(1), fit.prices[rows, columns]
    gains = as_old - as_new
    # What it costs for the new level to begin at each point. Spells of load make any slow run likely.
    plain = fit.noise.undiscounted()
    odds = np.where(fit.seen.disturbed[rows], gains, costs(0, plain) - costs(1, plain))
    totals = np.cumsum(odds, axis=1) - odds + prices
    plausible = (near == at + offsets) & (near > start) & (totals < totals[:, REACH, None] + RULED_OUT)
    sudden = np.where(offsets < 0, as_old, as_new).sum(axis=1)
    ramp_gains = np.array(
        [sudden - costs(np.clip((offsets + 0.5) / (2 * half) + 0.5, 0, 1)).sum(axis=1) for half in RAMPS]
    )
    ramp, ramp_gain = RAMPS[ramp_gains.argmax(axis=0)], ramp_gains.max(axis=0)
    # A step is gradual if a ramp rules it out. A short ramp that merely fits too is only an uncertain place.
    longest = (RAMPS[:, None] * (ramp_gains > -DRIFT_ODDS)).max(axis=0)
    gradual = (ramp_gain > RULED_OUT) | (longest >= LONG_RAMP)
    ramp = np.where(longest >= LONG_RAMP, longest, ramp)
    plausible |= gradual[:, None] & (np.abs(offsets) <= ramp[:, None]) & (near > start)
    first, last = np.where(plausible, near, end).min(axis=1), np.where(plausible, near, start).max(axis=1)
    evidence = np.minimum(-gains[:, :REACH].sum(axis=1), gains[:, REACH:].sum(axis=1)) - prices[:, REACH]
    smooth = gradual | ((ramp_gain > -DRIFT_ODDS) & (ramp > RAMPS[0]))
    fields = (new - 1, new, first, last, evidence, gradual)
    return zip(map(Step, *(field.tolist() for field in fields)), smooth.tolist(), strict=True)
