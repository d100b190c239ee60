"""Finds the column that a shop's changeovers go by, and makes `families` and `setup_times` of the two."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hopsolve_api.errors import InputError
from hopsolve_api.formats.cells import headings, shop_vocabulary, spelling, vocabulary
from hopsolve_api.formats.cells.names import Numbering, folded, numbered
from hopsolve_api.formats.cells.texts import filled
from hopsolve_api.formats.errors import PlacedError, quoted
from hopsolve_api.formats.lists import changeovers
from hopsolve_api.formats.lists.changeovers import ANY, ByMachine, Changeover
from hopsolve_api.formats.lists.job_columns import JobColumns
from hopsolve_api.formats.lists.routes import Route, Step
from hopsolve_api.formats.numbers import Floats
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.tables import interpret, schemas, shop_sheets
from hopsolve_api.formats.tables.interpret import Parts, Verdicts
from hopsolve_api.formats.tables.role_table import RoleTable


class Setups(NamedTuple):
    families: list[list[int]]
    times: Floats  # one matrix, or one for each machine
    of_done: list[int]  # the family of each of the `done` steps


def _tables(parts: Parts) -> list[RoleTable]:
    """Those that may hold the family."""
    tables = [*parts.all_of(schemas.OPERATIONS), *parts.all_of(schemas.ORDERS)]
    has_parts = any(_part_column(table) is not None for table in tables)
    return tables + list(parts.all_of(shop_sheets.PARTS)) if has_parts else tables


def _part_column(table: RoleTable) -> int | None:
    found = headings.candidates(dict(enumerate(table.header)), {"part": vocabulary.PART})
    return found["part"][0] if found else None


def table_with_family(parts: Parts) -> RoleTable | None:
    return next((table for table in _tables(parts) if "family" in table.columns), None)


def settle(parts: Parts, judged: Verdicts, reading: Reading) -> None:
    """The family is the column whose cells the changeovers name. Without changeovers, none is."""
    has_changeovers = bool(changeovers.sheets(parts))
    for table in (*_tables(parts), *parts.all_of(shop_sheets.PARTS)):
        if "family" not in table.chosen or not has_changeovers:
            table.columns.pop("family", None)
    if not has_changeovers or table_with_family(parts) is not None:
        return
    names = set(map(folded, changeovers.family_names(parts, reading)))
    operations = parts.tables[schemas.OPERATIONS.name]
    fit_of = {}
    for table in _tables(parts):
        of_names = [table.columns[role] for role in ("job", "line") if role in table.columns]
        for column in (*interpret.free_columns(table, reading), *of_names):
            is_refused = table is operations and column in judged and judged[column].use == "refused"
            if not is_refused and (fit := _fit(table.heading_text(column), table.column_cells(column), names)):
                fit_of[table, column] = fit
    if fit_of:
        table, column = max(fit_of, key=fit_of.__getitem__)
        table.columns["family"] = column


def _fit(heading: str, cells: list[str], names: set[str]) -> tuple[float, bool] | None:
    """The share of a column's values that are among the `names`, and whether its heading says family."""
    values = set(map(folded, filled(list(set(cells)))))
    key = headings.parse(heading).key
    if not values:
        return None
    share = len(values & names) / len(values)
    if key in shop_vocabulary.FAMILY:
        return (share, True) if share > 0 or not names else None
    could_be_chance = key not in vocabulary.JOB and all(map(spelling.is_number, values))
    return (share, False) if share > 1 / 2 and not could_be_chance else None


def read(
    parts: Parts,
    of_jobs: JobColumns,
    routes: Sequence[Route],
    done: Sequence[Step],
    machines: Numbering,
    by_machine: ByMachine,
) -> Setups | None:
    if not by_machine:
        return None
    table = of_jobs.operations
    texts = _of_rows(parts, of_jobs)
    steps = [step for route in routes for step in route.steps]
    families = numbered([texts[step.rows[0]] for step in (*steps, *done)], table.note)
    keys = [folded(label) for label in families.labels]

    named_of = {machine: _named(listed) for machine, listed in by_machine.items()}
    met: dict[int, set[int]] = {}  # the families on each machine that has changeovers
    for step, family in zip(steps, families.indices[: len(steps)], strict=True):
        for row in step.rows:
            machine = machines.indices[row]
            if texts[row] != texts[step.rows[0]] and folded(texts[row]) != keys[family]:
                cause = f"row {table.row_number(step.rows[0])} gives the same step another family"
                raise table.sheet.error(table.rows[row], None, f"{cause}; a step has only one")
            named = [named_of[owner] for owner in (None, machine) if owner in named_of]
            if named and family not in met.setdefault(machine, set()):
                if not keys[family] or not any(keys[family] in names or ANY in names for names in named):
                    raise _unknown_family(table, row, texts[row], machines.labels[machine])
                met[machine].add(family)

    owners = [None] if list(by_machine) == [None] else range(len(machines.labels))
    matrices = []
    for owner in owners:
        matrix = _matrix([by_machine.get(None, []), [] if owner is None else by_machine.get(owner, [])], keys)
        for machine in met if owner is None else met.keys() & {owner}:
            _check_gaps(matrix, sorted(met[machine]), families.labels, parts)
        matrices.append(np.nan_to_num(matrix))
    indices = iter(families.indices)
    by_job = [[next(indices) for _ in route.steps] for route in routes]
    return Setups(by_job, matrices[0] if owners == [None] else np.array(matrices), list(indices))


def _named(listed: Sequence[Changeover]) -> set[str]:
    return {name for changeover in listed for name in (changeover.before, changeover.after)}


def _unknown_family(table: RoleTable, index: int, family: str, machine: str) -> InputError:
    cause = f"the changeovers of {quoted(machine)} do not name the family {quoted(family)}; add it, or correct it"
    if not family:
        cause = f"{quoted(machine)} has changeovers, but this operation has no family; give it one"
    return table.sheet.error(table.rows[index], None, cause)


def _matrix(layers: Sequence[Sequence[Changeover]], keys: Sequence[str]) -> Floats:
    """NaN where nothing is said. A later layer counts over an earlier one, and a named pair over `ANY`."""
    position_of = {key: position for position, key in enumerate(keys)}
    matrix = np.full((len(keys), len(keys)), np.nan)
    np.fill_diagonal(matrix, 0)
    for layer in layers:
        for changeover in sorted(layer, key=lambda item: (item.before != ANY) + (item.after != ANY)):
            before = slice(None) if changeover.before == ANY else position_of.get(changeover.before)
            after = slice(None) if changeover.after == ANY else position_of.get(changeover.after)
            if before is None or after is None:
                continue
            if ANY in (changeover.before, changeover.after):  # which means any other
                diagonal = matrix.diagonal().copy()
                matrix[before, after] = changeover.time
                np.fill_diagonal(matrix, diagonal)
            else:
                matrix[before, after] = changeover.time
    return matrix


def _check_gaps(matrix: Floats, met: list[int], labels: Sequence[str], parts: Parts) -> None:
    """A pair that is not given takes no time. But if none is given both ways, the way back may be meant too."""
    is_given = ~np.isnan(matrix)
    is_missing = ~is_given[np.ix_(met, met)]
    if not is_missing.any():
        return
    sheet = changeovers.sheets(parts)[0]
    has_both_ways = np.triu(is_given & is_given.T, 1).any()
    one_way = np.argwhere(is_missing & ~is_missing.T)
    if len(one_way) and not has_both_ways:
        before, after = (quoted(labels[met[position]]) for position in one_way[0])
        cause = f"the changeover from {after} to {before} is given, but not the way back; add its time, or 0"
        raise PlacedError(cause, sheet.place(sheet.table_start)._replace(row=None))
    parts.tables[schemas.OPERATIONS.name].note("A changeover that is not given takes no time.")


def _of_rows(parts: Parts, of_jobs: JobColumns) -> list[str]:
    """The family of each row of the operations, which is empty if it has none."""
    table = table_with_family(parts)
    assert table is not None
    if table in (of_jobs.operations, of_jobs.orders):
        return _spread(of_jobs, table, table.texts("family"))
    family_of: dict[str, str] = {}
    for index, (part, family) in enumerate(zip(table.filled("part"), table.texts("family"), strict=True)):
        if folded(family_of.setdefault(folded(part), family)) != folded(family):
            raise table.error(index, "family", f"an earlier row gives {quoted(part)} another family")
    for source in _tables(parts):
        column = _part_column(source)
        if column is not None:
            return [family_of.get(folded(part), "") for part in _spread(of_jobs, source, source.column_cells(column))]
    raise AssertionError("a sheet of parts counts only beside a column of them")


def _spread(of_jobs: JobColumns, table: RoleTable, cells: Sequence[str]) -> list[str]:
    """Give each operation its own cell, or else that of its job's step before it, or else its job's first."""
    spread = [""] * len(of_jobs.operations.rows)
    for job in range(len(of_jobs.jobs.labels)):
        given = [index for index in of_jobs.rows(table, job) if cells[index]]
        text = cells[given[0]] if given else ""
        is_own = table is of_jobs.operations
        if not is_own and any(folded(cells[index]) != folded(text) for index in given):
            raise table.error(given[-1], "job", "the order has several families; give each operation its own")
        for index in of_jobs.rows(of_jobs.operations, job):
            if is_own and cells[index]:
                text = cells[index]
            spread[index] = text
    return spread
