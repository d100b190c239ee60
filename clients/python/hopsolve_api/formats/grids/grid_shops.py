"""Shops laid out as matrices: a flow shop's times, or a sheet of machines with a sheet of times."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from hopsolve_api.errors import InputError
from hopsolve_api.formats.cells import headings, vocabulary
from hopsolve_api.formats.cells.names import folded, numbered
from hopsolve_api.formats.cells.texts import NO_VALUE
from hopsolve_api.formats.errors import Place, PlacedError, column_letters, placed_in_sheet, quoted
from hopsolve_api.formats.grids import corners, grid, odd_lines
from hopsolve_api.formats.grids.corners import Part
from hopsolve_api.formats.grids.grid import Grid
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.sheets.sheet import Sheet
from hopsolve_api.formats.tables import limits
from hopsolve_api.formats.tables.schema import Limit, Table
from hopsolve_api.objectives import int_if_whole
from hopsolve_api.origin import Clock, Origin, UserRows
from hopsolve_api.problems import JobShop

_ONLY_IN_LISTS = Limit(
    "job's detail",
    "releases, quantities, setups and units are honoured only in a table with a row for each operation",
    headings=(*vocabulary.RELEASE, *vocabulary.QUANTITY, *vocabulary.SETUP, *vocabulary.UNIT),
)
# A machine may be called Drying or Tool, so fewer headings are limits here than in a list of operations.
SHOP_GRID = Table(
    name="shop",
    title="Times",
    meaning="A row for each job and a column for each machine or step.",
    descriptions=(*corners.PRICES, *vocabulary.GAIN),
    limits=(
        _ONLY_IN_LISTS,
        *(
            replace(limit, reason="it is honoured only in a table with a row for each operation")
            for limit in (limits.DUE_DATE, limits.JOB_WEIGHT, limits.PREDECESSOR)
        ),
        limits.MACHINE_COUNT,
        replace(limits.STATUS, words=(), headings=limits.STATUS.words),
    ),
)


class Cell(NamedTuple):
    """One step of one job. It has no machine, and the duration `inf`, if the job has no such step."""

    machine: str
    duration: float
    place: Place


class ShopGrid(NamedTuple):
    """A shop as it is laid out, before it is known whether the rows or the columns are the jobs."""

    cells: Sequence[Sequence[Cell]]
    row_labels: Sequence[str] | None
    column_labels: Sequence[str] | None
    corner: str  # the heading of the rows' labels
    name_column: int  # where those labels are, or would be
    described: UserRows | None  # the names and descriptions of the rows
    unit: str


def flow_shop(sheets: Mapping[str, Sheet], reading: Reading) -> JobShop:
    times = grid.read(sheets["matrix"], replace(SHOP_GRID, name="flow shop"), reading, "durations")
    times.require_full_rows()
    shop = _shop_grid(times, [[""] * len(times.columns)] * len(times.rows))
    odd_lines.require_none(times, np.array([[cell.duration for cell in line] for line in shop.cells]), reading)
    rows_are_jobs = _rows_are_jobs(shop, reading)
    machine_count = len(times.columns if rows_are_jobs else times.rows)
    machines = (shop.column_labels if rows_are_jobs else shop.row_labels) or _counted(machine_count)
    cells = [
        [
            cell._replace(machine=machines[column if rows_are_jobs else row]) if cell.duration < np.inf else cell
            for column, cell in enumerate(line)
        ]
        for row, line in enumerate(shop.cells)
    ]
    reading.note(
        "Every job visits the machines in the order of the table, and skips one that has no time. "
        "Jobs may pass each other between machines."
    )
    return _job_shop(shop._replace(cells=cells), rows_are_jobs, reading)


def two_sheet_shop(sheets: Mapping[str, Sheet], reading: Reading) -> JobShop:
    reading.settle("a sheet of machines with a sheet of times", ("jobshop",), "jobshop")
    times = grid.read(sheets["times"], replace(SHOP_GRID, name="times of a shop"), reading, "durations")
    with placed_in_sheet(sheets["machines"].title):
        routes = grid.read_like(sheets["machines"], times, "machines of a shop", reading)
        machines = _machines_of_cells(routes, times)
    shop = _shop_grid(times, machines)
    by_machine = _times_by_machine(shop, routes)
    if by_machine is not None:
        if reading.columns and _role_of_rows(shop, reading) != "job":
            raise InputError("the times stand under the machines' names, so each row is a job; leave out --column")
        reading.note(f"The columns of the sheet {times.sheet.title!r} are the machines, and not the steps.")
        return _job_shop(by_machine, True, reading)
    if routes.column_labels != times.column_labels:
        _require_steps(routes.column_labels, routes)
        _require_steps(times.column_labels, times)
    elif corners.part_named_by_all(routes.column_labels) == "machine":
        _require_steps(routes.column_labels, routes)
    return job_shop(shop, reading)


def _machines_of_cells(routes: Grid, times: Grid) -> list[list[str]]:
    """The machines, with the rows in the order of the times."""
    rows = routes.rows
    if routes.row_labels and times.row_labels:
        row_of = dict(zip(map(folded, routes.row_labels), rows, strict=True))
        for label in times.row_labels:
            if folded(label) not in row_of:
                raise InputError(f"{quoted(label)} has no row, but has one in the sheet {times.sheet.title!r}")
        rows = [row_of[folded(label)] for label in times.row_labels]
    return [[routes.sheet.cell(row, column) for column in routes.columns] for row in rows]


def _times_by_machine(shop: ShopGrid, routes: Grid) -> ShopGrid | None:
    """The shop, if the times stand under the names of the machines while the routes stand under steps."""
    if shop.column_labels is None or shop.column_labels == routes.column_labels:
        return None
    column_of = {folded(label): column for column, label in enumerate(shop.column_labels)}
    if corners.part_named_by_all(shop.column_labels) == "machine":  # M2 may be called 2 in the routes
        column_of |= {key.lstrip(ascii_lowercase + " _-"): column for key, column in column_of.items()}
    used = {folded(cell.machine) for line in shop.cells for cell in line if cell.machine not in NO_VALUE}
    if not used <= column_of.keys():
        return None
    cells = [
        [
            line[column_of[folded(cell.machine)]]._replace(machine=cell.machine)
            for cell in line
            if cell.machine not in NO_VALUE
        ]
        for line in shop.cells
    ]
    return shop._replace(cells=cells)


def _require_steps(labels: Sequence[str] | None, matrix: Grid) -> None:
    """Under `M1, M2`, a cell may hold the place of that machine in the job's route."""
    is_numbered = labels is not None and all(map(str.isdecimal, labels))
    if not is_numbered and corners.part_named_by_all(labels) != "step":
        cause = "the columns could be steps or machines; if steps, head them `Step 1`, `Step 2` in both sheets"
        raise matrix.sheet.error(0, None, cause)


def _shop_grid(times: Grid, machines: Sequence[Sequence[str]]) -> ShopGrid:
    texts = (times.sheet.title or "", *times.titles, *(times.column_labels or ()))
    # The last letter of `Machine D` is no unit.
    with_brackets = [text for text in texts if text.endswith((")", "]"))]
    units = {headings.parse(text).unit for text in (times.corner, *with_brackets)}
    unit = one_unit(units, times.sheet)
    values = grid.cell_values(times.sheet, times.rows, times.columns, times.note, unit, are_times=True)
    cells = [
        [
            Cell(machine, duration, times.sheet.place(row, column))
            for column, machine, duration in zip(times.columns, names, durations, strict=True)
        ]
        for row, names, durations in zip(times.rows, machines, values.tolist(), strict=True)
    ]
    name_column = times.columns[0] if times.name_column is None else times.name_column
    return ShopGrid(cells, times.row_labels, times.column_labels, times.corner, name_column, times.user_rows(), unit)


def one_unit(units: set[str], sheet: Sheet) -> str:
    """The unit of time that the headings name, if any."""
    known = sorted(units & vocabulary.SECONDS_IN.keys())
    if len({vocabulary.SECONDS_IN[unit] for unit in known}) > 1:
        raise sheet.error(0, None, f"the times are in {' and '.join(known)}; use one unit throughout")
    return known[0] if known else ""


def job_shop(shop: ShopGrid, reading: Reading) -> JobShop:
    """The shop, with its jobs on whichever side they are."""
    return _job_shop(shop, _rows_are_jobs(shop, reading), reading)


def _rows_are_jobs(shop: ShopGrid, reading: Reading) -> bool:
    """As the caller says, or else the labels, or else the machines: a job seldom visits one twice."""
    if reading.columns:
        return _role_of_rows(shop, reading) == "job"
    rows: Part | None = corners.part_named_by_all(shop.row_labels)
    columns = corners.part_named_by_all(shop.column_labels)
    if rows is None and columns is None:
        rows = corners.part_named_by(shop.corner)
    says_rows = rows == "job" or columns in ("machine", "step")
    says_columns = columns == "job" or rows in ("machine", "step")
    if says_rows == says_columns and any(cell.machine for line in shop.cells for cell in line):
        says_rows = all(map(_visits_each_once, shop.cells))
        says_columns = all(map(_visits_each_once, zip(*shop.cells, strict=True)))
    if says_rows == says_columns:
        letters = column_letters(shop.name_column)
        fix = f"give --column job={letters} if each row is a job, or --column step={letters} if each column is"
        raise InputError(f"the labels do not say whether the rows or the columns are the jobs; {fix}")
    return says_rows


def _role_of_rows(shop: ShopGrid, reading: Reading) -> str:
    letters = column_letters(shop.name_column)
    (role, heading), *others = reading.columns.items()
    if others or role not in ("job", "step", "machine") or folded(heading) not in map(folded, (letters, shop.corner)):
        raise InputError(f"--column says only what the rows of this shop are: job={letters}, or step={letters}")
    return role


def _visits_each_once(line: Sequence[Cell]) -> bool:
    machines = [folded(cell.machine) for cell in line if cell.machine not in NO_VALUE]
    return len(set(machines)) == len(machines)


def _counted(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


def _job_shop(shop: ShopGrid, rows_are_jobs: bool, reading: Reading) -> JobShop:
    reading.note(f"Each {'row' if rows_are_jobs else 'column'} of the shop is read as a job.")
    lines = shop.cells if rows_are_jobs else list(zip(*shop.cells, strict=True))
    labels = (shop.row_labels if rows_are_jobs else shop.column_labels) or _counted(len(lines))
    routes = [[cell for cell in line if _is_operation(cell)] for line in lines]
    for label, route in zip(labels, routes, strict=True):
        if not route:
            raise InputError(f"the job {quoted(label)} has no operation; give it one, or delete it")

    machines = numbered([cell.machine for route in routes for cell in route], reading.note)
    indices = iter(machines.indices)
    jobs = [[[next(indices), cell.duration] for cell in route] for route in routes]
    problem = JobShop(jobs, labels=labels, machine_labels=machines.labels, name=reading.name)
    rows = _operation_rows(routes, labels, shop.described if rows_are_jobs else None)
    clock = Clock(vocabulary.SECONDS_IN[shop.unit]) if shop.unit else None
    problem.set_origin(Origin(reading.interpretation, rows, clock))
    return problem


def _is_operation(cell: Cell) -> bool:
    """Refuse half an operation."""
    if cell.machine in NO_VALUE and cell.duration in (0, np.inf):
        return False
    if cell.machine in NO_VALUE:
        raise PlacedError("this duration has no machine", cell.place)
    if cell.duration == np.inf:
        raise PlacedError(f"the duration on {quoted(cell.machine)} is missing", cell.place)
    if cell.duration < 0:
        raise PlacedError("a duration cannot be negative; write `-` where a job skips a step", cell.place)
    return True


def _operation_rows(routes: Sequence[Sequence[Cell]], labels: Sequence[str], described: UserRows | None) -> UserRows:
    """The shop as a row for each operation, with the user's description of its job."""
    if described is None:
        described = UserRows("matrix rows", ["Job"], [[label] for label in labels], {"name": 0})
    width = len(described.headings)
    rows = [
        [*description, str(step), cell.machine, str(int_if_whole(cell.duration))]
        for description, route in zip(described.rows, routes, strict=True)
        for step, cell in enumerate(route, 1)
    ]
    roles = {"job": described.roles["name"], "step": width, "machine": width + 1, "duration": width + 2}
    return UserRows("operations", [*described.headings, "Step", "Machine", "Duration"], rows, roles)
