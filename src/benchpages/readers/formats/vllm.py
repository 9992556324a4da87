"""vLLM's `bench serve --save-result`, and `bench latency` and `bench throughput` with `--output-json`."""

import re
from collections.abc import Iterator
from functools import partial
from math import inf
from typing import Any

from msgspec import Struct, convert

from benchpages.model import Result, Submission
from benchpages.readers.facts import is_figure, param_text, without_folders
from benchpages.readers.results import measured, unmeasured
from benchpages.readers.source import Reader, Source

Report = dict[str, Any]

_KINDS = (
    ("completed", "request_throughput"),
    ("avg_latency", "latencies"),
    ("elapsed_time", "requests_per_second"),
)
# What describes the load, unless it has its default.
_LOAD = {
    "label": None,
    "request_rate": "inf",
    "max_concurrency": None,
    "burstiness": 1,
    "num_prompts": None,
    "num_requests": None,
}
_LATENCY = re.compile(r"((?:mean|median|p[\d.]+)_\w+)_ms")
_RATES = {
    "request_throughput": "requests/s",
    "request_goodput": "requests/s",
    "requests_per_second": "requests/s",
    "input_throughput": "tokens/s",
    "output_throughput": "tokens/s",
    "total_token_throughput": "tokens/s",
    "tokens_per_second": "tokens/s",
}


class _Figures(Struct):
    completed: float | None = None
    num_prompts: float | None = None
    failed: float | None = None
    errors: list[str | None] = []
    avg_latency: float | None = None
    # In seconds, by per cent.
    percentiles: dict[str, float] = {}


def _reports(source: Source) -> list[Report]:
    """`--append-result` writes one a line."""
    return [report for keys in _KINDS for report in source.records(*keys)]


def _read(source: Source) -> Iterator[Submission]:
    reports = _reports(source) or [convert(source.json, Report)]
    yield source.submission(
        (result for report in reports for result in _results(source, report)), harness="vllm"
    )


def _results(source: Source, report: Report) -> Iterator[Result]:
    figures = convert(report, _Figures)
    # Older versions of `latency` and `throughput` do not name the model.
    name = without_folders(param_text(report.get("model_id") or source.stem))
    params = {
        key: f"{report[key]:g}" if is_figure(report[key]) else param_text(report[key])
        for key, default in _LOAD.items()
        if report.get(key) not in (None, default, inf)
    }
    if figures.completed == 0:
        reason = next(filter(None, figures.errors), "no request succeeded").strip().rpartition("\n")[2]
        yield unmeasured(
            name, "failed", "requests/s", params=params, metric="request_throughput", reason=reason
        )
        return
    result = partial(measured, name, params=params)
    for key, value in report.items():
        if is_figure(value) and key in _RATES:
            yield result(value, _RATES[key], metric=key)
        elif is_figure(value) and (latency := _LATENCY.fullmatch(key)):
            yield result(value, "ms", metric=latency[1])
    if figures.completed and (figures.failed is not None or figures.num_prompts):
        failed = (figures.num_prompts or 0) - figures.completed if figures.failed is None else figures.failed
        yield result(failed, "requests", metric="failed_requests", better="lower")
    if figures.avg_latency is not None:
        yield result(figures.avg_latency, "s", metric="avg_latency")
        for percent, latency_s in figures.percentiles.items():
            yield result(latency_s, "s", metric=f"p{percent}_latency")


READER = Reader("vllm", lambda source: bool(_reports(source)), _read, reads_json_lines=True)
