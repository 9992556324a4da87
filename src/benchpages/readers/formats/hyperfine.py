"""hyperfine's `--export-json`, in the shapes of versions 1 and 2."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchpages.model import Result, Submission
from benchpages.readers.facts import hardware, param_text, timestamp, without_folders
from benchpages.readers.results import measured, unmeasured
from benchpages.readers.source import Reader, Source
from benchpages.text import without_credentials

# Version 2's metrics, under the names that continue version 1's series.
_METRICS = {
    "time_wall_clock": "time",
    "time_cpu": "cpu_time",
    "time_user": "user_time",
    "time_system": "system_time",
    "memory_peak_resident": "memory",
}


def _read(source: Source) -> Iterator[Submission]:
    metadata = source.json.get("metadata", {})
    platform = metadata.get("platform", {})
    yield source.submission(
        (result for command in source.json["results"] for result in _results(command)),
        harness="hyperfine",
        measured_at=timestamp(metadata.get("start_time")),
        hardware=hardware(arch=platform.get("architecture"), os=platform.get("os")),
    )


def _results(command: dict[str, Any]) -> Iterator[Result]:
    name = _portable(command.get("name") or command["command"])
    params = {
        key: _portable(param_text(value["value"] if isinstance(value, dict) else value))
        for key, value in (command.get("parameters") or {}).items()
    }
    runs = command.get("measurements", [])
    if any(
        code not in (0, "0")
        for code in command.get("exit_codes") or [run.get("exit_code", 0) for run in runs]
    ):
        yield unmeasured(name, "failed", params=params)
        return
    result = partial(measured, name, params=params, better="lower")
    if "summary" in command:
        for key, summary in command["summary"].items():
            samples = [run[key]["value"] for run in runs if key in run]
            yield result(
                summary["median"], summary.get("unit", ""), metric=_METRICS.get(key, key), samples=samples
            )
        return
    samples = command.get("times") or []
    yield result(command.get("median", None if samples else command["mean"]), "s", samples=samples)
    for key in ("user", "system"):
        if key in command:
            yield result(command[key], "s", metric=f"{key}_time")
    if command.get("memory_usage_byte"):
        yield result(None, "B", metric="memory", samples=command["memory_usage_byte"])


def _portable(text: str) -> str:
    return without_folders(without_credentials(text))


def _recognises(source: Source) -> bool:
    return not source.first_item("results").keys().isdisjoint(("command", "exit_codes"))


READER = Reader("hyperfine", _recognises, _read)
