"""The commits that a command's arguments name."""

import re
from collections.abc import Sequence

from benchpages.ci.job import current_job
from benchpages.errors import InputError
from benchpages.measure.lineage import Lineage
from benchpages.measure.selection import read_hash_file
from benchpages.project.project import Project

HASH_FILE = "HASHFILE:"


class Commits(Lineage):
    def __init__(self, project: Project) -> None:
        super().__init__(project.checkout, project.connect)
        self._project = project

    def resolve(self, revision: str) -> str:
        """A commit that exists, here or on the remote."""
        commit = self._resolve(revision)
        self.learn([commit])
        if commit not in self.nodes:
            raise InputError(f"`{revision}` is no commit of this repository or its remote. Push or fetch it.")
        return commit

    def select(self, arguments: Sequence[str]) -> list[str]:
        """Revisions and hash files in their own order, and each range newest first."""
        commits = []
        for argument in arguments:
            if argument.upper().startswith(HASH_FILE):
                commits += self._listed(argument[len(HASH_FILE) :])
            elif "..." in argument:
                raise InputError(f"`{argument}`: a range has two dots, as in v1.0..main.")
            elif ".." in argument:
                start, end = (self.resolve(side or "HEAD") for side in argument.split("..", 1))
                commits += self.between(start, end)
            else:
                commits.append(self.resolve(argument.removesuffix("^!")))
        return list(dict.fromkeys(commits))

    def _listed(self, path: str) -> list[str]:
        lines = read_hash_file(path)
        # A backfill may list thousands, and those that are here take one call in all.
        here = self._checkout.describe(word for word, _ in lines if re.fullmatch("[0-9a-f]{40,}", word))
        places = {}
        for word, place in lines:
            try:
                places[word if word in here else self._resolve(word)] = place
            except InputError as error:
                raise InputError(f"{place}: {error}") from error
        self.learn(places)
        for commit, place in places.items():
            if commit not in self.nodes:
                self.learn([commit])
            if commit not in self.nodes:
                raise InputError(
                    f"{place}: {commit} is no commit of this repository or its remote. Remove it."
                )
        return list(places)

    def _resolve(self, revision: str) -> str:
        remote, _, branch = revision.partition("/")
        own = self._checkout.project_remote
        # A job's checkout has the upstream project as `origin`, whichever fork a pull request comes from.
        if remote == "upstream" and own and remote not in self._checkout.remotes and branch:
            remote, revision = own, f"{own}/{branch}"
        # A runner that keeps its folder between jobs still has the branches as some earlier job left them.
        if remote == own and current_job() and (tip := self.published(branch)):
            return tip
        return self._project.resolve(revision)
