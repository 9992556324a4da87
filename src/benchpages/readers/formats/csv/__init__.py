"""A table with a result a row, as a script or a spreadsheet saves it."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from benchpages.model import Pairs, Run, Submission
from benchpages.readers.formats.csv.params import PARAM_PREFIX, measurement_column
from benchpages.readers.formats.entries import pairs, result_of
from benchpages.readers.numbers import NumberStyle, split_unit
from benchpages.readers.source import Reader, Source
from benchpages.readers.tables import Table, find_table
from benchpages.units import base_unit

log = logging.getLogger(__name__)

_SYNONYMS = {
    **dict.fromkeys(("name", "benchmark name", "test", "test name"), "benchmark"),
    **dict.fromkeys(("result", "score"), "value"),
    "units": "unit",
}
_KNOWN = (
    *("benchmark", "value", "unit", "metric", "params", "better", "status", "version", "stddev", "range"),
    "error",
)
_OF_RUN = ("commit", "machine", "env")
# They differ from run to run, so they must not become params.
_IGNORED = (
    *("", "#", "index", "date", "timestamp", "note", "notes", "comment", "comments", "description"),
    *("remark", "remarks", "extra", "run", "iteration", "iterations", "repetition", "sample", "count"),
)
_WITH_UNIT = re.compile(r"([^(\[]{1,200})[(\[]([^)\]]+)[)\]]")
_TOTALS = ("total", "totals", "sum", "average", "grand total")
_FAILED = ("nan", "inf", "-inf", "infinity", "failed", "fail", "error", "n/a", "#n/a", "na")


def _column(title: str) -> str:
    word = " ".join(title.lower().replace("_", " ").split())
    word = _SYNONYMS.get(word, word)
    return word if word in (*_KNOWN, *_OF_RUN, *_IGNORED) else title.strip()


def _value_columns(columns: list[str]) -> list[str]:
    """`value`, or else the titles with a unit, such as `Time (ms)`."""
    if "value" in columns:
        return ["value"]
    return [
        column for column in columns if _WITH_UNIT.fullmatch(column) and not column.startswith(PARAM_PREFIX)
    ]


def _table(source: Source) -> Table | None:
    def is_header(titles: list[str]) -> bool:
        columns = list(map(_column, titles))
        return "benchmark" in columns and bool(_value_columns(columns))

    return find_table(source, is_header)


def _read(source: Source) -> Iterator[Submission]:
    table = _table(source)
    if table is None:
        raise source.error(
            "has no header row with the columns name and value. Start it with name,value,unit."
        )
    columns = list(map(_column, table.titles))
    values = _value_columns(columns)
    named = [column for column in columns if column not in _IGNORED]
    if len(set(named)) < len(named):
        raise source.error("has two columns of one meaning. Rename or remove one.", table.line)
    cells = table.rows(required=columns.index(named[-1]) + 1)
    rows = _without_total(source, [(line, dict(zip(columns, row, strict=True))) for line, row in cells])
    params = [column for column in named if column not in (*_KNOWN, *_OF_RUN, *values)]
    if suspect := measurement_column([row for _line, row in rows], params):
        raise source.error(
            f"the column {suspect[:80]!r} looks like measurements, and as a param it would start a new"
            f" series in each run. Remove it, or give its figures rows of their own with a `metric` column."
            f" If it is a param, call it {PARAM_PREFIX + suspect[:80]!r}.",
            table.line,
        )
    if params:
        log.info(f"{source.name}: these columns are params, and tell series apart: {', '.join(params)}")
    style = NumberStyle.of((row[column] for _line, row in rows for column in values), table.delimiter)
    runs: dict[tuple[str, str, Pairs], dict[object, dict[str, Any]]] = defaultdict(dict)
    for line, row in rows:
        try:
            for entry in _entries(row, values, params, style):
                _add(runs[_run_key(row)], entry)
        except ValueError as error:
            raise source.error(str(error), line) from error
    if not runs:
        raise source.error("has a header and no results. Check that the harness ran.")
    historic = len({commit for commit, _machine, _env in runs}) > 1
    for (commit, machine, env), entries in runs.items():
        results = tuple(map(result_of, entries.values()))
        run = Run(commit=commit.lower(), machine=machine, env=dict(env), results=results)
        yield Submission(run, source.name, historic=historic)


def _run_key(row: dict[str, str]) -> tuple[str, str, Pairs]:
    return row.get("commit", ""), row.get("machine", ""), tuple(_pairs("env", row.get("env", "")).items())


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
            key.removeprefix(PARAM_PREFIX).strip(): row[key] for key in params if row[key]
        }
        if titled := _WITH_UNIT.fullmatch(column):
            entry["unit"] = titled[2]
            if _column(titled[1]) != "value":
                entry["metric"] = titled[1].strip().lower()
        if re.fullmatch(r"[±\d.,eE+\s-]+%?", entry.get("error", "")):
            # A margin of error, not a message.
            entry.setdefault("range", entry.pop("error"))
        if "stddev" in entry:
            entry["stddev"] = style.number(entry["stddev"])
        if row[column].lower() in (*_FAILED, "skipped"):
            entry["status"] = "skipped" if row[column].lower() == "skipped" else "failed"
        elif row[column]:
            figure, unit = split_unit(row[column])
            if unit and entry.setdefault("unit", unit) != unit:
                raise ValueError(f"{row[column][:80]!r} is not in {entry['unit']}. Give the unit once.")
            entry["value"] = style.number(figure)
        elif "error" in entry:
            entry.setdefault("status", "failed")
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
        first["error"] = first.get("error") or entry.get("error")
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


READER = Reader("csv", lambda source: _table(source) is not None, _read)
