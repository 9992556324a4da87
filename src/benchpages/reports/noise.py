"""How noisy each series is, and the smallest change that it can show."""

import math

from benchpages.analysis.findings import Analysis
from benchpages.history.model import History
from benchpages.model import Series
from benchpages.reports import markdown
from benchpages.reports.wording import SeriesNames, columns, strict_json

# Each figure's key in JSON, and its heading.
_FIGURES = {"noise": "Noise", "detectable": "Shows in 10 runs", "detectable_in_one_run": "Shows in 1 run"}


def noise_report(history: History, analysis: Analysis, output: str) -> str:
    """The noisiest series first."""
    rows = sorted(_rows(history, analysis), key=lambda row: -(row[1][0] or 0))
    if output == "json":
        return strict_json(
            [one.as_json() | dict(zip(_FIGURES, figures, strict=True)) for one, figures in rows]
        )
    names, headings = SeriesNames(series for series, _ in rows), list(_FIGURES.values())
    cells = [
        (names(one), ["-" if share is None else f"{share:.1%}" for share in figures]) for one, figures in rows
    ]
    if output == "markdown":
        lines = ([markdown.code(name), *figures] for name, figures in cells)
        return markdown.table(["Benchmark", *headings], lines, right=headings)
    return "\n".join(columns([[*headings, "Benchmark"], *([*f, name] for name, f in cells)], right=(0, 1, 2)))


def _rows(history: History, analysis: Analysis) -> list[tuple[Series, list[float | None]]]:
    return [
        (series, [_known(noise), _known(detectable), _known(margin)])
        for table, found in zip(history.tables, analysis.tables, strict=True)
        for series, noise, detectable, margin in zip(
            table.series, found.noise.tolist(), found.detectable.tolist(), found.margin.tolist(), strict=True
        )
    ]


def _known(share: float) -> float | None:
    return None if math.isnan(share) else round(share, 4)
