"""The summary of a pull request, in Markdown that fits a comment."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from benchpages.analysis.doubts import is_in_doubt
from benchpages.analysis.policy import RULE_HASH_LENGTH, bound_for, percent
from benchpages.analysis.verdicts import Row, worst_first
from benchpages.config.ci import DEFAULT_REPORT_NAME
from benchpages.config.rules import exact_pattern
from benchpages.config.site import SiteSettings
from benchpages.reports import markdown
from benchpages.reports.comparison import counts_text, rows_table
from benchpages.reports.echoes import without_echoes
from benchpages.reports.explanation import culprits_markdown
from benchpages.reports.packages import packages_markdown
from benchpages.reports.pull_request_data import Base, Report
from benchpages.reports.wording import SeriesNames, short
from benchpages.text import counted

# In each table that is not folded.
ROWS_SHOWN = 10
# A saved report is not trusted to be brief.
MAX_BASES = MAX_NOTES = 10
MAX_NOTE_LENGTH = 500
MAX_ROW_LENGTH = 4000
# The `accept` command names up to this many benchmarks, each no longer than this.
MAX_NAMED, MAX_NAME_LENGTH = 8, 100
# Characters kept back for headings, table heads and the line that says what was cut.
FRAME_LENGTH = 6000

_MAY_HAVE_DIED = (
    "Some benchmarks of the base have no result. If they were not removed on purpose, read the "
    "harness's log: some harnesses leave out a benchmark that dies."
)
_KINDS = ("Run time", "Throughput", "Memory", "Compile time", "Size", "Other metrics")
_GROUPS = {
    "failed": "Newly failing",
    "regression": "Regressions",
    "inconclusive": "In doubt",
    "removed": "No longer measured",
    "accepted": "Accepted regressions",
    "improvement": "Improvements",
}


def summary(report: Report, site: SiteSettings, limit: int) -> str:
    """At most `limit` bytes, and so characters: the least important rows give way."""
    report = replace(report, rows=without_echoes(report.rows))
    head = "\n\n".join(_opening(report, site))
    rows = sorted(report.rows, key=lambda row: (not row.fails_gate, not _group(row), worst_first(row)))
    names = SeriesNames(row.series for row in rows)
    advice = [*filter(None, [culprits_markdown(report.culprits, names)]), *_how_to_accept(report)]
    kept = _fitting(rows, names, site.url, limit - len("".join([head, *advice]).encode()) - FRAME_LENGTH)
    parts = [head, *advice, *_kinds(rows, kept, names, site.url)]
    if rest := [row for row in kept if not _group(row)]:
        label = "Other benchmarks" if any(map(_group, rows)) else "All benchmarks"
        parts.append(markdown.folded(label, rows_table(rest, names, site.url)))
    if len(kept) < len(rows):
        worse = sum(row.fails_gate for row in rows) - sum(row.fails_gate for row in kept)
        parts.append(
            f"Cut to fit, worst first: {len(rows) - len(kept):,} of {len(rows):,} rows are left out"
            + (f", {worse:,} of them worse than the base." if worse else ".")
            + " The job's log has them all."
        )
    return "\n\n".join(parts)


def kind_of(row: Row) -> str:
    """A slower build and a slower program are different news."""
    metric = row.series.metric.lower()
    if row.unit == "s":
        return "Compile time" if re.search("compil|build|link", metric) else "Run time"
    if row.unit == "B":
        return "Memory" if re.search("mem|alloc|rss|heap|bytes", metric) else "Size"
    return "Throughput" if row.unit.endswith("/s") else "Other metrics"


def _group(row: Row) -> str:
    """Empty for the rows that are folded away."""
    if row.verdict == "inconclusive" and not is_in_doubt(row):
        return ""
    return _GROUPS.get("accepted" if row.accepted else row.verdict, "")


def _how_to_accept(report: Report) -> Iterator[str]:
    if any(row.over_budget for row in report.rows):
        yield "To move a budget, change the `max` or `min` of its rule on this branch."
    rows = [
        row for row in report.rows if row.verdict == "regression" and row.fails_gate and not row.over_budget
    ]
    if not rows:
        return
    words = ["benchpages", "accept", "HEAD" if report.pull_request else report.head[:RULE_HASH_LENGTH]]
    # What is in doubt here often proves a smaller share of the same cost, and would get an issue on main.
    doubts = [row for row in report.rows if is_in_doubt(row) and row.comparable and row.worse]
    names = sorted({row.series.benchmark for row in (*rows, *doubts)})
    # A code span would change other names, which then would match nothing.
    plain = all(name.isprintable() and "  " not in name and len(name) <= MAX_NAME_LENGTH for name in names)
    if plain and len(names) <= MAX_NAMED:
        words += (word for name in names for word in ("--benchmark", exact_pattern(name)))
    if (bound := bound_for(rows)) is not None:
        words += ["--up-to", percent(bound)]
    command = markdown.code(f'{shlex.join(words)} --reason "Why it is worth it"')
    yield f"To accept the regressions, run {command} on this branch, and commit the rule that it writes."


def _opening(report: Report, site: SiteSettings) -> Iterator[str]:
    title = "Benchmarks" + ("" if report.name == DEFAULT_REPORT_NAME else f" ({markdown.code(report.name)})")
    sides = _commit(report.head, site)
    if report.bases:
        sides += " against " + "; ".join(_base(base, site) for base in report.bases[:MAX_BASES])
    comparison = report.comparison
    counts = counts_text(comparison)
    charts = " " + markdown.link("Charts", site.url) if site.url else ""
    if not comparison.has_common_ground:
        yield f"**{title}: nothing was compared** for {sides}.{charts}"
    elif any(map(_group, report.rows)):
        yield f"### {title}: {counts}"
        yield f"{sides}.{charts}"
    else:
        news = "no clear change" if "inconclusive" in comparison.counts else "no change"
        yield f"**{title}: {news}** in {sides}: {counts}.{charts}"
    yield from (markdown.escape(note[:MAX_NOTE_LENGTH]) for note in report.notes[:MAX_NOTES])
    if "removed" in comparison.counts:
        yield _MAY_HAVE_DIED
    if report.packages and any(map(_group, report.rows)):
        yield packages_markdown(report.packages)


def _commit(commit: str, site: SiteSettings) -> str:
    return markdown.link(markdown.code(short(commit)), site.commit_url.replace("{commit}", commit))


def _base(base: Base, site: SiteSettings) -> str:
    text = _commit(base.commit, site)
    if base.distance:
        distance = counted(base.distance, "commit")
        text += f" (the nearest measured, {distance} before the base {_commit(base.true, site)})"
    return text + (f" on {markdown.code(base.machines[:100])}" if base.machines else "")


def _fitting(rows: list[Row], names: SeriesNames, site_url: str, room: int) -> list[Row]:
    frame, kept = len(rows_table([], names).encode()), []
    for row in rows:
        length = len(rows_table([row], names, site_url).encode()) - frame
        if length > MAX_ROW_LENGTH:
            continue
        if (room := room - length) < 0:
            break
        kept.append(row)
    return kept


def _kinds(rows: list[Row], kept: list[Row], names: SeriesNames, site_url: str) -> Iterator[str]:
    changed = {kind_of(row) for row in rows if _group(row)}
    shown = defaultdict(list)
    for row in kept:
        shown[kind_of(row), _group(row)].append(row)
    for kind in _KINDS:
        for group in _GROUPS.values():
            found = shown[kind, group]
            unfolded = len(found) if group == _GROUPS["inconclusive"] else ROWS_SHOWN
            if found:
                yield f"#### {kind}: {group.lower()}"
                yield rows_table(found[:unfolded], names, site_url)
            if more := found[unfolded:]:
                yield markdown.folded(f"{len(more):,} more", rows_table(more, names, site_url))
    quiet = {kind_of(row) for row in rows} - changed
    if changed and quiet:
        yield f"No clear change in {', '.join(kind.lower() for kind in _KINDS if kind in quiet)}."
