"""The command that says why something changed."""

from typing import Annotated

import typer
from typer import Argument

from benchpages.cli.analysis_commands import Format, ReportFormat
from benchpages.cli.measure_commands import Bench
from benchpages.cli.options import HERE, Env, Machine, Remote, Repo, ResultsBranch
from benchpages.cli.output import emit

commands = typer.Typer()


@commands.command()
def explain(
    base: Annotated[str, Argument(help="A revision.")],
    head: Annotated[str, Argument(help="Another.")],
    bench: Bench = "",
    output_format: Format = ReportFormat.text,
    machine: Machine = None,
    env: Env = None,
    repo: Repo = HERE,
    remote: Remote = None,
    results_branch: ResultsBranch = None,
) -> None:
    """Say why two commits differ: rank the functions by the time that they gained."""
    from benchpages.measure.selection import Benchmarks
    from benchpages.operations import explain as operation
    from benchpages.project.intake import IntakeOptions
    from benchpages.project.project import open_project
    from benchpages.reports.explanation import explanation_report

    question = operation.Question(base, head, Benchmarks(bench), IntakeOptions.from_flags(machine, env))
    with open_project(repo, remote=remote, results_branch=results_branch) as project:
        emit(explanation_report(operation.explain(project, question), output_format))
