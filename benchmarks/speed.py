"""Time and memory of benchpages' commands, beside `asv publish` on the same history.

Each case prints its figures and its ratios, and writes results/CASE.json. Every timed command of benchpages
runs in a fresh depth-1 clone, so its fetches count. Memory is the largest process's, which takes a POSIX
system to measure.
"""

import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import workloads
from workloads import git

RESULTS = Path(__file__).resolve().parent.parent / "results"
BENCHPAGES = [sys.executable, "-m", "benchpages"]
# On Linux a child's peak memory starts from its parent's, so a small process starts the command.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    memory: int


class Bench:
    def __init__(self, scratch, options):
        self.scratch, self.options = scratch, options
        self.results = []

    def measure(self, name, params, command, prepare, repeats=None):
        """`prepare` gives the folder to run in, anew for each repeat."""
        times, peaks = [], []
        for _ in range(repeats or self.options.repeats):
            measured = [sys.executable, "-c", _MEASURE, *map(str, command)]
            done = subprocess.run(measured, cwd=prepare(), capture_output=True, text=True)
            if done.returncode:
                sys.exit(f"{name} failed:\n{done.stderr}")
            seconds, peak = done.stdout.split()
            times.append(round(float(seconds), 3))
            peaks.append(int(peak) * (1 if sys.platform == "darwin" else 1024))
        cost = Cost(statistics.median(times), max(peaks))
        self.record(name, params, "time", "s", samples=times)
        self.record(name, params, "peak_memory", "B", value=cost.memory)
        print(f"{name} {params}: {cost.seconds:.2f} s {times}, {cost.memory / 1e6:.0f} MB", flush=True)
        return cost

    def record(self, name, params, metric, unit, **figures):
        self.results.append({"benchmark": name, "params": params, "metric": metric, "unit": unit, **figures})

    def folder(self):
        return Path(mkdtemp(dir=self.scratch)) / "work"

    def cold(self, workload, **refs):
        """A `prepare` that puts the remote's branches back (None: deleted) and clones it."""

        def prepare():
            for name, commit in refs.items():
                ref = f"refs/heads/{name.replace('_', '-')}"
                git(workload.remote, "update-ref", *([ref, commit] if commit else ["-d", ref]))
            return workload.fresh_clone(self.folder())

        return prepare

    def stocked(self, commits, series):
        workload = workloads.generate(self.folder(), commits, series)
        run(workload.project, "push-results")
        return workload

    def publish(self, workload, params, repeats=None):
        command = [*BENCHPAGES, "publish", "-o", "site"]
        return self.measure("publish", params, command, self.cold(workload), repeats)

    def asv(self, workload, params):
        if self.options.no_peer:
            return None
        command = [sys.executable, "-m", "asv", "publish", "--no-pull"]
        return self.measure("asv publish", params, command, lambda: workload.project, repeats=1)


def run(folder, *args):
    subprocess.run([*BENCHPAGES, *map(str, args)], cwd=folder, check=True, capture_output=True)


def forget_ci():
    """Or a job would take the workloads' commits for its own, and write to its own summary."""
    for name in [name for name in os.environ if name.startswith(("GITHUB_", "GITLAB_", "BENCHPAGES_"))]:
        del os.environ[name]


def ratio(label, numerator, denominator, target):
    if numerator and denominator:
        print(f"  => {label}: {numerator.seconds / denominator.seconds:.1f} times (target: {target})")


def new_run(workload, commit):
    """Take a commit's file out of the results, to push later."""
    [file] = workload.results.glob(f"*/{commit[:8]}-*.json")
    later = workload.results.with_name("later")
    shutil.copytree(workload.results, later, ignore=shutil.ignore_patterns("*-py*.json"))
    return file.rename(later / file.parent.name / file.name)


def million(bench):
    """publish at 1,000 commits of 1,000 series: cold, and after one new run."""
    params = {"size": "1000x1000"}
    workload = workloads.generate(bench.folder(), 1000, 1000)
    asv = bench.asv(workload, params)
    later = new_run(workload, workload.commits[-1])
    run(workload.project, "push-results")
    run(workload.fresh_clone(bench.folder()), "publish", "--push")
    run(workload.project, "push-results", later)
    old_site = git(workload.remote, "rev-parse", "gh-pages")
    pushing, trees = [*BENCHPAGES, "publish", "--push"], []

    def from_site(commit):
        cold = bench.cold(workload, gh_pages=commit)

        def prepare():
            clone = cold()
            # Or the remote would have the new site's objects from the repeat before.
            git(workload.remote, "gc", "--quiet", "--prune=now")
            return clone

        return prepare

    for name, site, target in (
        ("publish --push, one new run", old_site, 30),
        ("publish --push", None, "none"),
    ):
        ratio("as fast as asv", asv, bench.measure(name, params, pushing, from_site(site)), target)
        trees.append(git(workload.remote, "rev-parse", "gh-pages^{tree}"))
    if trees[0] != trees[1]:
        sys.exit("The site that was brought up to date differs from the one built afresh.")
    ratio("as fast as asv", asv, bench.publish(workload, params), 35)


def history(bench):
    """Import and publish a history with samples and environments; with --asv-project, a real one."""
    real = bench.options.asv_project
    params = {"history": real.resolve().parent.name if real else "1560x55x3"}
    if real:
        workload = workloads.copy_of(real.resolve(), bench.folder())
    else:
        workload = workloads.generate(bench.folder(), 1560, 55, environments=3, samples=10)
    asv = bench.asv(workload, params)
    pushing = [*BENCHPAGES, "push-results", workload.results]

    def empty_store():
        bench.cold(workload, results=None)()
        git(workload.remote, "gc", "--quiet", "--prune=now")
        return workload.project

    ratio("as fast as asv's publish", asv, bench.measure("import", params, pushing, empty_store), 2)
    ratio("as fast as asv", asv, bench.publish(workload, params), 12)


def ten_million(bench):
    """publish at ten million points, long and wide, against one million."""
    costs = []
    for commits, series in ((1000, 1000), (10_000, 1000), (1000, 10_000)):
        workload = bench.stocked(commits, series)
        costs.append(bench.publish(workload, {"points": f"{commits}x{series}"}))
        shutil.rmtree(workload.remote.parent)
    for cost in costs[1:]:
        ratio("the time of one million", cost, costs[0], "at most 12, under 2 GB")


def sparse(bench):
    """publish and export where each commit has 20 new names, at 20,000 and 40,000 points."""
    for commits in (1000, 2000):
        workload, params = workloads.sparse(bench.folder(), commits), {"sparse_points": str(20 * commits)}
        run(workload.project, "push-results")
        bench.publish(workload, params)
        bench.measure("export", params, [*BENCHPAGES, "export"], bench.cold(workload))
    print("  (target: memory grows with the points, and is under 300 MB at 40,000)")


def large_store(bench):
    """push-results, compare and comment in a store of 10,000 runs, against a small one."""
    costs = {}
    for runs in (10, 100, 10_000):
        workload, params = workloads.generate(bench.folder(), runs + 1, 100), {"runs": str(runs)}
        later = new_run(workload, workload.commits[-1])
        run(workload.project, "push-results")
        cold = bench.cold(workload, results=git(workload.remote, "rev-parse", "results"))
        command = [*BENCHPAGES, "push-results", later]
        costs["push-results", runs] = bench.measure("push-results", params, command, cold)
        bench.record("push-results", params, "fetched", "B", value=_bytes_fetched(command, cold()))
        print(f"  fetched {bench.results[-1]['value'] / 1e6:.2f} MB (target: under 3)")
        base, head = workload.commits[-2:]
        for name, *args in (
            ("compare", base, head),
            ("comment", "--dry-run", "--base", base, "--head", head),
        ):
            costs[name, runs] = bench.measure(name, params, [*BENCHPAGES, name, *args], bench.cold(workload))
    for name, small in (("push-results", 10), ("compare", 100), ("comment", 100)):
        ratio(f"{name}, against {small} runs", costs[name, 10_000], costs[name, small], "at most 2")


def _bytes_fetched(command, clone):
    packs = clone / "packs"
    env = os.environ | {"GIT_TRACE_PACKFILE": str(packs)}
    subprocess.run(command, cwd=clone, env=env, check=True, capture_output=True)
    return packs.stat().st_size


def start_up(bench):
    """--help, against importing typer alone."""
    typer = bench.measure("import typer", {}, [sys.executable, "-c", "import typer"], Path.cwd, repeats=15)
    ours = bench.measure("--help", {}, [*BENCHPAGES, "--help"], Path.cwd, repeats=15)
    ratio("the time of importing typer", ours, typer, "at most 5")


CASES = {
    case.__name__.replace("_", "-"): case
    for case in (start_up, large_store, sparse, history, million, ten_million)
}


def main():
    listed = "\n".join(f"  {name}: {case.__doc__}" for name, case in CASES.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"cases:\n{listed}", formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="default: all")
    parser.add_argument(
        "--repeats", type=int, default=3, help="of each command of benchpages; the median counts"
    )
    parser.add_argument("--no-peer", action="store_true", help="leave asv out")
    parser.add_argument("--asv-project", type=Path, metavar="DIR", help="a checkout with an asv.conf.json")
    parser.add_argument("--output", type=Path, default=RESULTS, metavar="DIR", help="default: results/")
    options = parser.parse_args()
    if unknown := set(options.cases) - CASES.keys():
        parser.error(f"no such case: {', '.join(unknown)}")
    forget_ci()
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    options.output.mkdir(parents=True, exist_ok=True)
    for name in options.cases or CASES:
        with TemporaryDirectory() as scratch:
            bench = Bench(scratch, options)
            CASES[name](bench)
        lines = ",\n".join(map(json.dumps, bench.results))
        (options.output / f"{name}.json").write_text(f'{{"results": [\n{lines}\n]}}\n', encoding="utf-8")


if __name__ == "__main__":
    main()
