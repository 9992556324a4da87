"""`vitest bench`: `--outputJson` up to version 4, and the JSON reporter since version 5."""

from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

from benchpages.model import Result, Submission
from benchpages.readers.results import around, measured, unmeasured
from benchpages.readers.source import Reader, Source


def _read(source: Source) -> Iterator[Submission]:
    results = _from_groups(source.json) if source.has_keys("files") else _from_tests(source.json)
    yield source.submission(results, harness="vitest")


def _from_groups(report: dict[str, Any]) -> Iterator[Result]:
    for file in report["files"]:
        for group in file["groups"]:
            for benchmark in group["benchmarks"]:
                yield _result(f"{group['fullName']} > {benchmark['name']}", benchmark)


def _from_tests(report: dict[str, Any]) -> Iterator[Result]:
    for file in report["testResults"]:
        # The path is absolute, and the file does not say where the project's root is.
        file_name = PureWindowsPath(file["name"]).name
        for test in file["assertionResults"]:
            for group in test.get("benchmarks", ()):
                for task in group["tasks"]:
                    yield _result(f"{file_name} > {group['name']} > {task['name']}", task.get("latency", {}))
            if test["status"] == "failed" and not test.get("benchmarks"):
                yield unmeasured(" > ".join([file_name, *test["ancestorTitles"], test["title"]]), "failed")


def _result(name: str, figures: dict[str, Any]) -> Result:
    """A benchmark that threw has no figures."""
    samples = figures.get("samples") or ()
    value = figures.get("median", figures.get("p50", None if samples else figures.get("mean")))
    count = figures.get("sampleCount", figures.get("samplesCount"))
    spread = {} if samples else around(value, figures.get("moe"), "interval")
    return measured(name, value, "ms", samples=samples, count=count, **spread)


def _recognises(source: Source) -> bool:
    if "groups" in source.first_item("files"):
        return True
    files = source.document["testResults"] if "assertionResults" in source.first_item("testResults") else ()
    return any(test.get("benchmarks") for file in files for test in file["assertionResults"])


READER = Reader("vitest", _recognises, _read)
