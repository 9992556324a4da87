"""How often `continuous` fails a job on a crowded machine, with real timings under real load.

Run: python benchmarks/gate_load.py STREAM.json [TRIALS]

If the file does not exist, a stream of runs is first recorded into it, which loads every core for two
minutes. A run is a new process that takes 15 samples of 2 ms of Python's own `json` and `sorted`. Beside it
are twice as many processes as cores, each busy and idle by turns.

A trial then replays the stream from a random place through the real `Contest`. Each benchmark of each round
takes the next run, so the sides meet the load in the order in which they would have. The slowdown is planted
by multiplying the head's samples of one benchmark. Trials overlap, so they are not independent.
"""

import json
import os
import random
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path

from gate_noise import contest

from benchpages.model import Result
from benchpages.readers.results import measured

RECORDING_SECONDS = 115
SAMPLES, SAMPLE_SECONDS = 15, 0.002
SUITES = (1, 10)
SLOWDOWNS = (1, 1.1, 1.25)

RUN = """
import json, sys, time
loops, count = map(int, sys.argv[1:])
records = [{"id": n * 7919 % 101, "name": f"item {n}", "tags": ["a", "b"]} for n in range(20)]
samples = []
for _ in range(count + 1):
    start = time.perf_counter()
    for _ in range(loops):
        sorted(json.loads(json.dumps(records)), key=lambda record: record["id"])
    samples.append(time.perf_counter() - start)
print(json.dumps(samples[1:]))
"""
# It ends by itself, so that none is left behind if the recording is killed.
BUSY = """
import random, sys, time
end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    pause = time.monotonic() + random.uniform(0.05, 1)
    while time.monotonic() < pause:
        sum(range(1000))
    time.sleep(random.uniform(0.05, 1))
"""


def run_once(loops: int) -> list[float]:
    command = [sys.executable, "-I", "-S", "-c", RUN, str(loops), str(SAMPLES)]
    return list(json.loads(subprocess.check_output(command)))


def record() -> list[list[float]]:
    loops = round(50 * SAMPLE_SECONDS / min(min(run_once(50)) for _ in range(5)))
    command = [sys.executable, "-c", BUSY, str(RECORDING_SECONDS)]
    busy = [subprocess.Popen(command) for _ in range(2 * (os.cpu_count() or 1))]
    stream, end = [], time.monotonic() + RECORDING_SECONDS
    while time.monotonic() < end:
        stream.append(run_once(loops))
    for process in busy:
        process.wait()
    return stream


def trial(stream: list[list[float]], seed: int, suite: int, slowdown: float) -> tuple[bool, bool, int]:
    """Whether the job fails, whether any row stays in doubt, and the rounds of a side."""
    runs = islice(cycle(stream), random.Random(seed).randrange(len(stream)), None)

    def measure(side: str, number: int) -> Result:
        samples = tuple(sample * (slowdown if (side, number) == ("head", 0) else 1) for sample in next(runs))
        return measured(f"b{number}", None, "s", better="lower", samples=samples)

    comparison, rounds = contest(measure, suite, factor=None)
    return comparison.fails_gate, "inconclusive" in comparison.counts, rounds


def main(path: Path, trials: int) -> None:
    if not path.exists():
        path.write_text(json.dumps(record()))
    stream = json.loads(path.read_text())
    print(f"{len(stream):,} runs, {trials} trials a row.\n")
    print("| Benchmarks | Slowdown | `continuous` fails | Passes with a doubt | Rounds |")
    print("| --: | --: | --: | --: | --: |")
    for suite in SUITES:
        for slowdown in SLOWDOWNS:
            outcomes = [trial(stream, seed, suite, slowdown) for seed in range(trials)]
            fails = sum(failed for failed, _, _ in outcomes) / trials
            doubts = sum(doubt and not failed for failed, doubt, _ in outcomes) / trials
            rounds = sum(rounds for _, _, rounds in outcomes) / trials
            change = f"{slowdown - 1:.0%}" if slowdown > 1 else "none"
            print(f"| {suite} | {change} | {fails:.1%} | {doubts:.1%} | {rounds:.1f} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 200)
