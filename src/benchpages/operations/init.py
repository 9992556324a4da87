"""`init`: write the config and a workflow, and say what is left to do."""

import os
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import tomlkit

from benchpages.ci.detection import Detected, detect
from benchpages.ci.recipes import GITLAB_FILE, GITLAB_ROOT_FILE, RECIPES, Plan
from benchpages.ci.source import installed_source, parse_source
from benchpages.config.ci import RunSettings
from benchpages.config.loading import FILE_NAME
from benchpages.errors import BenchpagesError, InputError
from benchpages.model import DEFAULT_MACHINE
from benchpages.project.project import Project
from benchpages.text import without_credentials

_GITLAB_INCLUDE = (
    f"In {GITLAB_ROOT_FILE}, add `- local: {GITLAB_FILE}` under `include:`. So that no waiting commit is "
    "cancelled, add `auto_cancel: {on_new_commit: interruptible}` under `workflow:`."
)


@dataclass(frozen=True)
class Wishes:
    """The flags. None leaves the choice to `init`."""

    recipe: str | None = None
    source: str | None = None
    machine: str | None = None
    remote: str | None = None
    deploy_pages: bool = False
    run: RunSettings = field(default_factory=RunSettings)


def initialise(project: Project, wishes: Wishes, dry_run: bool) -> str:
    plan = _plan(project, wishes)
    config = _config(plan)
    files = plan.files() if project.config_file else {FILE_NAME: tomlkit.dumps(config)} | plan.files()
    lines = [f"Harness: {plan.harness.name or 'none found'}. Recipe: {plan.recipe}."]
    lines[0] += f" Machine: {plan.machine}." if RECIPES[plan.recipe].machine else ""
    to_do = plan.to_do()
    for name, text in files.items():
        path = project.root / name
        if os.path.lexists(path):
            same = path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") == text.encode()
            lines.append(f"Kept {name}" + ("" if same else ", which differs from what init would write"))
            if name == GITLAB_ROOT_FILE and not (
                path.is_file() and GITLAB_FILE.encode() in path.read_bytes()
            ):
                to_do.insert(0, _GITLAB_INCLUDE)
        elif dry_run:
            lines.append(f"Would write {name}")
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8", newline="\n") as file:
                file.write(text)
            lines.append(f"Wrote {name}")
    steps = enumerate([*_config_to_do(project, plan), *to_do], 1)
    return "\n".join([*lines, "", "Left to do:", *(f"{number}. {step}" for number, step in steps)])


def _plan(project: Project, wishes: Wishes) -> Plan:
    recipe = wishes.recipe or ("gitlab" if _is_on_gitlab(project) else "main")
    if wishes.remote and not RECIPES[recipe].remote_secret:
        raise InputError(
            f"The {recipe} recipe keeps results in this repository. Choose self-hosted or scheduled."
        )
    if wishes.remote and without_credentials(wishes.remote) != wishes.remote and "http" in wishes.remote[:4]:
        raise InputError("--remote: this URL holds credentials, and would be committed. Give one without.")
    if wishes.deploy_pages and not RECIPES[recipe].publishes:
        raise InputError(f"The {recipe} recipe publishes nothing to GitHub Pages. Leave out --deploy-pages.")
    harness = _harness(project, wishes)
    graph = project.graph()
    config = project.config_file or project.root / FILE_NAME
    folder = config.parent.relative_to(project.root).as_posix()
    if folder == "." and ("/" in harness.folder or project.asv_conf is None):
        # From the top, benchpages finds an asv.conf.json only if it is the one a folder down.
        folder = harness.folder
    return Plan(
        recipe=recipe,
        harness=harness,
        source=parse_source(wishes.source) if wishes.source else installed_source(),
        branch=graph.branch if graph and graph.branch != "HEAD" else _unborn_branch(project),
        machine=wishes.machine or project.settings.machine or _usual_machine(project, recipe),
        remote=wishes.remote or "",
        folder=folder,
        config_name=Path(os.path.relpath(config, project.root / folder)).as_posix(),
        python=f"{sys.version_info.major}.{sys.version_info.minor}",
        deploy_pages=wishes.deploy_pages,
    )


def _harness(project: Project, wishes: Wishes) -> Detected:
    found = detect(project.checkout.root) or Detected("")
    if wishes.run.command:
        return Detected("your command", found.toolchain, wishes.run)
    if project.settings.run.command:
        return Detected("the config's command", found.toolchain, project.settings.run)
    given = {key: value for key in ("setup", "output") if (value := getattr(wishes.run, key))}
    return found._replace(run=msgspec.structs.replace(found.run, **given))


def _usual_machine(project: Project, recipe: str) -> str:
    """`migrate` leaves another tool's history on the default machine, and the job should carry it on."""
    if recipe != "self-hosted":
        with suppress(BenchpagesError):
            graph, store = project.graph(), project.store
            measured = store.commits
            newest = [commit for commit in (graph.line if graph else ()) if commit in measured][-1:]
            if {run.machine for _, run in store.read_runs(store.runs_of(newest))} == {DEFAULT_MACHINE}:
                return DEFAULT_MACHINE
    return RECIPES[recipe].machine


def _unborn_branch(project: Project) -> str:
    return project.checkout.git.text("branch", "--show-current") or "main"


def _is_on_gitlab(project: Project) -> bool:
    checkout = project.checkout
    urls = checkout.config_values(f"remote.{checkout.project_remote}.url")
    if urls and "github.com" in urls[0]:
        return False
    return "gitlab" in "".join(urls[:1]) or (project.root / GITLAB_ROOT_FILE).exists()


def _run_table(run: RunSettings) -> dict[str, object]:
    defaults = msgspec.to_builtins(RunSettings())
    changed = {key: value for key, value in msgspec.to_builtins(run).items() if value != defaults[key]}
    return {key: _literal(value) if isinstance(value, str) else value for key, value in changed.items()}


def _literal(text: str) -> object:
    """Shell is easier to read without TOML's escapes."""
    return tomlkit.string(text, literal='"' in text and "'" not in text and text.isprintable())


def _config(plan: Plan) -> tomlkit.TOMLDocument:
    config = tomlkit.document()
    config.add(tomlkit.comment("The settings of benchpages. Its manual's reference lists them all."))
    if plan.remote:
        config.update({"remote": plan.remote, "pages_remote": "origin"})
    run = tomlkit.table()
    if plan.harness.name == "asv":
        run.add(tomlkit.comment("With no command here, asv measures."))
    elif not plan.harness.run.command:
        run.add(tomlkit.comment("""command = './bench --json "$BENCH_OUTPUT/results.json"'"""))
    run.update(_run_table(plan.harness.run))
    config.add(tomlkit.nl())
    config.add("run", run)
    return config


def _config_to_do(project: Project, plan: Plan) -> list[str]:
    file = project.config_file
    name = file.relative_to(project.root).as_posix() if file else FILE_NAME
    table = "[tool.benchpages.run]" if name.endswith("pyproject.toml") else "[run]"
    steps = []
    if not plan.harness.name:
        steps.append(
            f"In {name}, set `command` under {table} to the shell command that runs your benchmarks."
        )
    elif file and plan.harness.run not in (project.settings.run, RunSettings()):
        lines = [table, *tomlkit.dumps(_run_table(plan.harness.run)).splitlines()]
        steps.append(
            f"{name} was left as it is. Put this in it:\n" + "\n".join(f"     {line}" for line in lines)
        )
    start = "" if plan.folder == "." else f"cd {plan.folder} && "
    return [*steps, f"Try it here: {start}benchpages continuous HEAD HEAD --rounds 1"]
