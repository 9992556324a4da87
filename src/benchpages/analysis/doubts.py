"""Which rows of a comparison are still in doubt, and what fails a job."""

from typing import NamedTuple

from benchpages.analysis.compare import WITHIN_NOISE
from benchpages.analysis.findings import passes_threshold
from benchpages.analysis.verdicts import Comparison, Row

# No gate should miss a slowdown of this share. Fresh rounds can show one that a history's noise would hide.
NEVER_MISSED = 0.25


def is_in_doubt(row: Row) -> bool:
    """A row that may raise no alert is inconclusive too, and no measuring would change that."""
    return row.verdict == "inconclusive" and not row.muted


def is_suspect(row: Row) -> bool:
    """Whether measuring both sides again could change what the gate says of it."""
    is_regression = row.verdict == "regression" and row.fails_gate
    return row.comparable and (is_in_doubt(row) or is_regression or _noise_may_hide_much(row))


def _noise_may_hide_much(row: Row) -> bool:
    if row.reason != WITHIN_NOISE or row.muted or row.before is None or row.after is None:
        return False
    is_blind = row.noise is None or row.noise > NEVER_MISSED
    return is_blind and row.worse and passes_threshold(row.before, row.after, NEVER_MISSED)


class Gate(NamedTuple):
    """`--fail-on-regression` and `--fail-on-inconclusive`."""

    on_regression: bool
    on_inconclusive: bool

    def stops(self, comparison: Comparison) -> bool:
        """A job that fails on a doubt fails on a certain regression too."""
        in_doubt = self.on_inconclusive and any(map(is_in_doubt, comparison.rows))
        return any(self) and (in_doubt or comparison.fails_gate)
