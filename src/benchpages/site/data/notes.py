"""Where the config's notes stand on each series' chart."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from benchpages.config.rules import Note
from benchpages.history.model import History

log = logging.getLogger(__name__)


def notes_of(history: History, notes: Sequence[Note]) -> dict[tuple[int, int], list[tuple[int, str]]]:
    """By table and row: each text, with the index of the table's first measured commit at or after its own.

    A note that is newer than every run stands at the newest.
    """
    found = defaultdict(list)
    for note in notes:
        if (position := history.position(note.commit)) is None:
            log.warning(f"A `note` names `{note.commit}`, which is not on {history.branch or 'this branch'}.")
            continue
        for number, table in enumerate(history.tables):
            line = table.commits[table.on_line].tolist()
            if line and history.commits[line[0]].position <= position:
                at = next((index for index in line if history.commits[index].position >= position), line[-1])
                for row, series in enumerate(table.series):
                    if note.selects(series):
                        found[number, row].append((at, note.text))
    return dict(found)
