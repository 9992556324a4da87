"""All that the page needs to give the verdicts of `benchpages compare`: it only looks them up."""

import math

import numpy as np

from benchpages.analysis import compare
from benchpages.analysis.budgets import budget_text, standings
from benchpages.analysis.estimates import UNIT
from benchpages.analysis.limits import Limits
from benchpages.analysis.policy import MUTED, Policy, exceeded_text
from benchpages.config.settings import Settings
from benchpages.history.model import History, Table
from benchpages.site.data.files import Writing, figures, write_data
from benchpages.site.data.sheets import Sheet

# Between two tables, a series for which the model gives no margin (it has too few runs, or is too noisy) must
# differ by this share, and by this many times its noise: five standard deviations of two runs' difference.
LEAST_CAUTIOUS_MARGIN = 0.5
CAUTIOUS_NOISES = 7


def write_estimates(history: History, sheets: list[Sheet], settings: Settings) -> Writing[dict[str, object]]:
    """Returns the file of the command's outcomes and reasons, and a file for each table."""
    policy, tables = Policy(history, settings), []
    for sheet in sheets:
        tables.append(
            (yield from write_data(sheet.key, f"{sheet.key}-estimates", _of_table(history, sheet, policy)))
        )
    words = {
        "outcomes": [(*statuses, *outcome) for statuses, outcome in compare.OUTCOMES.items()],
        "doubts": list(compare.DOUBTS.items()),
        "otherHardware": compare.OTHER_HARDWARE,
        "withinNoise": compare.WITHIN_NOISE,
        "muted": MUTED,
    }
    return {"words": (yield from write_data("found", "words", words)), "tables": tables}


def _limits(history: History, table: Table, row: int, limits: Limits) -> dict[str, object]:
    """A standing holds from its column until the next one."""
    found = standings(history, table, row, limits)
    starts = np.flatnonzero(np.diff(found, prepend=0))
    return {
        "threshold": limits.threshold and limits.threshold.value,
        "standings": np.column_stack([starts, found[starts]]).tolist(),
        "over": budget_text(limits, 1),
        "under": budget_text(limits, -1),
    }


def _of_table(history: History, sheet: Sheet, policy: Policy) -> dict[str, object]:
    """Each list is by slot."""
    found, order = sheet.analysis, sheet.order
    series = [sheet.table.series[row] for row in order.tolist()]
    rules = policy.for_rows(series)
    estimates = np.column_stack([found.estimates.columns, found.estimates.fields]).tolist()
    cautious = (1 + found.noise[order]) ** CAUTIOUS_NOISES - 1
    starts = np.searchsorted(found.estimates.rows, np.arange(len(order) + 1)).tolist()
    return {
        "estimates": [estimates[starts[row] : starts[row + 1]] for row in order.tolist()],
        "threshold": rules.threshold.tolist(),
        "noise": figures(found.noise[order]),
        "margin": figures(found.margin[order]),
        "cautiousMargin": np.fmax(cautious, LEAST_CAUTIOUS_MARGIN).round(2).tolist(),
        "muted": np.flatnonzero(~rules.alert).tolist(),
        "limits": {
            slot: _limits(history, sheet.table, row, policy.limits[one])
            for slot, (row, one) in enumerate(zip(order.tolist(), series, strict=True))
            if one in policy.limits
        },
        "accepts": [
            {
                "revision": rule.commit,
                "position": history.position(rule.commit),
                "reason": rule.reason,
                "upTo": rule.up_to,
                "mostRise": round(math.log1p(rule.up_to or 0) / UNIT),
                "exceeded": exceeded_text(rule.up_to or 0),
                "slots": [slot for slot, one in enumerate(series) if rule.selects(one)],
            }
            for rule in policy.accepts
        ],
    }
