"""`go test -bench`, as text or with `-json`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from benchpages.model import Better, Result, Status, Submission
from benchpages.readers.facts import hardware, timestamp
from benchpages.readers.formats.go.names import cpu_suffixes, results_of, series_of, split_suffix
from benchpages.readers.results import unmeasured
from benchpages.readers.source import Reader, Source

_EXAMPLE = "BenchmarkSort-8  1000  154.7 ns/op"
_NAME = re.compile(r"Benchmark(?![a-z])\S*+")
_NUMBER = re.compile(r"[+-]?(?:\d++(?:\.\d++)?(?:e[+-]?\d++)?|Inf|NaN)")
_SETTING = re.compile(r"(goos|goarch|pkg|cpu): (.+)")
_VERDICT = re.compile(r"--- (FAIL|SKIP|BENCH): (Benchmark\S*)")
_PACKAGE_END = re.compile(r"(?:PASS|FAIL)$|(?:ok|FAIL)\s++(\S++)\s++(?:[\d.]++s|[\[(])")
_CRASH = re.compile(r"panic: |fatal error: |signal: |exit status \d|\*\*\* Test killed|SIG[A-Z]+: ")
_TEST_LOG = re.compile(r"\s++\S+\.go:\d+: ")
# What is left of a result that was garbled.
_TIMED = re.compile(r"\d\s++\S++\s++ns/op")
_BARE = re.compile(r"\s++\d++\s++[\d.,]++\s*+")
_UNIT_LINE = re.compile(r"Unit (\S++) .*better=(higher|lower)")
_MARK = re.compile(
    r"^goarch: |--- FAIL: Benchmark|Benchmark\S{0,2000}+\s++\d++\s++\S++ \S{1,80}/op", re.MULTILINE
)


@dataclass
class _Package:
    """What one package printed, read a line at a time."""

    source: Source
    settings: dict[str, str] = field(default_factory=dict)
    samples: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    unmeasured: dict[str, Status] = field(default_factory=dict)
    # The name whose numbers are due, and its line. What a benchmark prints comes between the two.
    awaited: tuple[str, int] | None = None
    # With -v, the benchmark that started last.
    announced: str = ""
    ended: bool = False

    def take(self, line_number: int, line: str) -> None:
        if _TEST_LOG.match(line):
            return
        if verdict := _VERDICT.search(line):
            if verdict[1] != "BENCH":
                self.unmeasured[verdict[2]] = "failed" if verdict[1] == "FAIL" else "skipped"
                self.awaited, self.announced = None, ""
            return
        name = _NAME.search(line)
        rest = line[name.end() :] if name else line
        figures = _figures(rest)
        if name and (rest.lstrip(" ").startswith("\t") or (figures and rest.split()[0].isdigit())):
            self.finish()
            self.awaited = (name[0], line_number)
        elif name and name[0] == line.strip():
            self.announced = name[0]
        if figures and self.awaited:
            for unit, value in figures:
                self.samples.setdefault(self.awaited[0], {}).setdefault(unit, []).append(value)
            self.awaited, self.announced, self.ended = None, "", False
        elif ((name or self.awaited or figures) and _TIMED.search(rest)) or (name and _BARE.fullmatch(rest)):
            raise self.source.unreadable(line_number, _EXAMPLE)
        elif _CRASH.match(rest.lstrip()) and (self.awaited or self.announced):
            self.unmeasured[self.awaited[0] if self.awaited else self.announced] = "failed"
            self.awaited, self.announced = None, ""

    def finish(self) -> None:
        if self.awaited:
            name, line_number = self.awaited
            problem = f"{name[:200]} has no readable numbers, or the file is cut off. Run the harness again."
            raise self.source.error(problem, line_number)

    def results(self, directions: dict[str, Better]) -> Iterator[Result]:
        counts = cpu_suffixes(self.samples or self.unmeasured)
        parts = {name: _without_cpus(name, counts) for name in [*self.samples, *self.unmeasured]}
        # Only `-cpu 1,4` makes the count a parameter; otherwise it is the machine's.
        variants = Counter(parts[name][0] for name in self.samples)
        parents = {name[: cut.start()] for name in parts for cut in re.finditer("/", name)}
        for printed, (name, cpus) in parts.items():
            cpus = (cpus or "1") if variants[name] > 1 else ""
            benchmark, params = series_of(name, self.settings.get("pkg", ""), cpus)
            if printed not in self.unmeasured:
                yield from results_of(benchmark, params, self.samples[printed], directions)
            elif name not in parents:
                yield unmeasured(benchmark, self.unmeasured[printed], params=params)


def _without_cpus(name: str, counts: set[str]) -> tuple[str, str]:
    base, suffix = split_suffix(name)
    return (base, suffix) if suffix in counts or "/" not in name else (name, "")


def _figures(text: str) -> list[tuple[str, float]]:
    """The units and values that end a line, after the count of iterations."""
    words = text.split()
    figures = []
    while len(words) > 2 and _NUMBER.fullmatch(words[-2]) and not _NUMBER.fullmatch(words[-1]):
        figures.append((words.pop(), float(words.pop())))
    like_go = "\t" in text or any("/" in unit for unit, _value in figures)
    return figures[::-1] if figures and like_go and words[-1][-1].isdigit() else []


def _packages(source: Source, lines: list[str], name: str = "") -> Iterator[_Package]:
    package = _Package(source, {"pkg": name})
    for line_number, line in enumerate(lines, 1):
        if setting := _SETTING.match(line):
            if package.samples or package.unmeasured:
                if setting[1] in ("goos", "pkg") and not package.awaited:
                    yield package
                    package = _Package(
                        source, package.settings | {"pkg": name, setting[1]: setting[2].strip()}
                    )
            else:
                package.settings[setting[1]] = setting[2].strip()
                package.ended = False
        elif end := _PACKAGE_END.match(line):
            package.finish()
            package.ended = True
            if line.rstrip().endswith(" failed]"):
                source.warn_once(
                    line, f"the benchmarks of {end[1]} are missing, as it failed to build or start."
                )
            if end[1]:
                # A package whose first benchmark fails prints no header.
                package.settings["pkg"] = package.settings["pkg"] or end[1]
                yield package
                package = _Package(source, {"pkg": name})
        else:
            package.take(line_number, line)
    package.finish()
    if (package.samples or package.unmeasured) and not package.ended:
        _check_end(source, lines, "goarch" in package.settings)
    yield package


def _check_end(source: Source, lines: list[str], has_header: bool) -> None:
    """Output that was filtered, or that another tool wrote, may lack PASS and still be whole."""
    last = _figures(lines[-1])
    if not last[-1][0].endswith(("/op", "/s")) if last else (has_header and lines[-1].strip()):
        raise source.error("is cut off within a line. Run the harness again.", len(lines))
    if has_header:
        source.warn_once("its end", "ends without PASS or FAIL. If it was cut off, benchmarks are missing.")


def _from_events(source: Source) -> Iterator[_Package]:
    """Events of several packages may alternate, and a line may be split over events."""
    output = defaultdict(list)
    ended = set()
    for event in source.records("Action"):
        output[event.get("Package", "")].append(event.get("Output", ""))
        if event["Action"] in ("pass", "fail", "skip") and "Test" not in event:
            ended.add(event.get("Package", ""))
    for name, pieces in output.items():
        text = "".join(pieces)
        if name not in ended and _MARK.search(text):
            raise source.error(f"is cut off: the package {name} never ends. Run the harness again.")
        yield from _packages(
            Source(f"{source.name}, output of {name}", text.encode()), text.split("\n"), name
        )


def _read(source: Source) -> Iterator[Submission]:
    if source.json_error and '"Action":' in source.text:
        raise source.broken_json()
    events = source.records("Action", "Output")
    packages = list(_from_events(source) if events else _packages(source, source.text.split("\n")))
    directions: dict[str, Better] = {
        found[1]: "higher" if found[2] == "higher" else "lower"
        for line in source.text.split("\n")
        if (found := _UNIT_LINE.match(line))
    }
    settings = next((package.settings for package in packages if package.samples), {})
    yield source.submission(
        (result for package in _joined(packages) for result in package.results(directions)),
        harness="go",
        measured_at=timestamp(events[0].get("Time")) if events else None,
        hardware=hardware(cpu=settings.get("cpu"), arch=settings.get("goarch"), os=settings.get("goos")),
    )


def _joined(packages: list[_Package]) -> list[_Package]:
    """A package that was run several times into one file has that many samples."""
    by_name: dict[str, _Package] = {}
    for package in packages:
        first = by_name.setdefault(package.settings["pkg"], package)
        if first is not package:
            first.unmeasured |= package.unmeasured
            for name, units in package.samples.items():
                for unit, values in units.items():
                    first.samples.setdefault(name, {}).setdefault(unit, []).extend(values)
    return list(by_name.values())


def _recognises(source: Source) -> bool:
    text = source.plain_text
    return (
        bool(_MARK.search(text)) or '"Output":"goarch: ' in text or ('"Output":' in text and " ns/op" in text)
    )


READER = Reader("go", _recognises, _read)
