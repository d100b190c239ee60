"""Puts the commands together."""

import logging
import sys
from io import TextIOWrapper
from time import perf_counter
from typing import Annotated, cast

import typer
from typer import Option

from hopsolve import kinds
from hopsolve.cli import jobs, report, serve, solve
from hopsolve.cli.statuses import BAD_INPUT, NO_SOLUTION
from hopsolve_api import InputError, ServerError, __version__

app = typer.Typer(
    help="Combinatorial optimization by annealed Hopfield networks, with OR-Tools beside every answer.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


for command in (solve.solve, solve.check, serve.serve):
    app.command()(command)
app.add_typer(jobs.app, name="jobs")


@app.command()
def warmup() -> None:
    """Compile the kernels now, so that the first solve need not."""
    began = perf_counter()
    kinds.warm_up()
    report.note(f"Ready after {perf_counter() - began:.1f} s.")


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        report.note(record.getMessage())


def main() -> None:
    cast(TextIOWrapper, sys.stdout).reconfigure(
        errors="backslashreplace"
    )  # a name may be beyond the terminal's encoding
    logging.basicConfig(handlers=[_Notes()])
    logging.getLogger("hopsolve").setLevel(logging.INFO)
    try:
        app()
    except (InputError, ServerError) as error:
        report.error(error)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else NO_SOLUTION)
