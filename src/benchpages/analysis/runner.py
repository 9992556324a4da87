"""How the runner moves the series of a run together: each series' loadings, and each run's state."""

from dataclasses import dataclass

import numpy as np

from benchpages.analysis.levels import Levels, Points, best_levels
from benchpages.analysis.noise import Noise
from benchpages.analysis.observations import differences, jitter
from benchpages.analysis.robust import Floats, Ints, core_scale, filled, median, quantile, regress, sigma
from benchpages.analysis.shared_steps import shared_levels

# With fewer series, what they share cannot be told from what one of them does. So too for one pattern.
MIN_SERIES = 4
# A pattern takes a degree of freedom from each run, so there is one for every so many series at most.
MAX_PATTERNS, SERIES_PER_PATTERN = 6, 6
# A step and its undoing are two differences. A pattern must hold more to be the runner's.
MIN_RECURRENCE = 3.5
# How far past the largest eigenvalue of pure noise (Marchenko and Pastur) a pattern must stand.
EDGE_MARGIN = 1.25
# As log ratios: no timing repeats better than this, and no runner moves one by much more than this.
LEAST_NOISE, STATE_SPREAD = 0.002, 1.0
# A pattern's loadings are about 1 in size, and each is expected within this of its first estimate.
LOADING_SPREAD = 0.7
# A point's cost is divided by this power of its run's scatter: 2 would suit normal noise, and 1 heavy tails.
SCATTER_POWER = 1.5
# While the states are unknown, only steps of this log ratio count, as measured between so many runs a side.
LEAST_JUMP, JUMP_RUNS = 0.05, 7


@dataclass(frozen=True)
class Patterns:
    """The first pattern is a slowdown common to all series. The others are ways in which hosts differ."""

    # Series by patterns.
    loadings: Floats
    # None is much under the usual, or that series would steer the states.
    noise: Floats

    @classmethod
    def of(cls, loadings: Floats, unexplained_differences: Floats) -> "Patterns":
        return cls(loadings, _row_noise(unexplained_differences))

    def states(self, residuals: Floats) -> tuple[Floats, Floats]:
        """For series by runs: each run's state, and its effect on each series as the other series show it."""
        start = np.zeros((residuals.shape[1], self.loadings.shape[1]), dtype=np.float32)
        start[:, 0] = filled(median(residuals, axis=0))
        states, effects = regress(residuals.T.copy(), self.loadings, self.noise, start, STATE_SPREAD, 1.0)
        return states, effects.T

    def scatter(self, residuals: Floats) -> Floats:
        """For each run: how much its series scatter, over the usual. At least 1."""
        scatter = sigma(residuals / self.noise[:, None], axis=0)
        usual = max(float(filled(median(scatter))), 0.3) if len(scatter) > 2 else 1.0
        # The median of few residuals strays by chance.
        chance = 1 + 1.5 / np.sqrt(np.maximum((residuals == residuals).sum(axis=0), 1))
        return np.asarray(np.fmax(scatter / usual / chance, 1), dtype=np.float32)


@dataclass(frozen=True)
class Runner:
    """The runs of one job."""

    # Runs by patterns: what the runner did, and what the code did to many series at once.
    states: Floats
    shared: Floats
    scatter: Floats

    def patterns_of(self, logs: Floats, epochs: Ints) -> tuple[Patterns, Floats]:
        """For more series of the same runs: how they follow the states, and the effect on them."""
        states, steps = self.states + self.shared, differences(logs, epochs)
        loadings = np.eye(1, states.shape[1], dtype=np.float32).repeat(len(logs), axis=0)
        if states.shape[1] > 1:
            scatter = np.maximum(self.scatter[1:], self.scatter[:-1])
            loadings = _loadings(steps, np.diff(states, axis=0), scatter, loadings)
        return Patterns.of(loadings, steps - np.diff(loadings @ states.T)), loadings @ self.states.T


def shows_a_runner(steps: Floats) -> bool:
    """Whether the series move together again and again. If not, a move that they share is the code's."""
    common = median(steps, axis=0)
    noise = _row_noise(steps - common) * 2**0.5
    # The standard error of a median, and a size that could matter.
    error = 1.25 * np.median(noise) / np.sqrt(np.maximum((steps == steps).sum(axis=0), 1))
    moves = np.count_nonzero(np.abs(common) > np.maximum(3.5 * error, 0.01))
    return bool(moves > min(MIN_RECURRENCE, steps.shape[1] / 2) or _recurring(steps - common, noise).shape[1])


def estimate_runner(
    logs: Floats, epochs: Ints, eras: Ints, least_noise: Floats, prices: Floats
) -> tuple[Runner, Patterns, Floats]:
    """Also returns the runner's effect on each point. States of two `eras` are not comparable."""
    points, steps = Points.of(logs, epochs), differences(logs, epochs)

    def levels_of(corrected: Floats, least: Floats | float, scatter: Floats) -> Levels:
        noise = Noise.assumed(np.fmax(core_scale(jitter(corrected)), least))
        return best_levels(corrected, points, noise, scatter**-SCATTER_POWER, prices)

    # The states need the levels, and the levels need the states. Differences between neighbouring runs need
    # neither, as a series' own step is an outlier among them. Their sum drifts, though, so it serves only to
    # find the abrupt steps.
    patterns = _learn_patterns(steps)
    effects = patterns.states(steps)[1]
    rough = logs - np.pad(np.cumsum(filled(effects), axis=1), ((0, 0), (1, 0)))
    scatter = np.pad(patterns.scatter(steps - effects), (1, 0), constant_values=1)
    residuals = _without_abrupt_steps(logs, rough, levels_of(rough, LEAST_JUMP / 3.3, scatter), patterns)
    effects = patterns.states(residuals)[1]
    residuals = logs - levels_of(logs - effects, least_noise, patterns.scatter(residuals - effects)).matrix
    states, effects = patterns.states(residuals)
    shared = np.concatenate(
        [shared_levels(era) for era in np.split(states, np.flatnonzero(np.diff(eras)) + 1)]
    )
    runner = Runner(states - shared, shared, patterns.scatter(residuals - effects))
    return runner, patterns, effects - patterns.loadings @ shared.T


def _without_abrupt_steps(logs: Floats, rough: Floats, levels: Levels, patterns: Patterns) -> Floats:
    """Each epoch about its mean, less the steps in `rough` that the other series do not share."""
    points, new, reach = levels.points, levels.steps, np.arange(JUMP_RUNS)
    at, values = levels.bounds[new], np.append(rough[points.known], np.float32(np.nan))
    before, after = at[:, None] - 1 - reach, at[:, None] + reach
    jumps = median(values[np.where(after < levels.bounds[new + 1, None], after, -1)])
    jumps -= median(values[np.where(before >= levels.bounds[new - 1, None], before, -1)])
    cuts, cut_of = np.unique(points.columns[at], return_inverse=True)
    padded = np.pad(rough, ((0, 0), (JUMP_RUNS, JUMP_RUNS)), constant_values=np.nan)
    sides = (padded[:, cuts[:, None] + start + reach].reshape(-1, JUMP_RUNS) for start in (0, JUMP_RUNS))
    shifts = -np.subtract(*map(median, sides)).reshape(len(logs), len(cuts))
    jumps -= patterns.states(shifts)[1][points.rows[at], cut_of]
    jumps *= np.abs(jumps) > np.maximum(LEAST_JUMP, 2 * patterns.noise[points.rows[at]])
    flat = logs[points.known] - np.cumsum(np.bincount(at, jumps, len(points.rows)))
    epoch = np.cumsum(points.opens) - 1
    return points.as_matrix(flat - (np.bincount(epoch, flat) / np.bincount(epoch))[epoch])


def _learn_patterns(steps: Floats) -> Patterns:
    """From the differences between neighbouring runs. A commit shows in one of them, a runner in many."""
    residuals = steps - median(steps, axis=0)
    noise = _row_noise(residuals) if steps.shape[1] > 1 else np.full(len(steps), 0.02, dtype=np.float32)
    patterns = Patterns(_orthogonal(_recurring(residuals, noise * 2**0.5), noise), noise)
    for _ in range(2 if patterns.loadings.shape[1] > 1 else 0):
        states, effects = Patterns(patterns.loadings, patterns.noise * 2**0.5).states(steps)
        loadings = _loadings(steps, states, patterns.scatter(steps - effects), patterns.loadings)
        noise = _row_noise(steps - effects)
        patterns = Patterns(_orthogonal(loadings[:, 1:], noise), noise)
    return patterns


def _loadings(steps: Floats, state_steps: Floats, scatter: Floats, start: Floats) -> Floats:
    """The loading on the common slowdown stays 1: a series that feels it more does so by another pattern."""
    # Most neighbours ran on like hosts. The few differences that tell the loadings must not pass for
    # outliers.
    rest = regress(
        steps - state_steps[:, 0], state_steps[:, 1:], scatter, start[:, 1:], LOADING_SPREAD, 1e-4, 0.9
    )[0]
    return np.hstack([start[:, :1], rest])


def _row_noise(steps: Floats) -> Floats:
    noise = sigma(steps)
    usual = max(float(filled(quantile(noise, 0.25))), LEAST_NOISE)
    return (np.maximum(filled(noise, 3 * usual), usual) / 2**0.5).astype(np.float32)


def _recurring(residuals: Floats, noise: Floats) -> Floats:
    """Principal components, with each difference brought to one size, so that only what recurs stands out."""
    rows, columns = residuals.shape
    if columns <= MIN_RECURRENCE:
        return np.zeros((rows, 0), dtype=np.float32)
    standard = residuals / noise[:, None]
    standard /= np.fmax(sigma(standard, axis=0), 1)
    standard = np.clip(filled(standard), -3, 3).astype(np.float64)
    standard /= np.maximum(np.sqrt(np.square(standard).mean(axis=0)), 1)
    power, vectors = np.linalg.eigh(standard @ standard.T)
    edge = np.square(standard).mean() * (rows**0.5 + columns**0.5) ** 2
    strong = vectors[:, power > max(EDGE_MARGIN * edge, MIN_RECURRENCE * rows)][:, ::-1]
    # This is the number of series that take part in a component, where they do so equally.
    shared = strong[:, 1 / (strong**4).sum(axis=0) >= MIN_SERIES - 0.5]
    return np.asarray(shared[:, : min(MAX_PATTERNS, rows // SERIES_PER_PATTERN)] * noise[:, None])


def _orthogonal(shapes: Floats, noise: Floats) -> Floats:
    """A column of ones, then the shapes with nothing left in common, each of about that size."""
    weights = 1 / noise.astype(np.float64)[:, None]
    basis, triangle = np.linalg.qr(np.hstack([weights, shapes * weights]))
    signs = np.where(np.diag(triangle) < 0, -1, 1)
    return np.asarray((basis * signs * np.linalg.norm(weights) / weights).round(4), dtype=np.float32)
