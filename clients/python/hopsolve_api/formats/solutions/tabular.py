"""Reads a solution from a table of names."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from hopsolve_api.errors import BrokenRule, InputError
from hopsolve_api.formats.errors import quoted
from hopsolve_api.formats.reading import Note
from hopsolve_api.formats.sheets import workbook
from hopsolve_api.formats.sheets.sheet import Sheet
from hopsolve_api.formats.solutions import user_columns
from hopsolve_api.formats.solutions.names import indices_of_cells
from hopsolve_api.formats.source import Source
from hopsolve_api.formats.tables.role_table import NO_HEADER, RoleTable
from hopsolve_api.kinds import KINDS
from hopsolve_api.origin import UserRows
from hopsolve_api.problems import LinearAssignment, MaxCut, QuadraticAssignment, Qubo, Tsp
from hopsolve_api.problems.base import Problem, named
from hopsolve_api.problems.fields import Labels

if TYPE_CHECKING:
    from hopsolve_api.formats.solutions.layouts import SolutionFile


def read(source: Source, problem: Problem[Any], note: Note) -> object:
    layout = KINDS[problem.kind].load_solution_file()
    sheets = workbook.read_sheets(source, note, spaces=False)
    if _is_empty_solution(sheets[0], layout):
        return problem.as_solution([])
    table = find_table(sheets, layout, problem.user_rows, note)
    return problem.as_solution(layout.read_table(table, problem))


def _is_empty_solution(sheet: Sheet, layout: "SolutionFile") -> bool:
    if not layout.empty_header or len(sheet.rows) > 1:
        return False
    header = tuple(sheet.rows[0])
    return header[: len(layout.empty_header)] == layout.empty_header


def find_table(sheets: Sequence[Sheet], layout: "SolutionFile", user: UserRows | None, note: Note) -> RoleTable:
    required = layout.required_columns
    tables = []
    own_sheets = [sheet for sheet in sheets if sheet.title is not None and sheet.title == layout.sheet_title]
    if own_sheets and len(sheets) > 1:
        note(f"Only the sheet {layout.sheet_title!r} is read.")
        sheets = own_sheets
    for sheet in sheets:
        if table := _table_in(sheet, layout, user, note):
            tables.append(table)
    if len(tables) > 1:
        titles = f"{tables[0].sheet.title!r} and {tables[1].sheet.title!r}"
        raise InputError(f"the sheets {titles} could both hold the solution; save it alone")
    if tables:
        return tables[0]
    if len(sheets) == 1 and len(sheets[0].rows[0]) == len(required) and not layout.needs_header:
        columns = {role: column for column, role in enumerate(required)}
        return RoleTable(sheets[0], NO_HEADER, columns, note)
    raise InputError(f"expected a table with the columns {' and '.join(required)}")


def _table_in(sheet: Sheet, layout: "SolutionFile", user: UserRows | None, note: Note) -> RoleTable | None:
    """Beside our own headings, the user's columns may have any names. They are not read."""
    header = sheet.rows[0]
    roles = [*layout.required_columns, *layout.optional_columns]
    if all(header.count(role) == 1 for role in roles):
        return RoleTable(sheet, 0, {role: header.index(role) for role in roles}, note)
    if user is not None and all(role in header for role in layout.required_columns):
        carried = user_columns.carried_headings(user) - set(roles)
        header = ["" if heading in carried else heading for heading in header]
        sheet = replace(sheet, rows=[header, *sheet.rows[1:]])
    return RoleTable.find(sheet, layout.required_columns, layout.optional_columns, note)


def read_tour(table: RoleTable, problem: Tsp) -> list[int]:
    if "order" in table.columns:
        _sort_by_order(table, problem)
    return _tour_of_rows(table, problem)


def _tour_of_rows(table: RoleTable, problem: Tsp) -> list[int]:
    tour = indices_of_cells(table, "stop", problem.labels, problem.node_count)
    if problem.closed and len(tour) > 1 and tour[0] == tour[-1]:
        tour.pop()
    _require_each_once(table, "stop", problem.labels, problem.node_count, tour)
    return tour


def _sort_by_order(table: RoleTable, problem: Tsp) -> None:
    """Rows may have been sorted just to read them, or moved to change the tour. So the note scores them too."""
    order = table.numbers("order", doubtful_as="thousands")[0]
    out_of_order = np.flatnonzero(np.diff(order) < 0) + 1
    if len(out_of_order):
        heading = quoted(table.heading_text(table.columns["order"]))
        try:
            by_rows = f"would score {problem.check(_tour_of_rows(table, problem)):,.10g}"
        except InputError:
            by_rows = "would break a rule"
        table.note(
            f"The tour follows the column {heading}, not the rows. Row {table.row_number(out_of_order[0])} is out of "
            f"order, and the rows as they stand {by_rows}; delete that column to follow them."
        )
    table.keep(np.argsort(order, kind="stable").tolist())


def read_matching(table: RoleTable, problem: LinearAssignment) -> list[list[int]]:
    # A row or a column that got nothing may be listed all the same.
    pairs = zip(table.texts("row"), table.texts("column"), strict=True)
    table.keep([index for index, (row, column) in enumerate(pairs) if row and column])
    rows = indices_of_cells(table, "row", problem.labels, problem.shape[0])
    columns = indices_of_cells(table, "column", problem.column_labels, problem.shape[1])
    return [[row, column] for row, column in zip(rows, columns, strict=True)]


def read_placement(table: RoleTable, problem: QuadraticAssignment) -> list[int]:
    locations = indices_of_cells(table, "location", problem.location_labels, len(problem.distance))
    return _by_item(table, "facility", problem.labels, len(problem.flow), locations)


def read_cut(table: RoleTable, problem: MaxCut) -> list[int]:
    return _by_item(table, "node", problem.labels, problem.node_count, _zeros_and_ones(table, "side"))


def read_bits(table: RoleTable, problem: Qubo) -> list[int]:
    return _by_item(table, "variable", problem.labels, problem.size, _zeros_and_ones(table, "bit"))


def _zeros_and_ones(table: RoleTable, role: str) -> list[int]:
    values = table.numbers(role)[0]
    wrong = np.flatnonzero((values != 0) & (values != 1))
    if len(wrong):
        raise table.broken_rule(wrong[0], role, f"a {role} is 0 or 1, not {values[wrong[0]]:g}")
    integers: list[int] = values.astype(int).tolist()
    return integers


def _by_item(table: RoleTable, role: str, labels: Labels | None, count: int, values: Sequence[int]) -> list[int]:
    """Put the rows' `values` in the order of the problem's items, which the column of `role` names."""
    items = indices_of_cells(table, role, labels, count)
    _require_each_once(table, role, labels, count, items)
    value_of = dict(zip(items, values, strict=True))
    return [value_of[item] for item in range(count)]


def _require_each_once(table: RoleTable, role: str, labels: Labels | None, count: int, items: Sequence[int]) -> None:
    index_of: dict[int, int] = {}
    for index, item in enumerate(items):
        if item in index_of:
            cause = f"{role} {named(labels, item)} is also in row {table.row_number(index_of[item])}"
            raise table.broken_rule(index, role, cause)
        index_of[item] = index
    if len(index_of) < count:
        missing = next(item for item in range(count) if item not in index_of)
        raise BrokenRule(f"{role} {named(labels, missing)} is missing: the table lists {len(index_of):,} of {count:,}")
