"""Which rows of a comparison are still in doubt, and what fails a job."""

from typing import NamedTuple

from benchpages.analysis.policy import MUTED, NO_DIRECTION
from benchpages.analysis.verdicts import Comparison, Row


def is_in_doubt(row: Row) -> bool:
    """A row that may raise no alert is inconclusive too, and no measuring would change that."""
    return row.verdict == "inconclusive" and row.reason not in (MUTED, NO_DIRECTION)


def is_suspect(row: Row) -> bool:
    """Whether measuring both sides again could change what the gate says of it."""
    return row.comparable and (is_in_doubt(row) or (row.verdict == "regression" and row.fails_gate))


class Gate(NamedTuple):
    """`--fail-on-regression` and `--fail-on-inconclusive`."""

    on_regression: bool
    on_inconclusive: bool

    def stops(self, comparison: Comparison) -> bool:
        """A job that fails on a doubt fails on a certain regression too."""
        in_doubt = self.on_inconclusive and any(map(is_in_doubt, comparison.rows))
        return any(self) and (in_doubt or comparison.fails_gate)
