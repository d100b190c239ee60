"""Describes a schedule for the chart's script, as JSON with a list per property. `plan.js` reads it."""

import json
import math
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from hopsolve_api.formats.solutions.user_columns import filled_columns, heading_of
from hopsolve_api.objectives import int_if_whole
from hopsolve_api.origin import Clock
from hopsolve_api.plots import shop_marks
from hopsolve_api.plots.chart.markup import VERSION
from hopsolve_api.plots.shop_marks import Stretches
from hopsolve_api.plots.words import printable, shortened
from hopsolve_api.problems.base import label
from hopsolve_api.problems.fields import Table
from hopsolve_api.problems.job_shop import JobShop, Schedule
from hopsolve_api.problems.shop_records import plain_times
from hopsolve_api.problems.shop_timing import Timing

Record = dict[str, object]

MOST_OPERATIONS = 200_000  # more would not fit in a report
_LONGEST_TEXT = 100
_MOST_USER_COLUMNS = 8  # more would not fit in a tooltip
_REACH = 1  # how far the chart goes beyond the work for a due date, in lengths of the work
_EPOCH = datetime(1970, 1, 1)


class _Axis:
    """Turns times into positions along the chart.

    With dates, a position is what the shop's clock reads, in seconds from 1970. The script takes that for UTC, so it
    needs to know no time zone. Without dates, a position is the time itself.
    """

    def __init__(self, clock: Clock | None, last: float) -> None:
        self._clock = clock
        self.is_dated = clock is not None and clock.moment(last) is not None

    def position(self, time: float) -> float | None:
        """Return `None` for a time that never comes."""
        if not math.isfinite(time):
            return None
        if self._clock is None or not self.is_dated:
            return int_if_whole(time)
        moment = self._clock.moment(time)
        if moment is None:
            return None
        return round((moment - _EPOCH).total_seconds())

    def positions(self, times: Table) -> list[float | None]:
        return list(map(self.position, times.tolist()))

    def stretches(self, stretches: Stretches) -> Record:
        return {
            "owners": stretches.owners.tolist(),
            "starts": self.positions(stretches.starts),
            "ends": self.positions(stretches.ends),
        }


def shop_chart(problem: JobShop, solution: Schedule) -> str | None:
    """Return `None` for a shop that is too large."""
    if problem.operations.job_starts[-1] > MOST_OPERATIONS:
        return None
    timing = problem.timing(solution)
    first, last = _limits(problem, timing)
    clock = problem.clock
    axis = _Axis(clock, last)
    closures = shop_marks.closures(problem, first, last)
    machines = shop_marks.machines_of_rows(problem)
    data = {
        "version": VERSION,
        "isDated": axis.is_dated,
        "unit": None if clock is None else {"name": clock.unit_name, "seconds": clock.unit_seconds},
        "first": axis.position(first),
        "last": axis.position(last),
        "now": None if problem.now is None else axis.position(problem.now),
        "machines": [_text(label(problem.machine_labels, machine)) for machine in machines.tolist()],
        "orders": _orders(problem, timing, axis),
        "operations": _operations(problem, timing, axis),
        "columns": _user_columns(problem, timing),
        "pieces": axis.stretches(_pieces_of_paused(problem, timing)),
        "setups": axis.stretches(shop_marks.setups(problem, timing)),
        "moves": _moves(problem, timing, axis),
        "breaks": axis.stretches(closures.breaks),
        "downtime": axis.stretches(closures.downtime),
    }
    return json.dumps(data, separators=(",", ":"), allow_nan=False) + "\n"


def _text(value: object) -> str:
    return shortened(printable(value), _LONGEST_TEXT)


def _where(mask: NDArray[np.bool_]) -> list[int]:
    indices: list[int] = np.flatnonzero(mask).tolist()
    return indices


def _limits(problem: JobShop, timing: Timing) -> tuple[float, float]:
    """The chart covers the work, and the dates that are not far from it."""
    rules = problem.rules
    start = timing.starts.min()
    end = timing.ends.max()
    reach = _REACH * (end - start)
    earlier_starts = rules.previous.starts[timing.have_moved()]
    dates = np.concatenate([rules.due_dates, rules.deadlines, problem.operations.releases, earlier_starts, [rules.now]])
    near = dates[(dates >= start - reach) & (dates <= end + reach)]
    return float(near.min(initial=start)), float(near.max(initial=end))


def _orders(problem: JobShop, timing: Timing, axis: _Axis) -> Record:
    shop = problem.operations
    return {
        "names": [_text(label(problem.labels, job)) for job in range(shop.job_count)],
        "stepCounts": np.diff(shop.job_starts).tolist(),
        "releases": axis.positions(np.where(shop.releases > 0, shop.releases, np.inf)),
        "dueDates": axis.positions(problem.rules.due_dates),
        "deadlines": axis.positions(problem.rules.deadlines),
        "lateness": plain_times(timing.lateness()),
    }


def _operations(problem: JobShop, timing: Timing, axis: _Axis) -> Record:
    return {
        "steps": _steps(problem),
        "rows": np.searchsorted(shop_marks.machines_of_rows(problem), timing.machines).tolist(),
        "starts": axis.positions(timing.starts),
        "ends": axis.positions(timing.ends),
        "durations": plain_times(timing.durations),
        "setups": plain_times(timing.setups),
        "begun": _where(shop_marks.have_begun(problem)),
        "pinned": _where(problem.rules.pinned.are_given),
    }


def _steps(problem: JobShop) -> list[str] | list[int]:
    """They are called as in the messages."""
    names = problem.step_names()
    if names is not None:
        return list(map(_text, names))
    shop = problem.operations
    jobs = shop.job_of_each()
    first_number = 0 if problem.labels is None else 1
    numbers: list[int] = (np.arange(len(jobs)) - shop.job_starts[jobs] + first_number).tolist()
    return numbers


def _user_columns(problem: JobShop, timing: Timing) -> list[Record]:
    """The quantity, and the columns that only describe an operation. Each distinct text is listed once."""
    user = problem.user_rows
    if user is None or user.items != "operations":
        return []
    used = {column for role, column in user.roles.items() if role != "quantity"}
    shown = [column for column in filled_columns(user) if column not in used]
    rows = [user.rows[choice] for choice in timing.choices.tolist()]
    columns: list[Record] = []
    for column in shown[:_MOST_USER_COLUMNS]:
        cells = [row[column] if column < len(row) else "" for row in rows]
        numbers = {text: number for number, text in enumerate(dict.fromkeys(cells))}
        heading = _text(heading_of(user, column))
        columns.append({"heading": heading, "texts": list(map(_text, numbers)), "cells": [*map(numbers.get, cells)]})
    return columns


def _pieces_of_paused(problem: JobShop, timing: Timing) -> Stretches:
    pieces = shop_marks.work(problem, timing)
    is_kept = shop_marks.are_paused(pieces, len(timing.starts))[pieces.owners]
    return Stretches(pieces.owners[is_kept], pieces.starts[is_kept], pieces.ends[is_kept])


def _moves(problem: JobShop, timing: Timing, axis: _Axis) -> Record:
    """Where the previous plan had each operation that has moved. A machine that is gone has no row."""
    have_moved = timing.have_moved()
    previous = problem.rules.previous
    rows = {machine: row for row, machine in enumerate(shop_marks.machines_of_rows(problem).tolist())}
    return {
        "operations": _where(have_moved),
        "rows": [rows.get(machine) for machine in previous.machines[have_moved].tolist()],
        "starts": axis.positions(previous.starts[have_moved]),
    }
