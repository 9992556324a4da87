"""A table that is stored sparsely reads just as a dense one does."""

import random

import numpy as np
import pytest

from benchpages.history import tables
from benchpages.history.sparse import Cells, SparseMatrix, by_rows


@pytest.mark.parametrize("seed", range(5))
def test_every_kind_of_index_gives_what_numpy_gives(seed):
    chance = np.random.default_rng(seed)
    dense = np.where(chance.random((9, 7)) < 0.3, chance.random((9, 7)), np.nan)
    columns, rows = np.nonzero(~np.isnan(dense.T))
    sparse = SparseMatrix(Cells(rows, columns, dense.shape), dense[rows, columns], np.nan)
    some_rows, some_columns = chance.integers(-9, 9, 6), chance.integers(-7, 7, 6)
    row_keys = [3, -1, slice(None), slice(7, 2, -2), slice(0, 0), some_rows, some_rows[:, None]]
    column_keys = [0, -1, slice(None), slice(-3, None), some_columns, some_columns.tolist()]
    pairs = [(row_key, column_key) for row_key in row_keys for column_key in column_keys]
    for key in [*row_keys, *pairs, np.ix_(some_rows, some_columns), chance.random(9) < 0.5]:
        np.testing.assert_array_equal(sparse[key], dense[key], strict=True, err_msg=str(key))
    np.testing.assert_array_equal(sparse > 0.5, dense > 0.5)
    np.testing.assert_array_equal(sparse.T, dense.T)
    np.testing.assert_array_equal(by_rows(np.isnan, sparse), np.isnan(dense))


def test_every_output_is_the_same_either_way(repo, tmp_path, monkeypatch):
    commits, chance = repo.commits(30), random.Random(1)
    series = {"steady": [chance.gauss(1 + (at > 14), 0.01) for at in range(30)]}
    for first in range(0, 30, 3):
        series[f"brief{first}"] = [chance.random() if first <= at < first + 5 else None for at in range(30)]
    repo.push_history(commits, series)
    repo.push({"steady": 2})

    def outputs(site):
        repo.run("publish", "-o", site)
        files = {path.relative_to(site): path.read_bytes() for path in site.rglob("*") if path.is_file()}
        commands = (["export"], ["changes"], ["compare", "HEAD~1", "HEAD"])
        return files, [repo.run(*command, "--format", "json").json for command in commands]

    dense = outputs(tmp_path / "dense")
    monkeypatch.setattr(tables, "SPARSE_FROM_CELLS", 0)
    monkeypatch.setattr(tables, "SPARSE_FROM_CELLS_A_POINT", 0)
    assert outputs(tmp_path / "sparse") == dense
