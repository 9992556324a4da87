"""pytest-benchmark's `--benchmark-json` and saved runs."""

from collections.abc import Iterator
from typing import Any

from benchpages.model import Result, Submission
from benchpages.readers.facts import commit_hash, hardware, timestamp, without_folders
from benchpages.readers.imported_series import TEST_ID
from benchpages.readers.results import between, measured
from benchpages.readers.source import Reader, Source


def split_test_id(test_id: str, values: dict[str, Any]) -> tuple[str, dict[str, str]]:
    """`a.py::test_sort[10-quick]` is `a.py::test_sort` with n=10 and kind=quick.

    Values count only where they spell the id, which pytest keeps unique and stable. Others may be addresses.
    """
    path, colons, test = test_id.partition("::")
    name, bracket, case = test.partition("[")
    if not bracket or not case.endswith("]"):
        return test_id, {}
    case = case.removesuffix("]")
    given = [(key, str(value)) for key, value in values.items()]
    for pairs in (given, sorted(given, key=lambda pair: f"-{case}-".find(f"-{pair[1]}-"))):
        if pairs and "-".join(value for _key, value in pairs) == case:
            return path + colons + name, {key: without_folders(value) for key, value in pairs}
    return path + colons + name, {TEST_ID: without_folders(case)}


def _read(source: Source) -> Iterator[Submission]:
    report = source.json
    machine = report.get("machine_info") or {}
    cpu = machine.get("cpu") or {}
    yield source.submission(
        (result for benchmark in report["benchmarks"] for result in _results(benchmark)),
        harness="pytest-benchmark",
        commit=commit_hash((report.get("commit_info") or {}).get("id")),
        measured_at=timestamp(report.get("datetime")),
        hardware=hardware(
            cpu=cpu.get("brand_raw") or cpu.get("brand"),
            cores=cpu.get("count"),
            arch=machine.get("machine"),
            os=machine.get("system"),
        ),
    )


def _results(benchmark: dict[str, Any]) -> Iterator[Result]:
    name, params = split_test_id(benchmark["fullname"], benchmark.get("params") or {})
    stats = benchmark["stats"]
    yield measured(
        name,
        stats["median"],
        "s",
        params=params,
        samples=[sample for sample in stats.get("data") or () if isinstance(sample, float | int)],
        count=stats.get("rounds"),
        **between(stats.get("q1"), stats.get("q3"), "quartiles"),
    )
    for metric, value in (benchmark.get("extra_info") or {}).items():
        if type(value) in (int, float):
            yield measured(name, value, "", params=params, metric=metric)


READER = Reader(
    "pytest-benchmark",
    lambda source: (
        source.has_keys("machine_info", "benchmarks") or "fullname" in source.first_item("benchmarks")
    ),
    _read,
)
