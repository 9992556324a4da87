"""Packages go into the store once, and come out wherever two sides are compared."""

import json
from pathlib import Path

from measure.toy import CONFIG, toy_history
from support.repos import files_on

NUMPY = {"name": "numpy", "before": "1.26.4", "after": "2.0.1"}
PYTEST = Path(__file__).parents[1] / "readers/data/pytest-benchmark.json"


def freeze(repo, text):
    path = repo.results_file({}).with_suffix(".txt")
    path.write_text(text)
    return f"--packages={path}"


def test_a_list_is_stored_once_starts_no_series_and_survives_copying(repo, tmp_path):
    commits = repo.commits(3)
    lists = ["numpy==1.26.4\nA_b==1\nold==1", "old==1\nnumpy==1.26.4\nA_b==1", "numpy==2.0.1\na-b==1\nnew==3"]
    for commit, text in zip(commits, lists, strict=True):
        repo.push({"work": 1}, freeze(repo, text), commit=commit)
    stored = files_on(repo.remote, "results")
    assert sum(path.startswith("definitions/") for path in stored) == 2
    assert [point["env"] for point in repo.export()] == [{}] * 3
    said = "Packages that changed: numpy 1.26.4 → 2.0.1, new 3 (added), old 1 (removed)\n"
    assert said in repo.run("compare", commits[1], commits[2]).out
    repo.run("check")
    repo.run("merge", "results", "--results-branch", "merged")
    repo.run("pull-results", tmp_path / "out")
    repo.run("push-results", tmp_path / "out", "--results-branch", "pushed")
    assert files_on(repo.remote, "merged") == files_on(repo.remote, "pushed") == stored
    assert "of one commit" in repo.run("push-results", tmp_path / "out", freeze(repo, "a==1"), status=2).err


def test_a_side_with_no_list_shows_no_package_as_added(repo):
    base, head = repo.commits(2)
    repo.push({"work": 1}, commit=base)
    repo.push({"work": 1}, freeze(repo, "numpy==2.0.1"), commit=head)
    assert repo.run("compare", base, head, "--format=json").json["packages"] == []
    assert "packages are not recorded" in repo.push({"work": 1}, freeze(repo, "a==1"), commit=base).err


def test_what_the_harness_records_is_compared(repo, tmp_path):
    report = json.loads(PYTEST.read_bytes())
    was = report["machine_info"]["python_version"]
    report["machine_info"]["python_version"] = "3.99.0"
    (tmp_path / "new.json").write_text(json.dumps(report))
    found = repo.run("compare", PYTEST, tmp_path / "new.json", "--format=json").json
    assert found["packages"] == [{"name": "python", "before": was, "after": "3.99.0"}]


def test_the_comment_names_the_packages_as_text(repo):
    base = repo.commit()
    repo.push({"work": 1}, packages={"numpy": "1.26.4", "x": "1"})
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit()
    head = repo.results_file({"work": 3})
    comment = repo.run(
        "comment", head, freeze(repo, "numpy==2.0.1\nx==@all <b>"), "--base", base, "--dry-run"
    )
    assert "Packages that changed: `numpy 1.26.4 → 2.0.1`, `x 1 → @all <b>`" in comment.out


def test_the_packages_command_runs_in_each_checkout_and_its_failure_costs_no_result(repo):
    config = f'{CONFIG}packages = "cat lock"\n'
    (base,) = toy_history(repo, [1], lock="numpy==1.26.4", **{"benchpages.toml": config})
    head = repo.commit(files={"lock": "numpy==2.0.1"})
    assert repo.run("continuous", base, head, "--rounds=1", "--format=json").json["packages"] == [NUMPY]
    repo.git("rm", "--quiet", "lock")
    repo.commit()
    assert "run.packages: it exited with status 1" in repo.run("run", base, head, "HEAD").err
    assert repo.run("compare", base, head, "--format=json").json["packages"] == [NUMPY]
    assert len(repo.export()) == 6
