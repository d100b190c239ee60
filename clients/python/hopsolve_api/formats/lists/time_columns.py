"""Reads columns of times, which mix plain numbers in the heading's unit with times that state their own."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hopsolve_api.formats.cells import spelling, times
from hopsolve_api.formats.cells.names import folded
from hopsolve_api.formats.cells.texts import NumberCell
from hopsolve_api.formats.cells.vocabulary import SECONDS_IN
from hopsolve_api.formats.errors import quoted
from hopsolve_api.formats.numbers import Floats
from hopsolve_api.formats.tables.role_table import RoleTable
from hopsolve_api.objectives import int_if_whole, is_whole

_UNIT_NAMES = {times.SECOND: "seconds", times.MINUTE: "minutes", times.HOUR: "hours", times.DAY: "days"}
_NOT_UNITS = {"", "optional", "hmm", "hhmm", "hmmss", "hhmmss"}  # what else a heading has in brackets
_OVER_A_DAY = re.compile(r"(2[4-9]|[3-9]\d|[1-9]\d\d):\d\d")
_SHOWN_DECIMALS = 6
_ROLES_IN_WORDS = {"per-piece": "time per piece", "due": "due date", "remaining": "remaining time"}


class _TimeColumn(NamedTuple):
    role: str
    texts: list[str]
    unit: int  # of its plain numbers, in seconds
    seconds_of: dict[str, float]  # the texts that state their own unit


class Times(NamedTuple):
    values: Floats  # a row for each role
    unit: int | None  # in seconds, if the table names or shows one


def read_with_unit(
    table: RoleTable,
    *roles: str,
    doubtful_as: spelling.DoubtfulAs = None,
    in_unit: int | None = None,
    may_be_empty: bool = False,
) -> Times:
    """Times in one unit: `in_unit`, the one of the column of units, that of the first heading with one, or minutes.

    Only the first role's cells must be filled in. The others' empty cells are 0.
    """
    if not may_be_empty:
        table.filled(roles[0])
    texts = {role: table.texts(role) for role in roles}
    texts = {role: [text or "0" for text in cells] if "" in cells else cells for role, cells in texts.items()}
    units = [table.heading(role).unit for role in roles]
    _require_convertible(table, units)
    _check_unknown_units(table, roles)
    row_units = [_row_units(table, role, is_first=role == roles[0] and not may_be_empty) for role in roles]
    named_units = [SECONDS_IN[unit] for unit in units if unit in SECONDS_IN]
    shown_units = [of_rows[0] if len(set(of_rows)) == 1 else times.MINUTE for of_rows in row_units if of_rows]
    named_units = shown_units + named_units if row_units[0] else named_units + shown_units
    if in_unit is not None:
        named_units.insert(0, in_unit)
    common_unit = named_units[0] if named_units else times.MINUTE
    columns = [
        _column(table, role, texts[role], SECONDS_IN.get(unit, common_unit))
        for role, unit in zip(roles, units, strict=True)
    ]

    plain = ["0" if text in column.seconds_of else text for column in columns for text in column.texts]
    values = table.numbers(*roles, cells=plain, doubtful_as=doubtful_as)
    with_stated = [column for column in columns if column.seconds_of]
    if with_stated and not named_units and doubtful_as is None:
        _require_whole(table, columns, values)
    for row, column in enumerate(columns):
        if row_units[row] and units[row] not in SECONDS_IN:
            values[row] = values[row] * row_units[row] / common_unit
            table.note(f"Each {column.role} has the unit of its row. The answer is in {_UNIT_NAMES[common_unit]}.")
        elif column.unit != common_unit:
            conversion = f"from {_UNIT_NAMES[column.unit]} to {_UNIT_NAMES[common_unit]}"
            table.note(f"The {column.role} is converted {conversion}.")
            values[row] = values[row] * column.unit / common_unit
        if column.seconds_of:
            values[row] += [column.seconds_of.get(text, 0) / common_unit for text in column.texts]
            if column is with_stated[0]:
                _note_example(table, column, common_unit)
    return Times(values, common_unit if named_units or with_stated else None)


def require_not_negative(table: RoleTable, role: str, values: Floats) -> None:
    negative = np.flatnonzero(values < 0)
    if len(negative):
        raise table.error(negative[0], role, f"a {role_in_words(role)} cannot be negative")


def role_in_words(role: str) -> str:
    return _ROLES_IN_WORDS.get(role, role)


def has_units(cells: Sequence[str]) -> bool:
    return any(folded(text) in SECONDS_IN for text in set(cells))


def are_units(cells: Sequence[str]) -> bool:
    """Whether a column holds only units of time. S and M alone may be sizes, and D a grade."""
    if folded(cells[0]) not in ("", *SECONDS_IN):
        return False
    given = {folded(text) for text in set(cells) if text}
    return given <= SECONDS_IN.keys() and not given <= {"s", "m", "d"}


def _row_units(table: RoleTable, role: str, *, is_first: bool) -> list[int]:
    """The seconds in the unit of each row, by a column of units or by the cells' formats. Empty if neither says."""
    if role == "setup" and "setup-unit" in table.columns:
        return _units_in_column(table, role, "setup-unit")
    if "unit" in table.columns and (is_first or table.heading(role).unit not in SECONDS_IN):
        return _units_in_column(table, role, "unit")
    if table.sheet.is_text:
        return []
    cells = table.texts(role)
    shown = [SECONDS_IN.get(text.unit) if type(text) is NumberCell else None for text in cells]
    first = next(filter(None, shown), None)
    return [] if first is None else [unit or first for unit in shown]


def _units_in_column(table: RoleTable, role: str, unit_role: str) -> list[int]:
    """They must not contradict the heading of `role`."""
    texts = table.texts(unit_role)
    if "" in texts:  # a time of nothing needs no unit
        any_unit = next(filter(None, texts), "")
        pairs = zip(texts, table.texts(role), strict=True)
        texts = [any_unit if not text and time in ("", "0") else text for text, time in pairs]
    if "" in texts:
        raise table.error(texts.index(""), unit_role, "the cell is empty")
    headed = SECONDS_IN.get(table.heading(role).unit)
    seconds_in = {}
    for text in dict.fromkeys(texts):
        if folded(text) not in SECONDS_IN:
            raise table.error(texts.index(text), unit_role, f"{quoted(text)} is no unit of time; use s, min, h or d")
        seconds_in[text] = SECONDS_IN[folded(text)]
        if headed not in (None, seconds_in[text]):
            cause = f"{quoted(text)} contradicts the heading {quoted(table.heading_text(table.columns[role]))}"
            raise table.error(texts.index(text), unit_role, f"{cause}; correct one of them")
    return [seconds_in[text] for text in texts]


def _column(table: RoleTable, role: str, texts: list[str], unit: int) -> _TimeColumn:
    seconds_of = {}
    says_minutes = SECONDS_IN.get(table.heading(role).unit) == times.MINUTE
    is_typed_as_minutes = says_minutes and role == "duration" and table.sheet.is_text
    for text in dict.fromkeys(texts):
        if text.isdecimal():  # the quick answer for most
            continue
        length = times.seconds(text, unit)
        if is_typed_as_minutes and _OVER_A_DAY.fullmatch(text):
            cause = f"{quoted(text)} could be minutes or hours; end the heading in (mm:ss) or in (h:mm)"
            raise table.error(texts.index(text), role, cause)
        if length is not None:
            seconds_of[text] = length
        elif not _is_plain_number(text):
            cause = f"{quoted(text)} is not a length of time; write it as 90, 1:30 or 1h 30m"
            raise table.error(texts.index(text), role, cause)
    return _TimeColumn(role, texts, unit, seconds_of)


def _is_plain_number(text: str) -> bool:
    """A number that no unit follows."""
    return spelling.is_number(text) and text[-1] in "0123456789.,"


def _require_convertible(table: RoleTable, bracketed: Sequence[str]) -> None:
    """Any one unit will do, even an unknown one, but two must be known."""
    units = set(bracketed) - _NOT_UNITS
    if len(units) > 1 and not units <= SECONDS_IN.keys():
        raise table.header_error(f"the times are in {' and '.join(sorted(units))}; use one unit, or s, min, h and d")


def _check_unknown_units(table: RoleTable, roles: Sequence[str]) -> None:
    """One such as min/100 or pieces/h cannot be multiplied by a quantity."""
    for role in roles:
        unit = table.heading(role).unit
        if unit in SECONDS_IN or unit in _NOT_UNITS:
            continue
        heading = table.heading_text(table.columns[role])
        if role == "per-piece" and ("/" in heading or not unit.isalpha()):
            raise table.header_error(
                f"{quoted(heading)} has no known unit; give the time of one piece in s, min, h or d"
            )
        table.note(f"{quoted(heading)} has no known unit, so its numbers are taken as they are.")


def _require_whole(table: RoleTable, columns: list[_TimeColumn], plain_values: Floats) -> None:
    """Beside 1:30, a plain 90 is in minutes, but 1.5 may well be in hours."""
    if is_whole(plain_values):
        return
    row, index = np.argwhere(plain_values != np.rint(plain_values))[0].tolist()
    column = columns[row]
    cause = f"{quoted(column.texts[index])} could be hours or minutes"
    raise table.error(index, column.role, f"{cause}; put the unit in the heading, as in `duration (h)`")


def _note_example(table: RoleTable, column: _TimeColumn, unit: int) -> None:
    example, length = next(iter(column.seconds_of.items()))
    value = int_if_whole(round(length / unit, _SHOWN_DECIMALS))
    table.note(f"Times are in {_UNIT_NAMES[unit]}, plain numbers too: {quoted(example)} is read as {value}.")
