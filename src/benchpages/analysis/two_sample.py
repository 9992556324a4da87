"""The one test of two commits that were measured in turn on one machine. `continuous` and `bisect` share it.

Other work disturbs single samples, so a run then counts by its fastest. It also gives the machine several
speeds that last for whole runs, as when it shares a core. So every round of one side is paired with every
round of the other. Pairs from different speeds fall on both sides, and the middle pair shows the change.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np

from benchpages.analysis.findings import passes_threshold
from benchpages.analysis.observations import is_disturbed
from benchpages.analysis.robust import Floats

# Two rounds that are further apart than this share may have run at different speeds of the machine.
SAME_SPEED = 0.35
# Sides are called the same once their change is this many standard errors inside the threshold.
CLEARANCE = 1.3
# With more rounds than this in all, the normal approximation replaces the exact distribution of ranks.
MOST_EXACT = 80


class Round(NamedTuple):
    """One run of one series. `fastest` is its fastest sample, or NaN."""

    value: float
    fastest: float = math.nan


class Contrast(NamedTuple):
    # `unsettled` is worth more rounds.
    outcome: Literal["differs", "same", "unsettled"]
    # Both were measured: they are the pair of rounds with the median change.
    before: float
    after: float
    by_fastest: bool


def contrast(
    before: Sequence[Round],
    after: Sequence[Round],
    threshold: float,
    chance: float,
    *,
    higher_is_better: bool = False,
    statistic: str = "auto",
    exact: bool = False,
) -> Contrast:
    """Sides that are alike are said to differ, in a given direction, with about this `chance`.

    With `exact`, values that repeat are taken to have no noise.
    """
    rounds, sign = np.array([*before, *after], dtype=np.float64), -1 if higher_is_better else 1
    by_fastest = statistic != "value" and bool((rounds > 0).all())
    if by_fastest and statistic == "auto":
        # Each side about its own mean, so that a change between them does not pass for noise.
        logs = np.vstack([side - side.mean(axis=0) for side in np.split(np.log(rounds), [len(before)])])
        by_fastest = bool(is_disturbed(logs[None, :, 0], logs[None, :, 1])[0])
    old, new = (np.sort(side) for side in np.split(sign * rounds[:, int(by_fastest)], [len(before)]))
    changes = _changes(old, new).ravel()
    order = np.argsort(changes, kind="stable")
    row, column = divmod(int(order[(len(order) - 1) // 2]), len(new))
    figures = sign * float(old[row]), sign * float(new[column]), by_fastest
    if not passes_threshold(*figures[:2], threshold):
        return Contrast("unsettled" if _may_pass(_changes(old, new), threshold) else "same", *figures)
    lower, higher = (old, new) if old[row] < new[column] else (new, old)
    repeats = exact and lower[0] == lower[-1] and higher[0] == higher[-1]
    return Contrast("differs" if repeats or _chance_of(lower, higher) < chance else "unsettled", *figures)


def _changes(old: Floats, new: Floats) -> Floats:
    """From each of `old` (rows) to each of `new`, as a share of the smaller, as the threshold is."""
    with np.errstate(all="ignore"):
        shares = (new - old[:, None]) / np.minimum(np.abs(new), np.abs(old[:, None]))
    return np.nan_to_num(shares)


def _may_pass(changes: Floats, threshold: float) -> bool:
    """Whether Wilcoxon's interval for the median pair reaches past the threshold."""
    reach = CLEARANCE * math.sqrt((sum(changes.shape) + 1) / (12 * changes.size))
    # Pairs from different speeds say nothing where as many of them point up as down.
    cancelled = min(int(np.sum(way * changes > max(SAME_SPEED, threshold))) for way in (1, -1))
    beyond = max(int(np.sum(way * changes > threshold * (1 + 1e-9))) for way in (1, -1))
    return bool(beyond - cancelled > max(0.5 - reach, 0) * (changes.size - 2 * cancelled))


def _chance_of(lower: Floats, higher: Floats) -> float:
    """That chance alone puts `higher` so far above `lower`.

    The ranks assume nothing of the noise. Where the sides are far apart for their scatter, Student's t may
    square that chance, but no more: a few rounds cannot show that the noise has no second speed.
    """
    by_ranks = _rank_chance(lower, higher)
    if min(len(lower), len(higher)) < 2:
        return by_ranks
    sides, freedom = (
        [side / np.abs([*lower, *higher]).max() for side in (lower, higher)],
        len(lower) + len(higher) - 2,
    )
    variance = sum(side.var() * len(side) for side in sides) / freedom * (1 / len(lower) + 1 / len(higher))
    t_squared = max(sides[1].mean() - sides[0].mean(), 0) ** 2 / max(variance, 1e-30)
    # Wallace's normal approximation of Student's t (1959).
    by_t = NormalDist().cdf(-math.sqrt((freedom - 0.5) * math.log1p(t_squared / freedom)))
    # The second test is held to half the chance, as it is one more way to be wrong.
    return min(by_ranks, max(by_t, by_ranks**2), 2 * _chance_within_speeds(lower, higher))


def _chance_within_speeds(lower: Floats, higher: Floats) -> float:
    """A rank test that ranks each round only among those near it, so that a second speed hides nothing."""
    pooled = np.concatenate([lower, higher])
    changes = _changes(pooled, pooled)
    return _normal_chance((np.sign(changes) * (np.abs(changes) < SAME_SPEED)).sum(axis=1), len(lower))


def _normal_chance(scores: Floats, chosen: int) -> float:
    """That so many scores drawn at random add up to as much as the first ones do."""
    variance = float(scores.var(ddof=1)) * chosen * (len(scores) - chosen) / len(scores)
    excess = float((scores[:chosen] - scores.mean()).sum())
    return NormalDist().cdf(-excess / math.sqrt(variance)) if variance else 1


def _rank_chance(lower: Floats, higher: Floats) -> float:
    """Savage's rank test, which weighs the lowest values most. Ties count against a difference."""
    order = np.argsort(np.concatenate([higher, lower]), kind="stable")
    if len(order) > MOST_EXACT:
        return _normal_chance(_savage_scores(len(order))[np.argsort(-order)], len(lower))
    scores, tails = _savage(len(order), len(lower))
    return float(tails[scores[order >= len(higher)].sum()])


def _savage_scores(total: int) -> Floats:
    return np.cumsum(1 / np.arange(total, 0, -1))[::-1]


@lru_cache(maxsize=64)
def _savage(total: int, chosen: int) -> tuple[np.ndarray[tuple[int], np.dtype[np.intp]], Floats]:
    """The score of each rank, and the exact chance that so many ranks drawn at random reach each sum."""
    scores = np.round(20 * _savage_scores(total)).astype(np.intp)
    ways = np.zeros((chosen + 1, scores.sum() + 1))
    ways[0, 0] = 1
    for score in scores.tolist():
        ways[1:, score:] += ways[:-1, : ways.shape[1] - score].copy()
    return scores, np.cumsum(ways[chosen, ::-1])[::-1] / ways[chosen].sum()
