"""What the comparison of two commits looks up."""

import numpy as np

from benchpages.analysis.policy import Policy
from benchpages.config.settings import Settings
from benchpages.history.model import History
from benchpages.model import is_timing
from benchpages.site.data.files import Writing, figures, write_data
from benchpages.site.data.sheets import Sheet


def write_evidence(history: History, sheets: list[Sheet], settings: Settings) -> Writing[list[str]]:
    """Returns a file for each table."""
    policy, paths = Policy(history, settings), []
    for sheet in sheets:
        found, order = sheet.analysis, sheet.order
        rules = policy.for_rows(sheet.table.series)
        evidence = {
            "threshold": rules.threshold[order].tolist(),
            "alert": rules.alert[order].tolist(),
            "sensitivity": [int(is_timing(sheet.table.units[row])) for row in order],
            "runner": figures(np.log(found.runner[: sheet.drawn])),
        }
        paths.append((yield from write_data(sheet.key, f"{sheet.key}-evidence", evidence)))
    return paths
