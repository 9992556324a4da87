"""A store's sound files, to be written elsewhere: byte for byte, unless they hold a secret."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from benchpages.model import Run
from benchpages.store import codec, layout
from benchpages.store.layout import RunFile
from benchpages.store.store import Store


class RunCopy(NamedTuple):
    source: RunFile
    run: Run
    # A run's name is a hash of its content, so scrubbing may give it another path.
    path: str
    data: bytes
    # The file that `run.definitions` names; None if there is none that is sound.
    definitions: bytes | None


def copy_runs(store: Store, files: Sequence[RunFile]) -> Iterator[RunCopy]:
    store.branch.download(store.branch.files[path] for path in store.listing.definitions)

    @cache
    def definitions_file(name: str) -> tuple[str, bytes | None]:
        found = store.definitions([name]).get(name)
        return codec.encode_definitions(found) if found else (name, None)

    for file, run, data in store.read_run_files(files):
        definitions_name, definitions = definitions_file(run.definitions)
        name = file.name
        if data is None or definitions_name != run.definitions:
            run = replace(run, definitions=definitions_name)
            name, data = codec.encode_run(run)
        yield RunCopy(file, run, layout.run_path(file.commit, name), data, definitions)
