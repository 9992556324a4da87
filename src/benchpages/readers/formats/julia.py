"""What `BenchmarkTools.save` writes: groups of trials, or of estimates."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchpages.model import Result, Submission
from benchpages.readers.limits import MAX_NESTING
from benchpages.readers.results import measured
from benchpages.readers.source import Reader, Source


def results_of(name: str, figures: dict[str, Any]) -> Iterator[Result]:
    """A trial has `times`; an estimate has the `time` that the user chose, such as the median."""
    result = partial(measured, name, better="lower")
    for metric, key in (("time", "time"), ("gc_time", "gctime")):
        if f"{key}s" in figures:
            yield result(None, "ns", metric=metric, samples=figures[f"{key}s"])
        elif key in figures or key == "time":
            yield result(figures[key], "ns", metric=metric)
    for metric, unit in (("memory", "B"), ("allocs", "allocs/op")):
        if metric in figures:
            yield result(figures[metric], unit, metric=metric)


def _read(source: Source) -> Iterator[Submission]:
    _versions, saved = source.json
    results = [result for value in saved for result in _walk(value, ())]
    # A file of tuned parameters often lies beside the results.
    if results:
        yield source.submission(results, harness="julia")


def _walk(value: list[Any], path: tuple[str, ...]) -> Iterator[Result]:
    kind, fields = value
    if len(path) > MAX_NESTING:
        raise ValueError(f"its groups are more than {MAX_NESTING} deep")
    if kind == "BenchmarkGroup":
        for key, member in fields["data"].items():
            yield from _walk(member, (*path, key))
    elif kind in ("Trial", "TrialEstimate"):
        yield from results_of("/".join(path) or "benchmark", fields)
    elif kind != "Parameters":
        raise ValueError(f"it holds a {kind}, not what `run` or `median` returns")


READER = Reader("julia", lambda source: "BenchmarkTools" in source.first_item(), _read)
