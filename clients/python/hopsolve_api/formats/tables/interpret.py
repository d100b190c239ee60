"""Gives every column of a table of roles its use."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hopsolve_api.errors import InputError
from hopsolve_api.formats.cells import headings
from hopsolve_api.formats.cells.names import folded
from hopsolve_api.formats.cells.texts import filled
from hopsolve_api.formats.errors import column_letters, quoted
from hopsolve_api.formats.reading import HIDDEN_ROWS, Reading
from hopsolve_api.formats.sheets.sheet import Sheet
from hopsolve_api.formats.tables import limits, uses
from hopsolve_api.formats.tables.role_table import NO_HEADER, RoleTable, column_name
from hopsolve_api.formats.tables.roles import Header
from hopsolve_api.formats.tables.schema import Role, Table
from hopsolve_api.origin import ColumnUse, SheetUse, Use

_BEFORE_NUMBER = re.compile(r"(\D*)\d")


class Verdict(NamedTuple):
    """The use of a column that only the table's own kind can judge."""

    use: Use
    detail: str
    answer: str = ""  # the likeliest flags that settle a refusal


Verdicts = dict[int, Verdict]  # by column


class Question(NamedTuple):
    """What the caller must settle about a column, or about a whole sheet."""

    sheet: Sheet
    column: int | None
    cause: str  # with the flags to choose from
    answer: str = ""  # the likeliest of them


class Parts:
    """What a problem is built from. Each table and matrix comes with the name of its schema."""

    def __init__(self, tables: Sequence[tuple[str, RoleTable]], matrices: Sequence[tuple[str, Sheet]]) -> None:
        self._all_tables = tables
        self._all_matrices = matrices
        self.tables = dict(tables)  # for the schemas of which a problem has one
        self.matrices = dict(matrices)  # likewise

    def all_of(self, schema: Table) -> list[RoleTable]:
        return [table for name, table in self._all_tables if name == schema.name]

    def matrices_of(self, schema: Table) -> list[Sheet]:
        return [sheet for name, sheet in self._all_matrices if name == schema.name]


def open_table(sheet: Sheet, header: Header, reading: Reading) -> RoleTable:
    """The table with its merged cells filled in, and without its hidden rows if the caller asked for that."""
    if header.row == NO_HEADER:
        sheet = sheet.from_row(header.first_row, reading.note)
    if sheet.merged:
        # A remark that is merged across the table is no row of data.
        in_rows = [merged for merged in sheet.merged if len(filled(sheet.rows[sheet.rows_of(merged).start])) > 1]
        sheet = replace(sheet, merged=in_rows).with_merged_filled(header.row + 1, across=True)
    if uses.is_ignored(HIDDEN_ROWS, reading):
        sheet = without_hidden_rows(sheet, header.row)
    return RoleTable(sheet, header.row, header.columns, reading.note, chosen=header.chosen.values())


def without_hidden_rows(sheet: Sheet, header_row: int) -> Sheet:
    """A hidden header stays."""
    hidden = frozenset(_hidden_below(sheet, header_row))
    if len(hidden) == len(sheet.rows):
        raise InputError("every row is hidden")
    return replace(sheet, hidden_rows=hidden).without_hidden_rows()


def hidden_rows_use(sheet: Sheet, header_row: int, reading: Reading) -> list[ColumnUse]:
    """One entry for all the hidden rows with data, if there are any. They may be filtered out, or just folded away."""
    numbers = _hidden_below(sheet, header_row)
    if not numbers:
        return []
    rows = f"row {numbers[0]} is" if len(numbers) == 1 else f"row {numbers[0]} and {len(numbers) - 1:,} more are"
    if uses.is_ignored(HIDDEN_ROWS, reading):
        return [ColumnUse("", HIDDEN_ROWS, "ignored", f"{rows} hidden or struck through")]
    fix = "show plainly the rows that belong to the problem"
    return [ColumnUse("", HIDDEN_ROWS, "refused", f"{rows} hidden or struck through; {fix}")]


def _hidden_below(sheet: Sheet, header_row: int) -> list[int]:
    return sorted(sheet.hidden_rows.intersection(sheet.row_numbers[header_row + 1 :])) if sheet.hidden_rows else []


def limits_in(table: RoleTable, schema: Table, reading: Reading) -> set[str]:
    """The names of the limits that the table's headings name."""
    names = set()
    for column, heading in free_columns(table, reading).items():
        limit = schema.column_limit(heading)
        if limit is not None and any(table.column_cells(column)):
            names.add(limit.name)
    return names


def sheet_use(
    table: RoleTable, schema: Table, verdicts: Verdicts, present: Collection[str], reading: Reading
) -> SheetUse:
    """`present` is as for `uses.column_use`."""
    use_of: dict[int, ColumnUse] = {}
    for role, column in table.columns.items():
        use = _role_use(table, role)
        if column in use_of and use.use == "used":  # as where changeovers go by the job
            use = use._replace(detail=f"{use_of[column].detail}, {use.detail}")
        use_of[column] = use
    for column in table.spare_columns():
        heading = table.heading_text(column)
        use = uses.column_use(schema, column, heading, table.column_cells(column), reading, present)
        if _is_ignored(table, column, reading):
            use = use._replace(use="ignored", detail="on request")
        verdict = verdicts.get(column) or _as_rival(table, schema, column)
        if verdict is not None and use.use != "ignored":
            use = use._replace(use=verdict.use, detail=verdict.detail)
        if use.use == "ignored":
            reading.note(f"{column_name(column, heading)} was not used.")
        use_of[column] = use
    column_uses = [use_of[column] for column in sorted(use_of)]
    column_uses += _capacities_in_remarks(table, reading)
    answers = {verdict.detail: verdict.answer for verdict in verdicts.values() if verdict.answer}
    return SheetUse(table.sheet.title, "used", schema.name, column_uses, answers)


def refuse_for(question: Question, use: SheetUse) -> None:
    """Change the use of the question's sheet, or of its column."""
    use.answers[question.cause] = question.answer
    if question.column is None:
        use.use = "refused"
        use.detail = question.cause
        return
    letters = column_letters(question.column)
    position = next(position for position, column in enumerate(use.columns) if column.column == letters)
    earlier = use.columns[position]
    refused = earlier._replace(use="refused", detail=question.cause)
    use.columns[position : position + 1] = [earlier, refused] if earlier.use == "refused" else [refused]


def _capacities_in_remarks(table: RoleTable, reading: Reading) -> list[ColumnUse]:
    """A title or a footnote may state a limit, as `Van capacity: 500 kg` does."""
    found = []
    for row in table.remark_rows:
        setting = _BEFORE_NUMBER.match(" ".join(filled(table.sheet.rows[row])))
        if setting and headings.parse(setting[1]).key.endswith(limits.CAPACITY.words):
            name = f"row {table.sheet.row_numbers[row]}"
            use: Use = "ignored" if uses.is_ignored(name, reading) else "refused"
            found.append(ColumnUse("", name, use, f"{name} states a capacity, and {limits.CAPACITY.reason}"))
    return found


def _role_use(table: RoleTable, role: str) -> ColumnUse:
    column = table.columns[role]
    letters = column_letters(column)
    heading = table.heading_text(column)
    if column in table.sheet.hidden_columns and role not in table.chosen:
        return ColumnUse(letters, heading, "refused", f"it is hidden; unhide it, or add {column_flag(table, role)}")
    unit = table.heading(role).unit
    return ColumnUse(letters, heading, "used", f"{role} ({unit})" if unit not in ("", role) else role)


def _as_rival(table: RoleTable, schema: Table, column: int) -> Verdict | None:
    """Judge a column whose heading could have given it a role that another column has."""
    heading = table.heading_text(column)
    if schema.column_limit(heading) is not None:
        return None
    key = headings.parse(heading).key
    for role in schema.roles:
        if key in role.headings and role.name in table.columns:
            if role.name in table.chosen or not _would_differ(role, table.texts(role.name), table.column_cells(column)):
                return Verdict("carried", f"the {role.name} is in column {column_letters(table.columns[role.name])}")
            return doubt(table, role.name, column)
    return None


def _would_differ(role: Role, own: Sequence[str], rival: Sequence[str]) -> bool:
    if role.holds == "labels" or not any(rival):
        return False
    if role.holds == "names":
        return not is_fixed_by(own, rival)
    return own != rival and any(text[:1].isdecimal() for text in rival)


def is_fixed_by(names: Sequence[str], others: Sequence[str]) -> bool:
    """Whether rows with one name never differ in the other column, as a machine has one work centre."""
    other_of: dict[str, str] = {}
    for name, other in dict.fromkeys(zip(names, others, strict=True)):
        if name and other and other_of.setdefault(name, folded(other)) != folded(other):
            return False
    return True


def doubt(table: RoleTable, role: str, rival: int) -> Verdict:
    """Ask which of two columns has the role."""
    own = quoted(table.heading_text(table.columns[role]))
    flags = f"{column_flag(table, role)} or {column_flag(table, role, rival)}"
    return Verdict("refused", f"both it and {own} could be the {role} column, so choose {flags}")


def column_flag(table: RoleTable, role: str, column: int | None = None) -> str:
    """The flag that gives a role to a column, which by default is the one that has it now."""
    column = table.columns[role] if column is None else column
    heading = table.heading_text(column)
    name = heading if table.header.count(heading) == 1 and heading else column_letters(column)
    return f"--column {role}={uses.shell_word(name)}"


def free_columns(table: RoleTable, reading: Reading) -> Mapping[int, str]:
    """The headings of the columns that have no role and are not ignored."""
    free = [column for column in table.spare_columns() if not _is_ignored(table, column, reading)]
    return {column: table.heading_text(column) for column in free}


def _is_ignored(table: RoleTable, column: int, reading: Reading) -> bool:
    """Its letter names a column that has no heading of its own."""
    heading = table.heading_text(column)
    if heading and uses.is_ignored(heading, reading):
        return True
    return (not heading or table.header.count(heading) > 1) and uses.is_ignored(column_letters(column), reading)
