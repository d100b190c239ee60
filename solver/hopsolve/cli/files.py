"""The commands that help to prepare a problem file. They solve nothing."""

import json as json_module
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument

from hopsolve.cli import flags, inputs, interpretations, terminal
from hopsolve.cli.statuses import BAD_INPUT, SOLVED
from hopsolve_api import InputError, Problem, write_template
from hopsolve_api.kinds import KINDS
from hopsolve_api.origin import Interpretation


def inspect(
    context: typer.Context,
    paths: flags.Paths,
    # How to read, which `flags.read_request` gathers from the context.
    format: flags.Format = None,
    column: flags.Columns = None,
    ignore: flags.Ignore = None,
    keep: flags.Keep = None,
    matrix: flags.MatrixFile = None,
    start_at: flags.StartAt = None,
    start: flags.Start = None,
    timezone: flags.Timezone = None,
    minimize: flags.Minimize = None,
    priority_1: flags.Priority1 = None,
    time_per: flags.TimePer = None,
    status: flags.Statuses = None,
    previous: flags.Previous = None,
    now: flags.Now = None,
    move_cost: flags.MoveCost = None,
    # What to show.
    name: flags.Name = None,
    json: flags.Json = False,
) -> None:
    """Show how each sheet and column of a file is understood.

    The exit status is 0 when every file can be solved as it is read, and 2 when something is refused.
    """
    request = flags.read_request(context)
    exit_status = SOLVED
    for file in inputs.files(paths, leaving_out=[matrix, *inputs.plan_files(previous)]):
        inspection = request.inspect(file)
        errors = inspection.errors
        problems = [source.problem for source in inputs.chosen(file, inspection.problems, name, errors.append)]
        if json:
            terminal.out(_as_json(file, inspection.interpretation, problems, errors))
        else:
            terminal.out(*_as_lines(file, inspection.interpretation, problems, errors))
        if errors:
            exit_status = BAD_INPUT
    raise typer.Exit(exit_status)


def _as_lines(
    file: Path, interpretation: Interpretation, problems: Sequence[Problem[Any]], errors: Sequence[InputError]
) -> list[str]:
    # A sheet that is refused as a whole is shown by its error alone.
    causes = "\n".join(map(str, errors))
    sheets = [
        sheet
        for sheet in interpretation.sheets
        if sheet.use != "refused" or sheet.columns or sheet.detail not in causes
    ]
    lines = interpretations.lines(replace(interpretation, sheets=sheets))
    lines += [f"Problem {problem.name!r}: {problem.describe()}" for problem in problems]
    for error in errors:
        lines += terminal.message_lines(f"Refused: {error}")
    return [f"{file}: {interpretation.layout or 'no known layout'}", *(f"  {line}" for line in lines)]


def _as_json(
    file: Path, interpretation: Interpretation, problems: Sequence[Problem[Any]], errors: Sequence[InputError]
) -> str:
    described = [{"name": found.name, "kind": found.kind, "description": found.describe()} for found in problems]
    outcome = {"problems": described, "errors": list(map(str, errors))}
    return json_module.dumps({"file": str(file), **interpretations.to_dict(interpretation), **outcome})


def template(
    kind: Annotated[str, Argument(metavar="KIND", help=f"{', '.join(KINDS)}, or a name that --format takes.")],
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="The new workbook. By default KIND.xlsx.")] = None,
) -> None:
    """Write a workbook to fill in, with example rows and a sheet of help. It never replaces a file."""
    written = write_template(kind, file)
    terminal.out(f"Wrote {written}. Replace its example rows with yours, and give it to `hopsolve solve`.")
