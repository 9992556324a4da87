"""The gate: a commit's runs against what the model predicts from the runs before them."""

import math
from dataclasses import dataclass
from enum import IntEnum, auto
from statistics import NormalDist

import numpy as np

from benchpages.analysis.fit import Fit, learned_noise
from benchpages.analysis.observations import values_of
from benchpages.analysis.robust import Floats, Ints, Mask, core_scale, filled, median, sigma
from benchpages.analysis.runner import MIN_SERIES
from benchpages.analysis.steps import stands_out
from benchpages.history.model import Table

# So many commits of a machine tell the shape of the noise, its present size, and the present value.
WINDOW, RECENT, LATELY = 100, 20, 5
# The share of commits with no change at which noise may fail the gate, and may raise a doubt. Each series of
# the commit gets an equal part of it.
FALSE_ALARMS, FALSE_DOUBTS = 0.01, 0.017
# A shape that is smoothed from a hundred runs overstates the chance of a rarer residual this many times.
# Measured: with it, under 1% of the clean commits of real histories fail the gate.
OVERSTATEMENT = 3
# A rise of this log ratio is also in doubt where it is no habit of the series: at most this share of its
# runs.
LARGE, HABIT = 0.15, 0.025
# A suite of a few series can afford to doubt such rises at this share of its commits.
SMALL_SUITE_DOUBTS = 0.1
# A series whose runs usually differ by a factor of two cannot be judged by one.
UNJUDGEABLE = math.log(2)
# Fewer runs than this say nothing of the noise. Then two runs are taken to differ by this much more than
# their samples suggest. Without samples only a change of half is believed, which is rare even on shared
# runners.
YOUNG, BETWEEN_RUNS, BARE_LIMIT = 3, 0.02, math.log(1.5)
# A state is new if it is this far beyond all past ones, and the code's doing at this multiple of their reach.
NEW_STATE, BEYOND_RUNNERS = 0.06, 3


class Doubt(IntEnum):
    """Why a point cannot simply be taken to be at one height."""

    NONE = 0
    NOISE = auto()
    BARE = auto()
    RUNNER = auto()
    SPIKE = auto()
    SUSPECT = auto()


@dataclass(frozen=True)
class Judgement:
    """By row. Heights are without the effect of hardware and runner."""

    height: Floats
    expected: Floats
    # Whether the height is taken to have left what was expected; if not, whether it may have.
    believed: Mask
    doubt: Ints
    # The least rise that would have been believed.
    limit: Floats
    # Whether it was measured on hardware whose effect is unknown.
    foreign: Mask


class Predictor:
    """For the commits that follow the first `past` columns of a fit."""

    def __init__(self, fit: Fit, table: Table, past: int, trusting: bool) -> None:
        """With `trusting`, the user has said what difference matters, so no noise is assumed."""
        self._fit, self._table, self._trusting = fit, table, trusting
        self._window = slice(max(past - WINDOW, 0), past)
        residuals = fit.residuals[:, self._window]
        self._count = (residuals == residuals).sum(axis=1)
        self._noise = learned_noise(
            fit.seen, self._at_present_size(residuals), fit.least_noise, for_one_run=True
        )

    def judge(self, column: int, level: Floats, previous: Floats, series: int) -> Judgement:
        """Judge the table's `column`, whose commit measured so many `series` on all machines.

        `previous` is the height of the point before it where that point left the `level`, and NaN elsewhere.
        """
        fit, seen = self._fit, self._fit.seen
        hardware, foreign = self._hardware(column)
        measured = self._runs(column) - hardware
        middle = median(measured)
        level = filled(level, middle)
        # A jump at the base is expected to stay, if this commit is nearer to it than to the level.
        stays = (np.abs(middle - previous) < np.abs(middle - level)) & ~seen.disturbed
        expected = np.where(stays, previous, level)
        own, usual, scatter, new_state = self._without_runner(measured - expected[:, None], foreign)
        rise, as_measured = median(own), middle - expected - usual
        chance = self._chance(own / scatter[:, None], rise < 0)
        shares = shares_of(series)
        assumed, bare = self._assumed_limit(column, rise, series)
        young, passes = self._count < YOUNG, np.abs(rise) > fit.thresholds + 1e-6

        believed = passes & (np.abs(rise) > assumed) & (young | (chance * shares < FALSE_ALARMS))
        # The correction alone proves nothing where the series stood still.
        lately = median(seen.logs[:, self._window][:, -LATELY:])
        still = np.abs(middle + hardware[:, 0] - lately) < fit.thresholds / 2
        believed &= ~still
        believed = np.where(foreign, stands_out(np.where(foreign, as_measured, np.nan)), believed)

        doubted = passes & (young | self._is_suspicious(rise, chance, shares)) & ~(still & new_state)
        by_runner = new_state & ~believed & ~foreign & (np.abs(as_measured) > fit.thresholds)
        doubt = np.select(
            [believed | foreign, by_runner, doubted & bare & young, doubted],
            [Doubt.NONE, Doubt.RUNNER, Doubt.BARE, Doubt.NOISE],
        )
        limit = self._noise.limit(FALSE_ALARMS / shares) * scatter * ~young
        height = expected + np.where(by_runner, as_measured, rise)
        return Judgement(height, expected, believed, doubt, np.maximum(limit, assumed), foreign)

    def _is_suspicious(self, rise: Floats, chance: Floats, shares: float) -> Mask:
        # A doubtful improvement is less worth another run than a doubtful regression.
        rare = chance * shares < FALSE_DOUBTS * np.where(rise > 0, 1, 0.2)
        large = (rise > LARGE) & (
            (chance < max(HABIT, SMALL_SUITE_DOUBTS / shares)) | self._fit.seen.disturbed
        )
        return np.asarray(rare | large | (self._noise.scale > UNJUDGEABLE))

    def _at_present_size(self, residuals: Floats) -> Floats:
        """A fleet gets noisier and calmer over time, so each stretch is scaled to the newest one."""
        if residuals.shape[1] < 2 * RECENT:
            return residuals
        stretches = np.array_split(residuals, residuals.shape[1] // RECENT, axis=1)
        whole, least = core_scale(residuals, 0.6), self._fit.least_noise
        # The size of one stretch is known to about a fifth, so only what differs by more counts.
        sizes = [
            np.fmax(np.clip(whole, size / 1.2, size * 1.2), least)
            for size in (filled(core_scale(one, 0.6), whole) for one in stretches)
        ]
        factors = [np.where(self._fit.seen.disturbed, 1, sizes[-1] / size)[:, None] for size in sizes]
        return np.hstack([one * factor for one, factor in zip(stretches, factors, strict=True)])

    def _chance(self, own: Floats, falls: Mask) -> Floats:
        """The chance that noise alone takes most of a row's runs as far out as they are."""
        runs = (own == own).sum(axis=1)
        majority = runs // 2 + 1
        ordered = np.sort(np.where(falls[:, None], -own, own), axis=1)
        reached = filled(ordered[np.arange(len(own)), np.maximum(runs - majority, 0)])
        one = np.where(falls, self._noise.mirrored().chance_above(reached), self._noise.chance_above(reached))
        return np.asarray(one**majority * np.where(runs > 2, runs, 1))

    def _runs(self, column: int) -> Floats:
        """Rows by runs: the logs of each row's runs at the commit."""
        seen, table = self._fit.seen, self._table
        runs = [run for run in table.runs if run.column == column]
        if len(runs) < 2:
            values = values_of(table.points, seen.rows, np.array([column]))
            return seen.logs_of(values, table.points.fastest[seen.rows, column][:, None])
        values, fastest = np.full((2, len(table.series), len(runs)), np.nan)
        taken = np.zeros(len(table.series), dtype=np.intp)
        for run in runs:
            values[run.rows, taken[run.rows]] = run.figures.values
            fastest[run.rows, taken[run.rows]] = run.figures.fastest
            taken[run.rows] += 1
        most = max(taken[seen.rows].max(), 1)
        return seen.logs_of(values[seen.rows, :most], fastest[seen.rows, :most])

    def _hardware(self, column: int) -> tuple[Floats, Mask]:
        """What the commit's recorded hardware adds, and the rows for which that is not known."""
        fit, fleet, name = self._fit, self._fit.fleet, self._table.hardware[column]
        base = fleet.models[np.flatnonzero(~fleet.visitors[: self._window.stop])[-1]]
        model = (
            fleet.names.index(name) if name in fleet.names else None if name and fleet.names[base] else base
        )
        if model is None or fleet.pools[model] != fleet.pools[base]:
            return fit.hardware[:, [base]], fit.seen.responsive
        return fit.hardware[:, [model]], np.zeros_like(fit.seen.responsive)

    def _without_runner(self, residuals: Floats, foreign: Mask) -> tuple[Floats, Floats, Floats, Mask]:
        """Also, by row: the usual runner's effect, the scatter, and whether this runner is a new kind."""
        fit, following = self._fit, self._fit.following
        scatter, usual = median(fit.scatter[:, self._window][:, -LATELY:]), np.zeros(len(residuals))
        if not (fit.runner and fit.patterns):
            return residuals, usual, scatter, np.zeros_like(following)
        past = fit.runner.states[self._window]
        centre = median(past, axis=0)
        usual[following] = fit.patterns.loadings @ centre
        states, effects = fit.patterns.states(residuals[following])
        shift = median(states, axis=0) - centre
        low, high = past.min(axis=0) - centre, past.max(axis=0) - centre
        assumed = BARE_LIMIT / BEYOND_RUNNERS * _fading(len(past)) * (not self._trusting)
        reach = np.maximum(np.maximum(high, -low), assumed)
        new = np.maximum(low - shift, shift - high) > NEW_STATE
        # Where hosts are known to differ, a much faster one is likelier than a commit that speeds up
        # everything.
        beyond = (new & (np.abs(shift) > BEYOND_RUNNERS * reach)).any() and (shift[0] > 0 or reach[0] < LARGE)
        if (beyond and not foreign.any()) or (residuals == residuals)[following].sum(
            axis=0
        ).max() < MIN_SERIES - 1:
            return residuals - usual[:, None], usual, scatter, np.zeros_like(following)
        own = residuals.copy()
        own[following] -= effects
        # One run's scatter is a rough figure, so it counts by its square root. Measured.
        left = median(residuals[following] - fit.patterns.loadings @ states.T)
        scatter[following] = np.maximum(scatter[following], fit.patterns.scatter(left[:, None])[0] ** 0.5)
        return own, usual, scatter, following & new.any()

    def _assumed_limit(self, column: int, rise: Floats, series: int) -> tuple[Floats, Mask]:
        """The least change to believe, given the samples, the printed digits and how short the history is.

        Also returns which rows are bare values, with no samples.
        """
        seen, points = self._fit.seen, self._table.points
        sides = np.ix_(seen.rows, np.array([seen.columns[self._window.stop - 1], column]))
        with np.errstate(all="ignore"):
            errors = points.error[sides] / np.hypot(points.values[sides], seen.scale.knee[:, None])
        error = np.hypot(*filled(errors, errors[:, ::-1]).T)
        bare, error = np.isnan(error) & ~seen.exact, np.minimum(filled(error), 100)
        z, timings = NormalDist().inv_cdf(1 - FALSE_ALARMS / series), rise[seen.timing]
        between = np.fmax(BETWEEN_RUNS, sigma(timings - median(timings)) if len(timings) >= MIN_SERIES else 0)
        assumed = np.where(bare, BARE_LIMIT, z * np.hypot(error, between * seen.timing)) * (
            not self._trusting
        )
        limits = assumed * _fading(self._count), z * error * ~seen.disturbed, 1.01 * seen.resolution
        return np.max(limits, axis=0), bare


def shares_of(series: int) -> float:
    """Into how many parts a commit's chance of a false alarm is divided, for so many series.

    Up to five series, a part is a chance that the window has runs enough to show, so it is not overstated.
    """
    return series / min(max(series / 5, 1), OVERSTATEMENT)


def _fading(runs: Ints | int) -> Floats:
    """How much of an assumed limit is left after so many runs: half after 3, and a tenth after 9."""
    return np.asarray(np.minimum((YOUNG - 1) / np.maximum(runs, 1), 1) ** 1.5)
