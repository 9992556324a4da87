"""Delimited tables, for every format that has one: finding the header, and parting rows into cells."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchpages.readers.source import Source

# A title, notes or log lines may stand above the header.
MAX_LINES_ABOVE_HEADER = 100
_DELIMITERS = ",;\t|"

Row = dict[str, str]


@dataclass(frozen=True)
class Table:
    source: Source
    # The header's line, counted from 1.
    line: int
    delimiter: str
    titles: list[str]

    def rows(self, required: int | None = None, in_log: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row's line and cells, one a title. Blank rows, comments and repeated headers are left out.

        A row must have `required` cells, by default all. With `in_log`, a line of one cell is a log line.
        """
        body = "".join(self.source.text.split("\n", self.line)[self.line :])
        reader = csv.reader(io.StringIO(body), delimiter=self.delimiter, skipinitialspace=True, strict=True)
        width, header = len(self.titles), [title.lower() for title in self.titles]
        try:
            for cells in reader:
                line = self.line + reader.line_num
                cells = [cell.strip() for cell in cells]
                if not any(cells) or [cell.lower() for cell in cells] == header:
                    continue
                if not any(cells[1:]) and (in_log or cells[0].startswith(("#", "```"))):
                    continue
                if len(cells) < (required or width) or any(cells[width:]):
                    raise self.source.error(
                        f"has {len(cells)} cells where the header has {width}. Complete or remove"
                        f" the row, and put quotes around a cell that holds {self.delimiter!r}.",
                        line,
                    )
                yield line, (cells + [""] * width)[:width]
        except csv.Error as error:
            line = self.line + reader.line_num
            raise self.source.error(f"is cut off or broken CSV ({error}). Check its quotes.", line) from error

    def records(self, *known: str, required: int | None = None) -> Iterator[tuple[int, Row]]:
        """The rows of a harness's table by title. Those that are `known` may be spelt loosely."""
        spelling = {_letters(title): title for title in known}
        titles = [title if title in known else spelling.get(_letters(title), title) for title in self.titles]
        # Of two titles that differ only in case, one is the user's own.
        titles = [
            new if titles.count(new) == 1 else old for old, new in zip(self.titles, titles, strict=True)
        ]
        for line, cells in self.rows(required, in_log=True):
            yield line, {title: cell for title, cell in zip(titles, cells, strict=True) if title}


def find_table(source: Source, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The table below the first line whose cells `is_header` accepts."""
    if "headers" not in source.derived:
        source.derived["headers"] = list(_possible_headers(source))
    tables: list[Table] = source.derived["headers"]
    return next((table for table in tables if is_header(table.titles)), None)


def table_with(source: Source, *titles: str) -> Table | None:
    """The table that has all of these columns, in any letter case and spacing."""
    wanted = set(map(_letters, titles))
    return find_table(source, lambda found: wanted <= set(map(_letters, found)))


def _letters(title: str) -> str:
    return title.lower().replace(" ", "").replace("_", "")


def _possible_headers(source: Source) -> Iterator[Table]:
    above = source.plain_text.split("\n", MAX_LINES_ABOVE_HEADER + 1)[: MAX_LINES_ABOVE_HEADER + 1]
    for number, line in enumerate(above, 1):
        for delimiter in _DELIMITERS:
            if delimiter in line and len(line) < csv.field_size_limit():
                titles = next(csv.reader([line.lstrip("# ")], delimiter=delimiter, skipinitialspace=True), [])
                yield Table(source, number, delimiter, [title.strip() for title in titles])
