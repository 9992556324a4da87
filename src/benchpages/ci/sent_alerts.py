"""The record of what a webhook was sent, on a branch of its own.

A chat cannot be asked what it has, so jobs agree through git: a job claims an event by a push, sends it, and
then confirms or gives up its claim. Of two jobs that race, only one push succeeds.
"""

import logging
import time
from collections.abc import Callable, Sequence
from typing import TypeVar
from uuid import uuid4

import msgspec

from benchpages.analysis.findings import Event
from benchpages.ci.alerts import Marker
from benchpages.errors import InputError, RemoteError
from benchpages.git.branch import Edit, RemoteBranch
from benchpages.history.model import History

log = logging.getLogger(__name__)

FILE, CONFIRMATIONS_FILE = "benchpages-alerts.jsonl", "benchpages-confirmations.jsonl"
# A claim that is this old is of a job that was killed.
SECONDS_CLAIMED = 1800

T = TypeVar("T")


class _Entry(msgspec.Struct, omit_defaults=True):
    event: Marker
    # Both are empty once it is sent.
    claim: str = ""
    claimed_at: int = 0


def send_once(
    branch: RemoteBranch, history: History, events: list[Event], send: Callable[[Event], None]
) -> int:
    """Returns how many were sent. What `send` fails on is left for the next job."""
    if not events:
        return 0
    claim, now = uuid4().hex, int(time.time())
    claimed: list[Event] = []
    sent: list[Marker] = []

    def claiming() -> Edit | None:
        # This job's own claim is there if its push worked and the answer was lost.
        entries = [e for e in read_record(branch, FILE, _Entry) if e.claim != claim]
        entries = [e for e in entries if not e.claim or now - e.claimed_at < SECONDS_CLAIMED]
        claimed[:] = (one for one in events if not any(e.event.is_about(one, history) for e in entries))
        mine = [_Entry(Marker.of(event), claim, now) for event in claimed]
        return record_edit("Claim alerts", FILE, entries + mine) if mine else None

    def settling() -> Edit:
        entries = read_record(branch, FILE, _Entry)
        others = [entry for entry in entries if entry.claim != claim and entry.event not in sent]
        return record_edit("Record the alerts that were sent", FILE, [*others, *map(_Entry, sent)])

    branch.update(claiming)
    if not claimed:
        return 0
    try:
        for event in claimed:
            send(event)
            sent.append(Marker.of(event))
    except RemoteError as error:
        log.warning(f"The webhook failed: {error}. What it has not got is sent by the next job.")
    finally:
        branch.update(settling)
    return len(sent)


def read_record(branch: RemoteBranch, file: str, entry: type[T]) -> list[T]:
    if branch.tip and not any(name in branch.files for name in (FILE, CONFIRMATIONS_FILE)):
        raise InputError(f"The {branch.label} is needed for the alerts, and holds other files. Rename it.")
    try:
        return msgspec.json.Decoder(entry).decode_lines(branch.read_file(file) or b"")
    except msgspec.DecodeError as error:
        raise InputError(
            f"{file} on the {branch.label} is damaged ({error}). Revert it, or delete the branch."
        ) from error


def record_edit(message: str, file: str, entries: Sequence[object]) -> Edit:
    return Edit(message, [(file, msgspec.json.Encoder().encode_lines(entries))])
