"""Which results are one series, and how they are exported."""

import csv
import io

import pytest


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


@pytest.mark.parametrize("keys", ["", 'old = "a"\nmachine = "b"', 'machine = "re:("'])
def test_a_rename_needs_one_sound_kind_of_name(repo, keys):
    (repo.path / "benchpages.toml").write_text(f'[[rename]]\nnew = "c"\n{keys}')
    assert "benchpages.toml" in repo.run("export", status=2).err


def test_no_line_ending_in_a_name_splits_a_csv_row(repo):
    names = ["a\rb", "c\nd", "e\r\nf", "g\r"]
    text = repo.run("export", repo.results_file(dict.fromkeys(names, 1)), "--format", "csv").out
    rows = list(csv.DictReader(io.StringIO(text, newline="")))
    assert [row["benchmark"] for row in rows] == [name.strip() for name in names]
