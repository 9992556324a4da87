"""Compare two commits, series by series."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from benchpages.analysis.budgets import standings, with_budget
from benchpages.analysis.estimates import DOUBT, ERA, LOW, UNIT, differ
from benchpages.analysis.failures import reason_of
from benchpages.analysis.findings import Estimates, passes_threshold, ratio_of, rounded
from benchpages.analysis.policy import Policy
from benchpages.analysis.prediction import Doubt
from benchpages.analysis.robust import Ints, one_thread
from benchpages.analysis.study import estimators
from benchpages.analysis.timelines import timeline_column
from benchpages.analysis.verdicts import Comparison, Row, RowVerdict, place_name, worst_first
from benchpages.config.settings import Settings
from benchpages.history.model import ABSENT, FAILED, OK, SKIPPED, History, Table
from benchpages.model import Run

# The commits of a base and a head that are given as runs.
STAND_INS = "0" * 40, "1" * 40
# The model's ratio is worth showing where it differs from the measured one by this log ratio.
NOTABLE = 0.03

DOUBTS = {
    Doubt.NOISE: "unusual for this series, but noise could do it; another run would tell",
    Doubt.BARE: "with no samples or history, one value a side must differ by half (or by --factor)",
    Doubt.RUNNER: "it moved with the rest of the suite, on a runner unlike any before",
    Doubt.SPIKE: "one side stands out from the runs around it; another run of it would tell",
    Doubt.SUSPECT: "it changed near one side, and the runs cannot tell at which commit",
}
OTHER_HARDWARE = "the two sides ran on different hardware"
WITHIN_NOISE = "the runner or the series' usual noise explains the difference"

_Outcome = tuple[RowVerdict, str]


def compare(
    history: History,
    base_sha: str,
    head_sha: str,
    settings: Settings,
    *,
    factor: float | None = None,
    use_stats: bool = True,
) -> Comparison:
    """By all of the history. `factor` replaces every threshold, and without `use_stats` it decides alone."""
    return Comparer(history, settings, factor, use_stats).compare(base_sha, head_sha)


def as_side(runs: Sequence[Run], side: int) -> list[Run]:
    """The runs under the stand-in commit of the base (0) or the head (1), dated after any real one."""
    commit, date = STAND_INS[side], 2**40 + side
    return [
        msgspec.structs.replace(run, commit=commit, commit_date=date, subject="", ci=None) for run in runs
    ]


class Comparer:
    """Compares pairs of commits of one history."""

    def __init__(
        self, history: History, settings: Settings, factor: float | None = None, use_stats: bool = True
    ) -> None:
        self._history, self._trusting, self._use_stats = history, factor is not None, use_stats
        self._policy = Policy(history, settings)
        self._rules = [self._policy.for_rows(table.series) for table in history.tables]
        if factor is not None:
            self._rules = [
                replace(one, threshold=np.full_like(one.threshold, factor - 1)) for one in self._rules
            ]

    def compare(self, base_sha: str, head_sha: str) -> Comparison:
        tables = self._history.tables
        sides = [(self._column(table, base_sha), self._column(table, head_sha)) for table in tables]
        shared = sum(None not in side for side in sides)
        rows: list[Row] = []
        notes = []
        for index, (table, (base, head)) in enumerate(zip(tables, sides, strict=True)):
            place = place_name(table.machine, table.env)
            if base is not None and head is not None:
                rows += self.rows(index, base, head)
                if (
                    "" not in (models := (table.hardware[base], table.hardware[head]))
                    and len(set(models)) > 1
                ):
                    note = f"The two sides ran on different hardware: {models[0]}, then {models[1]}."
                    notes.append(f"{place}: {note}" if shared > 1 else note)
            elif (
                shared
                and (lone := list(self._unmatched(table, base, head)))
                and not any(row.fails_gate for row in lone)
            ):
                notes.append(
                    f"Not compared: {place} has results only for the {'head' if base is None else 'base'}."
                )
            else:
                rows += self._unmatched(table, base, head)
        return Comparison(base_sha, head_sha, sorted(rows, key=worst_first), tuple(notes))

    @one_thread()
    def rows(self, index: int, base: int, head: int, hindsight: bool = True) -> list[Row]:
        """Of two columns of one table. Without `hindsight`, only the runs up to the head are used."""
        table = self._history.tables[index]
        numbers = np.flatnonzero((table.points.status[:, [base, head]] == OK).all(axis=1))
        rows = [self._measured(table, number, base, head) for number in numbers.tolist()]
        rules = self._rules[index]
        rows = rows and list(self._judged(index, rows, numbers, (base, head), None if hindsight else head))
        commits = [self._history.commits[int(table.commits[side])] for side in (base, head)]
        found = list(self._unmatched(table, base, head))
        for row, number in zip(rows, numbers.tolist(), strict=True):
            ruled = self._policy.ruled(self._sized(row), rules.alert[number], *commits)
            found.append(self._budgeted(table, number, (base, head), row, ruled))
        return found

    def _sized(self, row: Row) -> Row:
        """A change within an absolute threshold is none. A factor replaces those thresholds too."""
        assert row.before is not None and row.after is not None
        small = (
            row.comparable
            and not self._trusting
            and self._policy.is_too_small(row.series, row.before, row.after)
        )
        return replace(row, verdict="unchanged", reason="", corrected_ratio=None) if small else row

    def _budgeted(
        self, table: Table, number: int, sides: tuple[int | None, int | None], judged: Row, ruled: Row
    ) -> Row:
        """`judged` is the row before any rule was applied to it."""
        limits = self._policy.limits.get(ruled.series)
        if not (limits and limits.has_budget):
            return ruled
        found = standings(self._history, table, number, limits, self._use_stats)
        was, now = (0 if side is None else int(found[side]) for side in sides)
        return with_budget(ruled, limits, was, now, _could_be_noise(judged))

    def _column(self, table: Table, sha: str) -> int | None:
        columns = np.flatnonzero(table.commits == self._history.commit_index.get(sha, -1))
        return int(columns[0]) if len(columns) else None

    def _measured(self, table: Table, number: int, base: int, head: int) -> Row:
        before, after = table.points.values[number, [base, head]].tolist()
        old, new = (self._history.labels[label] for label in table.labels[number, [base, head]].tolist())
        row = Row(
            table.series[number],
            new.unit,
            table.better[number],
            before,
            after,
            ratio_of(before, after),
            "unchanged",
            shown_unit=table.shown_unit(number, new.unit),
        )
        if table.epochs[number, base] == table.epochs[number, head]:
            return row
        cause = "its unit changed" if old.unit != new.unit else "a new version or a break parts the two"
        return replace(row, verdict="inconclusive", reason=cause, comparable=False)

    def _judged(
        self, index: int, rows: list[Row], numbers: Ints, sides: tuple[int, int], until: int | None
    ) -> Iterator[Row]:
        table, rules = self._history.tables[index], self._rules[index]
        if not self._use_stats or sides[0] == sides[1]:
            yield from map(by_threshold, rows, rules.threshold[numbers])
            return
        # A gate saw the head's first occasion alone.
        sides = timeline_column(table, sides[0]), timeline_column(table, sides[1], last=until is None)
        table, until = table.by_time, None if until is None else sides[1]
        parts, limits = [], np.full(len(table.series), np.nan)
        off_line = not table.on_line[list(sides)].all()
        found = estimators(
            self._history, table, rules, with_side_commits=off_line, until=until, trusting=self._trusting
        )
        for estimator, heads, forks in found:
            wanted = np.isin(heads, sides) | ~table.on_line.any()
            parts.append(estimator.estimates(heads[wanted], forks[wanted]))
            seen = estimator.fit.seen
            limits[seen.rows] = np.where(seen.scale.knee == 0, estimator.limit, np.nan)
        base, head = (Estimates.joined(parts).at(numbers, side) for side in sides)
        for row, number, old, new, worse, better, may in zip(
            rows, numbers, base, head, *differ(base, head), strict=True
        ):
            limit = limits[number]
            row = replace(row, noise=round(math.expm1(limit), 4) if limit < math.log(10) else None)
            if not row.comparable:
                yield replace(row, noise=None)
            elif worse or better:
                rise = (new[LOW] - old[LOW]) * UNIT * (1 if row.better == "lower" else -1)
                row = replace(row, verdict="regression" if worse else "improvement")
                differs = (
                    limit == limit
                    and row.ratio
                    and abs(rise - math.log(row.ratio)) > NOTABLE
                    and abs(rise) < 700
                )
                yield replace(row, corrected_ratio=rounded(math.exp(rise), 4)) if differs else row
            elif may:
                doubt = Doubt(new[DOUBT] or old[DOUBT])
                reason = OTHER_HARDWARE if old[ERA] != new[ERA] else DOUBTS.get(doubt, DOUBTS[Doubt.NOISE])
                yield replace(row, verdict="inconclusive", reason=reason)
            else:
                yield (
                    replace(row, reason=WITHIN_NOISE)
                    if by_threshold(row, rules.threshold[number]) is not row
                    else row
                )

    def _unmatched(self, table: Table, base: int | None, head: int | None) -> Iterator[Row]:
        """The series that lack a value on one side, or both."""
        absent = np.full(len(table.series), ABSENT)
        was, now = (absent if side is None else table.points.status[:, side] for side in (base, head))
        runs = [run.header for run in table.runs if run.column == head]
        failure = next((run.failure for run in runs if run.failure), "")
        for row in np.flatnonzero((was != OK) | (now != OK)).tolist():
            broken = failure and was[row] == OK and now[row] == ABSENT
            outcome: _Outcome | None = ("failed", failure) if broken else OUTCOMES.get((was[row], now[row]))
            if outcome:
                series, (verdict, note) = table.series[row], outcome
                said = reason_of(series, runs) if now[row] == FAILED else ""
                before = float(table.points.values[row, base]) if was[row] == OK else None
                after = float(table.points.values[row, head]) if now[row] == OK else None
                lone = Row(
                    series,
                    table.units[row],
                    table.better[row],
                    before,
                    after,
                    None,
                    verdict,
                    ": ".join(filter(None, (note, said))),
                    shown_unit=table.shown_unit(row),
                )
                yield self._budgeted(table, row, (base, head), lone, lone)


def _could_be_noise(row: Row) -> bool:
    if (
        row.before is None
        or row.after is None
        or not row.comparable
        or row.verdict in ("regression", "improvement")
    ):
        return False
    within_margin = row.noise is not None and not passes_threshold(row.before, row.after, row.noise)
    return row.verdict == "inconclusive" or row.reason == WITHIN_NOISE or within_margin


def by_threshold(row: Row, threshold: float) -> Row:
    assert row.before is not None and row.after is not None
    if row.comparable and passes_threshold(row.before, row.after, threshold):
        return replace(row, verdict="regression" if row.worse else "improvement")
    return row


# By status at the base and at the head.
OUTCOMES: dict[tuple[int, int], _Outcome] = {
    (OK, FAILED): ("failed", ""),
    (ABSENT, FAILED): ("failed", "it is new, and fails"),
    (SKIPPED, FAILED): ("failed", "it was skipped at the base"),
    (FAILED, FAILED): ("unchanged", "it fails on both sides"),
    (FAILED, OK): ("fixed", ""),
    (ABSENT, OK): ("added", ""),
    (SKIPPED, OK): ("added", "it was skipped at the base"),
    (OK, ABSENT): ("removed", ""),
    (OK, SKIPPED): ("removed", "it is skipped at the head"),
    (FAILED, ABSENT): ("removed", "it failed at the base"),
    (FAILED, SKIPPED): ("removed", "it failed at the base, and is skipped at the head"),
}
