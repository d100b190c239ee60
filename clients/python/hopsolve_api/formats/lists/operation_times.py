"""Works out how long each row of a table of operations takes."""

from typing import NamedTuple

import numpy as np

from hopsolve_api.formats.errors import quoted
from hopsolve_api.formats.lists import time_columns, timeline
from hopsolve_api.formats.lists.job_columns import JobColumns
from hopsolve_api.formats.numbers import Floats
from hopsolve_api.formats.tables import interpret
from hopsolve_api.formats.tables.role_table import RoleTable


class OperationTimes(NamedTuple):
    """In one unit, with a value for each row."""

    runs: Floats
    setups: Floats
    releases: Floats | None  # if the table has them as lengths of time, which are read with the others
    unit: int | None  # in seconds, if the table names one


def read(table: RoleTable, of_jobs: JobColumns) -> OperationTimes:
    roles: list[str] = [role for role in ("per-piece", "duration", "setup") if role in table.columns]
    if "release" in table.columns and timeline.sort_of(table, "release") == "lengths":
        roles.append("release")
    read_times = time_columns.read_with_unit(table, *roles)
    values = dict(zip(roles, read_times.values, strict=True))
    for role in roles:
        time_columns.require_not_negative(table, role, values[role])

    runs = values[roles[0]]
    if "per-piece" in values:
        runs = runs * _quantities(table, of_jobs)
        table.note("An operation takes its quantity times its time per piece.")
    if "setup" in values:
        table.note("The setup is added to the time of its operation.")
    return OperationTimes(runs, values.get("setup", np.zeros(len(runs))), values.get("release"), read_times.unit)


def _quantities(table: RoleTable, of_jobs: JobColumns) -> Floats:
    source = of_jobs.table_with("quantity")
    if source is None:
        flag = interpret.column_flag(table, "duration", table.columns["per-piece"])
        fix = f"name it with --column quantity=HEADING, or add {flag} for one piece each"
        raise table.header_error(f"the table has a time per piece, but no quantity; {fix}")
    quantities: Floats = source.numbers("quantity", cells=_filled_within_jobs(source, "quantity"))[0]
    time_columns.require_not_negative(source, "quantity", quantities)
    if source is table:
        return quantities
    by_row: Floats = of_jobs.numbers("quantity", quantities, default=np.nan)[of_jobs.jobs.indices]
    if np.isnan(by_row).any():
        index = int(np.isnan(by_row).argmax())
        order = quoted(table.filled_down("job")[index])
        raise table.error(index, "job", f"sheet {source.sheet.title!r} gives {order} no quantity")
    return by_row


def _filled_within_jobs(table: RoleTable, role: str) -> list[str]:
    """An empty cell repeats the one above it, if that is of the same job."""
    texts = table.texts(role)
    jobs = table.filled_down("job")
    for index, text in enumerate(texts):
        if not text:
            if index == 0 or jobs[index] != jobs[index - 1]:
                raise table.error(index, role, "the cell is empty")
            texts[index] = texts[index - 1]
    return texts
