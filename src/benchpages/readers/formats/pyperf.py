"""pyperf's JSON, which pyperformance writes too."""

from collections.abc import Iterator
from typing import Any

from benchpages.model import Result, Submission
from benchpages.readers.facts import commit_hash, hardware, timestamp
from benchpages.readers.results import measured
from benchpages.readers.source import Reader, Source

# From pyperf's unit to ours and the metric. `--track-memory` replaces times by sizes.
_UNITS = {"second": ("s", "time"), "byte": ("B", "memory"), "integer": ("", "value")}


def _read(source: Source) -> Iterator[Submission]:
    suite = source.json
    # What all benchmarks share is written once, even the name when there is only one.
    common = suite.get("metadata", {})
    first = source.first_item("benchmarks")
    facts = common | first.get("metadata", {}) | (first.get("runs") or [{}])[0].get("metadata", {})
    yield source.submission(
        (_result(benchmark, common | benchmark.get("metadata", {})) for benchmark in suite["benchmarks"]),
        harness="pyperf",
        commit=commit_hash(facts.get("commit_id")),
        measured_at=timestamp(facts.get("date")),
        hardware=hardware(cpu=facts.get("cpu_model_name"), cores=facts.get("cpu_count")),
    )


def _result(benchmark: dict[str, Any], metadata: dict[str, Any]) -> Result:
    unit, metric = _UNITS[metadata.get("unit", "second")]
    values = [value for run in benchmark["runs"] for value in run.get("values", run.get("samples", ()))]
    return measured(
        metadata["name"], None, unit, metric=metric, better="lower" if unit else None, samples=values
    )


READER = Reader("pyperf", lambda source: "runs" in source.first_item("benchmarks"), _read)
