"""Rust's `#[bench]`, as text or with `--format json`, and Criterion's `--output-format bencher`."""

from collections.abc import Iterator

from benchpages.model import Result, Submission
from benchpages.readers.formats.cargo_text import LIBTEST_MARK, failed, libtest_result, results_in
from benchpages.readers.source import Reader, Source


def _read(source: Source) -> Iterator[Submission]:
    results = _from_events(source) if source.records("type", "median") else results_in(source)
    yield source.submission(results, harness="libtest")


def _from_events(source: Source) -> Iterator[Result]:
    events = source.records("type")
    if events[0]["type"] == "suite" and events[-1]["type"] != "suite":
        raise source.error("is cut off before its suite ends. Run the harness again.")
    for event in events:
        if event["type"] == "bench":
            yield libtest_result(event["name"], event["median"], "ns/iter", event["deviation"])
            # Despite its name, it is the text's MB/s.
            if "mib_per_second" in event:
                yield libtest_result(event["name"], event["mib_per_second"], "MB/s", None)
        elif event["type"] == "test" and event["event"] == "failed":
            yield failed(event["name"])


def _recognises(source: Source) -> bool:
    return bool(LIBTEST_MARK.search(source.plain_text) or source.records("type", "median", "deviation"))


READER = Reader("libtest", _recognises, _read)
