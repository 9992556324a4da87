"""What a failed command means for a comparison: the benchmarks that it did not reach have failed too."""

from collections.abc import Sequence
from dataclasses import replace

from benchpages.analysis.verdicts import Row, worst_first
from benchpages.model import Pairs, RunHeader


def stands_for(run: RunHeader, machine: str, env: Pairs) -> bool:
    """A run that failed may lack what its harness would have added to the environment."""
    own = set(run.env.items())
    return run.machine == machine and (own <= set(env) if run.failure else own == set(env))


def with_failures(rows: Sequence[Row], head: Sequence[RunHeader]) -> list[Row]:
    failed = [run for run in head if run.failure]

    def judged(row: Row) -> Row:
        causes = (run.failure for run in failed if stands_for(run, row.series.machine, row.series.env))
        cause = next(causes, None) if row.verdict == "removed" else None
        return replace(row, verdict="failed", reason=cause) if cause else row

    return sorted(map(judged, rows), key=worst_first)


def failure_notes(side: str, runs: Sequence[RunHeader]) -> list[str]:
    return list(
        dict.fromkeys(f"At the {side}, on {run.machine}, {run.failure}." for run in runs if run.failure)
    )
