"""The levels that explain each series best: the least cost of its residuals plus the price of its steps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchpages.analysis.noise import Noise
from benchpages.analysis.robust import Floats, Ints, Mask

# Heights are tried on a grid of this many standard deviations. Being half a cell off costs a point 0.06.
GRID_STEP = 0.7
# A series that would need more heights than this gets a coarser grid, which keeps the cost linear.
MAX_HEIGHTS = 200
# Rows are solved together up to this many cells: 16 MB. But each batch walks the whole history, so a long one
# still gets this many rows a batch, or its cost would grow with the square of its length.
_BATCH_CELLS, _LEAST_BATCH = 2**23, 40
# Costs are summed in 16 bits, in units of 1/32, which is three times as quick as in floats. Taking off the
# least sum after each stretch of columns keeps them in range, and leaves room for a price that is never paid.
_UNITS, _STRETCH, _NEVER = 32, 64, 500


@dataclass(frozen=True)
class Points:
    """The known values of a matrix, row after row."""

    known: Mask
    rows: Ints
    columns: Ints
    # Whether each point is the first of its row or of an epoch, so that nothing before it is comparable.
    opens: Mask

    @classmethod
    def of(cls, logs: Floats, epochs: Ints) -> "Points":
        known = ~np.isnan(logs)
        rows = np.repeat(np.arange(len(logs), dtype=np.int32), known.sum(axis=1))
        columns = np.broadcast_to(np.arange(logs.shape[1], dtype=np.int32), logs.shape)[known]
        opens = (np.diff(rows, prepend=-1) != 0) | (np.diff(epochs[known], prepend=0) != 0)
        return cls(known, rows, columns, opens)

    def as_matrix(self, values: Floats | Ints) -> Floats:
        matrix = np.full(self.known.shape, np.nan, dtype=np.float32)
        matrix[self.known] = values
        return matrix


@dataclass(frozen=True)
class Levels:
    points: Points
    # Level i holds the points from bounds[i] up to bounds[i + 1].
    bounds: Ints
    heights: Floats

    @cached_property
    def rows(self) -> Ints:
        return self.points.rows[self.bounds[:-1]]

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.bounds)

    @cached_property
    def steps(self) -> Ints:
        """The levels that follow a comparable one."""
        return np.flatnonzero(~self.points.opens[self.bounds[:-1]])

    @cached_property
    def matrix(self) -> Floats:
        return self.points.as_matrix(np.repeat(self.heights, self.sizes))


def best_levels(
    logs: Floats, points: Points, noise: Noise, weights: Floats, prices: Floats | float
) -> Levels:
    """`weights` multiply the cost of each point, and `prices` are those of a step just before it."""
    if not len(points.rows):
        return Levels(points, np.zeros(1, dtype=np.intp), np.zeros(0, dtype=np.float32))
    cells, grid, sizes = _grid(logs, noise.scale * GRID_STEP)
    weights = np.where(points.known, weights, 0).astype(np.float32)
    prices = np.where(points.known, prices, _NEVER).astype(np.float32)
    prices[points.rows[points.opens], points.columns[points.opens]] = 0
    chosen = np.zeros(logs.shape, dtype=np.float32)
    pending = np.argsort(-sizes, kind="stable")
    while len(pending):
        size = sizes[pending[0]]
        batch = max(_BATCH_CELLS // (size * max(logs.shape[1], size)), _LEAST_BATCH)
        rows, pending = np.split(pending, [batch])
        heights = grid[rows, :size]
        costs = noise.cost(rows[:, None, None], heights[:, :, None] - heights[:, None, :])
        path = _cheapest_path(costs, cells[rows], weights[rows], prices[rows])
        chosen[rows] = np.take_along_axis(heights, path, axis=1)
    on_grid = chosen[points.known]
    starts = np.flatnonzero(points.opens | (np.diff(on_grid, prepend=np.float32(0)) != 0))
    # Each height leaves the grid for the mean of the points in its core.
    residuals = logs[points.known] - on_grid
    pull = weights[points.known] / (1 + np.square(residuals / (2 * noise.scale[points.rows]))) ** 2 + 1e-20
    shifts = np.add.reduceat(pull * residuals, starts) / np.add.reduceat(pull, starts)
    return Levels(points, np.append(starts, len(on_grid)), on_grid[starts] + shifts)


def _grid(logs: Floats, step: Floats) -> tuple[Ints, Floats, Ints]:
    """Each point's cell, each cell's height, and each row's count of cells. Empty cells are left out."""
    lowest = np.fmin.reduce(logs, axis=1, initial=np.inf)[:, None]
    lowest[np.isinf(lowest)] = 0
    above = np.fmax(logs - lowest, 0)
    step = np.maximum(step, above.max(axis=1) / (20 * MAX_HEIGHTS)).astype(np.float32)[:, None]
    while True:
        places = (above / step + 0.5).astype(np.intp)
        width = places.max() + 1
        places += np.arange(len(logs))[:, None] * width
        used = np.zeros((len(logs), width), dtype=np.bool_)
        used.put(places, True)
        sizes = used.sum(axis=1)
        if sizes.max() <= MAX_HEIGHTS:
            break
        step[sizes > MAX_HEIGHTS] *= 1.5
    ranks = np.cumsum(used, axis=1, dtype=np.int32) - 1
    rows, columns = np.nonzero(used)
    grid = np.zeros((len(logs), sizes.max()), dtype=np.float32)
    grid[rows, ranks[rows, columns]] = columns
    return ranks.take(places), lowest + grid * step, sizes


def _cheapest_path(costs: Floats, cells: Ints, weights: Floats, prices: Floats) -> Ints:
    """The Viterbi algorithm, for many rows at once. `costs` is rows by a point's cell by the level's cell."""
    rows, size, _ = costs.shape
    length, places = cells.shape[1], cells.T + np.arange(rows) * size
    table = (costs.reshape(-1, size) * _UNITS + 0.5).astype(np.int16)
    sixty_fourths = (weights.T * 64 + 0.5).astype(np.int16, order="C")
    # Columns by cells by rows: the least cost of the row up to that column, with the level in that cell.
    totals = np.empty((length, size, rows), dtype=np.int16)
    # Columns by rows: the least cost of arriving by a step.
    stepping = (prices.T * _UNITS).astype(np.int16, order="C")
    for start in range(0, length, _STRETCH):
        stretch = slice(start, start + _STRETCH)
        totals[stretch] = table.take(places[stretch], axis=0).transpose(0, 2, 1)
        if (sixty_fourths[stretch] != 64).any():
            totals[stretch] = (totals[stretch] * sixty_fourths[stretch, None] + 32) >> 6
        first, end = max(start, 1), start + _STRETCH
        totals[first - 1] -= totals[first - 1].min(axis=0)
        for before, now, limit in zip(
            totals[first - 1 :], totals[first:end], stepping[first:end], strict=False
        ):
            limit += np.minimum.reduce(before)
            now += np.minimum(before, limit)
    # Back from the end, a level at a time: it began where stepping into its cell was last the cheaper way.
    path, columns = np.zeros((length, rows), dtype=np.int16), np.arange(length)[:, None]
    active, last = np.arange(rows), np.full(rows, length - 1)
    while len(active):
        cell, within = totals[last, :, active].argmin(axis=1), last.max()
        stepped = (totals[:within, cell, active] > stepping[1 : within + 1, active]) & (
            columns[:within] < last
        )
        begin = (stepped * columns[1 : within + 1]).max(axis=0, initial=0)
        path[begin, active] = cell + 1
        active, last = active[begin > 0], begin[begin > 0] - 1
    return np.take_along_axis(path, np.maximum.accumulate((path > 0) * columns), axis=0).T - 1
