"""Fit the model to a table: the runner's effect, each series' levels, and the shape of its noise."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchpages.analysis.hardware import Fleet, fleet_of
from benchpages.analysis.jobs import jobs_of
from benchpages.analysis.levels import Levels, Points, best_levels
from benchpages.analysis.noise import Noise
from benchpages.analysis.observations import Observations, differences, jitter, observe
from benchpages.analysis.policy import RowRules
from benchpages.analysis.robust import Floats, Ints, Mask, core_scale, median, quantile
from benchpages.analysis.runner import (
    MIN_SERIES,
    SCATTER_POWER,
    Patterns,
    Runner,
    estimate_runner,
    shows_a_runner,
)
from benchpages.history.model import OK, Table
from benchpages.history.sparse import by_rows
from benchpages.model import is_timing

# Minus the log of the chance of a step: one in 200 runs, at one of some 300 heights.
STEP_RATE, STEP_PRICE = 1 / 200, 11.0
# The price falls as a step becomes likelier: where others step too, down to this; and where more than so many
# commits lie between two runs, down to a step in every other run.
CROWD_PRICE, USUAL_GAP = 6.0, 5
# The least noise of a series, as a share of its threshold. Finer wander would only cost time.
LEAST_NOISE, LEAST_EXACT_NOISE = 0.1, 0.02
# A runner explains little of a series whose runs usually differ by this log ratio.
WILD = 0.6
# Rows are fitted this many at a time. The first part tells the runner, as more series would only cost time.
PART_SIZE = 200


@dataclass(frozen=True)
class Fit:
    """Some rows of a table. Matrices have the rows and columns of `seen`, and thresholds are log ratios."""

    seen: Observations
    thresholds: Floats
    least_noise: Floats
    fleet: Fleet
    # Rows by the fleet's models.
    hardware: Floats
    # The rows that follow the runner, and how. None where too few do.
    following: Mask
    runner: Runner | None
    patterns: Patterns | None
    # The logs without the effect of hardware and runner, and how widely each point's run scatters.
    corrected: Floats
    scatter: Floats
    prices: Floats
    noise: Noise
    levels: Levels
    # What the levels leave, over the scatter.
    residuals: Floats


def fit_table(table: Table, line: Ints, heads: Ints, positions: Ints, rules: RowRules) -> Iterator[Fit]:
    """Fit the columns of `line`. `heads` are judged later. `positions` places each column on the branch."""
    lives = by_rows(_life, table.points.status)
    # One value has no level, and nothing to be compared with.
    for job in jobs_of(table, np.flatnonzero(lives[:, 0] > 1), line):
        runner, columns = None, line
        for rows in _parts(table, job, lives):
            measured = line[(table.points.status[np.ix_(rows, line)] == OK).any(axis=0)]
            if not np.array_equal(measured, columns):
                runner, columns = None, measured if len(measured) else line[:1]
            gaps = np.diff(positions[columns], prepend=positions[columns[0]])
            prices = STEP_PRICE - np.log(np.clip(gaps / USUAL_GAP, 1, 0.5 / STEP_RATE), dtype=np.float32)
            seen = observe(table, rows, columns, heads, rules.statistic[rows])
            fleet = fleet_of([table.hardware[column] for column in columns])
            fit = _fit_part(seen, np.log1p(rules.threshold[rows]), fleet, prices, runner)
            runner = runner or fit.runner
            yield fit


def learned_noise(seen: Observations, residuals: Floats, least: Floats, for_one_run: bool = False) -> Noise:
    scale = core_scale(residuals)
    # A crowded machine only adds time, so the runs below the level show the core.
    below = residuals[seen.disturbed]
    scale[seen.disturbed] = core_scale(np.where(below < 0, below, np.nan), 0.6)
    return Noise.learned(residuals, np.fmax(scale, least), seen.responsive, for_one_run)


def _life(status: NDArray[np.int8]) -> Ints:
    """For each row: how many values it has, and the column of its first."""
    return np.column_stack([(status == OK).sum(axis=1), (status == OK).argmax(axis=1)])


def _parts(table: Table, rows: Ints, lives: Ints) -> list[Ints]:
    """Timings come first. Short-lived series go by when they began, so that a part has few columns."""
    if len(rows) <= PART_SIZE:
        return [rows]
    values, began = lives[rows].T
    # Multiples of the golden ratio fall in step with no pattern of metrics or params.
    shuffled = np.arange(len(rows)) * (5**0.5 - 1) / 2 % 1
    timing = np.array([is_timing(table.units[row]) for row in rows])
    order = np.lexsort((shuffled, np.where(2 * values < len(table.commits), began, -1), ~timing))
    return [np.sort(part) for part in np.array_split(rows[order], -(-len(rows) // PART_SIZE))]


def _fit_part(
    seen: Observations, thresholds: Floats, fleet: Fleet, prices: Floats, runner: Runner | None
) -> Fit:
    logs, epochs, hardware = _without_hardware(seen, fleet)
    # Rounding to a digit adds noise of 1 / sqrt(12) of it.
    least = np.fmax(
        np.where(seen.exact, LEAST_EXACT_NOISE, LEAST_NOISE) * thresholds, seen.resolution / 12**0.5
    )
    least = np.maximum(least, 1e-5).astype(np.float32)
    following = seen.responsive & ~seen.disturbed & ~(quantile(np.abs(jitter(logs)), 0.6) * 2**0.5 > WILD)
    corrected, patterns, effects = logs.copy(), None, logs[:0]
    if runner and following.any():
        patterns, effects = runner.patterns_of(logs[following], epochs[following])
    elif following.sum() >= MIN_SERIES and shows_a_runner(differences(logs[following], epochs[following])):
        runner, patterns, effects = estimate_runner(
            logs[following], epochs[following], fleet.eras, least[following], prices
        )
    else:
        runner, following = None, np.zeros_like(following)
    corrected[following] -= effects
    scatter = np.where(following[:, None], runner.scatter if runner else np.ones_like(prices), np.float32(1))
    points, weights = Points.of(logs, epochs), scatter**-SCATTER_POWER
    # The first levels assume a shape of noise. Their residuals show the true shape, and where steps crowd.
    levels = best_levels(corrected, points, _assumed_noise(seen, corrected, least), weights, prices)
    noise = learned_noise(seen, (corrected - levels.matrix) / scatter, least)
    prices = _prices_in_crowds(levels, thresholds, prices)
    levels = best_levels(corrected, points, noise, weights, prices)
    return Fit(
        seen, thresholds, least, fleet, hardware, following, runner, patterns,
        corrected, scatter, prices, noise, levels, (corrected - levels.matrix) / scatter,
    )  # fmt: skip


def _without_hardware(seen: Observations, fleet: Fleet) -> tuple[Floats, Ints, Floats]:
    """The logs; the epochs, with a new one for each era; and what each model adds to each row."""
    affected = seen.responsive[:, None]
    if len(fleet.names) == 1:
        return seen.logs, seen.epochs, np.zeros(affected.shape, dtype=np.float32)
    offsets = fleet.offsets(differences(seen.logs, seen.epochs)) * affected
    epochs = seen.epochs.astype(np.int64) * (fleet.eras[-1] + 1) + fleet.eras * affected
    return np.where(fleet.visitors & affected, np.nan, seen.logs - offsets[:, fleet.models]), epochs, offsets


def _assumed_noise(seen: Observations, logs: Floats, least: Floats) -> Noise:
    steps = jitter(logs)
    # A steady creep is mostly no noise. Too few runs have no trustworthy slope.
    slope = median(steps) * (logs.shape[1] > 5)
    scale = np.maximum(core_scale(steps - slope[:, None]), np.abs(slope) * 0.75)
    # On a crowded machine, only about a third of the neighbouring runs are both undisturbed.
    scale[seen.disturbed] = 0.6 * core_scale(jitter(logs[seen.disturbed]), 0.2)
    return Noise.assumed(np.fmax(scale, least), seen.disturbed)


def _prices_in_crowds(levels: Levels, thresholds: Floats, prices: Floats) -> Floats:
    """A series' chance of a step at a commit is the share of the others that step there."""
    points, new = levels.points, levels.steps
    large = np.abs(levels.heights[new] - levels.heights[new - 1]) > thresholds[levels.rows[new]]
    stepped = np.zeros(points.known.shape, dtype=np.float32)
    stepped[levels.rows[new], points.columns[levels.bounds[new]]] = large
    # One other series may well step by chance.
    share = np.maximum(stepped.sum(axis=0) - stepped - 1, 0) / (
        points.known.sum(axis=0, dtype=np.float32) + 1
    )
    return np.asarray(np.maximum(prices - np.log1p(share / STEP_RATE), np.minimum(prices, CROWD_PRICE)))
