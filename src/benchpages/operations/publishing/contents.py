"""The site's files, from the store as it is now."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from benchpages.analysis.changes import analyse
from benchpages.analysis.findings import Analysis
from benchpages.errors import InputError
from benchpages.history import snapshot
from benchpages.history.build import build_history
from benchpages.history.columns import Layouts
from benchpages.history.loading import load_attachments, load_definitions, load_runs
from benchpages.history.model import History
from benchpages.history.rules import ReadingRules
from benchpages.model import Attachment
from benchpages.operations.publishing.manifest import SNAPSHOT
from benchpages.profiles.model import Profile
from benchpages.project.acceptances import with_landings
from benchpages.project.histories import usable_graph, warn_of_strays
from benchpages.project.newest_rules import with_newest_rules
from benchpages.project.profiles import load_profile
from benchpages.project.project import Project
from benchpages.site.build import build_site
from benchpages.site.events import events_of, of_kind
from benchpages.store.layout import RunFile
from benchpages.text import counted

log = logging.getLogger(__name__)


class Contents:
    def __init__(
        self, project: Project, commit_range: str | None, old_site: Mapping[str, bytes | None]
    ) -> None:
        self._project = project
        store = project.store
        settings = self._settings = with_newest_rules(project)
        store.warn_of_gaps()
        files = _in_range(project, commit_range) if commit_range else store.listing.runs
        layouts = Layouts()
        self._rules = ReadingRules(settings, layouts)
        known = snapshot.unpack(_snapshot_files(old_site), self._rules.key, layouts)
        self._runs = load_runs(store, files, self._rules, layouts, known)
        attachments, definitions = load_attachments(store, files), load_definitions(store, self._runs)
        names = settings.branches or ["HEAD"]
        graphs = [usable_graph(project, name, store.commits, public=True) for name in names]
        distinct = {graph.branch if graph else "": graph for graph in graphs}
        built = (build_history(self._runs, settings, g, attachments, definitions) for g in distinct.values())
        lists = project.packages.lists(run.header.packages for run in self._runs if run.header.packages)
        self._histories = [
            replace(with_landings(project, history, settings.accepts), package_lists=lists)
            for history in built
        ]
        warn_of_strays(self._histories, self._runs)

    @cached_property
    def _branches(self) -> list[tuple[History, Analysis]]:
        lists = self._project.packages.lists
        return [
            (history, analyse(history, self._settings, side_commits=True, package_lists=lists))
            for history in self._histories
        ]

    def files(self) -> Iterator[tuple[str, bytes]]:
        for name, data in snapshot.pack(self._runs, self._rules.key):
            yield SNAPSHOT + name, data
        attached: dict[str, str] = {}
        for path, content in build_site(self._branches, self._settings, self._profiles):
            if isinstance(content, Attachment):
                attached[path] = content.blob
            else:
                yield path, content
        contents = self._project.store.branch.read(list(attached.values()))
        for found, path in zip(contents, attached, strict=True):
            if found is None:
                log.warning(f"{path} is too large for the site. `benchpages check` finds it in the store.")
            else:
                yield path, found

    def _profiles(self, points: Sequence[tuple[str, ...]]) -> Iterator[Profile | None]:
        store = self._project.store
        store.branch.download(blob for blobs in points for blob in blobs)
        return (load_profile(store, blobs) for blobs in points)

    def summary(self) -> str:
        history, analysis = self._branches[0]
        series = counted(sum(len(table.series) for table in history.tables), "series", "series")
        is_open = len(of_kind(events_of(analysis), "open"))
        return (
            f"{series} over {counted(len(history.commits), 'commit')}, {counted(is_open, 'open regression')}"
        )


def _snapshot_files(old_site: Mapping[str, bytes | None]) -> dict[str, bytes]:
    return {n.removeprefix(SNAPSHOT): data for n, data in old_site.items() if data and n.startswith(SNAPSHOT)}


def _in_range(project: Project, commit_range: str) -> list[RunFile]:
    """As git reads `A..B`, `B` and `B^!`."""
    store = project.store
    if commit_range.endswith("^!"):
        commits = {project.resolve(commit_range.removesuffix("^!"))}
    else:
        *starts, end = (
            project.resolve(name or "HEAD") for name in re.split(r"\.\.", commit_range, maxsplit=1)
        )
        graph = project.graph(wanted=[*starts, end, *store.commits])
        if graph is None:
            raise InputError(
                f"{commit_range}: a range needs the project's commits. Run this in its checkout."
            )
        commits = graph.ancestors(end).difference(*map(graph.ancestors, starts))
    if not (files := store.runs_of(commits)):
        raise InputError(f"{commit_range}: no commit in this range has results. Widen it, or leave it out.")
    return files
