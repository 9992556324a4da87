"""transformers' `benchmark_v2`.

Its first writer lists scenarios with their statistics. Later ones map a hash of each config to raw
measurements, or write those a line each for the Hub.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePath
from statistics import fmean
from typing import Any

from benchpages.model import Result, Submission
from benchpages.readers.facts import commit_hash, hardware, param_text, timestamp
from benchpages.readers.results import between, measured, unmeasured
from benchpages.readers.source import Reader, Source

Entry = dict[str, Any]
_NO_PARAMS = ("name", "warmup_iterations", "measurement_iterations")
# A name that the framework made up holds the iteration counts, and says nothing that the config does not.
_INFERRED_NAME = re.compile(r"w\d+_i\d+-")


def _entries(source: Source) -> list[Entry]:
    if source.has_keys("benchmark_scenarios"):
        return list(source.document["benchmark_scenarios"])
    if lines := source.records("measurements", "metadata", "config"):
        return lines
    values = list(source.document.values()) if source.has_keys() else []
    first = values[0] if values and isinstance(values[0], dict) else {}
    return values if "measurements" in first and "metadata" in first else []


def _read(source: Source) -> Iterator[Submission]:
    entries = _entries(source)
    metadata = entries[0]["metadata"] if entries else {}
    machine = metadata.get("hardware_info") or {}
    # Some versions name the model only in the file's name.
    model = source.json.get("model_name") or PurePath(source.name).stem.rsplit("_benchmark_", 1)[0]
    yield source.submission(
        (result for entry in entries for result in _results(entry, model)),
        harness="transformers",
        commit=commit_hash(metadata.get("commit_id")),
        measured_at=timestamp(metadata.get("timestamp")),
        hardware=hardware(gpu=machine.get("gpu_name"), cores=machine.get("cpu_count")),
    )


def _results(entry: Entry, model: str) -> Iterator[Result]:
    metadata, measurements = entry["metadata"], entry["measurements"]
    config = entry.get("config") or metadata["config"]
    name = metadata.get("model_id") or model
    params = _params(config, entry.get("scenario_name") or config.get("name") or "")
    result = partial(measured, name, params=params)
    summarised = "scenario_name" in entry
    if metadata.get("success") is False or not (measurements if summarised else measurements["e2e_latency"]):
        yield unmeasured(
            name, "failed", params=params, metric="latency_seconds" if summarised else "e2e_latency"
        )
    elif summarised:
        yield from _from_statistics(result, measurements, entry.get("gpu_metrics") or {})
    else:
        yield from _from_raw(result, measurements, config)


def _params(config: dict[str, Any], scenario: str) -> dict[str, str]:
    """What is switched off is left out, so that an option added to the framework starts no new series."""
    params = {"scenario": scenario} if scenario and not _INFERRED_NAME.match(scenario) else {}
    for key, value in config.items():
        if key == "compile_kwargs" and value is not None:
            params["compile_mode"] = value.get("mode") or "default"
        elif value and key not in _NO_PARAMS:
            params[key] = param_text(value)
    return params


def _from_statistics(result: Callable[..., Result], measurements: Entry, gpu: Entry) -> Iterator[Result]:
    for metric, stats in measurements.items():
        yield result(
            stats["median"],
            stats.get("unit", "s"),
            metric=metric,
            samples=stats.get("measurements") or (),
            **between(stats.get("p25"), stats.get("p75"), "quartiles"),
        )
    # The GPU's own tools count memory in MiB.
    for metric in ("gpu_memory_used_max", "gpu_memory_used_mean"):
        if metric in gpu:
            yield result(gpu[metric], "MiB", metric=metric, better="lower")
    if "gpu_utilization_mean" in gpu:
        yield result(gpu["gpu_utilization_mean"], "%", metric="gpu_utilization_mean", better="higher")


def _from_raw(result: Callable[..., Result], measurements: Entry, config: Entry) -> Iterator[Result]:
    latencies = measurements["e2e_latency"]
    tokens = config.get("batch_size", 1) * config.get("num_tokens_to_generate", 0)
    # For each iteration, when each token came, counted from the start.
    arrivals = measurements.get("token_generation_times") or measurements.get("dt_tokens") or ()
    first = [times[0] for times in arrivals if times]
    gaps = [(times[-1] - times[0]) / (len(times) - 1) for times in arrivals if len(times) > 1]
    gpus = [gpu for gpu in measurements.get("gpu_metrics") or () if gpu and gpu["memory_used"]]
    for metric, unit, better, samples in (
        ("e2e_latency", "s", "lower", latencies),
        ("time_to_first_token", "s", "lower", measurements.get("time_to_first_token") or first),
        ("inter_token_latency", "s", "lower", measurements.get("inter_token_latency") or gaps),
        ("tokens_per_second", "tokens/s", "higher", [tokens / time for time in latencies if tokens and time]),
        # The framework says GB, and divides by 1024 three times.
        ("gpu_memory_used_max", "GiB", "lower", [max(gpu["memory_used"]) for gpu in gpus]),
        ("gpu_utilization_mean", "%", "higher", [fmean(gpu["utilization"]) for gpu in gpus]),
    ):
        if samples:
            yield result(None, unit, metric=metric, better=better, samples=samples)


def _recognises(source: Source) -> bool:
    return source.has_keys("benchmark_scenarios") or bool(_entries(source))


READER = Reader("transformers", _recognises, _read)
