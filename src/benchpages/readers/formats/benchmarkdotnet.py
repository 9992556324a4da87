"""BenchmarkDotNet's JSON exporters."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from benchpages.model import Better, Result, Submission
from benchpages.readers.facts import hardware
from benchpages.readers.imported_series import JOB
from benchpages.readers.results import between, measured, unmeasured
from benchpages.readers.source import Reader, Source

_ARGUMENT = re.compile(r'(\w++): ((?:"(?:[^"\\]|\\.)*+"|(?!, \w++: ).)*+)(?:, |$)', re.DOTALL)
# How long a job measures does not change what it measures.
_EFFORT = re.compile(
    r"(?:Min|Max)?(?:Iteration|Launch|Warmup|WarmupIteration|Invocation)(?:Count|Time)=|UnrollFactor="
)


def split_name(full_name: str) -> tuple[str, dict[str, str]]:
    """`Lists.Sum(Size: 16, Label: "a")`. Unlike `Parameters`, the full name does not shorten long values."""
    name, _, arguments = full_name.partition("(")
    arguments, position = arguments.removesuffix(")"), 0
    params = {}
    while position < len(arguments):
        found = _ARGUMENT.match(arguments, position)
        if not found or found[1] in params:
            return full_name, {}
        quoted = len(found[2]) > 1 and found[2][0] == found[2][-1] == '"'
        params[found[1]] = found[2][1:-1] if quoted else found[2]
        position = found.end()
    return name, params


def _read(source: Source) -> Iterator[Submission]:
    host = source.json.get("HostEnvironmentInfo") or {}
    yield source.submission(
        (result for benchmark in source.json["Benchmarks"] for result in _results(benchmark)),
        harness="benchmarkdotnet",
        hardware=hardware(
            cpu=host.get("ProcessorName"), cores=host.get("LogicalCoreCount"), arch=host.get("Architecture")
        ),
    )


def _results(benchmark: dict[str, Any]) -> Iterator[Result]:
    if "FullName" in benchmark:
        name, params = split_name(benchmark["FullName"])
    else:
        name = ".".join(
            filter(None, (benchmark.get("Namespace"), benchmark.get("Type"), benchmark["Method"]))
        )
        params = dict(
            pair.partition("=")[::2] for pair in (benchmark.get("Parameters") or "").split("&") if pair
        )
    if job := _job(benchmark):
        params["benchmarkdotnet.job" if JOB in params else JOB] = job
    statistics = benchmark["Statistics"]
    if not statistics:
        yield unmeasured(name, "failed", params=params)
        return
    result = partial(measured, name, params=params)
    yield result(
        statistics["Median"] if "Median" in statistics else statistics["Mean"],
        "ns",
        samples=statistics.get("OriginalValues") or (),
        count=statistics.get("N"),
        **between(statistics.get("Q1"), statistics.get("Q3"), "quartiles"),
    )
    memory = benchmark.get("Memory") or {}
    # Without the memory diagnoser, old versions write zeros.
    if memory.get("BytesAllocatedPerOperation") is not None and memory.get("TotalOperations") != 0:
        yield result(memory["BytesAllocatedPerOperation"], "B", metric="memory", better="lower")
    for metric in benchmark.get("Metrics") or ():
        about = metric["Descriptor"]
        if about["Id"] != "Allocated Memory" and type(metric["Value"]) in (int, float):
            better: Better = "higher" if about.get("TheGreaterTheBetter") else "lower"
            yield result(metric["Value"], about.get("Unit") or "", metric=about["Id"], better=better)


def _job(benchmark: dict[str, Any]) -> str:
    """From `Lists.Sum: Gc(Server=True, WarmupCount=3) [Size=16]`, `Gc Server=True`."""
    title = benchmark.get("MethodTitle") or ""
    job = benchmark.get("DisplayInfo", "").partition(f"{title}: ")[2].partition(" [")[0]
    job_id, _, settings = job.partition("(")
    kept = [item for item in settings.removesuffix(")").split(", ") if item and not _EFFORT.match(item)]
    # A job with no name gets a random one.
    unnamed = re.fullmatch(r"DefaultJob|Job-[A-Z]{6}", job_id) or f"Runtime={job_id}" in kept
    return " ".join(kept if unnamed else [job_id, *kept])


def _recognises(source: Source) -> bool:
    return source.has_keys("HostEnvironmentInfo") or "Statistics" in source.first_item("Benchmarks")


READER = Reader("benchmarkdotnet", _recognises, _read)
