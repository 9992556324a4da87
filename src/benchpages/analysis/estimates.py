"""What each point of a table is believed to be. Any two commits are compared by these estimates alone.

Most points are at their series' level. A point has an estimate of its own where it is among a step's
suspects, is a rare spike, or is too new or off the line, so that only the runs before it can judge it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from benchpages.analysis.findings import Estimates
from benchpages.analysis.fit import Fit, learned_noise
from benchpages.analysis.prediction import FALSE_DOUBTS, Doubt, Predictor, shares_of
from benchpages.analysis.robust import Floats, Ints, Mask, carried, filled, median
from benchpages.analysis.steps import CONFIRMING_POINTS, Reading
from benchpages.history.model import Table

# The fields of an estimate. The first three are whole numbers of UNIT, a log ratio, so that Python and the
# site compare them alike.
LOW, HIGH, TOLERANCE, ERA, DOUBT = range(5)
UNIT = 1e-5
# The height of a level of fewer points than this owes much to its newest ones.
SHORT_LEVEL = 5


def differ(base: Ints, head: Ints) -> tuple[Mask, Mask, Mask]:
    """For pairs of estimates: whether the head is worse, is better, and may be either."""
    worse = head[:, LOW] - base[:, HIGH] > base[:, TOLERANCE]
    better = base[:, LOW] - head[:, HIGH] > head[:, TOLERANCE]
    may_be_worse = head[:, HIGH] - base[:, LOW] > base[:, TOLERANCE]
    may_be_better = base[:, HIGH] - head[:, LOW] > head[:, TOLERANCE]
    return (
        worse,
        better,
        (may_be_worse | may_be_better | (base[:, ERA] != head[:, ERA])) & (base != head).any(axis=1),
    )


class Jump(NamedTuple):
    """A series' newest points have left its level. All are the table's indices."""

    row: int
    before: int
    first: int
    last: int


@dataclass
class Estimator:
    """For the rows of one fit. `series` counts, by the table's column, all that its commit measured."""

    fit: Fit
    reading: Reading
    table: Table
    series: Ints
    trusting: bool = False

    def __post_init__(self) -> None:
        fit, levels, heights = self.fit, self.fit.levels, self.reading.heights
        eras = fit.fleet.eras[levels.points.columns[levels.bounds[:-1]]] * fit.seen.responsive[levels.rows]
        # By level, and then for no level at all: its height, era, and the steps up to it that were not
        # believed.
        self._height, self._era = np.append(heights, np.float32(np.nan)), np.append(eras, 0)
        self._doubted = np.append(levels.heights - heights, np.float32(0))
        self._made: list[Floats] = []
        self._count = 0
        numbers = self._add(heights, heights, fit.thresholds[levels.rows], eras, Doubt.NONE)
        # Rows by columns: the level that holds there; the point's own estimate, or -1; and its own height.
        self._level = filled(carried(levels.points.as_matrix(np.repeat(numbers, levels.sizes))), -1).astype(
            np.int32
        )
        self._own = np.full(self._level.shape, -1, dtype=np.int32)
        self._own_height = np.full(self._level.shape, np.nan, dtype=np.float32)
        # For a series that only commits off the line have: its first height, which stands in for a level.
        self._first_height = np.full(len(fit.thresholds), np.nan, dtype=np.float32)
        self._predictors: dict[int, Predictor] = {}
        # For each row: the least rise that the gate would have believed of the point that it judged last.
        self.limit = np.full(len(fit.thresholds), np.nan)
        self._doubt_suspects()
        self._doubt_spikes()
        self._judge_newest()

    def estimates(self, heads: Ints, forks: Ints) -> Estimates:
        """Also of the `heads`: columns off the line, each of which follows its column in `forks`."""
        seen = self.fit.seen
        chosen = np.pad(np.where(self._own >= 0, self._own, self._level), ((0, 0), (0, len(heads))))
        columns, visitors = np.append(seen.columns, heads), np.flatnonzero(self.fit.fleet.visitors)
        pasts = np.append(visitors, np.maximum(np.searchsorted(seen.columns, forks, side="right"), 1))
        indices = np.append(visitors, np.arange(len(seen.columns), len(columns)))
        for past, index in sorted(zip(pasts.tolist(), indices.tolist(), strict=True)):
            own, unfitted = (
                self._judged(columns[index], past)[0],
                seen.responsive | (index >= len(seen.columns)),
            )
            chosen[unfitted, index] = np.where(own >= 0, own, self._level[:, past - 1])[unfitted]
        order = np.argsort(columns)
        chosen = chosen.take(order, axis=1)
        rows, starts = np.nonzero((np.diff(chosen, prepend=-1) != 0) & (chosen >= 0))
        fields = np.round(np.concatenate(self._made)[chosen[rows, starts]]).astype(np.int64)
        return Estimates(seen.rows[rows], columns[order][starts], fields)

    def newest_jumps(self) -> list[Jump]:
        """The series whose newest point has left its level: beyond doubt, or for the second run in a row."""
        seen, doubts, jumps = self.fit.seen, np.concatenate(self._made)[:, DOUBT], []
        for row in np.flatnonzero(~np.isnan(self._own_height[:, -1])).tolist():
            known = np.flatnonzero(self.fit.levels.points.known[row])
            at_level = known[np.isnan(self._own_height[row, known])]
            estimate = self._own[row, -1]
            if len(at_level) and (doubts[estimate] == Doubt.NONE or self._own[row, known[-2]] == estimate):
                columns = seen.columns[[at_level[-1], known[known > at_level[-1]][0], -1]]
                jumps.append(Jump(int(seen.rows[row]), *columns.tolist()))
        return jumps

    def _add(self, one: Floats, other: Floats, tolerance: Floats, era: Ints, doubt: Ints | Doubt) -> Ints:
        """Make estimates that span two heights, and return their numbers."""
        # The last unit keeps a change of exactly the threshold from passing by a rounding error.
        ends = np.minimum(one, other) / UNIT, np.maximum(one, other) / UNIT, tolerance / UNIT + 1
        self._made.append(np.column_stack(np.broadcast_arrays(*ends, era, doubt)))
        self._count += len(one)
        return np.arange(self._count - len(one), self._count)

    def _doubt_suspects(self) -> None:
        levels, steps = self.fit.levels, [step for step in self.reading.steps if not step.gradual]
        new = np.array([step.new for step in steps], dtype=np.intp)
        tolerance = self.fit.thresholds[levels.rows[new]]
        added = self._add(self._height[new - 1], self._height[new], tolerance, self._era[new], Doubt.SUSPECT)
        for step, estimate in zip(steps, added.tolist(), strict=True):
            self._own[levels.rows[step.new], levels.points.columns[step.first : step.last]] = estimate

    def _doubt_spikes(self) -> None:
        """A rare spike may be a commit that was reverted at once."""
        fit = self.fit
        rises = fit.residuals * fit.scatter
        spiked = np.abs(rises) > np.maximum(fit.thresholds, 4 * fit.noise.scale)[:, None]
        chance = FALSE_DOUBTS / shares_of(self.series.max())
        # No spike may excuse itself, so the odd columns are judged by the noise of the even ones, and so
        # back.
        for half in (0, 1):
            if spiked[:, half::2].any():
                noise = learned_noise(fit.seen, fit.residuals[:, 1 - half :: 2], fit.least_noise)
                own, limits = fit.residuals[:, half::2], (noise.limit(chance), noise.mirrored().limit(chance))
                spiked[:, half::2] &= (own > limits[0][:, None]) | (-own > limits[1][:, None])
        rows, columns = np.nonzero(spiked)
        level, last = self._level[rows, columns], spiked.shape[1] - 1
        height = self._own_height[rows, columns] = self._height[level] + rises[rows, columns]
        # Beside a step, the series did not come back, so it is no spike.
        before, after = (self._level[rows, np.clip(columns + side, 0, last)] for side in (-1, 1))
        believed = np.abs(self._height[after] - self._height[before]) > fit.thresholds[rows]
        believed |= fit.seen.exact[rows]
        near = np.where(believed, height, self._height[level])
        self._own[rows, columns] = self._add(
            near, height, fit.thresholds[rows], self._era[level], Doubt.SPIKE * ~believed
        )

    def _judge_newest(self) -> None:
        """Too few runs follow these points to tell a step from a spike."""
        seen, eras = self.fit.seen, self.fit.fleet.eras
        for index in range(max(len(seen.columns) - CONFIRMING_POINTS + 1, 1), len(seen.columns)):
            comparable = self.fit.levels.points.known[:, index] & (self._level[:, index - 1] >= 0)
            comparable &= seen.epochs[:, index] == seen.epochs[:, index - 1]
            comparable &= ~seen.responsive | (eras[index] == eras[index - 1])
            self._level[comparable, index] = self._level[comparable, index - 1]
            own, heights = self._judged(seen.columns[index], index)
            self._own[:, index] = np.where(comparable, own, -1)
            self._own_height[:, index] = np.where(comparable, heights, np.nan)
            self._settle_spikes(index - 1, comparable & (own < 0) & ~seen.exact)

    def _settle_spikes(self, index: int, is_back: Mask) -> None:
        """Where the next point is back at the level, a doubt was noise, and a believed jump is in doubt."""
        rows = np.flatnonzero(is_back & ~np.isnan(self._own_height[:, index]))
        believed = np.concatenate(self._made)[self._own[rows, index], DOUBT] == Doubt.NONE
        level, thresholds = self._level[rows, index], self.fit.thresholds[rows]
        spikes = self._add(
            self._height[level], self._own_height[rows, index], thresholds, self._era[level], Doubt.SPIKE
        )
        self._own[rows, index] = np.where(believed, spikes, -1)
        self._own_height[rows[~believed], index] = np.nan

    def _judged(self, column: int, past: int) -> tuple[Ints, Floats]:
        """By row: the estimate of its point in the table's column (-1: its level), and its own height."""
        if past not in self._predictors:
            self._predictors = {past: Predictor(self.fit, self.table, past, self.trusting)}
        level, previous, thresholds = (
            self._level[:, past - 1],
            self._own_height[:, past - 1],
            self.fit.thresholds,
        )
        # New points still show the steps that were not believed. And a short level must not lean on them.
        near = slice(max(past - SHORT_LEVEL, 0), past)
        earlier = np.where(self._level[:, near] == level[:, None], self.fit.corrected[:, near], np.nan)
        short = (earlier == earlier).sum(axis=1) < SHORT_LEVEL
        doubted = np.where(short, filled(median(earlier) - self._height[level]), self._doubted[level])
        fitted = filled(self._height[level] + doubted, self._first_height)
        found = self._predictors[past].judge(column, fitted, previous + doubted, self.series[column])
        expected, height = found.expected - doubted, found.height - doubted
        measured = ~np.isnan(height)
        self.limit = np.where(measured, found.limit, self.limit)
        self._first_height = filled(self._first_height, found.expected)
        moved = found.believed | (found.doubt != Doubt.NONE)
        far = np.where(moved, height, expected)
        # One run is a rough figure of a new height, so another must differ from it by more than its noise.
        tolerance = np.maximum(
            thresholds, np.minimum(found.limit, np.abs(height - expected) - 3 * UNIT) * found.believed
        )
        era = np.where(found.foreign, -1 - column, self._era[level])
        new = measured & (moved | found.foreign | (level < 0))
        follows = np.abs(expected - previous) < UNIT
        own = np.where(follows, self._own[:, past - 1], -1)
        own[new] = self._add(
            np.where(found.believed, far, expected)[new], far[new], tolerance[new], era[new], found.doubt[new]
        )
        return own, np.where(new, height, np.where(follows, previous, np.nan))
