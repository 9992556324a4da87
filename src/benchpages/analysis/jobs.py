"""Which series share a runner. Several CI jobs, each on a host of its own, may report as one machine."""

import numpy as np

from benchpages.analysis.observations import values_of
from benchpages.analysis.robust import Floats, Ints, filled, median, sigma
from benchpages.history.model import Table
from benchpages.model import is_timing

# Two parts had the same runners if their differences from commit to commit correlate this well, or if they
# have too few differences in common to tell.
LEAST_CORRELATION, MIN_SHARED = 0.35, 12
CLIP_SIGMAS, LEAST_NOISE = 2.0, 0.001


def jobs_of(table: Table, columns: Ints) -> list[Ints]:
    """The rows of each job, the largest first. One job may store several runs: a file each."""
    parts = _stored_together(table)
    if len(parts) == 1 or len(columns) < 3:
        return [np.arange(len(table.series))]
    jobs: list[list[Ints]] = []
    # By job: the sum of its parts' pulses, and where it has one.
    pulses, known = np.zeros((2, len(parts), len(columns) - 1))
    for rows in parts:
        pulse = _pulse(table, rows, columns)
        job = _likest(pulse, pulses[: len(jobs)], known[: len(jobs)])
        if job == len(jobs):
            jobs.append([])
        jobs[job].append(rows)
        pulses[job] += filled(pulse)
        known[job, ~np.isnan(pulse)] = 1
    return sorted((np.sort(np.concatenate(job)) for job in jobs), key=len, reverse=True)


def _stored_together(table: Table) -> list[Ints]:
    """Rows that runs link to one another, the largest set first."""
    part = np.arange(len(table.series))
    if not table.runs:
        return [part]
    for run in table.runs:
        linked = part[run.rows]
        if (linked != linked[:1]).any():
            part[np.isin(part, linked)] = linked[0]
    order = np.argsort(part, kind="stable")
    return sorted(np.split(order, np.flatnonzero(np.diff(part[order])) + 1), key=len, reverse=True)


def _pulse(table: Table, rows: Ints, columns: Ints) -> Floats:
    """What the rows' differences have in common, with no single one standing out."""
    timings = [row for row in rows[:: max(len(rows) // 50, 1)].tolist() if is_timing(table.units[row])]
    values = values_of(table.points, np.array(timings, dtype=np.intp), columns)
    worse_upwards = np.array([1 if table.units[row] == "s" else -1 for row in timings]).reshape(-1, 1)
    logs = np.log(np.where(values > 0, values, np.nan)) * worse_upwards
    common = median(np.diff(logs), axis=0)
    return np.asarray(np.clip(common / np.fmax(sigma(common), LEAST_NOISE), -CLIP_SIGMAS, CLIP_SIGMAS))


def _likest(pulse: Floats, pulses: Floats, known: Floats) -> int:
    """The job that the pulse belongs to; one past the last if it is a new one."""
    has, values = ~np.isnan(pulse), filled(pulse)
    correlation = pulses @ values / np.sqrt((pulses**2 @ has) * (known @ values**2) + 1e-9)
    likeness = np.where(known @ has < MIN_SHARED, LEAST_CORRELATION, correlation.round(3))
    return int(np.append(likeness, LEAST_CORRELATION).argmax())
