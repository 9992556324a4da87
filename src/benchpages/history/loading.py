"""Reading stored runs into the form that a History is built from."""

from collections.abc import Mapping, Sequence

from benchpages.history.columns import Layout, Layouts, RunColumns, columns_of
from benchpages.history.rules import ReadingRules
from benchpages.model import Attachment, Definition
from benchpages.profiles.stored import is_profile
from benchpages.store.layout import RunFile, run_path
from benchpages.store.store import Store


def load_runs(
    store: Store,
    files: Sequence[RunFile],
    rules: ReadingRules,
    layouts: Layouts,
    known: Mapping[str, RunColumns] | None = None,
) -> list[RunColumns]:
    """`known` has runs that are already read and ruled, by blob id. Only the others are fetched."""
    runs = {}
    for file in files:
        run = known.get(file.blob) if known else None
        if run and run_path(run.header.commit, run.name) == file.path:
            runs[file.path] = run
    for file, content in store.read_runs([file for file in files if file.path not in runs]):
        if run := rules.apply(columns_of(content, file.name, file.blob, layouts)):
            runs[file.path] = run
    return [runs[file.path] for file in files if file.path in runs]


def load_attachments(store: Store, files: Sequence[RunFile]) -> dict[str, tuple[Attachment, ...]]:
    """By their run's name. Profiles are many, and few are looked at: they are listed, and not fetched."""
    found = store.attachments(files, left_unread=is_profile)
    return {file.name: found[file.path] for file in files if file.path in found}


def load_definitions(store: Store, runs: list[RunColumns]) -> dict[str, Definition]:
    """Each benchmark as its newest run defines it."""
    sources: dict[str, str] = {}
    seen: set[tuple[Layout, str]] = set()
    for run in sorted(runs, key=lambda run: (run.header.measured_at or 0, run.name), reverse=True):
        if run.header.definitions and (run.layout, run.header.definitions) not in seen:
            seen.add((run.layout, run.header.definitions))
            for label in run.layout.labels:
                sources.setdefault(label.benchmark, run.header.definitions)
    files = store.definitions(set(sources.values()))
    found = ((benchmark, files.get(name, {}).get(benchmark)) for benchmark, name in sorted(sources.items()))
    return {benchmark: definition for benchmark, definition in found if definition}
