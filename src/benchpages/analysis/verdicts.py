"""What a comparison of two sides finds."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, get_args

from benchpages.analysis.findings import size_of
from benchpages.analysis.packages import PackageChange
from benchpages.errors import InputError
from benchpages.model import Better, Pairs, Series

# Worst first.
RowVerdict = Literal[
    "failed", "regression", "inconclusive", "improvement", "fixed", "added", "removed", "unchanged"
]
VERDICTS: tuple[RowVerdict, ...] = get_args(RowVerdict)


@dataclass(frozen=True)
class Row:
    """One series on both sides. `before` and `after` are as measured, and None where there is no value."""

    series: Series
    unit: str
    better: Better
    before: float | None
    after: float | None
    ratio: float | None
    verdict: RowVerdict
    # Why, where the figures do not say it.
    reason: str = ""
    # The share by which the two values may differ by chance; None if unknown.
    noise: float | None = None
    # The ratio once the runner's effect is removed; None where none was.
    corrected_ratio: float | None = None
    # An `accept` rule covers this regression.
    accepted: bool = False
    # False where the two values measure different things, as across a break.
    comparable: bool = True
    # The unit to print its values in, where that is not `unit`.
    shown_unit: str = ""
    # It is a regression because it is past its `max` or `min`. No `accept` rule covers that.
    over_budget: bool = False
    # Its value can fail no gate: a rule says so, or its metric has no direction.
    muted: bool = False

    @property
    def fails_gate(self) -> bool:
        return self.verdict in ("regression", "failed") and not self.accepted

    @property
    def worse(self) -> bool:
        """Whether the measured value moved the wrong way, however little."""
        if self.before is None or self.after is None:
            return False
        return self.after > self.before if self.better == "lower" else self.after < self.before


def worst_first(row: Row) -> tuple[int, float, Series]:
    measured = row.before is not None and row.after is not None and row.verdict != "unchanged"
    return (
        VERDICTS.index(row.verdict),
        -size_of(row.corrected_ratio or row.ratio) if measured else 0,
        row.series,
    )


@dataclass(frozen=True)
class Comparison:
    """`base` and `head` are full hashes, or the paths of files. Rows are worst first."""

    base: str
    head: str
    rows: list[Row]
    # Sentences about the comparison as a whole.
    notes: tuple[str, ...] = ()
    packages: tuple[PackageChange, ...] = ()

    @property
    def counts(self) -> dict[RowVerdict, int]:
        """Of the verdicts that occur, worst first."""
        counts = Counter(row.verdict for row in self.rows)
        return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}

    @property
    def fails_gate(self) -> bool:
        return any(row.fails_gate for row in self.rows)

    @property
    def has_common_ground(self) -> bool:
        """Whether any series was compared, began to fail or was fixed."""
        return any(
            row.verdict in ("failed", "fixed") or (row.comparable and None not in (row.before, row.after))
            for row in self.rows
        )

    def require_common_ground(self) -> None:
        """A gate must never pass by comparing nothing."""
        if not self.has_common_ground:
            raise InputError(f"{self.base} and {self.head} have nothing in common: {self._why_apart()}")

    def _why_apart(self) -> str:
        if any(not row.comparable for row in self.rows):
            return (
                "a new version, unit or `break` rule parts every series that both have. "
                "Measure the base with today's benchmarks"
            )
        base = [row.series for row in self.rows if row.verdict == "removed"]
        head = [row.series for row in self.rows if row.verdict == "added"]
        if not base or not head:
            return "no series has a value on both sides. Check that both runs measured something"
        if {one[:3] for one in base} & {one[:3] for one in head}:
            return (
                f"the base was measured on {_places(base)}, and the head on {_places(head)}. "
                "Give both sides the same --machine and --env"
            )
        return (
            f"the base has benchmarks such as `{base[0].name}` ({base[0].metric}), and the head such as "
            f"`{head[0].name}` ({head[0].metric}). If they were renamed, add `rename` rules"
        )


def _places(series: list[Series]) -> str:
    places = sorted({place_name(one.machine, one.env) for one in series})
    return ", ".join(f"`{place}`" for place in places[:3]) + (" and more" if len(places) > 3 else "")


def place_name(machine: str, env: Pairs) -> str:
    """`linux, python=3.12`."""
    return ", ".join([machine, *(f"{key}={value}" for key, value in env)])
