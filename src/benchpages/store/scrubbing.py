"""Taking passwords and tokens out of runs: before they are stored, and when older ones are read."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from benchpages.model import Definition, Result, Run
from benchpages.text import may_hold_secrets, without_credentials, without_secrets

T = TypeVar("T")


def scrubbed(run: Run) -> Run:
    """Returns the same object if it holds no secret, so `is` tells whether anything was removed."""
    results = _scrubbed(run.results)
    header = replace(run, results=())
    clean = _scrubbed(header)
    # In `env`, a URL also loses a user name with no password. Otherwise each user would get separate series.
    env = {key: without_credentials(value) for key, value in clean.env.items()}
    if results is run.results and clean is header and env == run.env:
        return run
    return replace(clean, env=env, results=results if results is run.results else _told_apart(results))


def scrubbed_definitions(definitions: Mapping[str, Definition]) -> Mapping[str, Definition]:
    """Returns the same object if it holds no secret, so `is` tells whether anything was removed."""
    return _scrubbed(definitions)


def _scrubbed(value: T) -> T:
    # Few runs hold a URL at all, and this finds that out much faster than a walk through every result.
    if not may_hold_secrets(msgspec.msgpack.encode(value)):
        return value
    clean: T = _walked(value)
    return value if clean == value else clean


def _walked(value: Any) -> Any:
    """Every text in the value is scrubbed, so a new field of a run needs no change here."""
    if isinstance(value, str):
        return without_secrets(value)
    if isinstance(value, Mapping):
        return {_walked(key): _walked(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_walked, value))
    if isinstance(value, msgspec.Struct):
        return replace(value, **{name: _walked(getattr(value, name)) for name in value.__struct_fields__})
    return value


def _told_apart(results: tuple[Result, ...]) -> tuple[Result, ...]:
    """Results that differed only in their credentials are numbered, so that each stays a series."""
    seen: Counter[object] = Counter()
    numbered = []
    for result in results:
        key = result.benchmark, result.metric, frozenset(result.params.items())
        seen[key] += 1
        numbered.append(result if seen[key] == 1 else replace(result, benchmark=f"{key[0]} #{seen[key]}"))
    return tuple(numbered)
