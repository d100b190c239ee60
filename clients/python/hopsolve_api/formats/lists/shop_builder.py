"""Makes a `JobShop` of a table of operations and the sheets beside it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hopsolve_api.formats.cells.names import folded, numbered
from hopsolve_api.formats.lists import (
    calendars,
    changeovers,
    families,
    machine_names,
    operation_columns,
    operation_times,
    pins,
    priorities,
    routes,
    steps,
)
from hopsolve_api.formats.lists.job_columns import JobColumns
from hopsolve_api.formats.lists.machine_names import MachineNames
from hopsolve_api.formats.lists.pins import Pin, Stops
from hopsolve_api.formats.lists.routes import Step
from hopsolve_api.formats.lists.timeline import Timeline
from hopsolve_api.formats.numbers import Floats
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.tables import schemas
from hopsolve_api.formats.tables.interpret import Parts
from hopsolve_api.formats.tables.role_table import RoleTable
from hopsolve_api.origin import DoneOperation, ListedShifts, Origin, RunningOperation, UserRows
from hopsolve_api.problems import JobShop
from hopsolve_api.problems.base import counted

_WAIT_ROLES = ("wait", "cooling", "transport")


def build(parts: Parts, reading: Reading) -> JobShop:
    return _Builder(parts, reading).build()


class _Builder:
    """Values are read for all the table's rows and jobs, and then picked for the `_routes` that have work left."""

    def __init__(self, parts: Parts, reading: Reading) -> None:
        table = parts.tables[schemas.OPERATIONS.name]
        self._parts = parts
        self._reading = reading
        self._table = table
        self._jobs = numbered(operation_columns.job_names(table), reading.note)
        self._machines = numbered(table.filled("machine"), reading.note)
        machine_names.require_machines(table, self._machines)
        machine_names.note_doubtful(table, self._machines)
        step_keys = steps.sort_keys(table, self._jobs.indices)
        self._of_jobs = JobColumns(table, parts.tables.get(schemas.ORDERS.name), self._jobs, step_keys)
        self._times = operation_times.read(table, self._of_jobs)
        self._timeline = Timeline(parts, self._times.unit, reading)
        self._now = self._timeline.now or 0
        self._all_routes = routes.read(self._of_jobs, step_keys, self._machines, reading)
        self._routes = [route for route in self._all_routes if route.steps]
        self._planned = [route.job for route in self._routes]
        self._steps = [step for route in self._routes for step in route.steps]
        self._remaining = self._lengths("remaining")
        self._durations = self._find_durations()
        self._waits = np.nansum([self._lengths(role) for role in _WAIT_ROLES], axis=0)

    def build(self) -> JobShop:
        parts = self._parts
        reading = self._reading
        timeline = self._timeline
        names = MachineNames(self._machines.labels)
        used = {self._machines.indices[row] for step in self._steps for row in step.rows}
        calendar = calendars.read_calendar(parts, names, used, timeline)
        all_downtime = calendars.read_downtime(parts, names, timeline)
        stops = Stops([], [(machine, max(start, 0), end) for machine, start, end in all_downtime if end > 0])
        fixed = pins.fixed(self._table, self._routes, self._machines, timeline)
        by_machine = changeovers.read(parts, names, timeline, reading)
        done = [step for route in self._all_routes for step in route.done]
        setups = families.read(parts, self._of_jobs, self._routes, done, self._machines, by_machine)
        jobs = self._operations()
        releases = self._releases()
        due_dates = self._ends("due")
        deadlines = self._ends("deadline")
        weights = priorities.weights(self._of_jobs, reading)
        waits = (
            [[self._wait_after(step) for step in route.steps] for route in self._routes] if self._waits.any() else None
        )
        precedences = routes.precedences(self._of_jobs, self._all_routes, self._wait_after, reading)

        def shop_with(stops: Stops, pinned: list[Pin]) -> JobShop:
            return JobShop(
                jobs,
                release_times=releases,
                due_dates=due_dates,
                weights=None if weights is None else weights[self._planned],
                deadlines=deadlines,
                minimize=reading.shop.minimize,
                breaks=stops.breaks,
                downtime=stops.downtime,
                families=None if setups is None else setups.families,
                setup_times=None if setups is None else setups.times,
                waits=waits,
                precedences=precedences,
                pinned=pinned,
                now=timeline.now,
                labels=[self._jobs.labels[job] for job in self._planned],
                machine_labels=self._machines.labels,
                name=reading.name,
            )

        if calendar is not None:
            stops = stops._replace(breaks=calendar.breaks(shop_with(stops, fixed)))
        shifts = None if calendar is None else ListedShifts(calendar, stops.breaks)
        downtime = set(stops.downtime)
        running, stops = pins.running(self._table, self._routes, self._machines, self._durations, self._now, stops)
        if running:
            rest = (
                "the time that remains, or else its whole time"
                if "remaining" in self._table.columns
                else "its whole time"
            )
            reading.note(
                f"Running: {counted(len(running), 'operation')}. Each goes on first on its machine, for {rest}, "
                "unless an earlier plan says when it began."
            )
        if deadlines is not None:
            reading.note("A deadline must be met. For dates that may be missed, use --column due=HEADING.")
        origin = replace(
            self._origin([0] * len(done) if setups is None else setups.of_done),
            downtime_as_breaks=sorted(downtime - set(stops.downtime)),
            shifts=shifts,
            early_downtime=[(machine, start, end) for machine, start, end in all_downtime if start < 0],
        )
        return shop_with(stops, sorted(fixed + running)).set_origin(origin)

    def _lengths(self, role: str) -> Floats:
        if role not in self._table.columns:
            return np.full(len(self._table.rows), np.nan)
        return self._timeline.lengths(self._table, role)

    def _find_durations(self) -> Floats:
        """The time that remains replaces the run time, and for running work the setup too."""
        remaining = self._remaining
        if "status" not in self._table.columns and (remaining == 0).any():
            cause = "no time remains; add a column of statuses that says whether it is done"
            raise self._table.error(int((remaining == 0).argmax()), "remaining", cause)
        durations: Floats = np.where(remaining > 0, remaining, self._times.runs) + self._times.setups
        for step in self._steps:
            if step.state == "running" and not np.isnan(remaining[step.rows[0]]):
                durations[step.rows[0]] = remaining[step.rows[0]]
        return durations

    def _operations(self) -> list[list[Sequence[float] | list[Sequence[float]]]]:
        """A lone choice is given bare, which `JobShop` checks in half the time."""
        choices: list[Sequence[float]] = list(zip(self._machines.indices, self._durations.tolist(), strict=True))
        return [
            [
                choices[step.rows[0]] if len(step.rows) == 1 else [choices[row] for row in step.rows]
                for step in route.steps
            ]
            for route in self._routes
        ]

    def _wait_after(self, step: Step) -> float:
        return float(max(self._waits[row] for row in step.rows))

    def _releases(self) -> Floats | None:
        table = self._of_jobs.table_with("release")
        releases = np.zeros(len(self._routes))
        if table is not None:
            by_row = self._timeline.times(table, "release") if self._times.releases is None else self._times.releases
            releases = self._of_jobs.numbers("release", by_row, default=0, neutral=0)[self._planned].clip(0)
        for job, route in enumerate(self._routes):
            first = route.steps[0]
            before = [step for step in route.done if step.number < first.number]
            if first.state == "running":
                releases[job] = min(releases[job], self._now)
            elif before and self._wait_after(before[-1]) > 0:
                releases[job] = max(releases[job], self._now + self._wait_after(before[-1]))
                self._reading.note(
                    "The wait after a done step counts in full, unless an earlier plan says when it ends."
                )
        return releases if table is not None or releases.any() else None

    def _ends(self, role: str) -> Floats | None:
        table = self._of_jobs.table_with(role)
        if table is None:
            return None
        by_row = self._timeline.times(table, role, are_ends=True)
        return self._of_jobs.numbers(role, by_row, default=np.inf)[self._planned]

    def _origin(self, done_families: Sequence[int]) -> Origin:
        done = [(route.job, step) for route in self._all_routes for step in route.done]
        all_steps = self._steps + [step for _, step in done]
        user = self._user_rows(all_steps)
        planned_count = len(user.rows) - len(done)
        done_operations = []
        for (job, step), cells, family in zip(done, user.rows[planned_count:], done_families, strict=True):
            name = cells[user.roles["step"]]
            machine = self._machines.labels[self._machines.indices[step.rows[0]]]
            done_operations.append(DoneOperation(self._jobs.labels[job], name, machine, cells, family))
        running = []
        for operation, step in enumerate(self._steps):
            if step.state == "running":
                row = step.rows[0]
                remaining = None if np.isnan(self._remaining[row]) else float(self._remaining[row])
                whole = float(self._times.runs[row] + self._times.setups[row])
                running.append(RunningOperation(operation, whole, remaining))
        return Origin(
            self._reading.interpretation,
            replace(user, rows=user.rows[:planned_count]),
            self._timeline.clock,
            done=done_operations,
            running=running,
            has_shop_options=True,
        )

    def _user_rows(self, all_steps: Sequence[Step]) -> UserRows:
        table = self._table
        rows = [row for step in all_steps for row in step.rows]
        user = table.user_rows("operations", rows)
        if self._of_jobs.orders is not None:
            names = table.filled_down("job")
            user = _with_orders(user, [names[index] for index in rows], self._of_jobs.orders)
        lacks_steps = "step" not in table.columns or not any(table.texts("step"))
        is_whole = len(self._steps) == len(table.rows)
        if lacks_steps and not is_whole:  # the steps that are left keep their numbers
            numbers = [[str(step.number)] for step in all_steps for _ in step.rows]
            user = _with_columns(user, ["Step"], numbers)
            user = replace(user, roles={**user.roles, "step": len(user.headings) - 1})
        return user


def _cells_at(cells: Sequence[str], columns: Sequence[int]) -> list[str]:
    return [cells[column] if column < len(cells) else "" for column in columns]


def _with_columns(user: UserRows, headings: list[str], added: Sequence[list[str]]) -> UserRows:
    columns = range(max(len(user.headings), *map(len, user.rows)))
    rows = [_cells_at(cells, columns) + more for cells, more in zip(user.rows, added, strict=True)]
    return replace(user, headings=_cells_at(user.headings, columns) + headings, rows=rows)


def _with_orders(user: UserRows, jobs: Sequence[str], orders: RoleTable) -> UserRows:
    """Add to each operation the cells of its order, under the headings that it does not have already."""
    own = set(map(folded, user.headings))
    columns = [
        column
        for column, heading in enumerate(orders.header)
        if heading and folded(heading) not in own and column != orders.columns["job"]
    ]
    cells_of: dict[str, list[str]] = {}
    for job, cells in zip(orders.texts("job"), orders.user_rows("operations").rows, strict=True):
        cells_of.setdefault(folded(job), _cells_at(cells, columns))
    user = _with_columns(user, _cells_at(orders.header, columns), [cells_of.get(folded(job), []) for job in jobs])
    position_of = {column: at for at, column in enumerate(columns, len(user.headings) - len(columns))}
    roles = {role: position_of[column] for role, column in orders.columns.items() if column in position_of}
    return replace(user, order_roles=roles)
