"""Runs as packed arrays, published with the site so that the next publish reads only what is new.

The snapshot is disposable. Each run in it names the stored file that it was made from by git's blob id, and
counts only while the store has that very file.
"""

from collections.abc import Iterator, Mapping, Sequence

import msgspec
import numpy as np

from benchpages.history.columns import BLANKS, Layout, Layouts, RunColumns, blank, is_blank
from benchpages.history.model import Figures, Label
from benchpages.model import RunHeader

# Raise this whenever a change to the code makes a stored run read differently. Old snapshots are then unused.
VERSION = 3
_LABELS = "labels.bin"
# On average. Small enough that a new run rewrites little, large enough for few files.
_POINTS_A_CHUNK = 16_384
# In a chunk's size, a run's header counts as this many points.
_HEADER_POINTS = 40
_TYPES = {name: np.dtype(kind).newbyteorder("<") for name, (kind, _) in BLANKS.items()}


class _Labels(msgspec.Struct, array_like=True):
    version: int
    rules: str
    labels: list[Label]


class _PackedRun(msgspec.Struct, array_like=True, gc=False):
    name: str
    blob: str
    header: RunHeader
    layout: int
    # In the order of BLANKS; empty where all is unknown.
    arrays: list[bytes]


class _Chunk(msgspec.Struct, array_like=True):
    # Each is an array of indexes into the labels.
    layouts: list[bytes]
    runs: list[_PackedRun]


def pack(runs: Sequence[RunColumns], rules_key: str) -> Iterator[tuple[str, bytes]]:
    """The snapshot's files, by name."""
    ordered = sorted(runs, key=lambda run: (run.header.commit_date or 0, run.header.commit, run.name))
    ids: dict[Label, int] = {}
    layouts = {
        layout: np.array([ids.setdefault(label, len(ids)) for label in layout.labels], "<i4").tobytes()
        for layout in dict.fromkeys(run.layout for run in ordered)
    }
    yield _LABELS, msgspec.msgpack.encode(_Labels(VERSION, rules_key, list(ids)))
    for members in _chunks(ordered):
        used: dict[Layout, int] = {}
        packed = [
            _PackedRun(r.name, r.blob, r.header, used.setdefault(r.layout, len(used)), _arrays(r.figures))
            for r in members
        ]
        yield f"{members[0].name}.bin", msgspec.msgpack.encode(_Chunk([layouts[one] for one in used], packed))


def unpack(files: Mapping[str, bytes], rules_key: str, layouts: Layouts) -> dict[str, RunColumns]:
    """The runs by blob id; none if the snapshot is of another version or other rules."""
    runs = {}
    try:
        head = msgspec.msgpack.decode(files[_LABELS], type=_Labels)
        if (head.version, head.rules) != (VERSION, rules_key):
            return {}
        known: dict[bytes, Layout] = {}
        for name in files.keys() - {_LABELS}:
            chunk = msgspec.msgpack.decode(files[name], type=_Chunk)
            for ids in set(chunk.layouts) - known.keys():
                known[ids] = layouts.of_labels([head.labels[i] for i in np.frombuffer(ids, "<i4").tolist()])
            for run in chunk.runs:
                layout = known[chunk.layouts[run.layout]]
                figures = _figures(run.arrays, len(layout.labels))
                runs[run.blob] = RunColumns(run.name, run.blob, run.header, layout, figures)
    except (msgspec.DecodeError, LookupError, ValueError):
        return {}
    return runs


def _chunks(runs: list[RunColumns]) -> Iterator[list[RunColumns]]:
    """A run's own name decides whether a chunk starts at it, so adding a run changes one chunk."""
    start = 0
    for index, run in enumerate(runs):
        if index and int(run.name, 16) % _POINTS_A_CHUNK < len(run.layout.labels) + _HEADER_POINTS:
            yield runs[start:index]
            start = index
    if runs:
        yield runs[start:]


def _arrays(figures: Figures) -> list[bytes]:
    arrays = ((getattr(figures, name), kind) for name, kind in _TYPES.items())
    return [b"" if is_blank(array) else array.astype(kind, copy=False).tobytes() for array, kind in arrays]


def _figures(arrays: list[bytes], size: int) -> Figures:
    pairs = zip(_TYPES.items(), arrays, strict=True)
    return Figures(
        **{n: np.frombuffer(data, kind, size) if data else blank(n, size) for (n, kind), data in pairs}
    )
