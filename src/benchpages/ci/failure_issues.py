"""One issue for each commit at which benchmarks began to fail on the main branch, until they run again."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass

from benchpages.analysis.findings import Failure
from benchpages.ci.alerts import MAX_SERIES_MARKED, NEW_FOR_COMMITS, series_hashes
from benchpages.ci.comments import keep_comment
from benchpages.ci.hosts import Host, Issue, Post
from benchpages.ci.issues import CLOCK_SLACK
from benchpages.history.model import History
from benchpages.reports.changes import failure_markdown
from benchpages.reports.wording import short
from benchpages.text import counted

log = logging.getLogger(__name__)

_MARKER = re.compile(r"<!-- benchpages:failure ([0-9a-f]+) ([0-9a-f,]*) -->")
# An open issue that ends in this was reopened by a person, and is left as it is.
_CLOSED_BY_US = "<!-- benchpages:closed -->"


def new_failures(history: History, failures: list[Failure]) -> list[Failure]:
    """Turning alerts on raises none for what has been failing for years."""
    measured = [commit.position for commit in history.commits if commit.place == "line"]
    oldest = min(measured[-NEW_FOR_COMMITS:], default=0)
    return [failure for failure in failures if failure.commit.position >= oldest]


def failure_issue(failure: Failure, site_url: str) -> Issue:
    """Its title holds none of the user's text: GitHub acts on mentions in titles too."""
    hashes = ",".join(series_hashes(failure.reasons)[:MAX_SERIES_MARKED])
    marker = f"<!-- benchpages:failure {failure.commit.sha} {hashes} -->"
    title = f"{counted(len(failure.reasons), 'benchmark')} began to fail at {short(failure.commit.sha)}"
    return Issue(title, f"{marker}\n\n{failure_markdown(failure, site_url)}", [], [])


@dataclass
class FailureTracker:
    host: Host
    history: History
    failures: list[Failure]
    site_url: str

    def open_new(self) -> int:
        """Open an issue for each new failure that has none, open or closed. Returns how many."""
        missing = [one for one in new_failures(self.history, self.failures) if not self._issues_of(one)]
        for failure in missing:
            self._open(failure)
        return len(missing)

    def close_ended(self) -> int:
        """Returns how many. An issue of another branch or store is left open."""
        failing = {failure.commit.sha for failure in self.failures}
        ended = [
            post
            for post, commit, hashes in self._own(self.host.open_issues())
            if commit not in failing and _CLOSED_BY_US not in post.body and self._is_ours(commit, hashes)
        ]
        for post in ended:
            note = "These benchmarks run again, or were removed."
            keep_comment(self.host.on_issues(), post.id, "state", note)
            self.host.close_issue(post, True, f"{post.body}\n\n{_CLOSED_BY_US}")
            log.info(f"Closed {post.url}.")
        return len(ended)

    def _open(self, failure: Failure) -> None:
        issue = failure_issue(failure, self.site_url)
        self.host.add_issue(issue, lambda: self._issues_of(failure))
        found = self._issues_of(failure)
        log.info(f"Opened {found[0].url if found else 'an issue'}: {issue.title}")
        # Two jobs may have looked at the same moment.
        for extra in found[1:]:
            self.host.close_issue(extra, False, extra.body)

    def _is_ours(self, commit: str, hashes: list[str]) -> bool:
        known = series_hashes(series for table in self.history.tables for series in table.series)
        is_on_line = any(one.sha == commit for one in self.history.line)
        return is_on_line and not set(known).isdisjoint(hashes)

    def _issues_of(self, failure: Failure) -> list[Post]:
        posts = self.host.issues(failure.commit.date - CLOCK_SLACK)
        return [post for post, commit, _hashes in self._own(posts) if commit == failure.commit.sha]

    def _own(self, posts: Iterable[Post]) -> list[tuple[Post, str, list[str]]]:
        """Oldest first, each with its commit and the hashes of its series."""
        marked = ((post, _MARKER.match(post.body)) for post in sorted(posts, key=lambda post: post.id))
        return [
            (post, found[1], found[2].split(","))
            for post, found in marked
            if found and self.host.is_own(post)
        ]
