"""What a failed command means for a comparison: the benchmarks that it did not reach have failed too."""

from collections.abc import Sequence
from dataclasses import replace

from benchpages.analysis.verdicts import Row, worst_first
from benchpages.model import Pairs, RunHeader, Series

_COMMAND = "(the command)"


def stands_for(run: RunHeader, machine: str, env: Pairs) -> bool:
    """A run that failed may lack what its harness would have added to the environment."""
    own = set(run.env.items())
    return run.machine == machine and (own <= set(env) if run.failure else own == set(env))


def with_failures(rows: Sequence[Row], base: Sequence[RunHeader], head: Sequence[RunHeader]) -> list[Row]:
    failed = [run for run in head if run.failure]

    def judged(row: Row) -> Row:
        causes = (run.failure for run in failed if stands_for(run, row.series.machine, row.series.env))
        # A removed row has a reason if it failed at the base already, or was skipped at the head.
        cause = next(causes, None) if row.verdict == "removed" and not row.reason else None
        return replace(row, verdict="failed", reason=cause) if cause else row

    rows = list(map(judged, rows))
    for run in _lasting_failures(head):
        place = run.machine, tuple(sorted(run.env.items()))
        is_old = any(stands_for(old, *place) for old in _lasting_failures(base))
        own = (row for row in rows if stands_for(run, row.series.machine, row.series.env))
        if not is_old and not any(map(_fails_at_head, own)):
            # Every benchmark of the base still ran, so what broke has no row of its own.
            series = Series(_COMMAND, (), "time", *place)
            rows.append(Row(series, "s", "lower", None, None, None, "failed", run.failure))
    return sorted(rows, key=worst_first)


def _lasting_failures(runs: Sequence[RunHeader]) -> list[RunHeader]:
    """The failed runs that no other round or attempt made up for."""
    whole = [run for run in runs if not run.failure]

    def is_made_up(run: RunHeader) -> bool:
        alike = (other for other in whole if run.harness in ("", other.harness))
        return any(stands_for(run, other.machine, tuple(other.env.items())) for other in alike)

    return [run for run in runs if run.failure and not is_made_up(run)]


def _fails_at_head(row: Row) -> bool:
    """A benchmark that fails on both sides is `unchanged`."""
    return row.verdict == "failed" or (row.verdict == "unchanged" and row.after is None)


def failure_notes(side: str, runs: Sequence[RunHeader]) -> list[str]:
    return list(
        dict.fromkeys(f"At the {side}, on {run.machine}, {run.failure}." for run in runs if run.failure)
    )
