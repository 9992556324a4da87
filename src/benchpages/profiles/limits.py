"""Limits on a profile. Each is far above real use, so that a wrong file gets a quick refusal."""

# Unpacked. The binary formats are dense: a profile of Go's compiler is about 1 MiB.
MAX_TEXT_BYTES = 128 * 2**20
MAX_BINARY_BYTES = 16 * 2**20
MAX_DEPTH = 10_000
# Of distinct paths of calls, or of pairs of a caller and a callee.
MAX_FRAMES = 1_000_000
# Of all stacks' lengths together. A format that numbers a stack's parts can spell many in few bytes.
MAX_STEPS = 30_000_000


class UnreadableError(Exception):
    """A profile is damaged or past a limit. The text completes "this file ..."."""
