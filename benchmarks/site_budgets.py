"""The site's budgets, on generated histories, in Chromium. Writes results/site-budgets.json.

Bytes are those of every file that the page loads, each gzipped as a static host sends it. The exit status
is 1 if a budget is missed.
"""

import argparse
import gzip
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit
from urllib.request import url2pathname

import msgspec
import workloads
from playwright.sync_api import sync_playwright
from speed import RESULTS, forget_ci, new_run, run

from benchpages.profiles.reading import read_profile

BROWSERS = "chromium", "google-chrome", "chromium-headless-shell"
FIRST = "module0.Suite0.time_case0"
BOARD = '[[board]]\ntitle = "Ten"\n' + "".join(
    f'[[board.chart]]\nbenchmarks = "*.time_case{number}"\n' for number in range(0, 1000, 100)
)
# Seconds from an action to the frame that shows its result.
_TIMED = """async (action) => {
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    await frame();
    const start = performance.now();
    eval(action);
    do await frame(); while (document.querySelector("[aria-busy]"));
    return (performance.now() - start) / 1000;
}"""
_WHEN_DRAWN = """window.drawn = (async () => {
    do await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    while (!document.querySelector(".frame-details b") || document.querySelector("[aria-busy]"));
    return performance.now() / 1000;
})()"""
_HOVER = """document.querySelector(".drawing").dispatchEvent(
    new PointerEvent("pointermove", { clientX: %d, clientY: 400 }))"""


class Budgets:
    def __init__(self, browser, scratch):
        self.browser, self.scratch = browser, scratch
        self.results, self.missed = [], []

    def record(self, name, size, metric, unit, value, most=None):
        self.results.append(
            {"benchmark": name, "params": {"size": size}, "metric": metric, "unit": unit, "value": value}
        )
        print(f"{name} ({size}), {metric}: {value:,} {unit}" + (f" (at most {most:,})" if most else ""))
        if most and value > most:
            self.missed.append(name)

    def site(self, workload):
        run(workload.project, "push-results")
        run(workload.project, "publish", "-o", "../site")
        return workload.project.with_name("site")

    def open(self, site, address, height=900):
        """The drawn page, and the gzipped bytes that it took."""
        page, urls = self.browser.new_page(viewport={"width": 1280, "height": height}), set()
        page.on("request", lambda request: urls.add(urlsplit(request.url).path))
        page.goto(f"{site.as_uri()}/{address}")
        page.wait_for_function("!document.querySelector('[aria-busy]')")
        page.wait_for_load_state("networkidle")
        return page, sum(len(gzip.compress(Path(url2pathname(url)).read_bytes(), 6)) for url in urls)

    def timed(self, name, size, page, actions):
        seconds = statistics.median(page.evaluate(_TIMED, action) for action in actions)
        self.record(name, size, "time", "s", round(seconds, 3))


def wide(budgets):
    """The overview of 10,000 benchmarks."""
    size = "100x10000"
    site = budgets.site(workloads.generate(budgets.scratch / size, 100, 10_000))
    page, loaded = budgets.open(site, "index.html")
    budgets.record("overview", size, "loaded", "B", loaded, 300_000)
    budgets.timed("search", size, page, [f"location.hash = 'q=case{digit}'" for digit in range(1, 10)])


def banded(budgets):
    """A chart of three environments with their spread, with a commit pinned."""
    size = "1000x50x3"
    workload = workloads.generate(budgets.scratch / size, 1000, 50, environments=3, samples=10)
    address = f"benchmark.html#name={FIRST}&commit={workload.commits[500]}"
    budgets.record("chart", size, "loaded", "B", budgets.open(budgets.site(workload), address)[1], 500_000)


def long(budgets):
    """A chart of 10,000 commits, with a spike of one commit."""
    size = "10000x16"
    workload = workloads.generate(budgets.scratch / size, 10_000, 16)
    [file] = workload.results.glob(f"*/{workload.commits[6543][:8]}-*.json")
    document = json.loads(file.read_text(encoding="utf-8"))
    document["results"][FIRST][0][0] *= 1e6
    file.write_text(json.dumps(document), encoding="utf-8")
    page, loaded = budgets.open(budgets.site(workload), f"benchmark.html#name={FIRST}")
    budgets.record("chart", size, "loaded", "B", loaded)
    line = page.get_attribute(".mark-line path", "d")
    corners = [tuple(map(float, corner.split(","))) for corner in line[1:].split("L")]
    peak = min(corners, key=lambda corner: corner[1])[0]
    if abs((peak - corners[0][0]) / (corners[-1][0] - corners[0][0]) - 0.6543) > 0.002:
        budgets.missed.append("the spike")
    budgets.timed("hover", size, page, [_HOVER % x for x in range(200, 1100, 20)])
    zooms = [f"location.hash = 'name={FIRST}&from={sha}'" for sha in workload.commits[100:1000:100]]
    budgets.timed("zoom", size, page, zooms)


def fleet(budgets):
    """The files of a site of 200 machines, and a chart of it."""
    size = "10x200x200"
    site = budgets.site(workloads.generate(budgets.scratch / size, 10, 200, machines=200))
    budgets.record("site", size, "files", "files", sum(path.is_file() for path in site.rglob("*")), 1999)
    budgets.record(
        "chart", size, "loaded", "B", budgets.open(site, f"benchmark.html#name={FIRST}")[1], 500_000
    )


def million(budgets):
    """A chart, the site's size, and what one more commit adds to its branch."""
    size = "1000x1000"
    workload = workloads.generate(budgets.scratch / size, 1001, 1000)
    (workload.project / "benchpages.toml").write_text(BOARD, encoding="utf-8")
    later = new_run(workload, workload.commits[-1])
    site = budgets.site(workload)
    address = f"benchmark.html#name={FIRST}&commit={workload.commits[500]}"
    budgets.record("chart", size, "loaded", "B", budgets.open(site, address)[1], 500_000)
    budgets.record("board", size, "loaded", "B", budgets.open(site, "board.html", height=9000)[1], 500_000)
    sizes = [path.stat().st_size for path in site.rglob("*") if path.is_file()]
    budgets.record("site", size, "files", "files", len(sizes))
    budgets.record("site", size, "size", "B", sum(sizes))
    run(workload.project, "publish", "--push")
    before = _packed(workload.remote)
    run(workload.project, "push-results", later)
    run(workload.project, "publish", "--push")
    budgets.record("gh-pages", size, "packed", "B", before)
    budgets.record(
        "gh-pages", size, "growth", "%", round(100 * (_packed(workload.remote) / before - 1), 2), 5
    )


def flames(budgets):
    """A flame graph of 50,000 frames: as the store prunes them, and with the whole profiles swapped in."""
    workload = workloads.generate(budgets.scratch / "flames", 2, 1)
    run(workload.project, "push-results")
    for seed, commit in enumerate(workload.commits):
        file = workload.project.with_name("stacks.folded")
        file.write_text(_stacks(random.Random(seed)), encoding="utf-8")
        run(workload.project, "push-results", "--commit", commit, f"--profile={FIRST}={file}")
    site = budgets.site(workload)
    _time_flame_graph(budgets, site, "stored")
    for seed, file in enumerate(sorted(site.glob("data/profiles/*"))):
        whole = read_profile(_stacks(random.Random(seed)).encode(), "stacks.folded")
        file.write_bytes(b"document.currentScript.payload=" + msgspec.json.encode(whole))
    if _time_flame_graph(budgets, site, "50000") < 50_000:
        budgets.missed.append("the number of frames")


def _stacks(chance):
    """One tree of 50,000 frames and 5,000 functions, whose weights are left to `chance`."""
    shape, paths = random.Random(0), ["main"]
    # A few paths are drawn twice, so some more are drawn.
    for number in range(50_050):
        function = number % 5000
        paths.append(f"{shape.choice(paths)};function_{function} (lib/module_{function // 25}.py:1)")
    return "".join(f"{path} {int(chance.paretovariate(1.5))}\n" for path in paths)


def _time_flame_graph(budgets, site, size):
    """Returns its number of frames. The time to open runs from the navigation, so it includes the loading."""
    seconds = []
    for _ in range(5):
        page = budgets.browser.new_page(viewport={"width": 1280, "height": 900})
        page.add_init_script(_WHEN_DRAWN)
        page.goto(f"{site.as_uri()}/profile.html")
        seconds.append(page.evaluate("drawn"))
        page.close()
    budgets.record("flame graph", size, "time", "s", round(statistics.median(seconds), 3), 1)
    page, loaded = budgets.open(site, "profile.html")
    frames = int(re.search(r"([\d,]+) frames", page.inner_text("main"))[1].replace(",", ""))
    budgets.record("flame graph", size, "frames", "frames", frames)
    budgets.record("flame graph", size, "loaded", "B", loaded)
    budgets.timed("flame search", size, page, [f"location.hash = 'q=function_{n}'" for n in range(1, 10)])
    picks = [f"document.querySelectorAll('.functions .name')[{row}].click()" for row in range(9)]
    budgets.timed("flame zoom", size, page, picks)
    return frames


def _packed(remote):
    command = ["git", "pack-objects", "--quiet", "--revs", "--stdout", "--no-reuse-object", "--threads=1"]
    return len(subprocess.check_output(command, cwd=remote, input=b"refs/heads/gh-pages\n"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=RESULTS, metavar="DIR", help="default: results/")
    cases = {case.__name__: case for case in (wide, banded, long, fleet, million, flames)}
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: all of {', '.join(cases)}")
    options = parser.parse_args()
    output = options.output
    forget_ci()
    with sync_playwright() as playwright, TemporaryDirectory() as scratch:
        path = next(filter(None, map(shutil.which, BROWSERS)), None)
        budgets = Budgets(playwright.chromium.launch(executable_path=path), Path(scratch))
        for name in options.cases or cases:
            cases[name](budgets)
    output.mkdir(parents=True, exist_ok=True)
    lines = ",\n".join(map(json.dumps, budgets.results))
    (output / "site-budgets.json").write_text(f'{{"results": [\n{lines}\n]}}\n', encoding="utf-8")
    if budgets.missed:
        sys.exit(f"Missed: {', '.join(budgets.missed)}")


if __name__ == "__main__":
    main()
