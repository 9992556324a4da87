"""A matrix that stores only its present cells, for suites whose benchmarks come and go.

With 20 new names a commit, 40,000 points spread over 80 million cells. Code that reads a table need not know
which kind of matrix it has: indexing gives a plain array of just that part. Any other use works on a
temporary copy of the whole, so code that must visit every row should use `by_rows`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

_CELLS_A_BLOCK = 2**21


def by_rows(compute: Callable[..., NDArray[Any]], *matrices: NDArray[Any]) -> NDArray[Any]:
    """What `compute` gives for each row, from a few rows of the matrices at a time."""
    rows, columns = matrices[0].shape
    step = max(1, _CELLS_A_BLOCK // max(columns, 1))
    blocks = (slice(start, start + step) for start in range(0, max(rows, 1), step))
    return np.concatenate([compute(*(matrix[block] for matrix in matrices)) for block in blocks])


class Cells:
    """Which cells are present. The matrices of one table share this."""

    def __init__(self, rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> None:
        self.shape = shape
        self.all_rows, self.all_columns = np.arange(shape[0]), np.arange(shape[1])
        positions = rows.astype(np.int64) * shape[1] + columns
        self.order = np.argsort(positions)
        self.positions, self.columns = positions[self.order], columns[self.order]
        self.row_starts = np.searchsorted(rows[self.order], np.arange(shape[0] + 1))


class SparseMatrix(NDArrayOperatorsMixin):
    def __init__(self, cells: Cells, values: NDArray[Any], absent: float) -> None:
        """`values` are in the order that `cells` was given. There is at least one."""
        self._cells, self._values, self._absent = cells, values[cells.order], values.dtype.type(absent)
        self.shape, self.dtype, self.ndim = cells.shape, values.dtype, 2
        self.size = self.shape[0] * self.shape[1]
        self.strides = self.shape[1] * values.itemsize, values.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        row_key, column_key = key if isinstance(key, tuple) else (key, slice(None))
        rows, columns = self._cells.all_rows[..., row_key], self._cells.all_columns[..., column_key]
        if isinstance(row_key, slice) or isinstance(column_key, slice):
            return self._block(rows.ravel(), columns.ravel()).reshape(rows.shape + columns.shape)
        # Some rows by some columns, as np.ix_ asks.
        if rows.shape[1:] == (1,) and columns.shape in ((columns.size,), (1, columns.size)):
            return self._block(rows.ravel(), columns.ravel())
        positions = rows * self.shape[1] + columns
        found = np.searchsorted(self._cells.positions[:-1], positions)
        return np.where(self._cells.positions[found] == positions, self._values[found], self._absent)[()]

    def take(self, indices: Any, axis: int) -> Any:
        return self[indices] if axis == 0 else self[:, indices]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[:], dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        whole = (one[:] if isinstance(one, SparseMatrix) else one for one in inputs)
        return getattr(ufunc, method)(*whole, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self[:], name)

    def _block(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> NDArray[Any]:
        cells = self._cells
        starts = cells.row_starts[rows]
        counts = cells.row_starts[rows + 1] - starts
        # Every stored cell of those rows, and which row of the block each is in.
        entries = np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)
        block_rows = np.repeat(np.arange(len(rows)), counts)
        places = np.full(self.shape[1], -1)
        places[columns] = np.arange(len(columns))
        block_columns = places[cells.columns[entries]]
        wanted = block_columns >= 0
        block = np.full((len(rows), len(columns)), self._absent, self.dtype)
        block[block_rows[wanted], block_columns[wanted]] = self._values[entries[wanted]]
        # A column that was asked for twice has been filled in only one of its places.
        repeated = np.flatnonzero(places[columns] != np.arange(len(columns)))
        block[:, repeated] = block[:, places[columns[repeated]]]
        return block
