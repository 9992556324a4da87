"""A run as arrays: the form in which millions of points fit in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike, NDArray

from benchpages.history.model import FAILED, OK, SKIPPED, Figures, Label
from benchpages.model import Result, Run, RunHeader, is_timing
from benchpages.readers.meanings import has_direction, unit_of

# Each array of `Figures`, with its type and what stands for "unknown".
BLANKS: dict[str, tuple[type[np.generic], float]] = {
    "status": (np.int8, 0),
    "values": (np.float64, np.nan),
    "low": (np.float32, np.nan),
    "high": (np.float32, np.nan),
    "error": (np.float32, np.nan),
    "count": (np.int32, 0),
    "fastest": (np.float32, np.nan),
}
# The median of n normal samples is this much less certain than their mean: sqrt(pi / 2).
MEDIAN_PENALTY = 1.2533
# A spread's width, in standard deviations of a normal distribution. A range is taken as of ten samples,
# and an interval as 95%.
_WIDTHS = {
    "quartiles": 1.349 / MEDIAN_PENALTY,
    "stddev": 2.0,
    "range": 3.08 / MEDIAN_PENALTY,
    "interval": 3.92,
}
_STATUS = {"ok": OK, "failed": FAILED, "skipped": SKIPPED}
_LABEL_FIELDS = attrgetter("benchmark", "params", "metric", "unit", "better", "version")
_HEADER_FIELDS = RunHeader.__struct_fields__


@dataclass(frozen=True, eq=False)
class Layout:
    """The labels of a run's results, in order. Runs of one suite share one object."""

    labels: tuple[Label, ...]


@dataclass(frozen=True)
class RunColumns:
    name: str
    # git's id of the stored file; "" for a run that is not stored.
    blob: str
    header: RunHeader
    layout: Layout
    figures: Figures


class Layouts:
    """Interns layouts and labels: equal ones become one object, which saves memory and comparisons."""

    def __init__(self) -> None:
        self._labels: dict[Label, Label] = {}
        self._layouts: dict[tuple[Label, ...], Layout] = {}
        self._recent: dict[int, tuple[list[Any], Layout]] = {}

    def of_labels(self, labels: Iterable[Label]) -> Layout:
        shared = tuple(self._labels.setdefault(label, label) for label in labels)
        return self._layouts.setdefault(shared, Layout(shared))

    def of_run(self, run: Run) -> Layout:
        # Most runs repeat the labels of the last run with as many results. Checking that beats hashing them.
        raw = [run.harness, run.directed, run.decimal_sizes, *map(_LABEL_FIELDS, run.results)]
        recent = self._recent.get(len(raw))
        if recent is None or recent[0] != raw:
            if len(self._recent) > 64:
                self._recent.clear()
            recent = self._recent[len(raw)] = raw, self.of_labels(_labels(run))
        return recent[1]


def _labels(run: Run) -> Iterator[Label]:
    decimal_sizes = set(run.decimal_sizes)
    for result in run.results:
        yield Label(
            result.benchmark,
            tuple(result.params.items()),
            result.metric,
            unit_of(run, result),
            result.better or "lower",
            result.version,
            has_direction(run, result),
            result.unit == "B" and result.benchmark in decimal_sizes,
        )


@lru_cache(maxsize=256)
def blank(name: str, shape: int | tuple[int, ...]) -> NDArray[Any]:
    """An array of unknowns that takes no memory."""
    kind, unknown = BLANKS[name]
    return np.broadcast_to(np.array(unknown, kind), shape)


def is_blank(array: NDArray[Any]) -> bool:
    return not any(array.strides) or not array.size


def select(figures: Figures, chosen: Any) -> Figures:
    """Index every array alike."""
    size = len(figures.status[chosen])
    arrays = {field.name: getattr(figures, field.name) for field in fields(Figures)}
    return Figures(**{name: blank(name, size) if is_blank(a) else a[chosen] for name, a in arrays.items()})


def joined(parts: Sequence[Figures]) -> Figures:
    size = sum(len(part.status) for part in parts)
    arrays = {name: [getattr(part, name) for part in parts] for name in BLANKS}
    return Figures(
        **{n: blank(n, size) if all(map(is_blank, a)) else np.concatenate(a) for n, a in arrays.items()}
    )


def columns_of(run: Run, name: str, blob: str, layouts: Layouts) -> RunColumns:
    header = RunHeader(**{field: getattr(run, field) for field in _HEADER_FIELDS})
    if run.crash:
        # `crash` and `failure` differ only in how they affect a run's name. From here on they are one.
        header = replace(header, failure=f"{run.failure or 'the harness failed'}: {run.crash}")
    return RunColumns(name, blob, header, layouts.of_run(run), _figures(run.results))


def _figures(results: Sequence[Result]) -> Figures:
    size = len(results)
    values = np.array([result.value for result in results], np.float64)
    status = np.full(size, OK, np.int8)
    for index in np.flatnonzero(np.isnan(values)).tolist():
        status[index] = max(_STATUS[results[index].status], FAILED)
    counts = [result.count or 0 for result in results]
    count = np.array(counts, np.float64).clip(0, 2**31 - 1).astype(np.int32) if any(counts) else None
    spreads = [result.spread for result in results]
    if any(spreads):
        low, high, error = _spread(results, spreads, count)
    else:
        low = high = error = blank("low", size)
    fastest = single([fastest_of(result) for result in results]) if any(spreads) else blank("fastest", size)
    count = blank("count", size) if count is None else count
    return Figures(status, values, low, high, error, count, fastest)


def fastest_of(result: Result) -> float:
    """NaN where it is no timing, or has no samples."""
    # Other kinds of spread, such as a deviation, are computed: their ends are not measured samples.
    measured = result.samples or (result.spread if result.spread_kind in ("quartiles", "range") else None)
    if not measured or not is_timing(result.unit):
        return np.nan
    return min(measured) if result.unit == "s" else max(measured)


def single(values: ArrayLike) -> NDArray[np.float32]:
    """Convert to float32. A number too large for that becomes NaN."""
    with np.errstate(over="ignore"):
        narrow = np.array(values, np.float32)
    narrow[np.isinf(narrow)] = np.nan
    return narrow


def _spread(
    results: Sequence[Result], spreads: list[tuple[float, float] | None], count: NDArray[np.int32] | None
) -> NDArray[np.float32]:
    """Low, high and standard error."""
    unknown = (np.nan, np.nan)
    ends = np.fromiter(chain.from_iterable([spread or unknown for spread in spreads]), np.float64)
    low, high = ends[::2], ends[1::2]
    widths = np.array([_WIDTHS[result.spread_kind] for result in results])
    if count is not None:
        widths *= np.where(widths == _WIDTHS["interval"], 1, np.sqrt(np.maximum(count, 1)))
    with np.errstate(over="ignore"):
        return single([low, high, np.abs(high - low) / widths])
