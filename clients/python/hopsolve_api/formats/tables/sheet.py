"""Rows of text cells that know their place in the file."""

import re
import unicodedata
from dataclasses import dataclass

from hopsolve_api.errors import InputError
from hopsolve_api.formats.reading import Note

TOTAL = re.compile(r"(grand |sub-? ?)?(totals?|totale?|sum|summe|gesamt|totaal|average|mean)( ?\(.*\))?:?", re.I)


class Typed(str):
    """A workbook's number, spelled by us. Its point is a decimal point."""


class Unusable(str):
    """Why a workbook's cell has no value. That is an error only if the cell is used."""


@dataclass
class Sheet:
    rows: list[list[str]]  # stripped; no row is empty, and their lengths may differ
    row_numbers: list[int]
    delimiter: str | None = None  # of a text file
    title: str | None = None  # of a workbook's sheet

    def place(self, row: int, column: int | None = None) -> str:
        sheet = "" if self.title is None else f"sheet {self.title!r}, "
        return f"{sheet}row {self.row_numbers[row]}" + ("" if column is None else f", column {letters(column)}")

    def error(self, row: int, column: int | None, cause: str) -> InputError:
        return InputError(f"{self.place(row, column)}: {cause}")

    def cell(self, row: int, column: int) -> str:
        cells = self.rows[row]
        text = cells[column] if column < len(cells) else ""
        if type(text) is Unusable:
            raise self.error(row, column, text)
        return text

    def unused(self, row: int, why: str) -> str:
        """The note for a row that is left out."""
        return f"Row {self.row_numbers[row]} ({shown(next(filter(None, self.rows[row])))}) {why} and was not used."

    def from_row(self, first: int, note: Note) -> "Sheet":
        for row in range(first):
            note(self.unused(row, "stands above the table"))
        return Sheet(self.rows[first:], self.row_numbers[first:], self.delimiter, self.title)

    def footer_start(self, first: int) -> int:
        """Where the remarks below a table begin: rows of one cell, set off by an empty row."""
        start = stop = len(self.rows)
        while start > first + 1 and sum(map(bool, self.rows[start - 1])) == 1:
            start -= 1
        return next((row for row in range(start, stop) if self.row_numbers[row] > self.row_numbers[row - 1] + 1), stop)

    def require_width(self, rows: range | list[int], width: int) -> None:
        """In a text file, a cell beyond the header means that the row's cells have shifted."""
        for row in rows if self.delimiter else ():
            if len(self.rows[row]) > width and any(self.rows[row][width:]):
                cause = f"it has {len(self.rows[row])} cells, but the header has {width}"
                raise self.error(row, None, f"{cause}; put a value that holds {self.delimiter!r} in double quotes")


def letters(column: int) -> str:
    """A column as a spreadsheet names it."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def shown(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def folded(name: str) -> str:
    """Names are the same if they differ only in letter case, spacing, Unicode form or a closing full stop."""
    if not (name.isascii() and name.isprintable()):
        name = "".join(part for part in unicodedata.normalize("NFKC", name) if part.isprintable() or part.isspace())
    return " ".join(name.casefold().split()).removesuffix(".")
