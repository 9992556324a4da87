"""What every view starts from: the commits, the tables and their series."""

import numpy as np

from benchpages.history.model import History
from benchpages.site.data.files import Writing, blocks, write_data
from benchpages.site.data.sheets import Sheet, drawn_commits
from benchpages.site.data.tiles import write_tiles

COMMITS_A_FILE = (1024, 128)


def write_catalog(history: History, sheets: list[Sheet]) -> Writing[dict[str, object]]:
    """Returns its part of the index."""
    tables = []
    for sheet in sheets:
        tables.append((yield from _write_table(sheet, len(sheets))))
    return {
        "tables": tables,
        "drawn": drawn_commits(history),
        "commits": (yield from _write_commits(history)),
        "tags": _tags(history),
    }


def _write_table(sheet: Sheet, tables: int) -> Writing[dict[str, object]]:
    table = sheet.table
    series = [[*table.series[row][:3], table.units[row], table.better[row]] for row in sheet.order.tolist()]
    hardware = table.hardware
    return {
        "key": sheet.key,
        "machine": table.machine,
        "env": table.env,
        "label": sheet.label,
        "retired": sheet.retired,
        "drawn": sheet.drawn,
        "commitSteps": np.diff(table.commits, prepend=0).tolist(),
        "hardware": [[at, name] for at, name in enumerate(hardware) if at == 0 or name != hardware[at - 1]],
        # Tables with the same series share this file.
        "series": (yield from write_data("series", "series", series)),
        **(yield from write_tiles(sheet, tables)),
    }


def _write_commits(history: History) -> Writing[list[str]]:
    drawn, paths = drawn_commits(history), []
    for part, first, last in (("line", 0, drawn), ("side", drawn, len(history.commits))):
        for start, stop in blocks(first, last, COMMITS_A_FILE):
            columns = list(zip(*history.commits[start:stop], strict=True))
            paths.append((yield from write_data("commits", f"commits-{part}{start - first}", columns)))
    return paths


def _tags(history: History) -> list[tuple[str, int]]:
    """Each tag on the line with its position, whether or not its commit was measured."""
    return [(tag, commit.position) for commit in history.line for tag in commit.tags]
