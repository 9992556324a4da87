"""Criterion: its text, its `target/criterion` folder, and cargo-criterion's JSON messages."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from benchpages.model import Result, Submission
from benchpages.readers.formats.cargo_text import CRITERION_MARK, results_in, split_id
from benchpages.readers.results import measured
from benchpages.readers.source import Reader, Source
from benchpages.units import metric_of

_AMOUNTS = {"bytes": "B", "bytesdecimal": "B", "elements": "elem", "bits": "bit"}
# What else Criterion keeps beside its estimates.
_COMPANIONS = ("benchmark.json", "sample.json", "tukey.json", "raw.csv")


def _read(source: Source) -> Iterator[Submission]:
    if _is_estimates(source):
        # `base`, `change` and saved baselines are earlier runs.
        if PurePath(source.name).parent.name in ("new", ""):
            yield source.submission(_from_folder(source), harness="criterion")
    elif messages := source.records("reason", "measured_values"):
        yield source.submission(
            (result for item in messages for result in _from_message(item)), harness="criterion"
        )
    elif not _is_companion(source):
        yield source.submission(results_in(source), harness="criterion")


def _from_folder(source: Source) -> Iterator[Result]:
    about, sample = source.neighbour("benchmark.json"), source.neighbour("sample.json")
    if not about or not sample:
        raise source.error("needs benchmark.json and sample.json beside it. Give Criterion's whole folder.")
    # Before version 0.3.3, samples are a pair of lists.
    counts, times = (sample.json["iters"], sample.json["times"]) if sample.has_keys() else sample.json
    amounts = about.json.get("throughput") or {}
    return _results(about.json["full_id"], counts, times, "ns", amounts)


def _from_message(message: dict[str, Any]) -> Iterator[Result]:
    amounts = {amount["unit"]: amount["per_iteration"] for amount in message.get("throughput", ())}
    return _results(
        message["id"], message["iteration_count"], message["measured_values"], message["unit"], amounts
    )


def _results(
    full_id: str, counts: list[float], totals: list[float], unit: str, amounts: dict[str, Any]
) -> Iterator[Result]:
    name, params = split_id(full_id)
    times = [total / count for total, count in zip(totals, counts, strict=True)]
    yield measured(name, None, unit, params=params, metric=metric_of(unit), better="lower", samples=times)
    both = amounts.get("ElementsAndBytes")
    for kind, amount in (both or amounts).items() if unit == "ns" else ():
        rates = [amount * 1e9 / time for time in times if time]
        metric = "throughput" if not both or kind == "bytes" else "elements_per_second"
        yield measured(
            name, None, f"{_AMOUNTS.get(kind.lower(), kind)}/s", params=params, metric=metric, samples=rates
        )


def _is_estimates(source: Source) -> bool:
    return any(
        source.has_keys(key)
        and isinstance(source.document[key], dict)
        and "point_estimate" in source.document[key]
        for key in ("median", "Median")
    )


def _is_companion(source: Source) -> bool:
    estimates = source.neighbour("estimates.json") if PurePath(source.name).name in _COMPANIONS else None
    return estimates is not None and _is_estimates(estimates)


def _recognises(source: Source) -> bool:
    return bool(
        _is_estimates(source)
        or _is_companion(source)
        or CRITERION_MARK.search(source.plain_text)
        or source.records("reason", "measured_values")
    )


READER = Reader("criterion", _recognises, _read, is_part=_is_estimates)
