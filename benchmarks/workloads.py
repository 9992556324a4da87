"""Generated projects with asv results, which benchpages and asv can both publish."""

import hashlib
import json
import subprocess
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

START, HOUR = 1_600_000_000, 3600
COLUMNS = ["result", "params", "version", "stats_q_25", "stats_q_75", "stats_repeat", "samples"]


def git(folder, *args, stdin=None):
    return subprocess.check_output(["git", "-C", str(folder), *args], input=stdin, text=True).strip()


@dataclass(frozen=True)
class Workload:
    """A remote, a full clone of it with an asv.conf.json, and asv's result files."""

    remote: Path
    project: Path
    results: Path
    commits: list[str]

    def fresh_clone(self, path):
        """As CI checks a project out."""
        git(path.parent, "clone", "--quiet", "--depth=1", self.remote.as_uri(), path.name)
        return path


def generate(folder, commits, series, environments=1, samples=0, machines=1):
    """2% noise, a load that each run shares, and a lasting step about once in 500 commits of a series."""
    workload = _project(folder, commits)
    names = [f"module{number // 100}.Suite{number // 10}.time_case{number}" for number in range(series)]
    versions = [hashlib.sha256(name.encode()).hexdigest() if samples else "1" for name in names]
    runners = ["runner", *(f"runner{number}" for number in range(1, machines))]
    for runner in runners:
        (workload.results / runner).mkdir(parents=True)
        _write(workload.results / runner / "machine.json", {"machine": runner, "version": 1})
    usual = {"code": "", "params": [], "param_names": [], "type": "time", "unit": "seconds"}
    catalog = {n: {"name": n, "version": v, **usual} for n, v in zip(names, versions, strict=True)}
    _write(workload.results / "benchmarks.json", catalog | {"version": 2})
    chance = np.random.default_rng(1)
    levels = 10 ** chance.uniform(-7, 0, series)
    for number, commit in enumerate(workload.commits):
        levels *= np.where(chance.random(series) < 0.002, chance.choice([0.7, 0.85, 1.2, 1.5], series), 1)
        for runner, python in product(runners, (f"3.{10 + minor}" for minor in range(environments))):
            values = levels * np.exp(chance.normal(0, 0.02, series) + chance.normal(0, 0.01))
            entries = _entries(values, versions, samples, chance)
            document = {
                "commit_hash": commit,
                "env_name": f"py{python}",
                "date": (START + number * HOUR) * 1000,
                "params": {"machine": runner, "python": python},
                "python": python,
                "requirements": {},
                "result_columns": COLUMNS,
                "results": dict(zip(names, entries, strict=True)),
                "version": 2,
            }
            _write(workload.results / runner / f"{commit[:8]}-py{python}.json", document)
    return workload


def sparse(folder, commits, names_a_commit=20):
    """Each commit has benchmarks that no other has, as when a name holds a temporary path."""
    workload, chance = _project(folder, commits), np.random.default_rng(1)
    workload.results.mkdir()
    for commit in workload.commits:
        names = [f"time_{chance.bytes(6).hex()}" for _ in range(names_a_commit)]
        results = [{"benchmark": name, "value": chance.uniform(1, 2), "unit": "s"} for name in names]
        _write(workload.results / f"{commit}.json", {"commit": commit, "results": results})
    return workload


def copy_of(checkout, folder):
    """A real project, from its checkout with an asv.conf.json. Only the copy is written to."""
    import json5

    conf = json5.loads((checkout / "asv.conf.json").read_text(encoding="utf-8"))
    folder.mkdir(parents=True)
    git(folder, "clone", "--quiet", "--bare", "--single-branch", checkout.as_uri(), "origin.git")
    return _cloned(folder, (checkout / conf.get("results_dir", "results")).resolve())


def _entries(values, versions, samples, chance):
    if not samples:
        return [[[value], [], version] for value, version in zip(values.tolist(), versions, strict=True)]
    drawn = values[:, None] * np.exp(chance.normal(0, 0.02, (len(values), samples)))
    quartiles = np.quantile(drawn, [0.25, 0.5, 0.75], axis=1).T.tolist()
    return [
        [[median], [], version, [float(f"{low:.5g}")], [float(f"{high:.5g}")], [samples], [row]]
        for (low, median, high), version, row in zip(quartiles, versions, drawn.tolist(), strict=True)
    ]


def _project(folder, commits):
    folder.mkdir(parents=True)
    git(folder, "init", "--quiet", "--bare", "--initial-branch=main", "origin.git")
    stream = "".join(
        f"commit refs/heads/main\ncommitter Workload <workload@invalid> {START + number * HOUR} +0000\n"
        f"data <<END\nChange number {number}\nEND\n"
        for number in range(commits)
    )
    git(folder / "origin.git", "fast-import", "--quiet", stdin=stream)
    return _cloned(folder, folder / "results")


def _cloned(folder, results):
    remote = folder / "origin.git"
    git(remote, "config", "uploadpack.allowFilter", "true")
    git(folder, "clone", "--quiet", remote.as_uri(), "project")
    branch = git(remote, "symbolic-ref", "--short", "HEAD")
    conf = {
        "version": 1,
        "repo": ".",
        "branches": [branch],
        "results_dir": str(results),
        "html_dir": "../html",
    }
    _write(folder / "project" / "asv.conf.json", conf)
    commits = git(remote, "rev-list", "--first-parent", "--reverse", "HEAD").split()
    return Workload(remote, folder / "project", results, commits)


def _write(path, document):
    path.write_text(json.dumps(document), encoding="utf-8")
