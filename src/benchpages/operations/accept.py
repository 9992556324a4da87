"""`accept`: write the rule that accepts a commit's regressions into the config."""

import logging
import shutil
import tomllib
from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import tomlkit
from tomlkit.items import Array

from benchpages.analysis.changes import analyse
from benchpages.analysis.policy import RULE_HASH_LENGTH, toml_rule
from benchpages.config.loading import FILE_NAME
from benchpages.config.rules import Accept
from benchpages.errors import InputError
from benchpages.history.model import History
from benchpages.project.histories import whole_history
from benchpages.project.project import Project
from benchpages.text import counted

log = logging.getLogger(__name__)

_BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True)
class Acceptance:
    file: Path
    # Those that the config did not have yet.
    rules: list[Accept]

    @property
    def text(self) -> str:
        return "\n".join(toml_rule("accept", _keys(rule)) for rule in self.rules)


def accept(
    project: Project,
    revision: str,
    benchmarks: Sequence[str],
    *,
    metric: str,
    machine: str,
    reason: str,
    dry_run: bool,
) -> Acceptance:
    commit = project.resolve(revision)[:RULE_HASH_LENGTH]
    try:
        wanted = [
            Accept(commit=commit, benchmark=name, metric=metric, machine=machine, reason=reason)
            for name in dict.fromkeys(benchmarks or ["*"])
        ]
    except ValueError as error:
        raise InputError(f"{error}. Mend it, or leave out `re:` to match plain text.") from error
    history = whole_history(project)
    for rule in wanted:
        _check_selection(rule, history)
    known = [_scope(rule) for rule in project.settings.accepts]
    acceptance = Acceptance(
        project.config_file or project.root / FILE_NAME, [r for r in wanted if _scope(r) not in known]
    )
    if not acceptance.rules:
        log.info(f"{acceptance.file} accepts that already.")
        return acceptance
    _say_effect(project, history, acceptance.rules)
    if not dry_run:
        _add_rules(acceptance.file, acceptance.rules)
        log.info(f"Added to {acceptance.file}. Commit it, so that CI and the site see it.")
    return acceptance


def _scope(rule: Accept) -> Accept:
    return msgspec.structs.replace(rule, commit=rule.commit[:RULE_HASH_LENGTH], reason="")


def _keys(rule: Accept) -> dict[str, str]:
    keys = {
        "commit": rule.commit,
        "benchmark": rule.benchmark,
        "metric": rule.metric,
        "machine": rule.machine,
    }
    return {key: text for key, text in keys.items() if text != "*"} | (
        {"reason": rule.reason} if rule.reason else {}
    )


def _check_selection(rule: Accept, history: History) -> None:
    if not any(rule.selects(series) for table in history.tables for series in table.series):
        asked = ", ".join(
            f"{key} `{text}`" for key, text in _keys(rule).items() if key not in ("commit", "reason")
        )
        raise InputError(
            f"No stored series matches {asked or 'the rule'}. `benchpages changes` lists the names."
        )


def _say_effect(project: Project, history: History, rules: list[Accept]) -> None:
    changes = analyse(history, msgspec.structs.replace(project.settings, accepts=tuple(rules))).changes
    if count := sum(change.state == "accepted" for change in changes):
        log.info(f"This accepts {counted(count, 'regression')}.")
    else:
        # A regression may be accepted ahead of the runs that confirm it.
        log.warning(
            f"No open regression has {rules[0].commit} among its suspects. The rule holds if one appears."
        )


def _add_rules(file: Path, rules: list[Accept]) -> None:
    """Comments, layout and line ends stay as they are."""
    text = file.read_bytes().decode() if file.exists() else ""
    mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    line_end = "\r\n" if "\r\n" in text else "\n"
    nested = file.name != FILE_NAME
    edited = _with_rules(text.removeprefix(mark).replace("\r\n", "\n"), rules, nested)
    if edited is None:
        raise InputError(
            f"{file}: its settings are written in a form that cannot be added to. "
            "Add the rule by hand: `--dry-run` prints it."
        )
    target = file.resolve()
    draft = target.with_name(f".{target.name}.new")
    draft.write_bytes((mark + edited.replace("\n", line_end)).encode())
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


def _with_rules(text: str, rules: list[Accept], nested: bool) -> str | None:
    """None if the result would not read back as the old settings plus the rules."""
    expected = tomllib.loads(text)
    nested = nested or ([*expected] == ["tool"] and "benchpages" in expected["tool"])
    _settings(expected, nested).setdefault("accept", []).extend(map(_keys, rules))
    document = tomlkit.parse(text)
    if isinstance(inline := _settings(document, nested).get("accept"), Array):
        inline.extend(map(_keys, rules))
        edited = tomlkit.dumps(document)
    else:
        # At the end of the file, an array's next table is right wherever the others are.
        tables = [toml_rule("tool.benchpages.accept" if nested else "accept", _keys(rule)) for rule in rules]
        edited = "\n".join([text.rstrip("\n") + "\n", *tables] if text.strip() else tables)
    try:
        return edited if tomllib.loads(edited) == expected else None
    except tomllib.TOMLDecodeError:
        return None


def _settings(document: MutableMapping[str, Any], nested: bool) -> Any:
    return document["tool"]["benchpages"] if nested else document
