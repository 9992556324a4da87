"""Catch2 v2 and v3: the XML reporter, or the console."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from benchpages.model import Result, Submission
from benchpages.readers.formats.catch2.console import HEADER, case_param, results_in
from benchpages.readers.limits import MAX_NESTING
from benchpages.readers.results import between, measured, unmeasured
from benchpages.readers.source import Reader, Source

_ROOT = re.compile(r"<(Catch|Catch2TestRun)[\s>]")


def _read(source: Source) -> Iterator[Submission]:
    in_xml = _ROOT.search(source.text)
    yield source.submission(_from_xml(source) if in_xml else results_in(source), harness="catch2")


def _from_xml(source: Source) -> Iterator[Result]:
    text, end = source.text, 0
    # Taking only the root element leaves out log lines, and any entities that could be expanded.
    while root := _ROOT.search(text, end):
        closing = f"</{root[1]}>"
        if (end := text.find(closing, root.end()) + len(closing)) < root.end() + len(closing):
            raise source.error(f"is cut off before {closing}. Run the harness again.")
        try:
            tree = ElementTree.fromstring(text[root.start() : end])
        except ElementTree.ParseError as error:
            line = text.count("\n", 0, root.start()) + error.position[0]
            raise source.error(
                "is broken XML. Write it with --out, apart from what tests print.", line
            ) from error
        yield from _walk(tree, [], 0)


def _walk(element: ElementTree.Element, titles: list[str], depth: int) -> Iterator[Result]:
    if depth > MAX_NESTING:
        raise ValueError(f"its sections are more than {MAX_NESTING} deep")
    for child in element:
        if child.tag == "BenchmarkResults":
            yield _result(child, case_param(titles))
        elif child.tag in ("Group", "TestCase", "Section"):
            yield from _walk(
                child, titles if child.tag == "Group" else [*titles, child.attrib["name"]], depth + 1
            )


def _result(benchmark: ElementTree.Element, params: dict[str, str]) -> Result:
    name, mean = " ".join(benchmark.attrib["name"].split()), benchmark.find("mean")
    if mean is None:
        return unmeasured(name, "failed", params=params)
    value, low, high = (float(mean.attrib[key]) for key in ("value", "lowerBound", "upperBound"))
    spread = between(low, high, "interval") if low < high else {}
    return measured(name, value, "ns", params=params, count=int(benchmark.attrib["samples"]), **spread)


def _recognises(source: Source) -> bool:
    text = source.plain_text
    return bool(HEADER.search(text) or ("<BenchmarkResults" in text and _ROOT.search(text)))


READER = Reader("catch2", _recognises, _read)
