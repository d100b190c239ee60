"""The commands that manage jobs on a server."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer
from typer import Argument, Option

import hopsolve_api
from hopsolve.cli import flags, inputs, report, tables, terminal
from hopsolve.cli.flags import Insecure, Json
from hopsolve.cli.statuses import BAD_INPUT, NO_SOLUTION, SOLVED
from hopsolve.cli.tables import Cell, Column, figure, numeric
from hopsolve_api import InputError, Job, Problem, ServerError
from hopsolve_api.addresses import DEFAULT_ADDRESS
from hopsolve_api.jobs import JobState
from hopsolve_api.options import Options
from hopsolve_api.results import to_json

if TYPE_CHECKING:
    from hopsolve_api import Client

app = typer.Typer(help="Submit and manage jobs on a server.", no_args_is_help=True, rich_markup_mode=None)

Id = Annotated[str, Argument(metavar="ID")]
Server = Annotated[str, Option(metavar="ADDRESS", envvar="HOPSOLVE_SERVER", help="The server.")]

_LARGEST_PAGE = 1000  # that a server sends
_NAME_IN_REQUEST_ID = 60  # characters, as a server limits the length of a request id
_COLUMNS = [*map(Column, ("id", "name", "kind", "state", "submitted")), *numeric("seconds", "Hopsolve", "OR-Tools")]


@app.command()
def submit(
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
    # What to send, and where.
    name: flags.Name = None,
    request_id: Annotated[str | None, Option(help="Running the command again then makes no second job.")] = None,
    server: Server = DEFAULT_ADDRESS,
    insecure: Insecure = False,
) -> None:
    """Submit a job for each problem, and print its id."""
    options = flags.OptionFlags.of(context)
    request = flags.read_request(context)
    files = inputs.files(paths, leaving_out=[initial, matrix, *inputs.plan_files(previous)])
    errors: list[InputError] = []
    with _client(server, insecure) as client:
        for file in files:
            sources = inputs.read(file, request, errors.append, name)
            is_only_problem = len(files) == 1 and len(sources) == 1
            for source in sources:
                problem = source.problem
                own_id = request_id if is_only_problem else _request_id_among_several(request_id, problem)
                terminal.note(f"{source}: {problem.describe()}")
                try:
                    terminal.out(client.submit(problem, request_id=own_id, **options.arguments(problem)))
                except InputError as error:
                    errors.append(InputError(f"{source}: {error}"))
    for refused in errors:
        terminal.error(refused)
    raise typer.Exit(BAD_INPUT if errors else SOLVED)


@app.command("list")
def list_jobs(
    state: Annotated[str | None, Option(help="queued, running, done, cancelled or failed.")] = None,
    limit: Annotated[int, Option(min=0, help="How many to show. 0 shows all.")] = 100,
    json: Json = False,
    server: Server = DEFAULT_ADDRESS,
    insecure: Insecure = False,
) -> None:
    """List your jobs, the newest first."""
    wanted_state = cast(JobState | None, state)  # the client checks it
    jobs: list[Job] = []
    page_token = ""
    with _client(server, insecure) as client:
        while True:
            page_size = _LARGEST_PAGE if limit == 0 else limit - len(jobs)
            page = client.jobs(wanted_state, page_size=page_size, page_token=page_token)
            jobs += page.jobs
            page_token = page.next_page_token
            if not page_token or len(jobs) == limit:
                break
    lines = [to_json(job) for job in jobs] if json else _table(jobs)
    for line in lines:
        terminal.out(line)
    if page_token:
        terminal.note("There are more; --limit 0 shows all.")


@app.command()
def get(job: Id, json: Json = False, server: Server = DEFAULT_ADDRESS, insecure: Insecure = False) -> None:
    """Show a job, with its best answer so far."""
    with _client(server, insecure) as client:
        _show(client.job(job), json)


@app.command()
def watch(job: Id, json: Json = False, server: Server = DEFAULT_ADDRESS, insecure: Insecure = False) -> None:
    """Follow a job to its end, then show it. The exit status is 1 if it has no solution."""
    with _client(server, insecure) as client:
        ended = _follow(client, job)
    _show(ended, json)
    has_solution = ended.result is not None and ended.result.best.solution is not None
    raise typer.Exit(SOLVED if has_solution and not ended.error else NO_SOLUTION)


@app.command()
def cancel(job: Id, json: Json = False, server: Server = DEFAULT_ADDRESS, insecure: Insecure = False) -> None:
    """End a job, keeping its best answer."""
    with _client(server, insecure) as client:
        _show(client.cancel(job), json)


@app.command()
def delete(
    jobs: Annotated[list[str], Argument(metavar="ID...")], server: Server = DEFAULT_ADDRESS, insecure: Insecure = False
) -> None:
    """Remove jobs and their answers, cancelling those that have not ended."""
    status = SOLVED
    with _client(server, insecure) as client:
        for job in jobs:
            try:
                client.delete(job)
            except ServerError as error:
                terminal.error(error)
                status = NO_SOLUTION
    raise typer.Exit(status)


def _client(server: str, insecure: bool) -> "Client":
    """Only now is gRPC imported."""
    return hopsolve_api.Client(server, insecure=insecure)


def _request_id_among_several(request_id: str | None, problem: Problem[Any]) -> str | None:
    if not request_id:
        return None
    end_of_name = str(problem.name)[-_NAME_IN_REQUEST_ID:]
    return f"{request_id}/{end_of_name}/{problem.digest()}"


def _follow(client: "Client", job_id: str) -> Job:
    """Tell of each change, and return the job once it has ended."""
    job = client.job(job_id)
    told = None
    with suppress(ServerError):  # the wait below outlasts a restart
        for job in client.watch(job_id):
            news = f"{job.state}: Hopsolve {figure(job.objective)}, OR-Tools {figure(job.baseline_objective)}"
            if news != told and not job.ended:
                terminal.note(f"{job.seconds:.1f} s, {news}")
                told = news
    return job if job.ended else client.job(job_id, wait=True)


def _show(job: Job, json: bool) -> None:
    if json:
        terminal.out(to_json(job))
        return
    lines = _table([job])
    if job.error:
        lines.append(f"It failed: {job.error}.")
    if job.result:
        lines += ["", *report.details(job.result)]
    terminal.out(*lines)


def _table(jobs: list[Job]) -> list[str]:
    return tables.lines(_COLUMNS, [_cells(job) for job in jobs])


def _cells(job: Job) -> list[Cell]:
    submitted = f"{job.create_time.astimezone():%Y-%m-%d %H:%M:%S}"
    seconds = f"{job.seconds:.1f}"
    return [job.id, job.name or "-", job.kind, job.state, submitted, seconds, job.objective, job.baseline_objective]
