"""What else changed between two runs: the packages that were installed, and the harness's own tools."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from benchpages.model import RunHeader

# Finds lists of packages by the names that runs know them by. One that is not found is left out.
PackageLists = Callable[[Iterable[str]], Mapping[str, Mapping[str, str]]]
RunPair = tuple[RunHeader, RunHeader]


@dataclass(frozen=True)
class PackageChange:
    """A version is None on the side that lacks the package."""

    name: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        if self.before and self.after:
            return f"{self.name} {self.before} → {self.after}"
        return f"{self.name} {self.after} (added)" if self.after else f"{self.name} {self.before} (removed)"


def package_changes(pairs: Sequence[RunPair], lists: PackageLists) -> list[tuple[PackageChange, ...]]:
    """For each pair of runs. Only the lists that differ within a pair are looked up."""
    names = {(old.packages, new.packages) for old, new in pairs}
    names = {both for both in names if all(both) and both[0] != both[1]}
    found = lists({name for both in names for name in both}) if names else {}
    listed = {
        (old, new): _differences(found[old], found[new]) for old, new in names if found.keys() >= {old, new}
    }
    # Thousands of series may have changed between the same two runs.
    distinct = {(id(old), id(new)): (old, new) for old, new in pairs}
    changes = {
        key: joined([*listed.get((old.packages, new.packages), ()), *_of_tools(old, new)])
        for key, (old, new) in distinct.items()
    }
    return [changes[id(old), id(new)] for old, new in pairs]


def between_sides(
    before: Iterable[RunHeader], after: Iterable[RunHeader], lists: PackageLists
) -> tuple[PackageChange, ...]:
    """Of two commits: between the newest runs of each machine, environment and harness that both have."""
    old, new = telling_runs(before), telling_runs(after)
    pairs = [(old[job], new[job]) for job in old if job in new]
    return joined(change for changes in package_changes(pairs, lists) for change in changes)


def joined(changes: Iterable[PackageChange]) -> tuple[PackageChange, ...]:
    """Each once. New versions come first, as they are likelier causes than what came or went with them."""
    return tuple(
        sorted(
            set(changes), key=lambda one: (not (one.before and one.after), package_key(one.name), str(one))
        )
    )


def telling_runs(runs: Iterable[RunHeader]) -> dict[object, RunHeader]:
    """Of one commit: the run that says what each machine, environment and harness had installed."""
    ordered = sorted(runs, key=lambda run: (bool(run.packages), run.measured_at or 0))
    return {(run.machine, frozenset(run.env.items()), run.harness): run for run in ordered}


def _of_tools(old: RunHeader, new: RunHeader) -> list[PackageChange]:
    """A tool that one side does not name was not recorded there, which is no sign that it was missing."""
    if old.tools == new.tools:
        return []
    return [change for change in _differences(old.tools, new.tools) if change.before and change.after]


def _differences(before: Mapping[str, str], after: Mapping[str, str]) -> list[PackageChange]:
    names = {package_key(name): name for name in (*before, *after)}
    old, new = ({package_key(name): version for name, version in side.items()} for side in (before, after))
    return [
        PackageChange(name, old.get(key), new.get(key))
        for key, name in names.items()
        if old.get(key) != new.get(key)
    ]


def package_key(name: str) -> str:
    """One version of pip prints `typing_extensions`, and another `typing-extensions`."""
    return re.sub(r"[-_.]+", "-", name).lower()
