"""Whether values keep to their budgets: the `max` and `min` of the config's rules."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from benchpages.analysis.limits import Limits
from benchpages.analysis.prediction import BETWEEN_RUNS, WINDOW
from benchpages.analysis.verdicts import Row
from benchpages.history.model import OK, Commit, History, Table
from benchpages.history.retirement import live_rows
from benchpages.model import Series, is_timing

# A noisy value must pass its budget by this many standard deviations.
SIGMAS = 3
# With fewer steps from one commit to the next than this, their size says nothing about the noise.
LEAST_STEPS = 4
# On a branch, the median of this many of the newest values shows a breach that no single one would.
NEWEST = 10


class Standing(IntEnum):
    """Where a value stands. It is negated for a value under `min`."""

    WITHIN = 0
    # Past the budget, by less than the noise.
    NEAR = 1
    PAST = 2
    # Past the budget, in a series with no noise.
    EXACTLY_PAST = 3


@dataclass(frozen=True)
class Breach:
    """A series that is past its budget at the newest commit, and has been since `commit`."""

    series: Series
    commit: Commit
    value: float
    # How far it is past the budget. The value alone may round to the budget itself.
    excess: float
    shown_unit: str
    reason: str


def standings(
    history: History, table: Table, row: int, limits: Limits, noisy: bool = True
) -> NDArray[np.int_]:
    """One for each column. Without `noisy`, the values are taken as they are."""
    values = _values(history, table, row)
    return _standings(values, _noise(table, row, values) * noisy, limits)


def budget_text(limits: Limits, standing: int) -> str:
    """`over its budget of 50 MB`."""
    limit = limits.max if standing > 0 else limits.min
    return f"{'over its budget' if standing > 0 else 'under its minimum'} of {limit.text}" if limit else ""


def with_budget(row: Row, limits: Limits, was: int, now: int, doubtful: bool) -> Row:
    """`was` and `now` are the sides' standings. It is `doubtful` if noise could explain their difference.

    `site_templates/js/views/compare/verdicts.js` reads the standings in the same way.
    """
    before, after = row.before, row.after
    if now == Standing.WITHIN or after is None:
        return row
    row = replace(row, shown_unit=limits.shown_unit(row.shown_unit or row.unit))
    text, exact, same_side = budget_text(limits, now), abs(now) == Standing.EXACTLY_PAST, was * now > 0
    if same_side and abs(was) >= Standing.PAST:
        # A change that leaves an old breach as it was is not to blame for it.
        if not (exact and before is not None and (after - before) * now > 0):
            return replace(row, reason=row.reason or f"{text}, as the base is")
    elif not exact and (abs(now) == Standing.NEAR or doubtful):
        if same_side or row.verdict == "regression":
            return row
        return replace(row, verdict="inconclusive", reason=f"{text}, but noise could do that", muted=False)
    return replace(
        row,
        verdict="regression",
        reason=text,
        accepted=False,
        over_budget=True,
        muted=False,
        noise=None if exact else row.noise,
    )


def breaches(history: History, limits: dict[Series, Limits]) -> list[Breach]:
    """Among the series that are still measured."""
    found = []
    for table in history.tables if limits else ():
        live = live_rows(history, table)
        for row, series in enumerate(table.series):
            if (
                live[row]
                and series in limits
                and (breach := _breach(history, table.by_time, row, limits[series]))
            ):
                found.append(breach)
    return found


def _breach(history: History, table: Table, row: int, limits: Limits) -> Breach | None:
    values = _values(history, table, row)
    noise = _noise(table, row, values)
    columns = np.flatnonzero(table.on_line & ~np.isnan(values))
    stand = _standings(values, noise, limits)[columns]
    if not len(stand) or not (side := int(np.sign(stand[-1]))):
        return None
    newest = columns[-NEWEST:]
    # The standard error of a median is 1.25 times that of a mean.
    error = np.median(noise[newest], keepdims=True) * 1.25 / math.sqrt(len(newest))
    typical = _standings(np.median(values[newest], keepdims=True), error, limits)[0]
    twice = len(stand) > 1 and (stand[-2:] * side >= Standing.PAST).all()
    if not (abs(stand[-1]) == Standing.EXACTLY_PAST or twice or typical * side >= Standing.PAST):
        return None
    first = columns[np.flatnonzero(stand * side <= 0).max(initial=-1) + 1]
    commit, value = history.commits[int(table.commits[first])], float(values[columns[-1]])
    limit, unit = limits.max if side > 0 else limits.min, limits.shown_unit(table.shown_unit(row))
    assert limit
    return Breach(table.series[row], commit, value, abs(value - limit.value), unit, budget_text(limits, side))


def _values(history: History, table: Table, row: int) -> NDArray[np.float64]:
    """NaN where there is none in the row's present unit."""
    labels = table.labels[row]
    own = [
        label
        for label in np.unique(labels).tolist()
        if label >= 0 and history.labels[label].unit == table.units[row]
    ]
    return np.where((table.points.status[row] == OK) & np.isin(labels, own), table.points.values[row], np.nan)


def _noise(table: Table, row: int, values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each value's standard deviation: by the scatter of the newest commits, or its own samples if more.

    The noise model's margin is not enough: with a short history it assumes noise, even in an exact score.
    """
    line = values[table.on_line & ~np.isnan(values)][-WINDOW:]
    share: float | NDArray[np.float64] = 0.0
    if len(line) > LEAST_STEPS:
        sizes = np.maximum(np.abs(line[1:]), np.abs(line[:-1]))
        # The median step between two normal values is 0.954 standard deviations.
        share = float(np.median(np.abs(np.diff(line)) / np.where(sizes > 0, sizes, 1))) / 0.954
    elif is_timing(table.units[row]):
        runs = Counter(run.column for run in table.runs)
        share = np.array([BETWEEN_RUNS * (runs[column] < 2) for column in range(len(values))])
    return np.asarray(np.fmax(share * np.abs(values), table.points.error[row]))


def _standings(values: NDArray[np.float64], noise: NDArray[np.float64], limits: Limits) -> NDArray[np.int_]:
    found = np.zeros(len(values), dtype=np.int_)
    for side, limit in ((1, limits.max), (-1, limits.min)):
        if limit:
            excess = (values - limit.value) * side
            standing = np.select(
                [noise == 0, excess > SIGMAS * noise], [Standing.EXACTLY_PAST, Standing.PAST], Standing.NEAR
            )
            # A value of exactly the budget must not pass it by a rounding error.
            found = np.where(excess > abs(limit.value) * 1e-12, side * standing, found)
    return found
