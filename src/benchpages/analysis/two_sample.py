"""The one test of two commits that were measured in turn on one machine. `continuous` and `bisect` share it.

Noise only adds time, so the test looks at the fast end: of each run's samples where other work disturbs them,
and of each side's rounds.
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


class Round(NamedTuple):
    """One run of one series. `fastest` is its fastest sample, or NaN."""

    value: float
    fastest: float = math.nan


class Contrast(NamedTuple):
    # `unsettled` is worth more rounds.
    outcome: Literal["differs", "same", "unsettled"]
    # Both were measured: each side's lower quartile of times, or upper quartile of rates.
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
    """Sides that are alike are said to differ, in a given direction, with at most this `chance`.

    With `exact`, values that repeat are taken to have no noise.
    """
    rounds, sign = np.array([*before, *after], dtype=np.float64), -1 if higher_is_better else 1
    by_fastest = statistic != "value" and bool((rounds > 0).all())
    if by_fastest and statistic == "auto":
        # Each side about its own mean, so that a change between them does not pass for noise.
        logs = np.vstack([side - side.mean(axis=0) for side in np.split(np.log(rounds), [len(before)])])
        by_fastest = bool(is_disturbed(logs[None, :, 0], logs[None, :, 1])[0])
    old, new = (np.sort(side) for side in np.split(sign * rounds[:, int(by_fastest)], [len(before)]))
    (low, low_error), (high, high_error) = sorted([_quartile(old), _quartile(new)])
    figures = sign * _quartile(old)[0], sign * _quartile(new)[0], by_fastest
    if not passes_threshold(low, high, threshold):
        may_pass = passes_threshold(low, high + math.hypot(low_error, high_error), threshold)
        return Contrast("unsettled" if may_pass else "same", *figures)
    lower, higher = (old, new) if _quartile(old)[0] == low else (new, old)
    repeats = exact and lower[0] == lower[-1] and higher[0] == higher[-1]
    return Contrast("differs" if repeats or _chance_of(lower, higher) < chance else "unsettled", *figures)


def _quartile(ordered: Floats) -> tuple[float, float]:
    """The lower quartile, and about how far other rounds might have put it."""
    index = (len(ordered) - 1) // 4
    around = float(ordered[min(2 * index + 1, len(ordered) - 1)]) - float(ordered[0])
    return float(ordered[index]), around / math.sqrt(index + 1)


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
    return min(by_ranks, max(by_t, by_ranks**2))


def _rank_chance(lower: Floats, higher: Floats) -> float:
    """Savage's rank test, which weighs the lowest values most. Ties count against a difference."""
    order = np.argsort(np.concatenate([higher, lower]), kind="stable")
    scores, tails = _savage(len(order), len(lower))
    return float(tails[scores[order >= len(higher)].sum()])


@lru_cache(maxsize=64)
def _savage(total: int, chosen: int) -> tuple[np.ndarray[tuple[int], np.dtype[np.intp]], Floats]:
    """The score of each rank, and the exact chance that so many ranks drawn at random reach each sum."""
    scores = np.round(20 * np.cumsum(1 / np.arange(total, 0, -1))[::-1]).astype(np.intp)
    ways = np.zeros((chosen + 1, scores.sum() + 1))
    ways[0, 0] = 1
    for score in scores.tolist():
        ways[1:, score:] += ways[:-1, : ways.shape[1] - score].copy()
    return scores, np.cumsum(ways[chosen, ::-1])[::-1] / ways[chosen].sum()
