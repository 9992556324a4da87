"""Several CI jobs that report as one machine."""

import numpy as np
import pytest
from support.histories import noisy, runs_of, suite

from benchpages.analysis.changes import analyse
from benchpages.analysis.jobs import jobs_of
from benchpages.config.settings import Settings
from benchpages.history.build import history_of_runs

COMMITS = 200


def job(name, size, seed, start=0):
    """A suite with runners of its own, which joins at `start` and misses one commit in eight."""
    rng = np.random.default_rng(seed)
    ran = (rng.random(COMMITS) > 1 / 8) & (np.arange(COMMITS) >= start)
    series = suite(np.exp(rng.normal(0, 0.06, COMMITS)), size, seed=seed)
    return {name + key: np.where(ran, values, None).tolist() for key, values in series.items()}


def history_of(*files):
    return history_of_runs([run for file in files for run in runs_of(file) if run.results], Settings())


def names_by_job(history):
    [table] = history.tables
    jobs = jobs_of(table, np.arange(len(table.series)), np.flatnonzero(table.on_line))
    return [{table.series[row].benchmark for row in rows} for rows in jobs]


def test_files_from_the_same_runners_are_one_job():
    first, second = job("x", 6, 1), job("y", 4, 2)
    files = [{name: values} for name, values in (first | second).items()]
    assert names_by_job(history_of(*files)) == [set(first), set(second)]


def test_files_are_one_job_while_the_history_is_too_short_to_tell():
    files = [{name: noisy([1] * 8, 0.1, seed)} for seed, name in enumerate("abc")]
    assert names_by_job(history_of(*files)) == [set("abc")]


@pytest.mark.parametrize("seed", range(0, 60, 10))
def test_one_jobs_runner_is_not_held_against_another_job(seed):
    sizes_and_starts = [(2, 0), (2, 0), (2, 30), (4, 60), (5, 100), (6, 100), (6, 120)]
    files = [
        job(f"j{index}", size, seed + index, start) for index, (size, start) in enumerate(sizes_and_starts)
    ]
    files[5]["j5b0"] = [
        value and value * (1.1 if at >= 150 else 1) for at, value in enumerate(files[5]["j5b0"])
    ]
    [change] = analyse(history_of(*files), Settings()).changes
    assert change.series.benchmark == "j5b0"
    assert change.commit.date == pytest.approx(151, abs=2)
    assert change.ratio == pytest.approx(1.1, rel=0.02)
