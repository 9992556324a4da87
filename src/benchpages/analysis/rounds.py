"""Compare two commits that were measured in turn on one machine, so that no runner stands between them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec

from benchpages.analysis.compare import STAND_INS, Comparer, as_side, by_threshold
from benchpages.analysis.findings import ratio_of
from benchpages.analysis.robust import Ints
from benchpages.analysis.two_sample import Round, contrast
from benchpages.analysis.verdicts import Comparison, Row
from benchpages.config.settings import Settings
from benchpages.history.build import history_of_runs
from benchpages.history.model import OK
from benchpages.model import Run, is_timing

# The share of comparisons with no change that noise may fail. Each series gets an equal part of it.
FALSE_ALARMS = 0.01
# The rounds are tested up to twelve times as more come. The tests share most of their data, so they count as
# fewer.
LOOKS = 8
UNSETTLED = "its rounds scatter too much to tell; more --rounds would"


def compare_rounds(
    base: Sequence[Run],
    head: Sequence[Run],
    settings: Settings,
    *,
    names: tuple[str, str],
    factor: float | None = None,
    use_stats: bool = True,
) -> Comparison:
    """Each run is one round of its side. `names` label the two sides."""
    # Rounds with equal values are repetitions, not copies of one run.
    runs = [*as_side(base, 0), *as_side(head, 1)]
    runs = [msgspec.structs.replace(run, fingerprint=str(index)) for index, run in enumerate(runs)]
    found = _RoundsComparer(history_of_runs(runs, settings), settings, factor, use_stats).compare(*STAND_INS)
    return replace(found, base=names[0], head=names[1])


class _RoundsComparer(Comparer):
    def _judged(
        self, index: int, rows: list[Row], numbers: Ints, sides: tuple[int, int], until: int | None
    ) -> Iterator[Row]:
        table, rules = self._history.tables[index], self._rules[index]
        rounds: dict[tuple[int, int], list[Round]] = defaultdict(list)
        for run in table.runs:
            ok = run.figures.status == OK
            measured = (array[ok].tolist() for array in (run.rows, run.figures.values, run.figures.fastest))
            for number, value, fastest in zip(*measured, strict=True):
                rounds[number, run.column].append(Round(value, float(f"{fastest:.7g}")))
        chance = FALSE_ALARMS / LOOKS / self._history.series_measured.max() if self._use_stats else 2
        for row, number in zip(rows, numbers.tolist(), strict=True):
            if not row.comparable:
                yield row
                continue
            before, after = (rounds[number, side] for side in sides)
            found = contrast(
                before,
                after,
                rules.threshold[number],
                chance,
                higher_is_better=row.better == "higher",
                statistic=rules.statistic[number],
                exact=not is_timing(row.unit) and all(one.value.is_integer() for one in before + after),
            )
            row = replace(
                row, before=found.before, after=found.after, ratio=ratio_of(found.before, found.after)
            )
            if found.outcome == "unsettled":
                yield replace(row, verdict="inconclusive", reason=UNSETTLED)
            else:
                reason = (
                    "by the fastest samples, as other work disturbed the rest" if found.by_fastest else ""
                )
                yield by_threshold(replace(row, reason=reason), rules.threshold[number])
