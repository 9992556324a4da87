"""The events that the page of changes lists, with their suspects and the rules that accept them."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from benchpages import ratios
from benchpages.analysis.events import worst_first
from benchpages.analysis.findings import Analysis, Change, rounded
from benchpages.analysis.policy import RULE_HASH_LENGTH, toml_rule
from benchpages.config.rules import exact_pattern
from benchpages.history.model import History
from benchpages.site.data.files import Writing, write_data
from benchpages.site.data.sheets import Sheet
from benchpages.site.events import (
    Notice,
    SiteEvent,
    breaks_in,
    events_of,
    failures_of,
    host_changes,
    values_around,
)
from benchpages.site.views.profile import FlameGraph, FlameGraphs

MOST_SUSPECTS = 25
POINTS_AROUND = 30


def write_changes(
    history: History, analysis: Analysis, sheets: list[Sheet], graphs: FlameGraphs
) -> Writing[str]:
    """Newest first."""
    notices = [*failures_of(sheets), *breaks_in(sheets), *host_changes(history, analysis)]
    events: list[dict[str, Any]] = [
        *_of_changes(history, analysis, sheets, graphs),
        *_of_notices(notices, sheets),
    ]
    return write_data(
        "found", "changes", sorted(events, key=lambda one: (-one["at"], -one.get("measuredAt", 0)))
    )


def step_of(history: History, change: Change, unconfirmed: bool) -> dict[str, object]:
    return {
        "from": history.commit_index[change.before_commit.sha],
        "at": history.commit_index[change.commit.sha],
        "before": change.before,
        "after": change.after,
        "ratio": change.ratio,
        "text": ratios.ratio_in_words(change.ratio, change.verdict == "regression", change.unit),
        "verdict": change.verdict,
        "state": "unconfirmed" if unconfirmed else change.state,
        "confidence": round(change.confidence, 2),
        "gradual": change.gradual,
        "otherRunners": change.other_runners,
        **({"idle": change.idle} if change.idle else {}),
        **(
            {}
            if change.back_to is None
            else {"backTo": change.back_to, "sizeLeft": rounded(min(change.size_left, 99))}
        ),
    }


def _of_changes(
    history: History, analysis: Analysis, sheets: list[Sheet], graphs: FlameGraphs
) -> Iterator[dict[str, object]]:
    ranked = sorted((*analysis.changes, *analysis.unconfirmed), key=worst_first)
    ranks = {id(change): rank for rank, change in enumerate(ranked)}
    regressions = defaultdict(list)
    for change in analysis.changes:
        if (change.verdict, change.state) == ("regression", "open"):
            regressions[change.series.benchmark].append(change)
    for event in events_of(analysis):
        before, last = event.span
        first = max(before.position + 1, last.position + 1 - MOST_SUSPECTS)
        yield {
            "at": history.commit_index[event.commit.sha],
            "note": event.note,
            **({"measuredAt": event.date} if event.idle else {}),
            "packages": list(map(str, event.packages)),
            "suspects": [
                (one.position, one.sha, one.subject) for one in history.line[first : last.position + 1]
            ],
            "acceptance": _acceptance(event, regressions, ranks),
            "changes": [
                _named(sheets, change.table, change.row)
                | step_of(history, change, event.unconfirmed)
                | _small_chart(history, change)
                | {
                    "kind": event.kind_of(change),
                    "unit": sheets[change.table].table.shown_unit(change.row, change.unit),
                    "rank": ranks[id(change)],
                    "percent": ratios.stated_percent(change.ratio),
                }
                | _flame_graph(graphs.of(change))
                for change in event.changes
            ],
        }


def _small_chart(history: History, change: Change) -> dict[str, object]:
    """The tiles have one point a commit, so they cannot show a step among one commit's runs."""
    if not change.idle:
        return {}
    values, joint = values_around(history, change, POINTS_AROUND)
    return {"around": {"values": [rounded(value, 4) for value in values.tolist()], "joint": joint}}


def _flame_graph(graph: FlameGraph | None) -> dict[str, object]:
    return {"flameGraph": (graph.base.sha, graph.head.sha, graph.function, graph.gain)} if graph else {}


def _acceptance(event: SiteEvent, regressions: dict[str, list[Change]], ranks: dict[int, int]) -> object:
    """For each benchmark: its rule, the option that writes it, and the ranks of all that it accepts."""
    names = dict.fromkeys(
        one.series.benchmark for one in event.changes if event.kind_of(one) in ("open", "ended")
    )
    commit, position = event.commit.sha[:RULE_HASH_LENGTH], event.commit.position
    return names and {
        "command": f"benchpages accept {commit}",
        "rules": [
            {
                "benchmark": name,
                "rule": toml_rule("accept", {"commit": commit, "benchmark": exact_pattern(name)}),
                "option": f"--benchmark={shlex.quote(exact_pattern(name))}",
                "reach": [
                    ranks[id(one)]
                    for one in regressions[name]
                    if one.before_commit.position < position <= one.commit.position
                    or one.commit == event.commit
                ],
            }
            for name in names
        ],
    }


def _of_notices(notices: list[Notice], sheets: list[Sheet]) -> Iterator[dict[str, object]]:
    groups = defaultdict(list)
    for notice in notices:
        # The reason of a break heads its event. That of a failed run or of new hardware is a row.
        groups[notice.commit, notice.kind, notice.reason if notice.kind == "break" else ""].append(notice)
    for (commit, kind, note), found in groups.items():
        rows = [
            {"kind": kind, "at": commit}
            | (
                {"table": one.table, "reason": one.reason}
                if one.row is None
                else _named(sheets, one.table, one.row)
            )
            for one in found
        ]
        yield {"at": commit, "note": note, "changes": rows}


def _named(sheets: list[Sheet], table: int, row: int) -> dict[str, object]:
    benchmark, params, metric, *_ = sheets[table].table.series[row]
    return {
        "benchmark": benchmark,
        "params": params,
        "metric": metric,
        "table": table,
        "slot": sheets[table].slots[row],
    }
