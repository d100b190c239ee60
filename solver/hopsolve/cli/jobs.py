"""The commands that manage jobs on a server."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer
from typer import Argument, Option

import hopsolve_api
from hopsolve.cli import inputs, report
from hopsolve.cli.flags import Format, Insecure, Json, Name, Paths, SolveFlags, with_solve_flags
from hopsolve.cli.statuses import BAD_INPUT, NO_SOLUTION, SOLVED
from hopsolve_api import InputError, Job, ServerError
from hopsolve_api.addresses import DEFAULT_ADDRESS
from hopsolve_api.results import to_json

if TYPE_CHECKING:
    from hopsolve_api import Client

app = typer.Typer(help="Submit and manage jobs on a server.", no_args_is_help=True, rich_markup_mode=None)

Id = Annotated[str, Argument(metavar="ID")]
Server = Annotated[str, Option(metavar="ADDRESS", envvar="HOPSOLVE_SERVER", help="The server.")]


def _client(server: str, insecure: bool) -> "Client":
    return hopsolve_api.Client(server, insecure=insecure)


def _table(jobs: list[Job]) -> list[str]:
    rows = [
        [job.id, job.name or "-", job.kind, job.state, f"{job.create_time.astimezone():%Y-%m-%d %H:%M:%S}",
         f"{job.seconds:.1f}", job.objective, job.baseline_objective]
        for job in jobs
    ]  # fmt: skip
    return report.table([["id", "name", "kind", "state", "submitted", "seconds", "Hopsolve", "OR-Tools"], *rows])


def _show(job: Job, json: bool) -> None:
    if json:
        return report.out(to_json(job))
    error = [f"It failed: {job.error}."] if job.error else []
    report.out(*_table([job]), *error, *(["", *report.details(job.result)] if job.result else []))


@app.command()
@with_solve_flags
def submit(
    paths: Paths,
    flags: SolveFlags,
    format: Format = None,
    name: Name = None,
    request_id: Annotated[str | None, Option(help="Running the command again then makes no second job.")] = None,
    server: Server = DEFAULT_ADDRESS,
    insecure: Insecure = False,
) -> None:
    """Submit a job for each problem, and print its id."""
    files, errors = inputs.files(paths, [flags.initial]), list[InputError]()
    with _client(server, insecure) as client:
        for file in files:
            sources = inputs.read(file, format, errors.append, name)
            for source in sources:
                problem, alone = source.problem, len(files) == len(sources) == 1
                own = (
                    request_id
                    if alone or not request_id
                    else f"{request_id}/{str(problem.name)[-60:]}/{problem.digest()}"
                )
                report.note(f"{source}: {problem.describe()}")
                try:
                    report.out(client.submit(problem, request_id=own, **flags.options(problem)))
                except InputError as error:
                    errors.append(InputError(f"{source}: {error}"))
    for refused in errors:
        report.error(refused)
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
    with _client(server, insecure) as client:
        page = client.jobs(cast(Any, state), page_size=limit or 1000)
        jobs = page.jobs
        while page.next_page_token and len(jobs) != limit:
            page = client.jobs(
                cast(Any, state), page_size=limit - len(jobs) if limit else 1000, page_token=page.next_page_token
            )
            jobs += page.jobs
    for line in map(to_json, jobs) if json else _table(jobs):
        report.out(line)
    if page.next_page_token:
        report.note("There are more; --limit 0 shows all.")


@app.command()
def get(job: Id, json: Json = False, server: Server = DEFAULT_ADDRESS, insecure: Insecure = False) -> None:
    """Show a job, with its best answer so far."""
    with _client(server, insecure) as client:
        _show(client.job(job), json)


@app.command()
def watch(job: Id, json: Json = False, server: Server = DEFAULT_ADDRESS, insecure: Insecure = False) -> None:
    """Follow a job to its end, then show it. The exit status is 1 if it has no solution."""
    with _client(server, insecure) as client:
        found, shown = client.job(job), None
        with suppress(ServerError):  # the wait below outlasts a restart
            for found in client.watch(job):
                ours, theirs = map(report.figure, (found.objective, found.baseline_objective))
                news = f"{found.state}: Hopsolve {ours}, OR-Tools {theirs}"
                if news != shown and not found.ended:
                    report.note(f"{found.seconds:.1f} s, {(shown := news)}")
        found = found if found.ended else client.job(job, wait=True)
    _show(found, json)
    raise typer.Exit(SOLVED if found.result and found.result.best.solution and not found.error else NO_SOLUTION)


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
    with _client(server, insecure) as client:
        status = SOLVED
        for job in jobs:
            try:
                client.delete(job)
            except ServerError as error:
                report.error(error)
                status = NO_SOLUTION
    raise typer.Exit(status)
