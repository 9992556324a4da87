"""A project with what makes real histories hard to show: an upgrade, crowds, old regressions, odd params."""

from itertools import product

from support.repos import Repo
from support.sites import CONFIG, configure, published, store

COMMITS = 40
# The commit at which each thing happens. GAP is not measured, and OUTAGE is a range.
WORST, ACCEPTED, UNIT, BREAK, GAP, LATEST = 20, 23, 26, 28, 31, 33
UPGRADE, OUTAGE = 12, range(3, 7)
SIZES = ("1 MB", "4 kB", "16 MB", "64 kB")
BOARDS = """
[[board]]
title = "Against the rival"
[[board.chart]]
title = "Ratio"
benchmarks = ["ours", "rival"]
baseline = "rival"
env = { python = "3.13" }
[[board.chart]]
title = "Today"
benchmarks = ["ours", "riv*", "no such"]
kind = "bars"
env = { python = "3.13" }
[[board.chart]]
title = "Releases"
benchmarks = "ours"
kind = "releases"
env = { python = "3.13" }
[[board.chart]]
title = "Models"
benchmarks = "infer"
kind = "table"
rows = "model"
env = { python = "3.13" }
params = { threads = 1, batch = [1, 8] }
"""


def tangle(folder, site_folder):
    """Python 3.9 is measured until UPGRADE, and 3.12 and 3.13 from then on."""
    repo = Repo.create(folder)
    commits = repo.commits(COMMITS)
    for tag, at in (("v1", UPGRADE - 1), ("v2", UPGRADE + 3), ("v3", 35)):
        repo.git("tag", tag, commits[at])
    repo.git("push", "--quiet", "--tags")
    rules = f"""
[[break]]
commit = "{commits[BREAK]}"
benchmark = "load"
reason = "A larger fixture"
[[accept]]
commit = "{commits[ACCEPTED]}"
"""
    configure(repo, CONFIG + rules + BOARDS)
    runs = [
        {"commit": commit, "machine": "ci", "env": {"python": python}, "results": _results(at, python)}
        for at, commit in enumerate(commits)
        for python in (["3.9"] if at < UPGRADE else ["3.12", "3.13"])
        if at != GAP
    ]
    store(repo, [*runs, runs[-1] | {"commit": "f" * 40}])
    return published(repo, commits, site_folder)


def _results(at, python):
    def step(commit, factor):
        return factor if at >= commit else 1

    def result(name, value, **more):
        failed = value is None or at in OUTAGE
        return {"benchmark": name, **more, **({"status": "failed"} if failed else {"value": value})}

    speed = {"unit": "ops/s", "better": "higher"}
    results = [
        result("ours", 0.2 * step(WORST, 7.5)),
        result("rival", 0.5),
        result("known", 0.1 * step(ACCEPTED, 20)),
        result("serve", 1000 * step(LATEST, 0.78), metric="throughput", **speed),
        result("load", step(BREAK, 3)),
        result("rate", 200, metric="speed", **speed) if at >= UNIT else result("rate", 0.005, metric="speed"),
        *(result("broken", None if at > 30 else 1, params={"n": n}) for n in "123"),
        *(
            result("copy", value, params={"size": size})
            for size, value in zip(SIZES, (1e-3, 0, 16e-3, None), strict=True)
        ),
        *(
            result(
                "infer",
                batch * 0.01 * step(LATEST, 2 if (model, threads) == ("m4", 1) else 1),
                params={"model": model, "batch": str(batch), "threads": str(threads)},
            )
            for model, batch, threads in product(("m1", "m2", "m3", "m4"), (1, 8, 64), range(1, 5))
        ),
    ]
    # Under 3.12 it stops, after a regression, and under 3.13 it goes on.
    if python != "3.12" or at < 30:
        results.append(result("fading", step(WORST, 2)))
    return results + ([result("gone", 1)] if at > UPGRADE and at < 30 else [])
