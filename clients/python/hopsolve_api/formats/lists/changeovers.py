"""Reads a shop's changeovers, from matrices and from lists of pairs, for all machines or for some."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hopsolve_api.formats.cells import headings, shop_vocabulary, spelling, times, vocabulary
from hopsolve_api.formats.cells.names import folded
from hopsolve_api.formats.cells.texts import filled
from hopsolve_api.formats.errors import Place, PlacedError, quoted
from hopsolve_api.formats.lists.machine_names import MachineNames, Named
from hopsolve_api.formats.lists.timeline import Timeline
from hopsolve_api.formats.numbers import Floats
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.sheets.sheet import Sheet
from hopsolve_api.formats.tables import schemas, shop_sheets
from hopsolve_api.formats.tables.interpret import Parts
from hopsolve_api.formats.tables.role_table import RoleTable
from hopsolve_api.formats.tables.roles import Header

ANY = "*"

_GENERAL_WORDS = {
    *vocabulary.SECONDS_IN,
    *vocabulary.words("time times matrix table list in of by per and all machine machines sequence dependent change"),
    *vocabulary.words("over overs set up ups from to zeiten de temps tiempos serie"),
}


class Changeover(NamedTuple):
    before: str  # a folded family, or `ANY`
    after: str
    time: float
    place: Place


ByMachine = dict[int | None, list[Changeover]]  # `None` has those of all machines


def find_matrix(sheet: Sheet, reading: Reading) -> Header | None:
    """Families across the top and down the side, perhaps after a column of machines."""
    top = sheet.rows[sheet.table_start]
    columns = {"from": 0}
    for side in (0, 1):
        names = set(map(folded, filled(sheet.column_cells(range(sheet.table_start + 1, len(sheet.rows)), side))))
        if len(names.intersection(map(folded, top[side + 1 :]))) > len(names) / 2:
            return Header(shop_sheets.CHANGEOVER_MATRIX, sheet.table_start, columns, {})
        if headings.parse(top[0]).key not in shop_vocabulary.MACHINES:
            break
        columns = {"machine": 0, "from": 1}
    return None


def _as_table(sheet: Sheet, reading: Reading) -> RoleTable:
    header = find_matrix(sheet, reading)
    if header is None:
        raise sheet.error(sheet.table_start, None, "the rows that are shown are no matrix of changeovers")
    return RoleTable(sheet.with_merged_filled(header.row + 1, across=True), header.row, header.columns, reading.note)


def _across(matrix: RoleTable) -> dict[int, str]:
    """The family of each column."""
    return {column: matrix.heading_text(column) for column in matrix.spare_columns()}


def sheets(parts: Parts) -> list[Sheet]:
    lists = [table.sheet for table in parts.all_of(shop_sheets.CHANGEOVERS)]
    return [*lists, *parts.matrices_of(shop_sheets.CHANGEOVER_MATRIX)]


def family_names(parts: Parts, reading: Reading) -> list[str]:
    """As they are first spelled."""
    names = []
    for table in parts.all_of(shop_sheets.CHANGEOVERS):
        names += [name for name in table.texts("from") + table.texts("to") if folded(name) not in shop_vocabulary.ALL]
    for sheet in parts.matrices_of(shop_sheets.CHANGEOVER_MATRIX):
        names += _across(_as_table(sheet, reading)).values()
    return filled(list(dict.fromkeys(names)))


def read(parts: Parts, names: MachineNames, timeline: Timeline, reading: Reading) -> ByMachine:
    found: list[tuple[Named, Changeover]] = []
    for table in parts.all_of(shop_sheets.CHANGEOVERS):
        found += _listed(table, parts, names, timeline)
    for sheet in parts.matrices_of(shop_sheets.CHANGEOVER_MATRIX):
        found += _in_matrix(_as_table(sheet, reading), parts, names, timeline)
    by_machine: ByMachine = {}
    first_of: dict[tuple[int | None, str, str], Changeover] = {}
    for machines, changeover in found:
        for machine in (None,) if machines is None else machines:
            first = first_of.setdefault((machine, changeover.before, changeover.after), changeover)
            if first.time != changeover.time:
                raise PlacedError(f"{first.place} gives this changeover another time", changeover.place)
            by_machine.setdefault(machine, []).append(changeover)
    return by_machine


def _owners(table: RoleTable, names: MachineNames, captions: Sequence[str]) -> list[Named]:
    """The machines of each row. Without a column of them, the title or a caption may name one."""
    title = table.sheet.title or ""
    if "machine" in table.columns or names.in_title(title) is not None:
        return names.of_rows(table)
    for caption in captions:
        machine = names.in_title(caption)
        if machine is not None:
            table.note(f"Sheet {title!r} holds only for the machine {quoted(names.labels[machine])}.")
            return [(machine,)] * len(table.rows)
    known = (*shop_vocabulary.CHANGEOVER_TITLES, *shop_vocabulary.FAMILY, *vocabulary.PART)
    for word in headings.letter_words(title):
        if word not in _GENERAL_WORDS and not headings.mentions(word, known):
            fix = "call it Changeovers if it holds for all machines, or else correct the name or --ignore the sheet"
            raise table.header_error(f"the title may name a machine, but no operation uses that one; {fix}")
    return [None] * len(table.rows)


def _note_unit(table: RoleTable, parts: Parts, timeline: Timeline) -> None:
    """For changeovers that name no unit."""
    operations = parts.tables[schemas.OPERATIONS.name]
    units = {vocabulary.SECONDS_IN.get(operations.heading(role).unit) for role in ("duration", "per-piece", "setup")}
    if len(units - {None}) > 1:
        raise table.header_error("the operations have several units, so the changeovers need one, as in `(min)`")
    if timeline.clock is not None:
        table.note(f"Sheet {table.sheet.title!r} names no unit, so its times are in {timeline.clock.unit_name}s.")


def _family(text: str) -> str:
    return ANY if folded(text) in shop_vocabulary.ALL else folded(text)


def _listed(
    table: RoleTable, parts: Parts, names: MachineNames, timeline: Timeline
) -> Iterator[tuple[Named, Changeover]]:
    heading = table.heading("duration")
    if heading.key in vocabulary.SECONDS_IN:  # a bare `min` or `h`
        table.header = [*table.header]
        table.header[table.columns["duration"]] = f"Time ({heading.key})"
    elif heading.unit not in vocabulary.SECONDS_IN and any(map(spelling.is_number, table.texts("duration"))):
        _note_unit(table, parts, timeline)
    table.filled("duration")
    lengths = timeline.lengths(table, "duration").tolist()
    rows = zip(_owners(table, names, ()), table.filled_down("from"), table.filled("to"), strict=True)
    for index, (machines, before, after) in enumerate(rows):
        yield machines, Changeover(_family(before), _family(after), lengths[index], table.place(index, "duration"))


def _in_matrix(
    matrix: RoleTable, parts: Parts, names: MachineNames, timeline: Timeline
) -> Iterator[tuple[Named, Changeover]]:
    sheet = matrix.sheet
    captions = [" ".join(sheet.rows[row]) for row in range(matrix.header_row)]
    captions.append(matrix.heading_text(matrix.columns["from"]))
    across = _across(matrix)
    befores = matrix.filled("from")
    cells = []
    for index, row in enumerate(matrix.rows):
        for column, after in across.items():
            text = sheet.cell(row, column)
            is_diagonal = folded(after) == folded(befores[index])
            if text and not (is_diagonal and text.lower() in ("x", *shop_vocabulary.NOTHING)):
                if not after:
                    raise sheet.error(row, column, "the column has no family above it")
                cells.append(_Cell(index, folded(after), text, sheet.place(row, column, after)))
    unit = _unit_in([sheet.title or "", *captions])
    if unit is None and any(spelling.is_number(cell.text) for cell in cells):
        _note_unit(matrix, parts, timeline)
    lengths = _lengths(matrix, cells, unit, timeline).tolist()
    owners = _owners(matrix, names, captions)
    for cell, length in zip(cells, lengths, strict=True):
        yield owners[cell.row_index], Changeover(folded(befores[cell.row_index]), cell.after, length, cell.place)
    for index, before in enumerate(befores):  # so that a family whose cells are all empty is known
        if not any(sheet.row_cells(matrix.rows[index], list(across))):
            yield owners[index], Changeover(folded(before), folded(before), 0, matrix.place(index, "from"))


class _Cell(NamedTuple):
    row_index: int
    after: str
    text: str
    place: Place


def _unit_in(captions: Sequence[str]) -> int | None:
    for caption in captions:
        words = [word for word in headings.letter_words(caption) if len(word) > 1]  # `Mill D` names no days
        for word in (headings.parse(caption).unit, *words):
            if word in vocabulary.SECONDS_IN:
                return vocabulary.SECONDS_IN[word]
    return None


def _lengths(matrix: RoleTable, cells: Sequence[_Cell], unit: int | None, timeline: Timeline) -> Floats:
    """In the unit of the durations."""
    shop_unit = timeline.unit or times.MINUTE
    own_unit = unit or shop_unit
    seconds_of = {text: times.seconds(text, own_unit) for text in {cell.text for cell in cells}}
    if timeline.unit is None and (unit is not None or any(seconds_of.values())):
        raise timeline.needs_unit(f"the times in sheet {matrix.sheet.title!r} have a unit")
    plain = [cell.text if seconds_of[cell.text] is None else "0" for cell in cells]
    numbers = spelling.read_numbers(plain, lambda at: cells[at].place, matrix.sheet.delimiter, matrix.note)
    if (numbers < 0).any():
        raise PlacedError("a changeover cannot be negative", cells[int(numbers.argmin())].place)
    lengths: Floats = (numbers * own_unit + np.array([seconds_of[cell.text] or 0 for cell in cells])) / shop_unit
    return lengths
