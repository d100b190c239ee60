"""The commands that work on problem files."""

import asyncio
import os
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from hopsolve.cli import flags, inputs, report, terminal
from hopsolve.cli.batch import Batch
from hopsolve.cli.folder import Folder
from hopsolve.cli.solvers import Here, Solver
from hopsolve.cli.statuses import NO_SOLUTION, SOLVED
from hopsolve.cli.tables import figure
from hopsolve_api import InputError, Problem, read_solution
from hopsolve_api.errors import BrokenRule
from hopsolve_api.formats import read_best_known
from hopsolve_api.options import Options
from hopsolve_api.results import Verdict, to_json

DEFAULT_OUT = Path("hopsolve-out")


def solve(
    context: typer.Context,
    paths: flags.Paths,
    # The options, which `OptionFlags` gathers from the context.
    time_limit: flags.TimeLimit = Options.time_limit,
    steps: flags.Steps = Options.steps,
    target: flags.Target = Options.target,
    seed: flags.Seed = Options.seed,
    threads: flags.Threads = Options.threads,
    device: flags.Device = Options.device,
    baseline: flags.Baseline = Options.baseline,
    polish: flags.Polish = Options.polish,
    network: flags.Network = Options.network,
    initial: flags.InitialFile = None,
    anneal: flags.AnnealText = None,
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
    # What to solve, what to write, and where to solve.
    name: flags.Name = None,
    json: flags.Json = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Save results here, and skip those already done.")] = None,
    plan: Annotated[Path | None, Option(metavar="FILE", help="Write a shop's plan to this .xlsx or .csv.")] = None,
    plot: Annotated[bool, Option("--plot", help=f"Draw each result, into --out or {DEFAULT_OUT}.")] = False,
    best_known: Annotated[Path | None, Option(metavar="FILE", help="A table of names and values, for gaps.")] = None,
    parallel: Annotated[int | None, Option(min=1, max=1024, help="How many problems to solve at once.")] = None,
    server: Annotated[str | None, Option(metavar="ADDRESS", help="Solve on this server.")] = None,
    cluster: flags.ClusterAddress = None,
    insecure: flags.Insecure = False,
) -> None:
    """Solve problem files.

    The exit status is 0 when every file got a solution, 1 when some had none or a solve was cut short, and 2 when
    some input was bad or a result could not be written.
    """
    options = flags.OptionFlags.of(context)
    request = flags.read_request(context)
    if server and cluster:
        raise InputError("give --server or --cluster, not both")
    known_values = read_best_known(best_known) if best_known else {}
    plans = [*inputs.plan_files(previous), *inputs.plan_files(plan)]
    files = inputs.files(paths, leaving_out=(best_known, initial, matrix, *plans))
    if plan:
        _require_room_for_plan(plan, files)
    folder = Folder(out or DEFAULT_OUT) if out or plot else None

    async def run() -> int:
        batch = Batch(files, request, name, options, folder, known_values, json, plot, plan)
        return await batch.run(_solver(parallel, server, cluster, insecure))

    try:
        raise typer.Exit(asyncio.run(run()))
    finally:
        if folder:
            folder.close()


def _require_room_for_plan(plan: Path, files: list[Path]) -> None:
    if len(files) > 1:
        raise InputError("--plan takes the plan of one problem; for several, use --out")
    if os.path.realpath(files[0]) in map(os.path.realpath, inputs.plan_files(plan)):
        raise InputError(f"--plan would replace {files[0]}, which is the problem; give the plan another name")


def _solver(parallel: int | None, server: str | None, cluster: str | None, insecure: bool) -> Solver:
    """The workers and gRPC are imported only by a run that uses them."""
    if server:
        from hopsolve.cli.on_server import OnServer

        return OnServer(parallel, server, insecure)
    if cluster or parallel not in (None, 1):
        from hopsolve.cli.on_pool import OnPool

        return OnPool(parallel, cluster, insecure)
    return Here(parallel)


def check(
    context: typer.Context,
    problem_file: Annotated[Path, Argument(metavar="PROBLEM")],
    solution_file: Annotated[Path, Argument(metavar="SOLUTION")],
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
    # What to check, and how to answer.
    name: flags.Name = None,
    json: flags.Json = False,
) -> None:
    """Score anyone's solution, or name the rule that it breaks.

    The exit status is 0 when it is valid, 1 when it is not, and 2 when a file cannot be read.
    """
    problem = _only_problem(problem_file, flags.read_request(context), name)
    notes: list[str] = []
    solution = None
    try:
        solution = read_solution(solution_file, problem, on_note=notes.append)
        verdict = Verdict.of(problem, solution)
    except BrokenRule as broken:  # found while its names were read
        verdict = Verdict(valid=False, objective=None, reason=str(broken))
    terminal.remark(f"{problem.name}: {problem.describe()}", json=json)
    # The notes share the verdict's line, as they say which reading of the file it is about.
    if json:
        for note in notes:
            terminal.note(note)
        terminal.out(to_json(verdict))
    elif verdict.valid:
        remarks = report.remarks(problem.as_solution(solution), problem)
        terminal.out(*remarks, " ".join([f"Valid. The objective is {figure(verdict.objective)}.", *notes]))
    else:
        terminal.out(" ".join([f"Invalid: {verdict.reason}.", *notes]))
    raise typer.Exit(SOLVED if verdict.valid else NO_SOLUTION)


def _only_problem(file: Path, request: inputs.ReadRequest, name: str | None) -> Problem[Any]:
    errors: list[InputError] = []
    problems = [source.problem for source in inputs.read(file, request, errors.append, name)]
    if not problems or (errors and name is None):
        raise errors[0]
    if len(problems) > 1:
        raise InputError(f"{file} holds {inputs.listed(problems)}; choose one with --name")
    return problems[0]
