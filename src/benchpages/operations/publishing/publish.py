"""The steps of `publish`, in the order that keeps racing publishers honest."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchpages.config.settings import Settings
from benchpages.errors import InputError
from benchpages.git.branch import Edit, in_fetches
from benchpages.operations.publishing.folder import SiteFolder
from benchpages.operations.publishing.manifest import SNAPSHOT, SiteFiles, warn_near_limits
from benchpages.operations.publishing.pages import SiteBranch, site_prefix
from benchpages.operations.publishing.rewriting import check_may_rewrite
from benchpages.project.project import Project
from benchpages.store.layout import MARKER


@dataclass(frozen=True)
class PublishOptions:
    commit_range: str | None = None
    # None: the configured folder, and with `push` none at all.
    folder: Path | None = None
    push: bool = False
    rewrite: bool = False
    overwrite: bool = False


def publish(project: Project, options: PublishOptions) -> list[str]:
    """Returns what was done, in lines for the user."""
    if options.rewrite and not options.push:
        raise InputError("--rewrite drops the history of the site's branch, so it needs --push too.")
    path = options.folder or (None if options.push else site_folder(project))
    # Opened first, so that a folder that cannot be used stops the push too.
    folder = SiteFolder(path, options.overwrite, project.object_format) if path else None
    publisher = _Publisher(project, options)
    done = [publisher.to_branch()] if options.push else []
    if folder:
        done.append(publisher.to_folder(folder))
    return [f"Built the site: {publisher.summary}.", *done]


def site_folder(project: Project) -> Path:
    return project.root / project.settings.html_dir


class _Publisher:
    def __init__(self, project: Project, options: PublishOptions) -> None:
        self._project, self._options = project, options
        self._kept: list[tuple[str, bytes]] = []
        self.summary = ""

    def to_branch(self) -> str:
        project, settings = self._project, self._project.settings
        prefix = site_prefix(settings.prefix)
        branch = project.branch(settings.pages_branch, settings.pages_remote)

        def plan() -> Edit:
            # The results are fetched after the branch's tip, on every attempt. So they are at least as new
            # as those of any site that this one can replace.
            site = SiteBranch(branch, prefix, self._options.overwrite)
            if MARKER in branch.files or branch.label == project.store.branch.label:
                raise InputError(
                    f"The {branch.label} is for results. Give the site another, with --pages-branch."
                )
            files = self._build(site.reusable(_is_reusable), branch.label)
            if self._options.rewrite:
                check_may_rewrite(project, branch)
            if self._options.folder:
                files = self._kept = list(files)
            return site.edit(files, self._options.rewrite)

        if not branch.update(plan):
            return f"The {branch.label} already has this site."
        return f"Published to {branch.label}{f': {settings.site.url}' if settings.site.url else '.'}"

    def to_folder(self, folder: SiteFolder) -> str:
        is_new = not folder.path.exists()
        folder.write(self._kept or self._build(folder.reusable(_is_reusable), str(folder.path)))
        if is_new and folder.path == self._project.root / Settings().html_dir:
            (folder.path / ".gitignore").write_text("*\n", encoding="utf-8")
        return f"Open {(folder.path / 'index.html').as_uri()}"

    def _build(self, old_site: Mapping[str, bytes | None], where: str) -> SiteFiles:
        project = self._project
        # git fetches in the background while Python does what needs no data.
        with ThreadPoolExecutor(1) as background:
            fetching = background.submit(
                _fetch, project, everything=not (old_site or self._options.commit_range)
            )
            from benchpages.operations.publishing.contents import Contents
            from benchpages.site.rendering import compile_templates

            compile_templates()
            fetching.result()
        # A snapshot has one file for the labels, and more only if it has runs.
        if len(old_site) > 1 and project.store.branch.tip is None and not self._options.overwrite:
            raise InputError(
                f"There is no {project.store.branch.label}, so an empty site would replace the one in "
                f"{where}. Check --remote and --results-branch, or give --overwrite."
            )
        contents = Contents(project, self._options.commit_range, old_site)
        self.summary = contents.summary()
        return _weighed(contents.files())


def _is_reusable(name: str) -> bool:
    return name.startswith(SNAPSHOT)


def _fetch(project: Project, everything: bool) -> None:
    project.refresh()
    store = project.store
    runs = store.listing.runs if everything else []
    with ThreadPoolExecutor(1) as background:
        graph = background.submit(project.graph, None, store.commits)
        store.branch.download(next(iter(in_fetches([run.blob for run in runs])), ()))
        graph.result()


def _weighed(files: SiteFiles) -> Iterator[tuple[str, bytes]]:
    count = size = 0
    for name, data in files:
        count, size = count + 1, size + len(data)
        yield name, data
    warn_near_limits(count, size)
