"""Which of a benchmark's values a profile explains, and that value as a cost that functions can share."""

import math
from collections.abc import Iterable

from benchpages.model import Result
from benchpages.profiles.model import Quantity


def as_cost(value: float, unit: str) -> float:
    """Of a rate, the time that one takes. 0 where there is nothing to share out."""
    cost = 1 / value if value > 0 and unit.endswith("/s") else value
    return cost if 0 < cost < math.inf else 0


def cost_unit(unit: str) -> str:
    """`s/req` for `req/s`."""
    return f"s/{unit.removesuffix('/s') or 'op'}" if unit.endswith("/s") else unit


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
