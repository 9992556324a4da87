"""Telling a table's params from columns that hold further measurements."""

import re

from benchpages.readers.numbers import split_unit

# A title that starts with this is a param, whatever its cells look like.
PARAM_PREFIX = "param:"

_NUMBER = re.compile(r"[+-]?\d[\d.,]*+(?:e[+-]?\d++)?", re.IGNORECASE)
_STATISTIC = re.compile(
    r"(?<![a-z])(?:mean|median|avg|average|std\w*|sd|variance|deviation|err|error|margin|iqr|p\d\d+|percentile"
    r"|time|elapsed|duration|latency|throughput|speedup|ops|rss|peak|allocs?|allocated|allocations|cycles"
    r"|instructions)(?![a-z])|^(?:min|max|memory|mem|cpu)\s*(?:$|[(\[])"
)
_SETTING = re.compile(r"(?<![a-z])(?:seed|size|n|id|port|year|rows|count|length|limit|version)(?![a-z])")


def measurement_column(rows: list[dict[str, str]], columns: list[str]) -> str | None:
    """The first of the columns whose title or figures suggest that they were measured, not chosen."""
    for column in columns:
        figures = [split_unit(row[column])[0] for row in rows if row[column]]
        figures = [figure for figure in figures if figure.lower() not in ("nan", "n/a", "na", "-", "failed")]
        title = column.lower()
        if not figures or not all(map(_NUMBER.fullmatch, figures)):
            continue
        if column.startswith(PARAM_PREFIX) or _SETTING.search(title):
            continue
        digits = max(map(_arbitrary_digits, figures))
        is_constant = len(figures) > 1 and len(set(figures)) == 1
        is_needed = _series_count(rows, columns) > _series_count(rows, [c for c in columns if c != column])
        if _STATISTIC.search(title) and (digits > 1 or not is_needed):
            return column
        if not is_constant and digits >= (4 if is_needed else 3):
            return column
    return None


def _arbitrary_digits(figure: str) -> int:
    """How many significant digits it has. People choose round numbers and powers of two."""
    if figure.isdecimal() and len(figure) < 20 and int(figure).bit_count() == 1:
        return 1
    return len(re.sub(r"\D", "", figure.lower().partition("e")[0]).strip("0"))


def _series_count(rows: list[dict[str, str]], params: list[str]) -> int:
    keys = ("benchmark", "metric", "params", *params)
    return len({tuple(row.get(key) for key in keys) for row in rows})
