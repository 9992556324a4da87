"""What a pull request's summary says. It is saved as data: the job that posts it writes the Markdown."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from benchpages.analysis.packages import PackageChange
from benchpages.analysis.verdicts import Comparison, Row
from benchpages.config.ci import DEFAULT_REPORT_NAME, REPORT_NAME_PATTERN
from benchpages.errors import InputError
from benchpages.model import COMMIT_PATTERN
from benchpages.profiles.explanation import Culprits
from benchpages.text import printable

# Some 200,000 rows.
MAX_FILE_BYTES = 64 * 2**20

Commit = Annotated[str, Meta(pattern=rf"\A{COMMIT_PATTERN}\Z")]


class Base(Struct, frozen=True):
    """A commit that the head was compared with: `distance` first parents before the `true` base."""

    commit: Commit
    true: Commit
    distance: Annotated[int, Meta(ge=0, le=10**9)] = 0
    # Named only when machines have different bases.
    machines: str = ""


class Report(Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    name: Annotated[str, Meta(pattern=REPORT_NAME_PATTERN)] = DEFAULT_REPORT_NAME
    pull_request: Annotated[int, Meta(ge=1, le=10**12)] | None = None
    head: Commit
    bases: list[Base]
    rows: list[Row]
    notes: tuple[str, ...] = ()
    packages: tuple[PackageChange, ...] = ()
    culprits: tuple[Culprits, ...] = ()

    @property
    def comparison(self) -> Comparison:
        base = self.bases[0].commit if self.bases else "the base"
        return Comparison(base, self.head, self.rows, self.notes, self.packages)


def save_report(report: Report, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(msgspec.json.encode(report))


def load_report(path: Path) -> Report:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(
            f"{path}: is over {MAX_FILE_BYTES // 2**20} MiB. Compare fewer benchmarks at a time."
        )
    try:
        return msgspec.json.decode(path.read_bytes(), type=Report)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(
            f"{path}: is no saved report ({printable(str(error))[:200]}). Give what --save-report wrote."
        ) from error
