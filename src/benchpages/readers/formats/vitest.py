"""`vitest bench`: `--outputJson` up to version 4, and the JSON reporter since version 5."""

from collections.abc import Iterator
from pathlib import PureWindowsPath

from msgspec import Struct, convert, field

from benchpages.model import Result, Submission
from benchpages.readers.results import around, measured, unmeasured
from benchpages.readers.source import Reader, Source


class _Figures(Struct, rename="camel"):
    """A benchmark that threw has none of them."""

    name: str = ""
    samples: list[float] | None = None
    median: float | None = None
    p50: float | None = None
    mean: float | None = None
    moe: float | None = None
    sample_count: int | None = None
    samples_count: int | None = None


class _Group(Struct, rename="camel"):
    full_name: str
    benchmarks: list[_Figures]


class _File(Struct):
    groups: list[_Group]


class _Report(Struct):
    files: list[_File]


class _Task(Struct):
    name: str
    latency: _Figures = field(default_factory=_Figures)


class _Tasks(Struct):
    name: str
    tasks: list[_Task]


class _Test(Struct, rename="camel"):
    status: str
    title: str = ""
    ancestor_titles: list[str] = []
    failure_messages: list[str] | None = None
    benchmarks: list[_Tasks] = []


class _TestFile(Struct, rename="camel"):
    name: str
    assertion_results: list[_Test]
    status: str = ""
    message: str = ""


class _TestReport(Struct, rename="camel"):
    test_results: list[_TestFile]


def _read(source: Source) -> Iterator[Submission]:
    if source.has_keys("files"):
        groups = [group for file in convert(source.json, _Report).files for group in file.groups]
        results = (
            _result(f"{group.full_name} > {one.name}", one) for group in groups for one in group.benchmarks
        )
        yield source.submission(results, harness="vitest")
    else:
        files = convert(source.json, _TestReport).test_results
        crash = next((error for file in files for error in _errors_beside_results(file)), "")
        yield source.submission(_from_tests(files), harness="vitest", crash=crash)


def _from_tests(files: list[_TestFile]) -> Iterator[Result]:
    for file in files:
        # The path is absolute, and the file does not say where the project's root is.
        file_name = PureWindowsPath(file.name).name
        for test in file.assertion_results:
            for group in test.benchmarks:
                for task in group.tasks:
                    yield _result(f"{file_name} > {group.name} > {task.name}", task.latency)
            if test.status == "failed" and not test.benchmarks:
                name = " > ".join([file_name, *test.ancestor_titles, test.title])
                yield unmeasured(name, "failed", reason="\n".join(test.failure_messages or ()))


def _errors_beside_results(file: _TestFile) -> Iterator[str]:
    """The report names only the benchmarks that finished, so any failure may have cost others."""
    failed = [test for test in file.assertion_results if test.status == "failed"]
    yield from ("\n".join(test.failure_messages or ()) or f"{test.title} failed" for test in failed)
    if file.status == "failed":
        yield file.message or f"{PureWindowsPath(file.name).name} failed"


def _result(name: str, figures: _Figures) -> Result:
    samples = figures.samples or ()
    candidates = (figures.median, figures.p50, None if samples else figures.mean)
    value = next((figure for figure in candidates if figure is not None), None)
    spread = {} if samples else around(value, figures.moe, "interval")
    count = figures.sample_count or figures.samples_count
    return measured(name, value, "ms", samples=samples, count=count, **spread)


def _recognises(source: Source) -> bool:
    if "groups" in source.first_item("files"):
        return True
    if "assertionResults" not in source.first_item("testResults"):
        return False
    # A report of unit tests has the same shape.
    return any(
        ".bench" in file.name or any(test.benchmarks for test in file.assertion_results)
        for file in convert(source.json, _TestReport).test_results
    )


READER = Reader("vitest", _recognises, _read)
