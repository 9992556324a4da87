"""Steps in the runs' states that are the code's doing.

A runner comes and goes, so runs on both sides of any commit resemble each other. After a commit that moved
many series, no run resembles those before it.
"""

import numpy as np

from benchpages.analysis.robust import Floats, Ints, quantile

# How many runs before a commit are held against those after it.
BEFORE = 30
# For a quick look and a long one: how many runs after it, and at most how often runs across a step resemble
# each other, as a share of how often runs on one side do. Measured.
LOOKS = ((10, 0.1), (30, 0.2))
# The new state needs this many runs; twice as many where the runner itself makes jumps of that size.
MIN_RUNS = 3
# Two runs resemble each other within this multiple of the distance between neighbours on like hosts.
RADIUS, LEAST_RADIUS = 1.5, 0.005
# So many pairs across the commit must have been expected to resemble each other. None doing so is then as
# rare as exp(-8), or once in 3,000 commits.
LEAST_PAIRS = 8


def shared_levels(states: Floats) -> Floats:
    """For runs by patterns: the part of each run's state that lasting steps have added."""
    own, start = states.copy(), 0
    if len(states) < 2 * MIN_RUNS:
        return states - own
    radius = max(RADIUS * float(quantile(_distances(states), 1 / 3)), LEAST_RADIUS)
    overlap = _overlap(own, radius)
    while len(later := start + np.flatnonzero(overlap[start:] < 1)):
        cut = later[0] + overlap[later[0] : later[0] + BEFORE // 2].argmin()
        first, start = max(cut - BEFORE, 0), cut + 1
        before, after = own[first:cut], own[cut : cut + BEFORE]
        # A step may be undone soon, so the runs just after it say which state is the new one.
        after = after[(_likeness(after[:, None] - after[:10], 3 * radius).max(axis=1) > 0.1)]
        shift = _commonest((after[:, None] - before).reshape(-1, own.shape[1]), radius)
        restless = _distances(before).max() > np.linalg.norm(shift) / 2
        old, new = (
            _likeness(own[cut : cut + BEFORE, None] - side, radius).mean(axis=1)
            for side in (before, after[:10])
        )
        # Where the old state and the new one go on to take turns, they are two kinds of host.
        turns = np.count_nonzero(np.diff((old > new)[np.maximum(old, new) > 0.1 + 3 * np.minimum(old, new)]))
        if turns < 3 and len(after) >= MIN_RUNS * (1 + restless):
            own[cut:] -= shift
            overlap[cut : cut + BEFORE] = _overlap(own[first : cut + 2 * BEFORE], radius)[cut - first :][
                :BEFORE
            ]
    return states - own


def _distances(states: Floats) -> Floats:
    return np.asarray(np.linalg.norm(np.diff(states, axis=0), axis=1))


def _likeness(shifts: Floats, radius: float) -> Floats:
    return np.asarray(np.exp(-np.square(shifts).sum(axis=-1) / (2 * radius**2)))


def _commonest(shifts: Floats, radius: float) -> Floats:
    """The mode: the best of some candidates, moved to the mean of its neighbours until it settles."""
    candidates = shifts[:: len(shifts) // 150 + 1]
    mode = candidates[_likeness(candidates[:, None] - shifts, radius).sum(axis=1).argmax()]
    for _ in range(10):
        mode = np.average(shifts, axis=0, weights=_likeness(shifts - mode, 1.5 * radius) + 1e-30)
    return np.asarray(mode)


def _overlap(states: Floats, radius: float) -> Floats:
    """For each run: under 1 if runs across the commit just before it resemble each other too seldom."""
    runs = len(states)
    cuts, lags = np.arange(runs), np.arange(1, min(2 * BEFORE, runs))[:, None]
    # Lags by runs: the running sum of the likeness of each run and the one so much later.
    alike = _likeness(states[np.minimum(cuts + lags, runs - 1)] - states, radius)
    running = np.pad(np.cumsum(alike, axis=1, dtype=np.float64), ((0, 0), (1, 0)))

    def mean(low: Ints, high: Ints) -> Floats:
        high = np.maximum(high, low)
        total = (running[lags - 1, high] - running[lags - 1, low]).sum(axis=0)
        return np.asarray(total / np.maximum((high - low).sum(axis=0), 1))

    first, least = np.maximum(cuts - BEFORE, 0), np.full(runs, np.inf)
    before = mean(first, cuts - lags)
    for after, most in LOOKS:
        end = np.minimum(cuts + after, runs)
        within = np.sqrt(np.maximum(before * mean(cuts, end - lags), 1e-12))
        across = mean(np.maximum(first, cuts - lags), np.minimum(cuts, end - lags))
        enough = np.minimum(cuts, runs - cuts) >= (MIN_RUNS if after < BEFORE else BEFORE * 2 // 3)
        enough &= (cuts - first) * (end - cuts) * within > LEAST_PAIRS
        # The hundredth keeps sides whose own runs hardly resemble each other from passing for a step.
        least = np.minimum(least, np.where(enough, (across + 0.01) / within / most, np.inf))
    return least
