"""A table with a result a row, as a script or a spreadsheet saves it."""

import csv
import io
import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from benchpages.model import Run, Submission
from benchpages.readers.formats.entries import pairs, result_of
from benchpages.readers.numbers import NumberStyle, split_unit
from benchpages.readers.source import Reader, Source
from benchpages.units import base_unit

log = logging.getLogger(__name__)

# A title, notes or log lines may stand above the header.
MAX_LINES_ABOVE_HEADER = 100
_DELIMITERS = ",;\t|"
_SYNONYMS = {
    **dict.fromkeys(("name", "benchmark name", "test", "test name"), "benchmark"),
    **dict.fromkeys(("result", "score"), "value"),
    "units": "unit",
}
_KNOWN = ("benchmark", "value", "unit", "metric", "params", "better", "status", "version", "stddev", "range")
_OF_RUN = ("commit", "machine", "env")
# They differ from run to run, so they must not become params.
_IGNORED = (
    *("", "#", "index", "date", "timestamp", "note", "notes", "comment", "comments", "description"),
    *("remark", "remarks", "extra", "run", "iteration", "iterations", "repetition", "sample", "count"),
)
_WITH_UNIT = re.compile(r"([^(\[]{1,200})[(\[]([^)\]]+)[)\]]")
_TOTALS = ("total", "totals", "sum", "average", "grand total")
_FAILED = ("nan", "inf", "-inf", "infinity", "failed", "fail", "error", "n/a", "#n/a", "na")


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    # Each column's meaning: a known word, or else its title.
    columns: list[str]
    # Those that hold values: `value`, and titles with a unit such as `Time (ms)`.
    values: list[str]


def _column(title: str) -> str:
    word = " ".join(title.lower().replace("_", " ").split())
    word = _SYNONYMS.get(word, word)
    return word if word in (*_KNOWN, *_OF_RUN, *_IGNORED) else title.strip()


def _header(source: Source) -> _Header | None:
    above = source.plain_text.split("\n", MAX_LINES_ABOVE_HEADER + 1)[: MAX_LINES_ABOVE_HEADER + 1]
    for index, line in enumerate(above):
        for delimiter in _DELIMITERS:
            if delimiter in line and len(line) < csv.field_size_limit():
                titles = next(csv.reader([line.lstrip("# ")], delimiter=delimiter, skipinitialspace=True), [])
                columns = [_column(title) for title in titles]
                values = ["value"] if "value" in columns else list(filter(_WITH_UNIT.fullmatch, columns))
                if "benchmark" in columns and values:
                    return _Header(index, delimiter, columns, values)
    return None


def _rows(source: Source, header: _Header) -> Iterator[tuple[int, dict[str, str]]]:
    body = "".join(source.text.split("\n", header.line + 1)[header.line + 1 :])
    reader = csv.reader(io.StringIO(body), delimiter=header.delimiter, skipinitialspace=True, strict=True)
    width = max(place for place, column in enumerate(header.columns, 1) if column not in _IGNORED)
    try:
        for cells in reader:
            line = header.line + 1 + reader.line_num
            cells = [cell.strip() for cell in cells]
            comment = bool(cells) and cells[0].startswith(("#", "```")) and not any(cells[1:])
            if not any(cells) or comment or list(map(_column, cells)) == header.columns:
                continue
            if len(cells) < width or any(cells[len(header.columns) :]):
                raise source.error(
                    f"has {len(cells)} cells where the header has {len(header.columns)}. Complete or remove"
                    f" the row, and put quotes around a cell that holds {header.delimiter!r}.",
                    line,
                )
            yield line, dict(zip(header.columns, cells, strict=False))
    except csv.Error as error:
        line = header.line + 1 + reader.line_num
        raise source.error(f"is cut off or broken CSV ({error}). Check its quotes.", line) from error


def _read(source: Source) -> Iterator[Submission]:
    header = _header(source)
    if header is None:
        raise source.error(
            "has no header row with the columns name and value. Start it with name,value,unit."
        )
    named = [column for column in header.columns if column not in _IGNORED]
    if len(set(named)) < len(named):
        raise source.error("has two columns of one meaning. Rename or remove one.", header.line + 1)
    params = [column for column in named if column not in (*_KNOWN, *_OF_RUN, *header.values)]
    if params:
        log.info(f"{source.name}: these columns are params, and tell series apart: {', '.join(params)}")
    rows = _without_total(source, list(_rows(source, header)))
    style = NumberStyle.of((row[column] for _line, row in rows for column in header.values), header.delimiter)
    runs: dict[tuple[str, ...], dict[object, dict[str, Any]]] = defaultdict(dict)
    for line, row in rows:
        try:
            for entry in _entries(row, header.values, params, style):
                _add(runs[tuple(row.get(key, "") for key in _OF_RUN)], entry)
        except ValueError as error:
            raise source.error(str(error), line) from error
    if not runs:
        raise source.error("has a header and no results. Check that the harness ran.")
    historic = len({commit for commit, _machine, _env in runs}) > 1
    for (commit, machine, env), entries in runs.items():
        results = tuple(map(result_of, entries.values()))
        run = Run(commit=commit.lower(), machine=machine, env=_pairs("env", env), results=results)
        yield Submission(run, source.name, historic=historic)


def _without_total(
    source: Source, rows: list[tuple[int, dict[str, str]]]
) -> list[tuple[int, dict[str, str]]]:
    """A spreadsheet's last row may sum the column up. Unlike a benchmark called `total`, it has no unit."""
    line, last = rows[-1] if rows else (0, {})
    if last.get("benchmark", "").lower() in _TOTALS and last.get("unit") == "" and rows[0][1]["unit"]:
        log.warning(f"{source.name}:{line}: is left out, as a total. If it is a result, give it a unit.")
        return rows[:-1]
    return rows


def _entries(
    row: dict[str, str], values: list[str], params: list[str], style: NumberStyle
) -> Iterator[dict[str, Any]]:
    for column in values:
        entry: dict[str, Any] = {key: row[key] for key in _KNOWN if row.get(key) and key != "value"}
        entry["params"] = _pairs("params", row.get("params", "")) | {
            key: row[key] for key in params if row[key]
        }
        if titled := _WITH_UNIT.fullmatch(column):
            entry["unit"] = titled[2]
            if _column(titled[1]) != "value":
                entry["metric"] = titled[1].strip().lower()
        if "stddev" in entry:
            entry["stddev"] = style.number(entry["stddev"])
        if row[column].lower() in (*_FAILED, "skipped"):
            entry["status"] = "skipped" if row[column].lower() == "skipped" else "failed"
        elif row[column]:
            figure, unit = split_unit(row[column])
            if unit and entry.setdefault("unit", unit) != unit:
                raise ValueError(f"{row[column][:80]!r} is not in {entry['unit']}. Give the unit once.")
            entry["value"] = style.number(figure)
        elif len(values) > 1:
            continue
        if not entry.get("benchmark") or not (row[column] or "status" in entry):
            raise ValueError("has no name or no value. Fill it in, or write `failed` as the value.")
        yield entry


def _add(entries: dict[object, dict[str, Any]], entry: dict[str, Any]) -> None:
    """Rows of one series are its samples."""
    result = result_of(entry)
    first = entries.setdefault((result.benchmark, frozenset(result.params.items()), result.metric), entry)
    if first is entry:
        return
    unit, factor = base_unit(first.get("unit", ""))
    if result.value is None or "value" not in first:
        first["status"] = first.get("status", "ok") if result.value is not None else result.status
    elif unit != result.unit:
        raise ValueError(
            f"{result.benchmark[:80]!r} is in {unit} above. Tell the two apart by a metric column."
        )
    else:
        first.setdefault("samples", [first["value"]]).append(result.value / factor)
        first["value"] = None


def _pairs(key: str, cell: str) -> dict[str, str]:
    """`{"n": 10}`, or `n=10, kind=quick`."""
    if cell.startswith("{"):
        return pairs(key, json.loads(cell))
    items = [item.partition("=") for item in re.split("[,;]", cell) if item.strip()]
    if not all(equals for _name, equals, _value in items):
        raise ValueError(f"{key} is {cell[:80]!r}. Write it as n=10, kind=quick.")
    return {name.strip(): value.strip() for name, _equals, value in items}


READER = Reader("csv", lambda source: _header(source) is not None, _read)
