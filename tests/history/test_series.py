"""Which results are one series, and how they are exported."""

import csv
import io

import pytest

from benchpages.config.settings import Settings
from benchpages.history import tables
from benchpages.history.build import history_of_runs
from benchpages.model import Result, Run


def test_a_rule_joins_machines_whose_name_changes_with_each_run(repo, tmp_path):
    commits = repo.commits(16)
    for number, commit in enumerate(commits):
        file = repo.results_file({"a": 1 if number < 8 else 2}, commit=commit, machine=f"fv-az{number}")
        (tmp_path / "runs").mkdir(exist_ok=True)
        file.rename(tmp_path / "runs" / file.name)
    repo.run("push-results", tmp_path / "runs")
    repo.push({"a": 9}, "--machine", "laptop")
    (repo.path / "benchpages.toml").write_text('[[rename]]\nmachine = "fv-az*"\nnew = "hosted"')
    [change] = repo.run("changes", "--format", "json").json
    assert (change["machine"], change["commit"], change["ratio"]) == ("hosted", commits[8], 2)
    assert {point["machine"] for point in repo.export()} == {"hosted", "laptop"}
    report = repo.run("comment", "--dry-run", "--head", commits[8], "--machine", "fv-az8").out
    assert commits[7][:7] in report


@pytest.mark.parametrize("keys", ["", 'old = "a"\nmachine = "b"', 'machine = "re:("'])
def test_a_rename_needs_one_sound_kind_of_name(repo, keys):
    (repo.path / "benchpages.toml").write_text(f'[[rename]]\nnew = "c"\n{keys}')
    assert "benchpages.toml" in repo.run("export", status=2).err


def test_no_line_ending_in_a_name_splits_a_csv_row(repo):
    names = ["a\rb", "c\nd", "e\r\nf", "g\r"]
    text = repo.run("export", repo.results_file(dict.fromkeys(names, 1)), "--format", "csv").out
    rows = list(csv.DictReader(io.StringIO(text, newline="")))
    assert [row["benchmark"] for row in rows] == [name.strip() for name in names]


def series_of(*runs):
    """Each run is a list of values of the param `n`. Gives each series' `n`, with its number of points."""
    made = [
        Run(
            commit=f"{at:040}", commit_date=at + 1, results=tuple(Result("a", {"n": n}, value=1) for n in run)
        )
        for at, run in enumerate(runs)
    ]
    [table] = history_of_runs(made, Settings()).tables
    counts = (table.points.values == 1).sum(axis=1).tolist()
    return {series.params[0][1]: count for series, count in zip(table.series, counts, strict=True)}


def test_a_number_is_one_param_however_it_is_written():
    assert series_of(["1000"], ["1e3"], ["1e+03"], ["1000.0"]) == {"1000.0": 4}
    assert series_of(["1e-05"], ["0.00001"]) == {"0.00001": 2}


def test_versions_and_spellings_that_one_run_tells_apart_stay_apart():
    assert series_of(["3.1"], ["3.10"], ["7"], ["007"]) == {"3.1": 1, "3.10": 1, "7": 1, "007": 1}
    assert series_of(["1", "1.0"], ["1"]) == {"1": 2, "1.0": 1}


def test_past_the_size_limit_export_has_every_point_and_the_advised_rule_helps_the_rest(repo, monkeypatch):
    commits = repo.commits(3)
    repo.push_history(commits, {"a": [1, 1, 1], "tmp0": [1, None, None], "tmp1": [None, 1, None]})
    monkeypatch.setattr(tables, "MAX_CELLS", 8)
    assert len(repo.export()) == 5
    assert "Hide benchmarks" in repo.run("changes", status=2).err
    (repo.path / "benchpages.toml").write_text('[[rule]]\nbenchmark = "tmp*"\nhide = true')
    repo.run("changes")
