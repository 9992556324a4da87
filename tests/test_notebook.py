"""The Python functions, and the manual's page on them."""

import re
from pathlib import Path

import pandas as pd
import pytest
from support.repos import START, Repo
from support.sites import store

from benchpages import BenchpagesError, chart, load_changes, load_history

SLOWER = 12


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("notebook"))
    repo.hashes = repo.commits(24)
    repo.git("tag", "v1", repo.hashes[SLOWER])
    repo.git("push", "--quiet", "--tags")

    def run(commit, slower, measured_at):
        results = [
            {
                "benchmark": "sort",
                "params": {"n": str(n)},
                "samples": [n * slower * k for k in (0.99, 1, 1.01)],
            }
            for n in (10, 1000)
        ]
        return {"commit": commit, "measured_at": measured_at, "hardware": {"cpu": "M1"}, "results": results}

    runs = [run(commit, 1 + (at >= SLOWER), START + 10**6 + at) for at, commit in enumerate(repo.hashes)]
    store(repo, [*runs, run(repo.hashes[0], 1.002, START + 10**7), run("f" * 40, 1, START + 10**8)])
    return repo


def test_the_manual_s_page_runs(project, monkeypatch, capsys):
    page = (Path(__file__).parents[1] / "docs" / "notebook.md").read_text(encoding="utf-8")
    monkeypatch.chdir(project.path)
    exec(re.search("```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert f"Change {SLOWER}" in capsys.readouterr().out
    assert '"verdict": "regression"' in (project.path / "sort.html").read_text(encoding="utf-8")


def test_a_point_has_its_commit_spread_and_hardware_and_can_be_grouped(project):
    points = load_history(project.path)
    assert points.groupby("params").size().tolist() == points.groupby("series").size().tolist() == [25, 25]
    row = points[points["position"] == SLOWER].iloc[0]
    assert (row["series"], row["subject"], row["tags"], row["hardware"]) == (
        "sort(n=10) · value · default",
        f"Change {SLOWER}",
        ("v1",),
        "M1",
    )
    assert (row["date"].timestamp(), row["measured_at"].timestamp()) == (
        START + SLOWER * 3600,
        START + 10**6 + SLOWER,
    )
    assert row["spread_low"] < row["value"] == 20 < row["spread_high"]
    assert set(points[points["position"].isna()]["commit"]) == {"f" * 40}


def test_each_run_is_a_row_with_its_samples(project):
    runs = load_history(project.path, runs=True)
    first = runs[(runs["commit"] == project.hashes[0]) & (runs["params"] == {"n": "1000"})]
    assert first["value"].tolist() == pytest.approx([1000, 1002])
    assert [samples[1] for samples in first["samples"]] == pytest.approx([1000, 1002])
    assert first["run"].nunique() == 2


def test_the_changes_are_the_command_s(project, repo):
    changes, said = load_changes(project.path), project.run("changes", "--format", "json").json
    assert changes[list(said[0])].to_dict("records") == said
    assert changes["tags"].tolist() == [("v1",)] * 2
    repo.commit()
    assert load_changes(repo.path).query("ratio > 1").empty
    assert isinstance(load_history(repo.path, runs=True)["date"].dtype, pd.DatetimeTZDtype)


def test_a_chart_has_points_levels_and_changes_and_a_wrong_name_gets_a_hint(project):
    spec = chart("sort", project.path, params={"n": 10}).to_dict()
    points, levels, changes, _ = (
        spec["datasets"][layer["data"]["name"]] for layer in spec["vconcat"][0]["layer"]
    )
    assert (len(points), len(changes)) == (24, 1)
    assert [level["value"] for level in levels] == pytest.approx([10, 20], rel=0.02)
    with pytest.raises(BenchpagesError, match="nearest names are: sort"):
        chart("srot", project.path)
