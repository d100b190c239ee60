"""Gathers the rows of a table of operations into each job's steps, and sorts out those that are left to plan."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hopsolve_api.formats.cells.names import Numbering, folded
from hopsolve_api.formats.errors import Place, PlacedError, quoted
from hopsolve_api.formats.lists import statuses
from hopsolve_api.formats.lists.job_columns import JobColumns
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.shop_options import State
from hopsolve_api.formats.tables.role_table import RoleTable
from hopsolve_api.problems.base import counted

_LIST_GAP = re.compile(r"[,;\n]")

_Choices = dict[int, int]  # the index of the row for each machine that can do a step


class Step(NamedTuple):
    number: int  # within its job, from 1
    rows: list[int]  # one for each machine that can do it; once it has begun, only that of its machine
    state: State


class Route(NamedTuple):
    job: int  # numbered among all the table's jobs
    steps: list[Step]  # that are open or running
    done: list[Step]


def read(of_jobs: JobColumns, step_keys: Sequence[float], machines: Numbering, reading: Reading) -> list[Route]:
    """One for each job of the table, even if it has no step left."""
    table = of_jobs.operations
    states = _states(of_jobs, reading)
    routes = []
    for job, choices_of in enumerate(_choices_of_jobs(table, of_jobs.jobs, step_keys, machines)):
        route = Route(job, [], [])
        for number, key in enumerate(sorted(choices_of), 1):
            step = _step(table, number, list(choices_of[key].values()), states)
            if step.state == "running" and route.steps:
                cause = f"it is running, but the earlier step in row {table.row_number(route.steps[0].rows[0])}"
                raise table.error(step.rows[0], "status", f"{cause} is not done")
            if step.state == "done":
                route.done.append(step)
                if route.steps:
                    done = table.row_number(step.rows[0])
                    earlier = table.row_number(route.steps[0].rows[0])
                    table.note(f"Row {done} is done, but the earlier step in row {earlier} is not, and is planned.")
            elif step.rows:
                route.steps.append(step)
        routes.append(route)
    if done_count := sum(len(route.done) for route in routes):
        reading.note(f"Left out as done: {counted(done_count, 'operation')}.")
    if skipped_count := states.count("skip"):
        reading.note(f"Left out as --status asks: {counted(skipped_count, 'row')}.")
    if not any(route.steps for route in routes):
        raise PlacedError("no operation is left to plan, as all are done or skipped", Place(sheet=table.sheet.title))
    return routes


def _states(of_jobs: JobColumns, reading: Reading) -> list[State]:
    """Of each row. An order that is done or skipped takes all its operations with it."""
    table = of_jobs.operations
    states = statuses.of_rows(table, reading)
    orders = of_jobs.orders
    if orders is None or "status" not in orders.columns:
        return states
    order_states = statuses.of_rows(orders, reading)
    for job in range(len(of_jobs.jobs.labels)):
        for index in of_jobs.rows(orders, job):
            state = order_states[index]
            if state == "running" and "status" not in table.columns:
                fix = "give the operations a status, or plan all of them with --status WORD=open"
                raise orders.error(index, "status", f"the order is running, but no column says which step is; {fix}")
            if state in ("done", "skip"):
                for row in of_jobs.rows(table, job):
                    states[row] = state
    return states


def _step(table: RoleTable, number: int, rows: list[int], states: Sequence[State]) -> Step:
    running = [row for row in rows if states[row] == "running"]
    done = [row for row in rows if states[row] == "done"]
    if running and len(running + done) > 1:
        other = next(row for row in running + done if row != running[-1])
        cause = f"row {table.row_number(other)} has the same step on another machine"
        raise table.error(running[-1], "status", f"{cause}; mark only the row of the machine that it runs on")
    if running:
        return Step(number, running, "running")
    if done:
        return Step(number, done[:1], "done")
    return Step(number, [row for row in rows if states[row] == "open"], "open")


def _choices_of_jobs(
    table: RoleTable, jobs: Numbering, step_keys: Sequence[float], machines: Numbering
) -> list[dict[float, _Choices]]:
    """Gather the rows by job and step. Rows with the same job and step are alternatives."""
    shop: list[dict[float, _Choices]] = [{} for _ in jobs.labels]
    may_be_customers_order = table.heading("step").key == "order" and "step" not in table.chosen
    first_alternative = None
    for index, (job, step, machine) in enumerate(zip(jobs.indices, step_keys, machines.indices, strict=True)):
        choices = shop[job].setdefault(step, {})
        if choices and may_be_customers_order:
            cause = "the value repeats within a job; call the column `step` if such rows are alternatives, or delete it"
            raise table.error(index, "step", cause)
        if machine in choices:
            cause = f"this step of job {quoted(jobs.labels[job])} lists {quoted(machines.labels[machine])} twice"
            raise table.error(index, "machine", f"{cause}; rows with the same step are alternatives")
        if choices and first_alternative is None:
            first_alternative = index
        choices[machine] = index

    if first_alternative is not None:
        jobs_and_steps = list(zip(jobs.indices, step_keys, strict=True))
        original = jobs_and_steps.index(jobs_and_steps[first_alternative])
        rows = f"Rows {table.row_number(original)} and {table.row_number(first_alternative)}"
        flexible_count = sum(len(choices) > 1 for job in shop for choices in job.values())
        flexible = counted(flexible_count, "such step")
        table.note(f"{rows} have the same job and step, so they are alternatives; the table has {flexible}.")
    return shop


def precedences(
    of_jobs: JobColumns, routes: Sequence[Route], wait_after: Callable[[Step], float], reading: Reading
) -> list[tuple[int, int]]:
    """Pairs of jobs, numbered among the `routes` that have steps. A predecessor that is done holds nothing back."""
    table = of_jobs.table_with("predecessor")
    if table is None:
        return []
    planned = [route for route in routes if route.steps]
    position_of = {route.job: position for position, route in enumerate(planned)}
    jobs_called: dict[str, list[int]] = {name: [] for name in _done_orders(of_jobs, reading)}
    for job, label in enumerate(of_jobs.jobs.labels):
        for name in {folded(label), of_jobs.order_names[job]}:
            jobs_called.setdefault(name, []).append(job)

    texts = table.texts("predecessor")
    pairs = {}
    for route in planned:
        for index in of_jobs.rows(table, route.job):
            for name in _names_in(texts[index], jobs_called):
                if folded(name) not in jobs_called:
                    fix = "correct it, or delete it if that order is done"
                    raise table.error(index, "predecessor", f"no job is called {quoted(name)}; {fix}")
                for job in jobs_called[folded(name)]:
                    if cause := _contradiction(routes[job], route) or _lost_wait(routes[job], route, wait_after):
                        raise table.error(index, "predecessor", f"{quoted(name)} {cause}")
                    if job in position_of:
                        pairs[position_of[job], position_of[route.job]] = True
    return list(pairs)


def _contradiction(first: Route, second: Route) -> str | None:
    if first.job == second.job:
        return "is this job itself; name the orders that it waits for"
    if not first.steps and not first.done:
        return "is skipped, so this job would wait for ever; skip it too, or empty the cell"
    if first.steps and second.steps[0].state == "running":
        return "is not done, but this job is running already; empty the cell, or correct a status"
    return None


def _lost_wait(first: Route, second: Route, wait_after: Callable[[Step], float]) -> str | None:
    """A `JobShop` has waits only between the steps of a job."""
    has_begun = bool(second.done) or second.steps[0].state == "running"
    last = max(first.steps or first.done, key=lambda step: step.number)
    if wait_after(last) == 0 or (has_begun and not first.steps):
        return None
    fix = "give it one more step, with the duration 0 on any machine, or empty the wait if this job need not heed it"
    return f"has a wait after its last step, which would not hold this job back; {fix}"


def _done_orders(of_jobs: JobColumns, reading: Reading) -> list[str]:
    """They may have no operations any more."""
    if of_jobs.orders is None:
        return []
    states = statuses.of_rows(of_jobs.orders, reading)
    return [name for name, rows in of_jobs.rows_of_order.items() if states[rows[0]] == "done"]


def _names_in(text: str, known: dict[str, list[int]]) -> list[str]:
    if folded(text) in known:
        return [text]
    names = [name.strip() for name in _LIST_GAP.split(text)]
    return [name for name in names if name and (name != "0" or name in known)]
