"""What every table of the config has in common."""

from typing import Annotated

from msgspec import Meta, Struct


class Section(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A table of the config. A misspelt key is an error."""


def about(description: str) -> Meta:
    """Annotates a key with its description, for the manual's reference."""
    return Meta(description=description)


Share = Annotated[float, Meta(ge=0, le=100)]
