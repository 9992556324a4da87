"""One issue for each new regression on the main branch, which is closed when the regression is over."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from benchpages.analysis.findings import Event
from benchpages.ci.alerts import Marker, headline, series_hashes
from benchpages.ci.api import Invalid
from benchpages.ci.comments import keep_comment
from benchpages.ci.hosts import Host, Issue, Post
from benchpages.config.settings import Settings
from benchpages.errors import RemoteError
from benchpages.history.model import History
from benchpages.reports import markdown
from benchpages.reports.changes import event_markdown
from benchpages.reports.explanation import culprits_markdown
from benchpages.reports.wording import SeriesNames, short

log = logging.getLogger(__name__)

# Commits' dates are their authors' clocks.
CLOCK_SLACK = 7 * 24 * 3600
# With more suspects than this, a list of their pull requests would point at nobody.
MAX_SUSPECTS_LINKED = 5
# The end of an issue that benchpages has closed. Without it, a closed issue was closed by a person; with it,
# an open one was reopened by a person. Both are left as they are.
_CLOSED_BY_US = "\n\n<!-- benchpages:closed -->"
_NOTES = {
    "recovered": "Recovered: these benchmarks are back at their earlier level.",
    "accepted": "Accepted: a rule of the config says that this regression will stay.",
    "withdrawn": "Withdrawn: with the runs and rules as they are now, no lasting regression is found here.",
}


def issue_for(event: Event, settings: Settings, pull_requests: Iterable[str] = ()) -> Issue:
    accept = markdown.code(f"benchpages accept {short(event.commit.sha)}")
    parts = [str(Marker.of(event)), event_markdown(event, site_url=settings.site.url)]
    if event.culprits:
        parts.append(culprits_markdown(event.culprits, SeriesNames(one.series for one in event.changes)))
    if links := " or ".join(pull_requests):
        parts.append(f"It came from {links}.")
    parts.append(f"If this is a price worth paying, {accept} writes the rule that says so.")
    labels, assignees = (_from_rules(event, settings, key) for key in ("labels", "assignees"))
    return Issue(headline(event), "\n\n".join(parts), labels, [name.removeprefix("@") for name in assignees])


def _from_rules(event: Event, settings: Settings, key: str) -> list[str]:
    """For each series the last rule holds, and the issue gets the names of all its series."""
    rules = [rule for rule in reversed(settings.benchmark_rules) if getattr(rule, key) is not None]
    chosen = (next((r for r in rules if r.selects(one.series)), None) for one in event.open_regressions)
    return list(dict.fromkeys(name for rule in chosen if rule for name in getattr(rule, key)))


@dataclass
class IssueTracker:
    host: Host
    history: History
    events: list[Event]
    settings: Settings

    def open_new(self, events: list[Event]) -> int:
        """Open an issue for each of these events that has none, open or closed. Returns how many."""
        if not events:
            return 0
        since = min(event.before_commit.date for event in events) - CLOCK_SLACK
        known, opened = self._own(self.host.issues(since)), 0
        for event in events:
            about = [post for post, marker in known if marker.is_about(event, self.history)]
            if not about:
                self._open(event, since)
                opened += 1
            elif not any(post.is_open for post in about) and _CLOSED_BY_US.strip() in about[0].body:
                self.host.reopen_issue(about[0], about[0].body.replace(_CLOSED_BY_US.strip(), "").rstrip())
                self._note(about[0], "Reopened: the regression is open again.")
                opened += 1
        return opened

    def close_ended(self) -> int:
        """Returns how many."""
        closed = 0
        for post, marker in self._own(self.host.open_issues()):
            if _CLOSED_BY_US.strip() not in post.body and (endings := self._endings(marker)):
                self._note(post, "\n\n".join(_NOTES[ending] for ending in endings))
                self.host.close_issue(post, "recovered" in endings, post.body + _CLOSED_BY_US)
                log.info(f"Closed {post.url}: {', '.join(endings)}.")
                closed += 1
        return closed

    def _endings(self, marker: Marker) -> list[str]:
        """Empty while a regression is open, and for an issue of another branch or store."""
        position = self.history.position(marker.commit)
        is_on_line = position is not None and self.history.line[position].sha == marker.commit
        if not is_on_line or self._series.isdisjoint(marker.series):
            return []
        about = (event for event in self.events if marker.is_about(event, self.history))
        states = {change.state for event in about for change in event.regressions}
        return [] if "open" in states else sorted(states) or ["withdrawn"]

    @cached_property
    def _series(self) -> set[str]:
        return set(series_hashes(series for table in self.history.tables for series in table.series))

    def _own(self, posts: Iterable[Post]) -> list[tuple[Post, Marker]]:
        """Oldest first."""
        marked = ((post, Marker.at_start_of(post.body)) for post in sorted(posts, key=lambda post: post.id))
        return [(post, marker) for post, marker in marked if marker and self.host.is_own(post)]

    def _open(self, event: Event, since: int) -> None:
        def copies() -> list[Post]:
            return [post for post, marker in self._own(self.host.issues(since)) if marker == Marker.of(event)]

        issue = issue_for(event, self.settings, self._pull_requests(event))
        room = self.host.longest_text - len(_CLOSED_BY_US)
        issue = issue._replace(body=issue.body.encode()[:room].decode(errors="ignore"))
        try:
            self.host.add_issue(issue, copies)
        except Invalid as error:
            if not (issue.labels or issue.assignees):
                raise
            log.warning(f"The issue gets no labels or assignees: {error}. Check the names in the rules.")
            self.host.add_issue(issue._replace(labels=[], assignees=[]), copies)
        found = copies()
        log.info(f"Opened {found[0].url if found else 'an issue'}: {issue.title}")
        # Two jobs may have looked at the same moment.
        for extra in found[1:]:
            self.host.close_issue(extra, False, extra.body)

    def _pull_requests(self, event: Event) -> list[str]:
        suspects = self.history.line[event.before_commit.position + 1 : event.commit.position + 1]
        if len(suspects) > MAX_SUSPECTS_LINKED:
            return []
        try:
            return list(dict.fromkeys(link for one in suspects for link in self.host.merged_by(one.sha)))
        except RemoteError as error:
            log.warning(f"The issue links no pull request: {error}. On GitHub, give `pull-requests: read`.")
            return []

    def _note(self, issue: Post, text: str) -> None:
        keep_comment(self.host.on_issues(), issue.id, "state", text)
