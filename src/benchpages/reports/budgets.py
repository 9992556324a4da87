"""The series that are past their budgets, as a section of `changes`."""

from benchpages.analysis.budgets import Breach
from benchpages.reports import markdown
from benchpages.reports.wording import SeriesNames, one_line, short, value_text

_HEADING = "Past their budgets"


def breaches_report(breaches: list[Breach], output: str) -> str:
    """`output` is markdown, or else it is plain text."""
    names = SeriesNames(breach.series for breach in breaches)
    lines = [
        (
            names(one.series),
            f"{value_text(one.value, one.shown_unit)} is {one.reason}, since {short(one.commit.sha)}"
            f" (by {value_text(one.excess, one.shown_unit)})",
        )
        for one in breaches
    ]
    if output == "markdown":
        return "\n".join(
            [
                f"## {_HEADING}\n",
                *(f"- {markdown.code(name)}: {markdown.escape(text)}" for name, text in lines),
            ]
        )
    return "\n".join([f"{_HEADING}:", *(one_line(f"  {name}: {text}") for name, text in lines)])
