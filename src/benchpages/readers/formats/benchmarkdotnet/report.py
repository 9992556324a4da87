"""BenchmarkDotNet's `-report.csv`: the method, the job's settings, the params, and then the figures."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from benchpages.model import Result
from benchpages.readers.formats.benchmarkdotnet.names import is_unnamed, job_param
from benchpages.readers.numbers import NumberStyle, cell_number, split_unit
from benchpages.readers.results import around, measured, unmeasured
from benchpages.readers.source import Source
from benchpages.readers.tables import Row, Table, find_table
from benchpages.units import base_unit

_WITH_UNIT = re.compile(r"(.+) \[(.+)\]")
_NAME_COLUMNS = ("Namespace", "Type", "Method")
# The job's settings are in alphabetical order within their groups, and this one comes last.
_LAST_SETTING = "WarmupCount"
_NO_PARAMS = (*_NAME_COLUMNS, "Job", "Runtime", "Toolchain", "Categories", "Baseline", "LogicalGroup")
_STATISTICS = ("Mean", "Error", "StdDev", "StdErr", "Median")
# The titles that the diagnosers' columns have had, with the metric and unit that the JSON gives them.
_DIAGNOSED = {
    "Allocated": ("memory", "B"),
    "Allocated Memory/Op": ("memory", "B"),
    "Code Size": ("Native Code Size", "B"),
    "Completed Work Items": ("CompletedWorkItemCount", "Count"),
    "Lock Contentions": ("LockContentionCount", "Count"),
    "Exceptions": ("ExceptionFrequency", "Count"),
} | {
    title: (f"Gen{age}Collects", "Count")
    for age in range(3)
    for title in (f"Gen{age}", f"Gen {age}", f"Gen {age}/1k Op")
}
_NO_FIGURE = ("NA", "N/A", "?", "")


def table_in(source: Source) -> Table | None:
    def is_header(titles: list[str]) -> bool:
        names = {_without_unit(title).lower() for title in titles}
        return {"method", "mean"} <= names and not names.isdisjoint(("job", "error", "stddev"))

    return find_table(source, is_header)


def _without_unit(title: str) -> str:
    found = _WITH_UNIT.fullmatch(title)
    return found[1] if found else title


def results_in(table: Table) -> Iterator[Result]:
    units = {found[1]: found[2] for title in table.titles if (found := _WITH_UNIT.fullmatch(title))}
    bare = replace(table, titles=list(map(_without_unit, table.titles)))
    rows = list(bare.records(*_NO_PARAMS, *_STATISTICS, *_DIAGNOSED, _LAST_SETTING))
    if not rows:
        return
    titles = list(rows[0][1])
    if not {"Method", "Mean"} <= set(titles):
        raise table.source.error("has two columns called Method or Mean. Rename the param.", table.line)
    first_param = titles.index(_LAST_SETTING) + 1 if _LAST_SETTING in titles else 0
    if titles.index("Mean") < max(first_param, titles.index("Method")):
        problem = (
            "has its columns in another order, so params cannot be told from figures. Give the original."
        )
        raise table.source.error(problem, table.line)
    params = [title for title in titles[first_param : titles.index("Mean")] if title not in _NO_PARAMS]
    # The file gives every setting of a job, not those that the user chose. Some tell its jobs apart.
    differing = [
        title
        for title in titles[:first_param] or {"Runtime"}.intersection(titles)
        if title not in (*_NAME_COLUMNS, "Job") and len({row[title] for _line, row in rows}) > 1
    ]
    style = NumberStyle.of(row.get(title, "") for _line, row in rows for title in _STATISTICS)
    for line, row in rows:
        if not row["Method"] or not row["Mean"]:
            raise table.source.error("has no method or no mean. Remove the row.", line)
        figures = {
            title: _figure(table, line, row[title], units.get(title, ""), title == "Mean", style)
            for title in ("Mean", "Error", *_DIAGNOSED)
            if row.get(title, "") not in _NO_FIGURE
        }
        own = {title: row[title] for title in params if row[title] != "?"}
        job = row.get("Job", "Default")
        settings = differing if is_unnamed(job) else ["Runtime"] * (row.get("Runtime") == job)
        own |= job_param(own, job, (f"{title}={row[title]}" for title in settings))
        yield from _results(_name(table.source.stem, row), own, figures)


def _name(file_stem: str, row: Row) -> str:
    """The file is called `Namespace.Type-report.csv`. That of a joined summary has them as columns."""
    method = row["Method"]
    # A description with spaces stands in quotes.
    method = method[1:-1] if len(method) > 2 and method[0] == method[-1] == "'" else method
    owner = re.fullmatch(r"(?!BenchmarkRun-)(.+)-report", file_stem)
    parts = [row.get("Namespace"), row["Type"]] if "Type" in row else [owner and owner[1]]
    return ".".join(filter(None, [*parts, method]))


def _figure(table: Table, line: int, cell: str, column_unit: str, is_time: bool, style: NumberStyle) -> float:
    """In its base unit. BenchmarkDotNet writes `-` for none, `m` for minutes, and KB for 1,024 bytes."""
    if cell == "-":
        return 0.0
    text, unit = split_unit(cell.replace("?s", "us"))
    unit = unit or column_unit
    if re.fullmatch("[KMGT]B", unit):
        unit = unit[0] + "iB"
    elif unit.endswith("s") and not unit.isascii():
        # Another code page garbles µ.
        unit = "us"
    base, factor = base_unit({"m": "min", "d": "day"}.get(unit, unit))
    if is_time and base != "s":
        raise table.source.error(f"{cell[:80]!r} is not a time with its unit, such as 1.5 ns.", line)
    return cell_number(table.source, line, text, style) * factor.numerator / factor.denominator


def _results(name: str, params: dict[str, str], figures: dict[str, float]) -> Iterator[Result]:
    if "Mean" not in figures:
        yield unmeasured(name, "failed", params=params)
        return
    result = partial(measured, name, params=params)
    yield result(figures["Mean"], "s", **around(figures["Mean"], figures.get("Error"), "interval"))
    for title, (metric, unit) in _DIAGNOSED.items():
        if title in figures:
            yield result(figures[title], unit, metric=metric, better="lower")
