"""Google Benchmark's JSON. Its rows are also what IREE and data.js keep."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from benchpages.model import Better, Result, Submission
from benchpages.readers.facts import hardware, timestamp
from benchpages.readers.results import around, measured, unmeasured
from benchpages.readers.source import Reader, Source

Row = dict[str, Any]

_TIMES = {"real_time": "time", "cpu_time": "cpu_time"}
# Any other number in a row is a counter.
_NO_COUNTERS = {
    *("family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads"),
    *("iterations", "complexity_n"),
}
_MEMORY_UNITS = {"allocs_per_iter": "allocs/op"} | dict.fromkeys(
    ("max_bytes_used", "total_allocated_bytes", "net_heap_growth"), "B"
)
# Before version 1.5, and in data.js, only its name tells that a row is an aggregate.
_AGGREGATE = re.compile(r"(.+)_(mean|median|stddev|cv|BigO|RMS)")
_ARGUMENT = re.compile(r"(?:([A-Za-z_][\w ]*):)?(-?\d[\w.]*)")


def _read(source: Source) -> Iterator[Submission]:
    context = source.json.get("context", {})
    yield source.submission(
        results_of(source.json["benchmarks"]),
        harness="google-benchmark",
        measured_at=timestamp(context.get("date")),
        hardware=hardware(cores=context.get("num_cpus")),
    )


def results_of(rows: Iterable[Row]) -> Iterator[Result]:
    """A result for each metric of each benchmark, from its repetitions or else its aggregates."""
    benchmarks: dict[tuple[str, object], dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        name, aggregate = _name_and_aggregate(row)
        if aggregate not in ("BigO", "RMS"):
            benchmarks[name, row.get("family_index")][aggregate].append(row)
    for (name, _family), by_aggregate in benchmarks.items():
        yield from _results(*split_name(name), by_aggregate)


def split_name(full_name: str) -> tuple[str, dict[str, str]]:
    """`BM_Sort/64/threads:2/real_time` is `BM_Sort/real_time` with arg=64 and threads=2."""
    first, *parts = full_name.split("/")
    kept, unnamed = [first], 0
    params: dict[str, str] = {}
    for part in parts:
        argument = _ARGUMENT.fullmatch(part)
        unnamed += bool(argument and not argument[1])
        key = argument and (argument[1] or ("arg" if unnamed == 1 else f"arg{unnamed}"))
        if argument and key and key not in params:
            params[key] = argument[2]
        else:
            kept.append(part)
    return "/".join(kept), params


def _name_and_aggregate(row: Row) -> tuple[str, str]:
    if "run_name" in row:
        return row["run_name"], row.get("aggregate_name", "")
    found = _AGGREGATE.fullmatch(row["name"])
    return (found[1], found[2]) if found and row.get("run_type") != "iteration" else (row["name"], "")


def _results(name: str, params: dict[str, str], rows: dict[str, list[Row]]) -> Iterator[Result]:
    repetitions = rows[""]
    if any(row.get("error_occurred") for row in repetitions):
        yield unmeasured(name, "failed", params=params)
        return
    if any(row.get("skipped") for row in repetitions):
        yield unmeasured(name, "skipped", params=params)
        return
    taken = repetitions or rows["median"] or rows["mean"]
    if not taken:
        raise ValueError(f"{name} has no repetition, median or mean")
    for key in dict.fromkeys(["real_time", *(key for row in taken for key in row if _is_figure(key, row))]):
        unit, better = _unit(key, taken[0])
        series: dict[str, Any] = {"params": params, "metric": _TIMES.get(key, key), "better": better}
        if repetitions:
            values = [row[key] for row in taken if key in row or key == "real_time"]
            yield measured(name, None, unit, samples=values, **series)
        else:
            spread = around(taken[0][key], next(iter(rows["stddev"]), {}).get(key), "stddev")
            yield measured(name, taken[0][key], unit, count=taken[0].get("repetitions"), **spread, **series)


def _is_figure(key: str, row: Row) -> bool:
    return key not in _NO_COUNTERS and type(row[key]) in (int, float)


def _unit(key: str, row: Row) -> tuple[str, Better | None]:
    if key in _TIMES:
        return row.get("time_unit", "ns"), "lower"
    if key in _MEMORY_UNITS:
        return _MEMORY_UNITS[key], "lower"
    # The file does not say which counters are rates; their names may.
    rate = re.fullmatch(r"(.+)(?:_per_sec(?:ond)?|/s(?:ec)?)", key)
    return (f"{rate[1]}/s", "higher") if rate else ("", None)


def _recognises(source: Source) -> bool:
    return source.has_keys("context", "benchmarks") or "real_time" in source.first_item("benchmarks")


READER = Reader("google-benchmark", _recognises, _read)
