"""A harness that dies gives failed results or a failed run, with the reason."""

import pytest
from msgspec.structs import replace
from readers.reading import DATA, json_of, runs, text_of

from benchpages.store.codec import encode_run

BENCH = "test a ... bench: 700 ns/iter (+/- 6)\n"
PANIC = "thread 'main' panicked at benches/shop.rs:9:5:\nno database\n"
DIVAN = text_of("written/divan.txt").partition("├─ chatty")[0]
JMH = text_of("written/jmh-console.txt")
CATCH2 = text_of("catch2-v3.txt").partition("=" * 40)[0]
DEATHS = {
    "go panic": (text_of("go-deaths/panic.txt"), "index out of range"),
    "go panic in events": (text_of("go-deaths/panic.json"), "index out of range"),
    "go late panic": (text_of("go-deaths/late.txt"), "panic: late"),
    "go exit": (text_of("go-deaths/exit.txt"), "exit status 3"),
    "go fatal": (text_of("go-deaths/fatal.txt"), "no database"),
    "go killed": (text_of("go-deaths/kill.txt"), "signal: killed"),
    "go time-out": (text_of("go-deaths/timeout.txt"), "timed out"),
    "go failed test": (text_of("go-deaths/test.txt"), "TestSlow failed"),
    "go build": (text_of("go-deaths/build.txt"), "failed to build"),
    "go build in events": (text_of("go-deaths/build.json"), "failed to build"),
    "go cancelled": (text_of("go-deaths/ok.txt").partition("BenchmarkB")[0], "without PASS"),
    "cargo option": (BENCH + "error: Unrecognized option: 'x'\nerror: bench failed\n", "Unrecognized option"),
    "cargo signal": (BENCH + "error: bench failed\n  process: `x` (signal: 11, SIGSEGV)\n", "SIGSEGV"),
    "cargo build": ("error[E0425]: no `y`\nerror: could not compile `shop`\n", "no `y`"),
    "libtest": (f"test b ... FAILED\n{BENCH}\n---- b stdout ----\n{PANIC}", "no database"),
    "criterion": (f"Benchmarking b: Warming up for 3 s\n{PANIC}", "no database"),
    "divan": (f"{DIVAN}╰─ pay   \n{PANIC}", "no database"),
    "divan without stderr": (f"{DIVAN}╰─ pay   ", ""),
    "gungraun": (text_of("written/gungraun.txt") + f"{PANIC}error: bench failed\n", "no database"),
    "jmh exception": (JMH, "no database"),
    "jmh fork": (JMH.replace("<failure>", "<forked VM failed with exit code 137>"), "code 137"),
    "jmh killed": (JMH.partition("# Run complete")[0], "stopped in org.shop.db.Query.find"),
    "google error": (text_of("google.csv"), "no input, sorry"),
    "google signal": (
        "BM_A  1 ns  1 ns  5\nrun.sh: line 2:  71 Segmentation fault      ./b\n",
        "Segmentation",
    ),
    "google throw": (
        "BM_A  1 ns  1 ns  5\nterminate called after throwing\n  what():  no input\n",
        "no input",
    ),
    "catch2": (CATCH2 + "=" * 79 + "\nAborted (core dumped)\n", ""),
    "benchmarkjs": (
        "a x 1 ops/sec ±1% (5 runs sampled)\nTypeError: b is null\n\nNode.js v24.1.0\n",
        "b is null",
    ),
    "vitest": (text_of("vitest-5.json"), "Cannot find module"),
    "hyperfine": (text_of("hyperfine.json"), "exit status 1"),
    "valgrind": (
        "==7== Callgrind, a profiler\n==7== Process terminating with signal 11\n==7== I refs: 9\n",
        "11",
    ),
    "vllm": (json_of("written/vllm.json") | {"completed": 0, "errors": ["Refused"]}, "Refused"),
    "own json": (text_of("written/own.json"), "CUDA out of memory"),
    "own run": ({"results": [], "error": "no GPU"}, "no GPU"),
    "csv": (text_of("written/table.csv"), "CUDA out of memory"),
}


@pytest.mark.parametrize(("content", "reason"), DEATHS.values(), ids=DEATHS)
def test_a_death_is_kept_with_its_reason(content, reason):
    found = runs(content)
    assert any(run.crash or "failed" in {result.status for result in run.results} for run in found)
    assert reason in " ".join(text for run in found for text in (run.crash, *run.reasons.values()))


def test_a_benchmark_that_prints_like_a_crash_is_none():
    log = text_of("go-deaths/ok.txt").replace("BenchmarkB", "panic: recovered\nKilled 3 workers\nBenchmarkB")
    assert [run.crash for run in runs(log)] == [""]


def test_a_reason_is_one_short_line_without_secrets_or_paths():
    error = "https://me:secret@example.org/a in /home/me/shop/a.py " + "x" * 999 + "\nsecond line"
    [run] = runs([{"benchmark": "a", "error": error}])
    assert run.reasons["a"].startswith("https://example.org/a in a.py xx") and len(run.reasons["a"]) == 300


def test_reasons_are_no_part_of_a_runs_name():
    [run] = runs(DATA / "go-deaths/panic.txt")
    assert run.crash and run.reasons
    assert encode_run(run)[0] == encode_run(replace(run, crash="", reasons={}))[0]
