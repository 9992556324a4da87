"""IREE's benchmark suite: execution results, in each shape they have had, and compilation statistics."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from benchpages.model import Result, Submission
from benchpages.readers.facts import commit_hash, hardware
from benchpages.readers.formats.google_benchmark import results_of
from benchpages.readers.results import around, measured
from benchpages.readers.source import Reader, Source

Entry = dict[str, Any]
# `Model(source) [targets][flags] runtime(loader)[flags] with input @ device`. The name is IREE's own key.
_NAME = re.compile(r"(?P<model>\S++) (?P<target>\[\S++)(?: (?P<runtime>[^@]+) @ (?P<device>.+))?")


def _read(source: Source) -> Iterator[Submission]:
    report = source.json
    executions = report.get("benchmarks", ())
    results = [result for entry in executions for result in _execution(entry)]
    results += [
        result for entry in report.get("compilation_statistics", ()) for result in _compilation(entry)
    ]
    device = _info(executions[0]).get("device_info", {}) if executions else {}
    yield source.submission(
        results,
        harness="iree",
        commit=commit_hash(report.get("commit")),
        hardware=hardware(
            cpu=device.get("cpu_uarch"), gpu=device.get("gpu_name"), arch=device.get("cpu_abi")
        ),
    )


def _info(entry: Entry) -> Entry:
    info: Entry = entry["benchmark_info"] if "benchmark_info" in entry else entry["info"]
    return info


def _name_and_params(info: Entry) -> tuple[str, dict[str, str]]:
    if found := _NAME.fullmatch(" ".join(info.get("name", "").split())):
        params = {key: value for key, value in found.groupdict().items() if value}
        return params.pop("model"), params
    if "name" in info:
        return info["name"], {}
    # Until 2023 there was no name.
    keys = ("model_tags", "target_arch", "compile_tags", "bench_mode", "runner")
    parts = {key: info.get(key) for key in keys} | {"device": info.get("device_info", {}).get("model")}
    params = {key: part if isinstance(part, str) else ",".join(part) for key, part in parts.items() if part}
    return f"{info['model_name']}({info['model_source']})", params


def _execution(entry: Entry) -> Iterator[Result]:
    name, params = _name_and_params(_info(entry))
    metrics = entry["metrics"] if "results" not in entry else {}
    rows = entry.get("results") or (metrics.get("raw_data") or {}).get("benchmarks") or ()
    # The repetitions are better than their summary, but only if they are there.
    if not metrics or any(row.get("run_type") == "iteration" for row in rows):
        yield from (replace(result, benchmark=name, params=params) for result in results_of(rows))
    else:
        for key, metric in (("real_time", "time"), ("cpu_time", "cpu_time")):
            time = metrics[key]
            spread = around(time["median"], time.get("stddev"), "stddev")
            yield measured(name, time["median"], time["unit"], params=params, metric=metric, **spread)
    for place in ("host_memory", "device_memory"):
        for key in ("peak", "allocated") if metrics.get(place) else ():
            size, unit = metrics[place][key], metrics[place]["unit"]
            yield measured(name, size, unit, params=params, metric=f"{place}_{key}", better="lower")


def _compilation(entry: Entry) -> Iterator[Result]:
    name, params = _name_and_params(entry["compilation_info"])
    result = partial(measured, name, params=params, better="lower")
    milliseconds = entry["compilation_time"] if "compilation_time" in entry else entry["compilation_time_ms"]
    yield result(milliseconds, "ms", metric="compilation_time")
    for group, unit in (("module_component_sizes", "B"), ("ir_stats", "")):
        for metric, value in (entry.get(group) or {}).items():
            # IREE writes -1 for what it could not count.
            yield result(value if value >= 0 else None, unit, metric=metric)


def _recognises(source: Source) -> bool:
    first = source.first_item("benchmarks")
    return (
        source.has_keys("compilation_statistics")
        or "benchmark_info" in first
        or ("info" in first and "metrics" in first)
    )


READER = Reader("iree", _recognises, _read)
