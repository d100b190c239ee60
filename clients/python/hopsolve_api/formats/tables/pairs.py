"""Tables with a row for each pair of names: edge lists, and assignment costs in long form."""

from typing import Any

import numpy as np

from hopsolve_api.formats.matrices import SQUARE_FORMATS
from hopsolve_api.formats.reading import ASSIGNMENTS, Reading
from hopsolve_api.formats.tables import headings, spelling, times
from hopsolve_api.formats.tables.grid import NO_VALUE
from hopsolve_api.formats.tables.records import Records, numbered
from hopsolve_api.formats.tables.sheet import Sheet, letters
from hopsolve_api.problems import LinearAssignment, MaxCut, Qubo, Tsp
from hopsolve_api.problems.base import Problem
from hopsolve_api.problems.fields import Indices, Table

_EDGES = {"first": headings.FROM, "second": headings.TO}
_MATCHES = {"first": headings.ROW, "second": headings.COLUMN, "value": headings.VALUE}


def read(sheet: Sheet, reading: Reading) -> Problem[Any] | None:
    if table := Records.find(sheet, _EDGES, {"value": headings.VALUE}, reading.note):
        if "value" not in table.columns:
            _find_values(table)
        is_cut = "value" not in table.columns or table.heading("value").key in headings.WEIGHT
        return _problem(table, reading.settle("this edge list", SQUARE_FORMATS, "maxcut" if is_cut else None), reading)
    if table := Records.find(sheet, _MATCHES, {}, reading.note):
        if table.heading("first").key != "row":
            table.columns["first"], table.columns["second"] = sorted(table.columns[role] for role in _EDGES)
        value = table.heading("value").key
        likely = "assignment" if value in headings.COST else "max-assignment" if value in headings.GAIN else None
        if any(headings.parse(title).key in ("step", "operation", "sequence") for title in table.titles):
            likely = None  # it may be a job shop whose machines are people
        return _problem(table, reading.settle("this list of pairs", ASSIGNMENTS, likely), reading)
    return None


def read_by_position(sheet: Sheet, first: int, reading: Reading) -> Problem[Any]:
    """Two names and perhaps a value in each row from `first`, under unknown headings or none."""
    format = reading.settle("this list of pairs", SQUARE_FORMATS)
    filled = [column for column, text in enumerate(sheet.rows[first]) if text]
    columns = dict(zip(("first", "second", "value"), filled, strict=False))
    if "value" in columns and not spelling.is_number(sheet.rows[first][columns["value"]]):
        return _problem(Records(sheet, first, columns, reading.note), format, reading)
    reading.note(f"The table has no known header, so row {sheet.row_numbers[first]} is read as a pair too.")
    return _problem(Records(sheet.from_row(first, reading.note), -1, columns, reading.note), format, reading)


def _find_values(table: Records) -> None:
    """The only other column of numbers holds the values, whatever it is called."""
    cells = table.sheet.rows[table.rows[0]]
    numeric = [
        column
        for column, (title, text) in enumerate(zip(table.titles, cells, strict=False))
        if column > table.columns["second"] and spelling.is_number(text) and headings.parse(title).numbering <= 0
    ]
    if len(numeric) == 1:
        table.columns["value"] = numeric[0]
        table.note(f"The values are taken from column {letters(numeric[0])}.")


def _problem(table: Records, format: str, reading: Reading) -> Problem[Any]:
    table.drop_totals("first", "second")
    table.note_unused()
    values = _values(table, forbidding=format not in ("maxcut", "qubo"))
    if format in ASSIGNMENTS:
        rows, labels = numbered(table.filled_down("first"), reading.note)
        columns, column_labels = numbered(table.filled("second"), reading.note)
        shape = len(labels), len(column_labels)
        entries = _once_each(table, np.array(rows), np.array(columns), values)
        if len(entries) < shape[0] * shape[1]:
            reading.note("A pair that the table does not list is forbidden.")
        names: dict[str, Any] = {"labels": labels, "column_labels": column_labels, "name": reading.name}
        return LinearAssignment(shape=shape, entries=entries, maximize=format == "max-assignment", **names)
    ends = [name for pair in zip(table.filled("first"), table.filled("second"), strict=True) for name in pair]
    nodes, labels = numbered(ends, reading.note)
    first, second = np.reshape(nodes, (-1, 2)).T
    if format == "tsp":
        arcs = _arcs(_once_each(table, first, second, values), len(labels), reading)
        return Tsp(arcs=arcs, node_count=len(labels), labels=labels, name=reading.name)
    if repeats := len(first) - len(np.unique(np.minimum(first, second) * len(labels) + np.maximum(first, second))):
        reading.note(f"Rows for the same pair add up, in either direction; the table has {repeats:,} such repeats.")
    kind = MaxCut if format == "maxcut" else Qubo
    return kind(len(labels), np.column_stack([first, second, values]), labels=labels, name=reading.name)


def _values(table: Records, forbidding: bool) -> Table:
    if "value" not in table.columns:
        table.note("The table has no column of weights, so every pair counts 1.")
        return np.ones(len(table.rows))
    texts = table.texts("value")
    values = np.zeros(len(texts))
    for at, text in enumerate(texts if forbidding else ()):
        if text in NO_VALUE:
            texts[at], values[at] = "0", np.inf
    if values.any():
        table.note(f"A row without a cost, such as row {table.row_number(int(values.argmax()))}, forbids its pair.")
    is_timed = ":" in "".join(texts)
    values += table.numbers("value", cells=times.as_minutes(texts, table.note) if is_timed else texts)[0]
    return values


def _once_each(table: Records, first: Indices, second: Indices, values: Table) -> Table:
    _, kept, group = np.unique(first * (second.max() + 1) + second, return_index=True, return_inverse=True)
    for at in np.flatnonzero(values != values[kept[group]])[:1]:
        raise table.error(int(at), "value", f"row {table.row_number(kept[group[at]])} gives this pair another value")
    kept.sort()
    return np.column_stack([first[kept], second[kept], values[kept]])


def _arcs(listed: Table, count: int, reading: Reading) -> Table:
    arcs: Table = listed[listed[:, 0] != listed[:, 1]]
    if np.isin(arcs[:, 1] * count + arcs[:, 0], arcs[:, 0] * count + arcs[:, 1]).any():
        reading.note("Some pairs are listed in both directions, so each row is one-way. Other legs are forbidden.")
        return arcs
    reading.note("No pair is listed in both directions, so each row holds both ways. Other legs are forbidden.")
    return np.vstack([arcs, arcs[:, [1, 0, 2]]])
