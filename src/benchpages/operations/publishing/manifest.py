"""The list of the files that a site wrote. Only these are ever replaced or removed."""

import logging
import re
from collections.abc import Iterable, Mapping

import msgspec

from benchpages.errors import InputError
from benchpages.text import counted

log = logging.getLogger(__name__)

MANIFEST = "benchpages-site.json"
SNAPSHOT = "snapshot/"
# GitHub Pages serves sites of up to 1 GB, and its deployments time out on very many files.
WARN_AT_BYTES = 700 * 10**6
WARN_AT_FILES = 50_000
_PLAIN_PATH = re.compile(r"[^./\\:\0][^/\\:\0]*(/[^./\\:\0][^/\\:\0]*)*")

SiteFiles = Iterable[tuple[str, bytes]]


class _Manifest(msgspec.Struct):
    # From a path to git's id of its content.
    files: dict[str, str]


def is_plain_path(path: str) -> bool:
    """Relative, and unable to leave its folder."""
    return bool(_PLAIN_PATH.fullmatch(path))


def encode_manifest(files: Mapping[str, str]) -> bytes:
    compact = msgspec.json.encode(_Manifest(dict(files)), order="sorted")
    return msgspec.json.format(compact, indent=1) + b"\n"


def decode_manifest(data: bytes | None, where: str) -> dict[str, str] | None:
    """None if it is damaged: the folder then holds a site of ours, but its list of files is lost."""
    if data is None:
        return {}
    try:
        files = msgspec.json.decode(data, type=_Manifest).files
    except (ValueError, msgspec.DecodeError, RecursionError):
        log.warning(f"{MANIFEST} in {where} is damaged, so files of the old site may be left behind.")
        return None
    return {path: blob for path, blob in files.items() if is_plain_path(path)}


def not_ours(path: str, where: str, other_place: str) -> InputError:
    return InputError(
        f"{path} in {where} was not written by benchpages, so nothing was changed. Give the site a place "
        f"of its own with {other_place}, or replace the files that are in its way with --overwrite."
    )


def warn_near_limits(count: int, size: int) -> None:
    if size > WARN_AT_BYTES or count > WARN_AT_FILES:
        log.warning(
            f"The site has {counted(count, 'file')} and {size / 10**6:,.0f} MB, near GitHub Pages' limit of "
            "1 GB. Publish a RANGE of commits, hide benchmarks, or remove runs with large attached files."
        )
