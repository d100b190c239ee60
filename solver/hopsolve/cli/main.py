"""The commands and their flags."""

import logging
import sys
from pathlib import Path
from time import perf_counter
from typing import Annotated, Any

import typer
from typer import Argument, Option

from hopsolve import kinds
from hopsolve.cli import batch, report
from hopsolve_api import InputError, ServerError, __version__, read_solution
from hopsolve_api.formats import FORMATS
from hopsolve_api.options import OptionArguments, Options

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


@app.command()
def solve(
    paths: Annotated[list[Path], Argument(metavar="FILE|DIR...", help="Problem files, or folders of them.")],
    time_limit: Annotated[float | None, Option(help="Seconds for each side. The default follows the size.")] = None,
    steps: Annotated[int | None, Option(help="A work budget instead of a clock, for repeatable answers.")] = None,
    target: Annotated[float | None, Option(help="Stop at this objective or better.")] = None,
    seed: Annotated[int, Option(help="The seed of both sides.")] = 0,
    threads: Annotated[int | None, Option(help="Threads for each side.")] = None,
    device: Annotated[str, Option(help="auto, cpu or gpu.")] = "auto",
    baseline: Annotated[bool, Option(help="Run OR-Tools beside the network.")] = True,
    polish: Annotated[bool, Option(help="Improve the network's answer by local search.")] = True,
    network: Annotated[bool, Option(help="Off is the control: the polish from a cheap construction.")] = True,
    initial: Annotated[Path | None, Option(help="A solution to start from: JSON or a TSPLIB tour.")] = None,
    anneal: Annotated[
        str | None, Option(help="For researchers: replicas=N,steps=N,start_temperature=T,end_temperature=T,shape=S.")
    ] = None,
    format: Annotated[str | None, Option(help=f"For an ambiguous file: {', '.join(FORMATS)}.")] = None,
    server: Annotated[str | None, Option(metavar="ADDRESS", help="Solve on this server.")] = None,
    json: Annotated[bool, Option("--json", help="Print one result per line as JSON.")] = False,
) -> None:
    """Solve problem files.

    The exit status is 0 when every file got a solution, 1 when some had none, and 2 when some input was bad.
    """
    options = OptionArguments(
        time_limit=time_limit,
        steps=steps,
        target=target,
        seed=seed,
        threads=threads,
        device=device,
        baseline=baseline,
        polish=polish,
        network=network,
        initial=None if initial is None else read_solution(initial),
        anneal=None if anneal is None else _anneal_settings(anneal),
    )
    Options.of(options)  # a bad option is reported once, not for each file
    raise typer.Exit(batch.run(paths, format, options, server, report.print_json if json else report.print_table))


@app.command()
def serve(
    address: Annotated[str, Option(help="Where to listen, as HOST:PORT. Port 0 picks a free one.")] = "127.0.0.1:50051",
    insecure: Annotated[bool, Option("--insecure", help="Allow an address beyond loopback.")] = False,
) -> None:
    """Run the gRPC server."""
    import asyncio

    from hopsolve.service import server

    asyncio.run(server.serve(address, insecure=insecure))


@app.command()
def warmup() -> None:
    """Compile the kernels now, so that the first solve need not."""
    began = perf_counter()
    kinds.warm_up()
    report.note(f"Ready after {perf_counter() - began:.1f} s.")


def _anneal_settings(text: str) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for setting in text.split(","):
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"--anneal has {setting!r}; expected NAME=VALUE, separated by commas")
        try:
            settings[name] = float(value)
        except ValueError:
            settings[name] = value
    return settings


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hopsolve").setLevel(logging.INFO)
    try:
        app()
    except (InputError, ServerError) as error:
        report.error(error)
        sys.exit(batch.BAD_INPUT if isinstance(error, InputError) else batch.NO_SOLUTION)
