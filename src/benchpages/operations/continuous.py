"""`continuous`: measure two commits in turn on this machine, and compare them."""

import logging
import time
from dataclasses import dataclass, field, replace

from benchpages.analysis.comparison import Comparison, Row
from benchpages.analysis.failed_runs import failure_notes, with_failures
from benchpages.analysis.rounds import UNSETTLED, compare_rounds
from benchpages.errors import InputError
from benchpages.measure.rounds import interleaved
from benchpages.measure.selection import Benchmarks
from benchpages.model import Run, Series
from benchpages.operations.measuring import Meter
from benchpages.text import counted

log = logging.getLogger(__name__)

# A side that gives nothing this often is broken, not unlucky.
ATTEMPTS = 2
# With this many rounds a side, what is still in doubt stays so.
MOST_ROUNDS = 36
_COMMAND = "(the command)"
_SIDES = ("base", "head")

Sides = tuple[list[Run], list[Run]]


def choose_sides(meter: Meter, base: str, head: str, fork_point: bool) -> tuple[str, str]:
    base_commit, head_commit = meter.commits.resolve(base), meter.commits.resolve(head)
    if fork_point and not (base_commit := meter.commits.fork_point(base_commit, head_commit) or ""):
        raise InputError(f"`{head}` does not descend from any commit of `{base}`. Leave out --fork-point.")
    return base_commit, head_commit


@dataclass
class Contest:
    meter: Meter
    commits: tuple[str, str]
    factor: float | None
    use_stats: bool
    _rounds_done: int = field(default=0, init=False)

    def compare(self) -> Comparison:
        runs = self._rounds(self.meter.benchmarks)
        if not _has_values(runs[0]):
            raise InputError(
                f"The base, {self.meter.commits.title(self.commits[0])}, gave no results, so nothing can be "
                "compared. The command's output above says why."
            )
        comparison = self._compare(runs)
        # No first set of rounds fails the job alone: a spell of load may have fallen on one side.
        suspects = [row for row in comparison.rows if row.fails_gate or _is_unsettled(row)]
        if not suspects or not _has_values(runs[1]):
            return comparison
        note = f"{counted(len(suspects), 'suspect was', 'suspects were')} measured again."
        deadline = time.monotonic() + self.meter.project.settings.run.confirm_seconds
        while suspects:
            log.info(f"Measuring {counted(len(suspects), 'suspect')} again.")
            names = {row.series.benchmark for row in suspects}
            more = self._rounds(self.meter.harness.narrowed(self.meter.benchmarks, names))
            runs = runs[0] + more[0], runs[1] + more[1]
            comparison = self._compare(runs)
            spent = (
                self._rounds_done >= MOST_ROUNDS
                or time.monotonic() > deadline
                or not all(map(_has_values, more))
            )
            suspects = [] if spent or comparison.fails_gate else list(filter(_is_unsettled, comparison.rows))
        return replace(comparison, notes=(*comparison.notes, note))

    def _rounds(self, benchmarks: Benchmarks) -> Sides:
        rounds = self.meter.project.settings.run.rounds
        runs: Sides = ([], [])
        for turn, side in enumerate(interleaved(rounds, self._rounds_done)):
            commit = self.commits[side]
            log.info(f"Round {turn // 2 + 1} of {rounds}, {_SIDES[side]}: {self.meter.commits.title(commit)}")
            for _ in range(ATTEMPTS):
                runs[side].extend(one.run for one in self.meter.measure(commit, benchmarks))
                if _has_values(runs[side]):
                    break
            else:
                break
        self._rounds_done += rounds
        return runs

    def _compare(self, runs: Sides) -> Comparison:
        comparison = compare_rounds(
            [run for run in runs[0] if run.results],
            runs[1],
            self.meter.project.settings,
            names=self.commits,
            factor=self.factor,
            use_stats=self.use_stats,
        )
        notes = (*comparison.notes, *_failure_notes(runs))
        rows = with_failures(comparison.rows, runs[1])
        newly_failing = all(run.failure for run in runs[1]) and not any(run.failure for run in runs[0])
        if runs[1] and newly_failing and not any(row.verdict == "failed" for row in rows):
            # Every benchmark of the base still ran, so what broke has no row of its own.
            series = Series(_COMMAND, (), "time", runs[1][0].machine, tuple(runs[1][0].env.items()))
            rows.insert(0, Row(series, "s", "lower", None, None, None, "failed", runs[1][0].failure))
        return replace(comparison, rows=rows, notes=notes)


def _has_values(runs: list[Run]) -> bool:
    return any(result.status == "ok" for run in runs for result in run.results)


def _is_unsettled(row: Row) -> bool:
    return row.reason == UNSETTLED


def _failure_notes(runs: Sides) -> list[str]:
    return [note for name, side in zip(_SIDES, runs, strict=True) for note in failure_notes(name, side)]
