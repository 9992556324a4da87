"""JMH's `-rf json`, which kotlinx-benchmark writes too."""

import re
from collections.abc import Iterator
from typing import Any

from benchpages.model import Better, Result, Submission
from benchpages.readers.facts import param_text
from benchpages.readers.imported_series import JMH_TIMES
from benchpages.readers.results import between, measured
from benchpages.readers.source import Reader, Source
from benchpages.units import metric_of

# The score of `p0.99` is taken over all samples, so it is not the median of each iteration's.
_PERCENTILE = re.compile(r"p\d\.\d+$")


def params_of(params: dict[str, Any] | None, threads: float) -> dict[str, str]:
    named = {key: param_text(value) for key, value in (params or {}).items()}
    if threads != 1:
        named["jmh.threads" if "threads" in named else "threads"] = f"{threads:g}"
    return named


def _read(source: Source) -> Iterator[Submission]:
    yield source.submission((result for entry in source.json for result in _results(entry)), harness="jmh")


def _results(entry: dict[str, Any]) -> Iterator[Result]:
    name, mode = entry["benchmark"], entry["mode"]
    params = params_of(entry.get("params"), float(entry.get("threads", 1)))
    primary = entry["primaryMetric"]
    yield _result(name, params, JMH_TIMES.get(mode) or metric_of(primary["scoreUnit"]), primary, None)
    for label, figures in (entry.get("secondaryMetrics") or {}).items():
        # Before 1.37, a dot starts a profiler's labels, and the method's name those of percentiles.
        label = label.removeprefix(name.rpartition(".")[2] + "·").lstrip("·").replace("·", "")
        # A profiler's text, such as a stack, has no score.
        if figures["scoreUnit"] != "---":
            better: Better | None = "lower" if label.startswith("gc.") else None
            yield _result(name, params, f"{label} ({mode})", figures, better, bool(_PERCENTILE.search(label)))


def _result(
    name: str,
    params: dict[str, str],
    metric: str,
    figures: dict[str, Any],
    better: Better | None,
    take_score: bool = False,
) -> Result:
    # What is not finite is written as a string.
    samples = [float(sample) for fork in figures.get("rawData") or () for sample in fork]
    series: dict[str, Any] = {"params": params, "metric": metric, "better": better}
    if samples and not take_score:
        return measured(name, None, figures["scoreUnit"], samples=samples, **series)
    score = (
        figures["score"] if take_score else figures.get("scorePercentiles", {}).get("50.0", figures["score"])
    )
    low, high = figures.get("scoreConfidence") or (None, None)
    # The interval is that of the mean, and a median may lie outside it.
    spread = between(low, high, "interval") if score == figures["score"] else {}
    return measured(name, float(score), figures["scoreUnit"], **spread, **series)


READER = Reader("jmh", lambda source: "primaryMetric" in source.first_item(), _read)
