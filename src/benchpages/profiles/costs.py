"""Which of a benchmark's values a profile explains, and that value as a cost that functions can share."""

import math
from collections.abc import Iterable

from benchpages.model import Result, is_timing
from benchpages.profiles.model import Profile, Quantity

# These files do not say what they count.
_OF_ANYTHING = ("folded",)


def as_cost(value: float, unit: str) -> float:
    """Of a rate, the time that one takes. 0 where there is nothing to share out."""
    cost = 1 / value if value > 0 and unit.endswith("/s") else value
    return cost if 0 < cost < math.inf else 0


def cost_unit(unit: str) -> str:
    """`s/req` for `req/s`."""
    return f"s/{unit.removesuffix('/s') or 'op'}" if unit.endswith("/s") else unit


def can_explain(profile: Profile, unit: str) -> bool:
    """asv profiles the time of a `peakmem_` or `track_` benchmark too, which says nothing of its value."""
    if profile.format in _OF_ANYTHING:
        return True
    if profile.quantity == "memory":
        return unit == "B"
    return is_timing(unit) or unit in ("instructions", "cycles")


def explained_metric(quantity: Quantity, results: Iterable[Result]) -> str:
    """Of one benchmark's results. Among those that fit equally well, the harness's first is taken."""

    def fit(result: Result) -> tuple[bool, ...]:
        unit = result.unit
        return (
            quantity == "memory" and unit == "B",
            quantity == "instructions" and "instructions" in (unit, result.metric),
            result.metric == "time",
            unit == "s",
            cost_unit(unit).startswith("s/"),
            unit != "B",
        )

    return max(results, key=fit).metric
