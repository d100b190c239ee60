"""Tables of stops with their coordinates."""

import re

import numpy as np

from hopsolve_api.formats.reading import ASSIGNMENTS, Note, Reading
from hopsolve_api.formats.tables import grid, headings, spelling
from hopsolve_api.formats.tables.records import Records
from hopsolve_api.formats.tables.sheet import TOTAL, Sheet, Unusable, letters, shown
from hopsolve_api.problems import Tsp
from hopsolve_api.problems.fields import Table

_GLOBE = {"latitude": headings.LATITUDE, "longitude": headings.LONGITUDE}
_PLANE = {"x": headings.X, "y": headings.Y}
_NAME_COLUMNS = 5
_DECIMAL = r"[-+−]?\d{1,3}(?:\.\d+)?"
_PAIR = re.compile(rf"(?=.*[. ])\(?({_DECIMAL}) ?[,;] ?({_DECIMAL})\)?")  # not 51,5
_PART = r"(\d{1,3}(?:[.,]\d{1,20})?) ?"
_ANGLE = re.compile(rf"([-−NSEW]?) ?{_PART}(?:[°º] ?(?:{_PART}['′’] ?(?:{_PART}(?:\"|″|”|''))?)?)? ?([NSEW]?)", re.I)


def read(sheet: Sheet, reading: Reading) -> Tsp | None:
    name = {"name": headings.STOP}
    table = Records.find(sheet, _GLOBE, name, reading.note)
    table = table or Records.find(sheet, _PLANE, name | {"z": headings.Z}, reading.note)
    table = table or _with_pairs(sheet, reading.note)
    if table is None:
        return None
    axes = [axis for axis in (*_GLOBE, *_PLANE, "z") if axis in table.columns]
    if "z" in axes and "name" not in table.columns and table.spare_columns():
        reading.settle("a table with the columns x, y and z", ("tsp", *ASSIGNMENTS))
    reading.settle("a table of stops", ("tsp",), "tsp")
    table.drop_totals(*axes)
    if "name" not in table.columns:
        _find_names(table)
    _drop_sums(table, axes)
    table.note_unused()
    labels = _names(table) if "name" in table.columns and any(table.texts("name")) else None
    if "latitude" in axes:
        return Tsp(lat_lon=_degrees(table), labels=labels, name=reading.name)
    if len({table.heading(axis).unit for axis in axes} - {""}) > 1:
        raise sheet.error(table.header, None, "the coordinates differ in their unit; use one throughout")
    return Tsp(points=table.numbers(*axes).T, labels=labels, name=reading.name)


def with_whole_names(sheet: Sheet, note: Note) -> Sheet:
    """Join the words of lines such as `Old Mill 4 0`, which spaces have split into cells."""

    def is_stop(cells: list[str]) -> bool:
        is_named = len(cells) > 2 and not any(map(grid.is_value, (cells[0], cells[-3])))
        return is_named and all(map(spelling.is_number, cells[-2:]))

    if sheet.delimiter != " " or not all(map(is_stop, sheet.rows)) or all(len(cells) == 3 for cells in sheet.rows):
        return sheet
    note("The words before the last two numbers of a line are read as one name.")
    return Sheet([[" ".join(cells[:-2]), *cells[-2:]] for cells in sheet.rows], sheet.row_numbers, " ")


def _with_pairs(sheet: Sheet, note: Note) -> Records | None:
    """A table with both coordinates in one cell, as maps copy them."""
    if not any(_PAIR.fullmatch(text) for cells in sheet.rows[:32] for text in cells[:50]):
        return None
    table = Records.find(sheet, {"latitude": headings.COORDINATES}, {"name": headings.STOP}, note)
    if table is None or not any(map(_PAIR.fullmatch, table.texts("latitude"))):
        return None
    table.columns["longitude"] = table.columns["latitude"]
    return table


def _texts(table: Records, axis: str) -> list[str]:
    if table.columns["latitude"] != table.columns["longitude"]:
        return table.texts(axis)
    order = list(_GLOBE)
    if not set(headings.LON_LAT).isdisjoint(table.heading(axis)[:2]):
        order.reverse()
    table.note(f"Column {letters(table.columns[axis])} is read as {order[0]}, then {order[1]}.")
    texts = []
    for at, text in enumerate(table.filled(axis)):
        if not (pair := _PAIR.fullmatch(text)):
            raise table.error(at, axis, f"{shown(text)} is not two coordinates; write them as in `51.5, -0.1`")
        texts.append(pair[1 + order.index(axis)])
    return texts


def _find_names(table: Records) -> None:
    """Without a heading that says so, the names are in the first column that has some text for every stop."""
    rows = [table.sheet.rows[row] for row in table.rows]
    for column in table.spare_columns()[:_NAME_COLUMNS]:
        texts = [cells[column] if column < len(cells) else "" for cells in rows]
        is_headed = column < len(table.titles) and (table.titles[column] or column < min(table.columns.values()))
        if is_headed and all(texts) and Unusable not in map(type, texts) and not all(map(spelling.is_number, texts)):
            table.columns["name"] = column
            table.note(f"The names of the stops are taken from column {letters(column)}.")
            return


def _drop_sums(table: Records, axes: list[str]) -> None:
    """A last row called Total may be a filling station, so its numbers decide."""
    last = table.rows[-1]
    if len(table.rows) < 2 or not any(map(TOTAL.fullmatch, table.sheet.rows[last])):
        return
    values = table.numbers(*axes, doubt="decimal" if "latitude" in axes else None)
    above = values[:, :-1]
    if any(np.allclose(values[:, -1], summary, rtol=1e-3) for summary in (above.sum(1), above.mean(1))):
        table.drop({last})
    else:
        table.note(f"Row {table.row_number(-1)} is read as a stop: it is not the total of the rows above it.")


def _names(table: Records) -> list[str]:
    """Two stops may share a name, or have none, so their rows tell them apart."""
    names = list(map(str, table.texts("name")))
    taken = set(names)
    if len(taken) == len(names) and "" not in taken:
        return names
    seen, renamed = {""}, []
    for at, name in enumerate(names):
        if name in seen:
            while names[at] in taken:
                names[at] = f"{names[at]} (row {table.row_number(at)})".lstrip()
            renamed.append(names[at])
        seen.add(name)
    table.note(f"A stop whose name is missing or repeated gets its row number, as in {shown(renamed[0])}.")
    return names


def _degrees(table: Records) -> Table:
    cells = []
    for axis, sides in (("latitude", "NS"), ("longitude", "EW")):
        texts = _texts(table, axis)
        dressed = re.search("[°ºNSEWnsew]", "".join(texts))
        cells += [_decimal_degrees(text, sides) for text in texts] if dressed else texts
    degrees = table.numbers(*_GLOBE, cells=cells, doubt="decimal")
    for axis, values, limit in zip(_GLOBE, degrees, (90, 360), strict=True):
        for at in np.flatnonzero(np.abs(values) > limit)[:1]:
            raise table.error(int(at), axis, f"{values[at]:g} is no {axis}, which lies within ±{limit} degrees")
    if len(zeros := np.flatnonzero(~degrees.any(0))):
        more = f" and {len(zeros) - 1:,} more" if len(zeros) > 1 else ""
        where = f"row {table.row_number(zeros[0])}{more}"
        table.note(f"The position 0, 0 in {where} lies in the Atlantic; correct it if the address was not found.")
    return degrees.T


def _decimal_degrees(text: str, sides: str) -> str:
    """Rewrite 33°52'S. Other text is left for the reader of numbers to take or refuse."""
    angle = _ANGLE.fullmatch(text)
    if angle is None or (side := (angle[1] + angle[5]).upper()) not in ("", "-", "−", *sides):
        return text
    degrees, minutes, seconds = (float((part or "0").replace(",", ".")) for part in angle.group(2, 3, 4))
    if max(minutes, seconds) >= 60:
        return text
    return repr((degrees + minutes / 60 + seconds / 3600) * (1 if side in ("", sides[0]) else -1))
