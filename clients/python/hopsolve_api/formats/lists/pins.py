"""Pins a shop's operations: those with a fixed start, and those that are running."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hopsolve_api.formats.cells.names import Numbering
from hopsolve_api.formats.errors import quoted
from hopsolve_api.formats.lists.routes import Route
from hopsolve_api.formats.lists.timeline import Timeline
from hopsolve_api.formats.numbers import Floats
from hopsolve_api.formats.tables.role_table import RoleTable
from hopsolve_api.problems.shop_calendar import machine_calendars
from hopsolve_api.shop_time import Break

Pin = tuple[int, int, int, float]  # a job, a step, a machine and a start


class Stops(NamedTuple):
    breaks: list[Break]
    downtime: list[Break]


def fixed(table: RoleTable, routes: Sequence[Route], machines: Numbering, timeline: Timeline) -> list[Pin]:
    """An operation with a fixed start runs on the machine of the row that has it."""
    if "fixed-start" not in table.columns:
        return []
    starts = timeline.times(table, "fixed-start")
    pins = []
    for job, route in enumerate(routes):
        for position, step in enumerate(route.steps):
            rows = [row for row in step.rows if not np.isnan(starts[row])]
            if not rows or step.state == "running":
                continue
            if len(rows) > 1:
                cause = f"row {table.row_number(rows[0])} fixes the same step on another machine"
                raise table.error(rows[1], "fixed-start", f"{cause}; keep the start only in the row of its machine")
            if starts[rows[0]] < 0:
                fix = "give an earlier --start, or the status Running or Done"
                raise table.error(rows[0], "fixed-start", f"it is before the start of the plan; {fix}")
            pins.append((job, position, machines.indices[rows[0]], float(starts[rows[0]])))
    return pins


def running(
    table: RoleTable, routes: Sequence[Route], machines: Numbering, durations: Floats, now: float, stops: Stops
) -> tuple[list[Pin], Stops]:
    """Running work goes on when its machine next works. It cannot make way for downtime, so it pauses for that."""
    rows_of_jobs = {
        job: route.steps[0].rows[0] for job, route in enumerate(routes) if route.steps[0].state == "running"
    }
    if not rows_of_jobs:
        return [], stops
    calendars = machine_calendars(_rows(stops.breaks), _rows(stops.downtime))
    pins = []
    row_on: dict[int, int] = {}
    met: set[Break] = set()
    for job, row in rows_of_jobs.items():
        machine = machines.indices[row]
        name = quoted(machines.labels[machine])
        if row_on.setdefault(machine, row) != row:
            cause = f"row {table.row_number(row_on[machine])} is running on {name} too"
            raise table.error(row, "status", f"{cause}, and a machine does one operation at a time")
        start = now
        if machine in calendars and durations[row] > 0:
            closed = calendars[machine].closed
            if closed.contain(np.array([now]))[0]:
                start = float(closed.ends[closed.first_after(np.array([now]))[0]])
            end = start if start == np.inf else closed.ends_of_work(np.array([start]), durations[[row]], 0)[0]
            if end == np.inf:
                fix = "make it Open, so that another machine may do it"
                raise table.error(row, "status", f"it cannot end before {name} stops for good; {fix}")
            met.update(stop for stop in stops.downtime if stop[0] == machine and stop[1] < end and stop[2] > start)
        pins.append((job, 0, machine, start))
    if met:
        table.note("Running work pauses for the downtime of its machine.")
    return pins, Stops(stops.breaks + sorted(met), [stop for stop in stops.downtime if stop not in met])


def _rows(stops: Sequence[Break]) -> Floats | None:
    return np.array(stops, np.float64) if stops else None
