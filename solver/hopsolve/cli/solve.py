"""The commands that work on problem files."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from hopsolve.cli import inputs, report
from hopsolve.cli.batch import Batch
from hopsolve.cli.flags import ClusterAddress, Format, Insecure, Json, Name, Paths, SolveFlags, with_solve_flags
from hopsolve.cli.folder import Folder
from hopsolve.cli.solvers import Here, OnPool, OnServer
from hopsolve.cli.statuses import NO_SOLUTION
from hopsolve.workers.pool import Cluster
from hopsolve_api import InputError, read_solution
from hopsolve_api.errors import BrokenRule
from hopsolve_api.formats import read_best_known
from hopsolve_api.results import Verdict, to_json

DEFAULT_OUT = Path("hopsolve-out")


@with_solve_flags
def solve(
    paths: Paths,
    flags: SolveFlags,
    format: Format = None,
    name: Name = None,
    json: Json = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Save results here, and skip those already done.")] = None,
    plot: Annotated[bool, Option("--plot", help=f"Draw each result, into --out or {DEFAULT_OUT}.")] = False,
    best_known: Annotated[Path | None, Option(metavar="FILE", help="A table of names and values, for gaps.")] = None,
    parallel: Annotated[int | None, Option(min=1, max=1024, help="How many problems to solve at once.")] = None,
    server: Annotated[str | None, Option(metavar="ADDRESS", help="Solve on this server.")] = None,
    cluster: ClusterAddress = None,
    insecure: Insecure = False,
) -> None:
    """Solve problem files.

    The exit status is 0 when every file got a solution, 1 when some had none or a solve was cut short, and 2 when
    some input was bad or a result could not be written.
    """
    if server and cluster:
        raise InputError("give --server or --cluster, not both")
    known, files = read_best_known(best_known) if best_known else {}, inputs.files(paths, (best_known, flags.initial))
    folder = Folder(out or DEFAULT_OUT) if out or plot else None

    async def run() -> int:
        batch = Batch(files, format, name, flags, folder, known, json, plot)
        if server:
            return await batch.run(OnServer(parallel, server, insecure))
        if cluster or (parallel or 1) > 1:
            return await batch.run(OnPool(parallel, Cluster(cluster, insecure) if cluster else None))
        return await batch.run(Here(1))

    try:
        raise typer.Exit(asyncio.run(run()))
    finally:
        if folder:
            folder.close()


def check(
    problem_file: Annotated[Path, Argument(metavar="PROBLEM")],
    solution_file: Annotated[Path, Argument(metavar="SOLUTION")],
    format: Format = None,
    name: Name = None,
    json: Json = False,
) -> None:
    """Score anyone's solution, or name the rule that it breaks.

    The exit status is 0 when it is valid, 1 when it is not, and 2 when a file cannot be read.
    """
    errors: list[InputError] = []
    problems = [source.problem for source in inputs.read(problem_file, format, errors.append, name)]
    if not problems or (errors and name is None):
        raise errors[0]
    if len(problems) > 1:
        raise InputError(f"{problem_file} holds {inputs.listed(problems)}; choose one with --name")
    problem = problems[0]
    try:
        verdict = Verdict.of(problem, read_solution(solution_file, problem))
    except BrokenRule as broken:  # found while its names were read
        verdict = Verdict(False, None, str(broken))
    (report.note if json else report.out)(f"{problem.name}: {problem.describe()}")
    words = (
        f"Valid. The objective is {report.figure(verdict.objective)}."
        if verdict.valid
        else f"Invalid: {verdict.reason}."
    )
    report.out(to_json(verdict) if json else words)
    raise typer.Exit(0 if verdict.valid else NO_SOLUTION)
