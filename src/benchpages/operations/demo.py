"""`demo`: a small project with a remote and a simulated history, taken through the real commands."""

import json
import logging
import math
import random
import shutil
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from benchpages.errors import InputError
from benchpages.git.process import Git
from benchpages.operations.demo_profiles import simulated_profiles
from benchpages.operations.publishing.publish import PublishOptions, publish
from benchpages.operations.push import push_results
from benchpages.project.intake import IntakeOptions
from benchpages.project.project import Project, open_project

log = logging.getLogger(__name__)

_MARK = "SIMULATED.txt"
_OWN_ENTRIES = {_MARK, "measured", "origin.git", "profiles", "project", "site", ".DS_Store"}
_ABOUT = "Made by `benchpages demo`. Every commit and every measurement in this folder is simulated.\n"
_CONFIG = """[site]
title = "Demo (simulated data)"

[[note]]
commit = "v2.0"
benchmark = "query.*"
text = "From this release on, queries run on the new storage engine."
"""
_COMMITS, _DAY = 120, 86_400
_TAGS = {19: "v1.0", 54: "v1.1", 84: "v2.0"}
# Each benchmark's params, metric, unit and first level.
_SUITE = [
    *(("parse.document", {"size": f"{kb} kB"}, "time", "ms", 0.21 * kb**1.02) for kb in (1, 10, 100)),
    ("parse.document", {"size": "100 kB"}, "peak_memory", "MiB", 3.4),
    ("parse.numbers", {}, "time", "us", 410),
    ("parse.strings", {}, "time", "us", 655),
    *(("query.filter", {"index": index}, "time", "ms", ms) for index, ms in (("none", 48), ("hash", 2.1))),
    ("query.join", {}, "time", "ms", 132),
    ("query.sort", {}, "time", "ms", 27),
    ("server.requests", {}, "throughput", "req/s", 8400),
    ("startup.import", {}, "time", "ms", 86),
    ("write.compact", {}, "time", "ms", 5.2),
    ("write.pretty", {}, "time", "ms", 7.9),
    ("package.wheel", {}, "size", "kB", 612),
]
# At which commit, with which subject, the benchmarks that start so change by which factor.
_STORY = {
    30: ("Cache the compiled patterns", "parse.", 0.72),
    47: ("Log each request", "server.", 0.8),
    61: ("Log only failed requests", "server.", 1.25),
    72: ("Bundle the time zone tables", "package.", 1.18),
    93: ("Check the types of keys in joins", "query.join", 1.34),
    106: ("Escape strings one character at a time", "write.", 1.21),
}
# There is a commit a day, and then this many days with none, on which a nightly job measures the last again.
_IDLE_NIGHTS = 14
_PACKAGES = {"numpy": "1.26.4", "orjson": "3.9.15", "uvloop": "0.19.0"}
# On which day which package gets which version, and the benchmarks that start so change by which factor.
_UPGRADES = {40: ("uvloop", "0.20.0", "server.", 1.0), _COMMITS + 6: ("numpy", "2.0.1", "query.sort", 1.4)}
# Each machine's CPU, speed, and the noise of a whole run and of one result.
_MACHINES = {
    "ci-runner": ("Simulated 4-core", 1.0, 0.05, 0.015),
    "dedicated": ("Simulated 16-core", 0.62, 0.004, 0.006),
}


def demo(folder: Path) -> list[str]:
    _clear(folder)
    folder = folder.resolve()
    (folder / "measured").mkdir(parents=True)
    (folder / _MARK).write_text(_ABOUT, encoding="utf-8")
    log.info(f"Simulating {_COMMITS} commits of a project, and their measurements, in {folder}")
    first_day = (int(time.time()) // _DAY - _COMMITS - _IDLE_NIGHTS) * _DAY
    commits = _make_repositories(folder, first_day)
    for name, run in _runs(commits, first_day):
        (folder / "measured" / name).write_text(json.dumps(run, indent=1), encoding="utf-8")
    # Named outright, so that no BENCHPAGES_* variable can send simulated results to a real remote.
    places = {"remote": "origin", "pages_remote": "origin", "results_branch": "results"}
    with open_project(folder / "project", **places) as project:
        log.info("$ benchpages push-results ../measured")
        log.info(push_results(project, [folder / "measured"], IntakeOptions()).summary())
        _push_profiles(project, folder / "profiles", commits)
        log.info("$ benchpages publish --push -o ../site")
        return publish(project, PublishOptions(folder=folder / "site", push=True))


def _push_profiles(project: Project, folder: Path, commits: list[str]) -> None:
    folder.mkdir()
    project.refresh()
    for number, profiles in simulated_profiles():
        flags = []
        for benchmark, stacks in profiles.items():
            file = folder / f"{benchmark}-{number:03}.folded"
            file.write_text(stacks, encoding="utf-8")
            flags.append(f"{benchmark}={file}")
        push_results(project, [], IntakeOptions(machine="dedicated"), commit=commits[number], profiles=flags)
    log.info("$ benchpages push-results --machine dedicated --commit COMMIT --profile BENCHMARK=FILE")


def _clear(folder: Path) -> None:
    if (folder / _MARK).is_file():
        if added := sorted({path.name for path in folder.iterdir()} - _OWN_ENTRIES):
            raise InputError(
                f"{folder / added[0]}: is no part of the earlier demo. Move it, or name a new folder."
            )
        for path in folder.rglob("*.git/objects/**/*"):  # Windows deletes no read-only file.
            path.chmod(path.stat().st_mode | stat.S_IWRITE)
        shutil.rmtree(folder)
    elif folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder}: is there already, and is no earlier demo. Name a new folder.")


def _make_repositories(folder: Path, first_day: int) -> list[str]:
    """The commits' hashes, oldest first."""
    git = Git(folder)
    git.run("init", "--quiet", "--bare", "--initial-branch=main", "origin.git")
    stream = []
    for number in range(_COMMITS):
        subject = _STORY[number][0] if number in _STORY else f"Simulated change {number + 1}"
        date = first_day + number * _DAY
        stream += [
            "commit refs/heads/main",
            f"mark :{number + 1}",
            f"committer Demo <demo@invalid> {date} +0000",
        ]
        stream += [
            "data <<END",
            subject,
            "END",
            "M 100644 inline benchpages.toml",
            "data <<END",
            _CONFIG + "END",
        ]
        stream += [f"reset refs/tags/{_TAGS[number]}", f"from :{number + 1}"] if number in _TAGS else []
    git.run("--git-dir=origin.git", "fast-import", "--quiet", stdin="\n".join([*stream, ""]).encode())
    git.run("clone", "--quiet", "--origin=origin", "origin.git", "project")
    return git.text("--git-dir=origin.git", "rev-list", "--reverse", "main").split()


def _runs(commits: list[str], first_day: int) -> Iterator[tuple[str, dict[str, object]]]:
    chance = random.Random(1)
    for machine, (cpu, speed, run_noise, noise) in _MACHINES.items():
        for number, commit in enumerate([*commits, *commits[-1:] * _IDLE_NIGHTS]):
            upgrades = [upgrade for day, upgrade in _UPGRADES.items() if day <= number]
            steps = [(start, f) for day, (_, start, f) in _STORY.items() if day <= number]
            steps += [(start, f) for _, _, start, f in upgrades]
            load = speed * math.exp(abs(chance.gauss(0, run_noise)))
            results = []
            for benchmark, params, metric, unit, level in _SUITE:
                level *= math.prod(f for start, f in steps if benchmark.startswith(start))
                result: dict[str, object] = {
                    "benchmark": benchmark,
                    "params": params,
                    "metric": metric,
                    "unit": unit,
                }
                if metric in ("time", "throughput"):
                    level *= (load * math.exp(chance.gauss(0, noise))) ** (1 if metric == "time" else -1)
                    result["samples"] = [
                        round(level * math.exp(chance.gauss(0, 2 * noise)), 4) for _ in range(9)
                    ]
                else:
                    result["value"] = round(level, 1)
                results.append(result)
            run = {"commit": commit, "machine": machine, "hardware": {"cpu": cpu}, "results": results}
            packages = _PACKAGES | {name: version for name, version, _, _ in upgrades}
            when = first_day + number * _DAY + 3600
            yield f"{machine}-{number:03}.json", {**run, "measured_at": when, "packages": packages}
