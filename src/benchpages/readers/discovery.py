"""From paths to checked submissions: find the files, tell their formats and read them."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from benchpages.errors import BenchpagesError, InputError
from benchpages.model import Submission
from benchpages.progress import track
from benchpages.readers.files import Files, files_in, standard_input
from benchpages.readers.registry import format_names, reader_named, readers
from benchpages.readers.source import Reader, Source
from benchpages.readers.validation import validated
from benchpages.text import counted

log = logging.getLogger(__name__)

SKIPPED_FILES_NAMED = 10
_EMPTY = "is empty. Check that the harness ran."
# Reports and pictures, of which Criterion writes thousands.
_NEVER_RESULTS = (".svg", ".png", ".jpg", ".pdf", ".html", ".css", ".md", ".zip")
# Keys of the JSON formats. Broken JSON that has one was meant to be results.
_RESULT_KEY = re.compile(
    r"""["'](?:benchmarks?|results|machine_info|commit_hash|context|jmhVersion|HostEnvironmentInfo|value"""
    r"""|BenchmarkTools|benchmark_scenarios|measurements|compilation_statistics|Action|point_estimate)["']\s*:""",
    re.IGNORECASE,
)


def read_paths(paths: Sequence[Path], input_format: str | None) -> Iterator[Submission]:
    """The runs in these files and folders, one file in memory at a time. `-` is standard input."""
    chosen = reader_named(input_format) if input_format else None
    files = Files()
    companion, found = None, False
    for path in dict.fromkeys(paths):
        if path.is_dir():
            listed = list(files_in(path))
            submissions = read_folder(
                str(path), map(files.open, track(listed, f"Reading {path}", len(listed))), chosen
            )
        else:
            companion = path
            submissions = read_file(standard_input() if path == Path("-") else files.open(path), chosen)
        for submission in submissions:
            found = True
            yield submission
    if companion and not found:
        raise InputError(f"{companion}: only accompanies results. Name their own files, or their folder.")


def read_file(source: Source, chosen: Reader | None = None) -> Iterator[Submission]:
    """A file that the user named. It must hold results, or accompany them as asv's machine.json does."""
    if not source.data.strip():
        raise source.error(_EMPTY)
    reader = chosen or _recognise(source, readers())
    if reader is None:
        raise _broken(source) or source.error(
            f"holds no results in a known format ({format_names()}). Check that the harness ran,"
            " or name the format with --input-format to see what is amiss."
        )
    yield from read_as(source, reader)


def read_folder(name: str, sources: Iterable[Source], chosen: Reader | None = None) -> Iterator[Submission]:
    """A folder's files: those that are no results are listed, and broken results are an error."""
    skipped, found = [], False
    parts: dict[str, list[Submission]] = defaultdict(list)
    for source in sources:
        if source.name.lower().endswith(_NEVER_RESULTS):
            skipped.append(source.name)
            continue
        reader = _recognise(source, [chosen] if chosen else readers())
        if reader is None:
            if error := _broken(source):
                raise error
            skipped.append(source.name)
            continue
        for submission in read_as(source, reader):
            found = True
            if reader.is_part(source):
                parts[reader.name].append(submission)
            else:
                yield submission
    for submissions in parts.values():
        results = (result for submission in submissions for result in submission.run.results)
        yield validated(Source(name, b"").submission(results, harness=submissions[0].run.harness))
    if skipped:
        _list_skipped(skipped)
    if not found:
        kind = f"{chosen.name} results" if chosen else "results"
        raise InputError(f"{name}: holds no {kind}. Check that the harness wrote its output there.")


def _recognise(source: Source, candidates: Iterable[Reader]) -> Reader | None:
    for reader in candidates:
        try:
            if reader.recognises(source):
                return reader
        except InputError:
            # The reader asked for the JSON of a file that has none.
            continue
        except Exception as error:
            raise _tripped(source, reader, error) from error
    return None


def read_as(source: Source, reader: Reader) -> Iterator[Submission]:
    """Checked submissions. Whatever the reader trips over becomes an InputError."""
    try:
        for submission in reader.read(source):
            yield validated(submission)
    except BenchpagesError:
        raise
    except Exception as error:
        raise _tripped(source, reader, error) from error


def _tripped(source: Source, reader: Reader, error: Exception) -> InputError:
    cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
    return source.error(
        f"cannot be read as {reader.name} results ({cause}). Give the file as the harness wrote it,"
        " or name its format with --input-format."
    )


def _broken(source: Source) -> InputError | None:
    """The error for a file that no reader knows, if it was meant to be results."""
    named_json = source.name.lower().endswith((".json", ".json.gz"))
    if not source.data.strip():
        return source.error(_EMPTY) if named_json else None
    if source.json_error and (named_json or _RESULT_KEY.search(source.text)):
        return source.broken_json()
    return None


def _list_skipped(names: list[str]) -> None:
    listed = ", ".join(names[:SKIPPED_FILES_NAMED])
    more = len(names) - SKIPPED_FILES_NAMED
    rest = f" and {more:,} more" if more > 0 else ""
    log.info(f"Skipped {counted(len(names), 'file')} with no results: {listed}{rest}")
