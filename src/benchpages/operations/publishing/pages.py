"""A site on a branch that may hold other files too."""

from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from benchpages.errors import InputError
from benchpages.git.branch import Edit, RemoteBranch
from benchpages.operations.publishing.manifest import (
    MANIFEST,
    SiteFiles,
    decode_manifest,
    encode_manifest,
    is_plain_path,
    not_ours,
)

COMMIT_MESSAGE = "Publish the benchmarks' site"


def site_prefix(prefix: str) -> str:
    """Empty, or ending in a slash."""
    folder = prefix.removeprefix("./").strip("/")
    if folder in ("", "."):
        return ""
    if not is_plain_path(folder):
        raise InputError(f"--prefix {prefix}: is no plain folder on the branch. Write it like `dev/bench`.")
    return f"{folder}/"


class SiteBranch:
    """The site at the tip that was fetched last."""

    def __init__(self, branch: RemoteBranch, prefix: str, overwrite: bool) -> None:
        self._branch, self._prefix = branch, prefix
        owned = decode_manifest(branch.read_file(prefix + MANIFEST), branch.label)
        self._owned = owned or {}
        self._overwrite = overwrite or owned is None
        self._folders = {path[:end] for path in branch.files for end, c in enumerate(path) if c == "/"}

    def reusable(self, wanted: Callable[[str], bool]) -> dict[str, bytes | None]:
        """The old site's wanted files; None for each that is not as it was written."""
        names = list(filter(wanted, self._owned))
        sound = [name for name in names if self._branch.files.get(self._prefix + name) == self._owned[name]]
        contents = self._branch.read([self._owned[name] for name in sound])
        return dict.fromkeys(names) | {name: data for data, name in zip(contents, sound, strict=True)}

    def edit(self, files: SiteFiles, drop_history: bool) -> Edit:
        return Edit(COMMIT_MESSAGE, self._changes(files), drop_history)

    def _changes(self, files: SiteFiles) -> Iterator[tuple[str, bytes | None]]:
        if self._branch.tip is None:
            # Only on a new branch: a shared one may rely on Jekyll.
            yield ".nojekyll", b""
        written = {}
        for name, data in files:
            self._check_is_free(name)
            written[name] = self._branch.repository.blob_id(data)
            yield self._prefix + name, data
        for name in sorted(self._owned.keys() - written.keys()):
            yield self._prefix + name, None
        yield self._prefix + MANIFEST, encode_manifest(written)

    def _check_is_free(self, name: str) -> None:
        if self._overwrite or name in self._owned:
            return
        path = self._prefix + name
        for taken in (path, *map(str, PurePosixPath(path).parents)):
            if taken in self._branch.files or path in self._folders:
                raise not_ours(taken, self._branch.label, "--prefix benchmarks")
