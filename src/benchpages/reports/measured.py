"""What `run` measured, as text."""

from collections.abc import Iterable

from benchpages.model import Result, Series
from benchpages.reports.wording import SeriesNames, columns, value_text


def runs_text(title: str, results: Iterable[tuple[Series, Result]]) -> str:
    found = list(results)
    names = SeriesNames(series for series, _ in found)
    rows = [
        [value_text(result.value, result.unit) if result.status == "ok" else result.status, names(series)]
        for series, result in found
    ]
    return "\n".join([title, *columns(rows or [["failed", "(the command)"]], right=(0,), indent="  ")])
