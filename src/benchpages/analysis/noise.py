"""The shape of each series' noise, learned from its residuals.

A shape is a histogram over asinh(residual / scale): fine bins in the core, and bins of equal ratio in the
tails. So one-sided spikes and a second speed are ordinary noise, once a series has shown them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchpages.analysis.robust import Floats, Ints, Mask, filled

_BIN_WIDTH, _HALF_BINS = 0.2, 50
_CENTRES = np.arange(-_HALF_BINS, _HALF_BINS + 1) * _BIN_WIDTH
_RESIDUALS = np.sinh(_CENTRES)
# Beyond the residuals that were seen, the chance of a larger one falls as this power of its size. Measured.
TAIL_POWER = 4.0
# How many residuals' worth a series borrows from the other series (measured), and from Student's t.
POOL_WEIGHT, PRIOR_WEIGHT = 10, 5
# A residual of five standard deviations is a spike. A series lends the others at most this many of its own:
# more are its habit, which says nothing of theirs. Measured.
_SPIKES, MOST_LENT = np.abs(_RESIDUALS) > 5, 4
# How many runs' worth it borrows of their spikes when one run is judged. Measured.
SPIKE_WEIGHT = 25
# The most that one point can cost. It is under the price of a step, so no spike is a level of its own.
MAX_COST = 7.0
# A second speed lasts for runs on end, so each run at it is little evidence: beyond this many standard
# deviations, a residual costs only as much as it is rare, however widely such residuals spread. Measured.
CORE_WIDTH, LEAST_TAIL_COST = 3, 0.4


def _normalised(masses: Floats) -> Floats:
    return np.asarray(masses / masses.sum(axis=-1, keepdims=True))


_KERNEL = _normalised(np.exp(-TAIL_POWER * np.abs(_CENTRES[:, None] - _CENTRES)))
# Three degrees of freedom: the heaviest tails that still have a variance.
_STUDENT = _normalised((1 + _RESIDUALS**2 / 3) ** -2 * np.cosh(_CENTRES))
# On a crowded machine, a run up to 30 standard deviations slower costs only about 2.
_SLOWED = (_CENTRES > 0) * np.cosh(_CENTRES) * _STUDENT.max() * np.exp(-2) / (1 + (_RESIDUALS / 30) ** 4)
_ONE_SIDED = _normalised(_STUDENT + _SLOWED)


@dataclass(frozen=True)
class Noise:
    # For each row: the standard deviation of the core, and the share of its residuals in each bin.
    scale: Floats
    masses: Floats
    core_width: float = CORE_WIDTH
    max_cost: float = MAX_COST

    @classmethod
    def assumed(cls, scale: Floats, one_sided: Mask | bool = False) -> "Noise":
        """To find the first levels with, before there are any residuals."""
        chosen = np.broadcast_to(one_sided, scale.shape)[:, None]
        return cls(scale, np.where(chosen, _ONE_SIDED, _STUDENT), np.inf)

    @classmethod
    def learned(cls, residuals: Floats, scale: Floats, peers: Mask, for_one_run: bool = False) -> "Noise":
        """The rows that are `peers` share a machine's noise, so each also learns from the others.

        A verdict `for_one_run` rests on the far tail, of which one series has seen too little.
        """
        bins = (_position(filled(residuals) / scale[:, None]) + 0.5).astype(np.intp)
        known = ~np.isnan(residuals)
        counts = lent = _histograms(bins, known)
        if for_one_run and known.any():
            # What only one run shows may be a commit that was reverted, so the spikiest run lends nothing.
            spikiest = (np.abs(_CENTRES) * _SPIKES)[bins[peers]].sum(axis=0).argmax()
            lent = counts - _histograms(bins[:, [spikiest]], known[:, [spikiest]])
        habit = np.maximum(lent[:, _SPIKES].sum(axis=1) / MOST_LENT, 1)[:, None]
        spike_weight = SPIKE_WEIGHT if for_one_run else POOL_WEIGHT
        pool = (lent / np.where(_SPIKES, habit, 1))[peers].sum(axis=0)
        borrowed = np.where(_SPIKES, spike_weight, POOL_WEIGHT) / max(pool.sum(), 1)
        counts[peers] += pool * np.minimum(borrowed, 1 - 1 / max(peers.sum(), 1))
        return cls(scale, _normalised(counts @ _KERNEL + PRIOR_WEIGHT * _STUDENT))

    def undiscounted(self) -> "Noise":
        """For placing a step that is already believed: no cost is lowered to guard against false steps."""
        return Noise(self.scale, self.masses, np.inf, 2 * MAX_COST)

    def mirrored(self) -> "Noise":
        """For asking about falls in place of rises."""
        return Noise(self.scale, self.masses[:, ::-1])

    def cost(self, rows: Ints, residuals: Floats) -> Floats:
        """Minus the log of the likelihood: 0 for the likeliest residual."""
        return self._looked_up(self._costs, rows, residuals)

    def chance_above(self, residuals: Floats) -> Floats:
        """For one residual a row."""
        return np.exp(self._looked_up(self._log_tails, np.arange(len(residuals)), residuals))

    def limit(self, chance: float) -> Floats:
        """For each row: the residual that noise exceeds with this chance."""
        tails, each = self._log_tails - np.log(chance), np.arange(len(self.scale))
        above = np.clip((tails > 0).sum(axis=1), 1, 2 * _HALF_BINS)
        part = np.clip(tails[each, above - 1] / (tails[each, above - 1] - tails[each, above]), 0, 1)
        return np.asarray(self.scale * np.sinh(_CENTRES[above - 1] + part * _BIN_WIDTH))

    def _looked_up(self, table: Floats, rows: Ints, residuals: Floats) -> Floats:
        position = _position(residuals / self.scale[rows])
        below = np.floor(position)
        index = below.astype(np.intp) + rows * len(_CENTRES)
        low = table.take(index)
        return np.asarray(low + (table.take(index + 1) - low) * (position - below))

    @cached_property
    def _costs(self) -> Floats:
        costs = np.log(np.cosh(_CENTRES) / self.masses)
        costs -= costs.min(axis=1, keepdims=True)
        spread = np.log(np.maximum(np.cosh(_CENTRES) / self.core_width, 1))
        return np.asarray(
            np.clip(costs - spread, np.minimum(costs, LEAST_TAIL_COST), self.max_cost), np.float32
        )

    @cached_property
    def _log_tails(self) -> Floats:
        return np.asarray(np.log(np.cumsum(self.masses[:, ::-1], axis=1)[:, ::-1] - self.masses / 2))


def _histograms(bins: Ints, known: Mask) -> Floats:
    """For each row: how many of its known residuals are in each bin."""
    rows, size = len(bins), len(_CENTRES)
    places = bins + np.arange(rows)[:, None] * size
    return np.bincount(places[known], minlength=rows * size).reshape(rows, size) * 1.0


def _position(standardised: Floats) -> Floats:
    """Among the bins' centres."""
    return np.clip(np.arcsinh(standardised) / _BIN_WIDTH + _HALF_BINS, 0, 2 * _HALF_BINS - 0.001)
