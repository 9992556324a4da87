"""How slow each run's runner was, and where other runners became the usual ones."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchpages.analysis.fit import STEP_PRICE, Fit
from benchpages.analysis.levels import Points, best_levels
from benchpages.analysis.noise import Noise
from benchpages.analysis.observations import jitter
from benchpages.analysis.robust import Floats, Ints, core_scale, median
from benchpages.analysis.runner import MIN_SERIES

# A new usual runner is worth a word if it differs by this log ratio, over so many runs on either side.
NOTABLE, NOTABLE_RUNS = 0.1, 30
# The usual runner is the median of so many runs, so that a minority of slow hosts does not show.
BLOCK = 5


class UsualRunner(NamedTuple):
    """By the columns of a fit."""

    # The log of how much slower than usual each run was; NaN if too few series tell.
    slowdown: Floats
    # Where each period of runners begins, with the end of the last; and each period's slowdown.
    bounds: Ints
    heights: Floats
    # The periods that follow one on the same recorded hardware.
    steps: Ints

    def notable_changes(self) -> Iterator[tuple[int, float]]:
        """The column and the ratio of each."""
        for new in self.steps.tolist():
            step = float(self.heights[new] - self.heights[new - 1])
            if NOTABLE < abs(step) < 20 and np.diff(self.bounds[new - 1 : new + 2]).min() >= NOTABLE_RUNS:
                yield int(self.bounds[new]), math.exp(step)


def usual_runner(fit: Fit) -> UsualRunner:
    columns = len(fit.seen.columns)
    if not fit.runner and not fit.fleet.links:
        timings = fit.residuals[fit.seen.responsive]
        slowdown = median(timings, axis=0) if len(timings) >= MIN_SERIES else np.full(columns, np.nan)
        return UsualRunner(slowdown, np.array([0, columns]), np.zeros(1), np.arange(0))
    slowdown = fit.hardware.mean(axis=0)[fit.fleet.models] + (fit.runner.states[:, 0] if fit.runner else 0)
    blocks = np.pad(slowdown, (0, -columns % BLOCK), mode="edge").reshape(-1, BLOCK)
    logs = median(blocks)[None].astype(np.float32)
    noise = Noise.assumed(np.fmax(core_scale(jitter(logs)), NOTABLE / 4))
    points = Points.of(logs, fit.fleet.eras[None, ::BLOCK])
    levels = best_levels(logs, points, noise, np.ones_like(logs), STEP_PRICE)
    bounds = levels.bounds * BLOCK
    for new in levels.steps.tolist():
        # Move the bound from the block's edge to the run from which on most are nearer to the new height.
        near = slowdown[bounds[new] - BLOCK : bounds[new] + BLOCK]
        nearer = np.abs(near - levels.heights[new]) - np.abs(near - levels.heights[new - 1])
        bounds[new] += np.cumsum(nearer[::-1])[::-1].argmin() - BLOCK
    return UsualRunner(slowdown - median(slowdown), bounds, levels.heights, levels.steps)
