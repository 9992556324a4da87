"""What is taken out of a new run before it is stored or shown: secrets, and impossible dates."""

import logging
from collections.abc import Mapping

from benchpages.model import Definition, Run, Submission
from benchpages.store.codec import with_possible_dates
from benchpages.store.scrubbing import scrubbed, scrubbed_definitions

log = logging.getLogger(__name__)

SECRET_REMOVED = "has a URL with credentials, which are left out. Keep them out of names, params and env."
_DATE_REMOVED = "has a date before 1970 or in the far future, which is left out. Its results are kept."


class Admission:
    """Warns once of each kind of removal, however many files need it."""

    def __init__(self) -> None:
        self._warned: set[str] = set()

    def admit(self, submission: Submission) -> Run:
        clean = scrubbed(submission.run)
        if clean is not submission.run:
            self._warn(submission, SECRET_REMOVED)
        if (dated := with_possible_dates(clean)) is not clean:
            self._warn(submission, _DATE_REMOVED)
        return dated

    def admit_definitions(self, submission: Submission) -> Mapping[str, Definition]:
        if (clean := scrubbed_definitions(submission.definitions)) is not submission.definitions:
            self._warn(submission, SECRET_REMOVED)
        return clean

    def _warn(self, submission: Submission, removal: str) -> None:
        if removal not in self._warned:
            self._warned.add(removal)
            log.warning(f"{submission.origin}: {removal}")
