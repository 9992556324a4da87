"""A repository's branches and tags, as `ls-remote` and `show-ref` list them."""

from typing import NamedTuple

HEADS, TAGS = "refs/heads/", "refs/tags/"


class Refs(NamedTuple):
    """Each maps a short name to the commit that it leads to."""

    branches: dict[str, str]
    tags: dict[str, str]


def parse_listing(listing: bytes) -> dict[str, str]:
    """From a full ref name to its object. An annotated tag is followed to its end, through other tags too."""
    lines = (line.decode(errors="replace").split(None, 1) for line in listing.splitlines())
    # git lists a tag's final target right after the tag, as `name^{}`.
    return {ref.removesuffix("^{}"): target for target, ref in lines}


def under(prefix: str, refs: dict[str, str]) -> dict[str, str]:
    return {ref.removeprefix(prefix): target for ref, target in refs.items() if ref.startswith(prefix)}
