"""The order in which two commits are measured in turn."""

from collections.abc import Iterator


def interleaved(rounds: int, first: int = 0) -> Iterator[int]:
    """0 1, 1 0, 0 1: drift falls on both sides alike, and the sides change least often."""
    for number in range(first, first + rounds):
        yield from (1, 0) if number % 2 else (0, 1)
