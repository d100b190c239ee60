"""A table with a header, and one record in each row below it."""

from collections.abc import Mapping, Sequence
from typing import Self

from hopsolve_api.errors import InputError
from hopsolve_api.formats.reading import Note
from hopsolve_api.formats.tables import headings, spelling
from hopsolve_api.formats.tables.headings import Words
from hopsolve_api.formats.tables.sheet import TOTAL, Sheet, Unusable, folded, letters, shown
from hopsolve_api.problems.fields import Table

_HEADER_ROWS = 30
_MOST_NOTES = 200


class Records:
    """`columns` holds the column of each role. `header` is the header's row, or -1 for a table without one."""

    def __init__(self, sheet: Sheet, header: int, columns: Mapping[str, int], note: Note) -> None:
        self.sheet, self.header, self.columns, self.note = sheet, header, dict(columns), note
        self.titles = sheet.rows[header] if header >= 0 else []
        stop = sheet.footer_start(header + 1) if len(columns) > 1 else len(sheet.rows)
        self.rows = [row for row in range(header + 1, stop) if sheet.rows[row] != self.titles]
        for row in range(header):
            note(sheet.unused(row, "stands above the header"))
        for row in range(stop, len(sheet.rows)):
            note(sheet.unused(row, "stands below the table"))
        if not self.rows:
            raise sheet.error(header, None, "the header has no rows below it")
        sheet.require_width(self.rows, len(self.titles or sheet.rows[0]))

    @classmethod
    def find(
        cls, sheet: Sheet, required: Mapping[str, Words], optional: Mapping[str, Words], note: Note
    ) -> Self | None:
        """The table below the first row that has a heading for every required role."""
        for row, cells in enumerate(sheet.rows[:_HEADER_ROWS]):
            if sum(map(spelling.is_number, cells[:8])) > 4:
                break
            keys = {headings.parse(cell).key for cell in cells}
            if all(not keys.isdisjoint(words) for words in required.values()):
                try:
                    columns = headings.match(cells, {**required, **optional})
                except InputError as error:
                    raise sheet.error(row, None, str(error)) from None
                if columns.keys() >= required.keys():
                    return cls(sheet, row, columns, note)
            if _heads_another_table(sheet, row):
                break
        return None

    def heading(self, role: str) -> headings.Heading:
        return headings.parse(self.titles[self.columns[role]] if role in self.columns and self.titles else "")

    def place(self, at: int, role: str) -> str:
        column = self.columns[role]
        title = self.titles[column] if self.titles else ""
        return self.sheet.place(self.rows[at], column) + (f" ({shown(title)})" if title else "")

    def error(self, at: int, role: str, cause: str, kind: type[InputError] = InputError) -> InputError:
        return kind(f"{self.place(at, role)}: {cause}")

    def row_number(self, at: int) -> int:
        return self.sheet.row_numbers[self.rows[at]]

    def texts(self, role: str) -> list[str]:
        column = self.columns[role]
        texts = [cells[column] if column < len(cells) else "" for cells in map(self.sheet.rows.__getitem__, self.rows)]
        if self.sheet.delimiter is None:
            for at, text in enumerate(texts):
                if type(text) is Unusable:
                    raise self.error(at, role, text)
        return texts

    def filled(self, role: str) -> list[str]:
        texts = self.texts(role)
        if "" in texts:
            raise self.error(texts.index(""), role, "the cell is empty")
        return texts

    def filled_down(self, role: str) -> list[str]:
        """An empty cell repeats the one above, as merged cells do."""
        texts = self.texts(role)
        if not texts[0]:
            raise self.error(0, role, "the cell is empty")
        if "" in texts:
            self.note(
                f"A row without a {role}, such as row {self.row_number(texts.index(''))}, takes the one above it."
            )
            for at, text in enumerate(texts):
                texts[at] = text or texts[at - 1]
        return texts

    def numbers(self, *roles: str, cells: Sequence[str] | None = None, doubt: spelling.Doubt = None) -> Table:
        """One row of values for each role. `cells` stands in for the roles' own texts, one role after another."""
        count = len(self.rows)
        cells = [text for role in roles for text in self.texts(role)] if cells is None else cells
        values = spelling.numbers(
            cells, lambda at: self.place(at % count, roles[at // count]), self.sheet.delimiter, self.note, doubt
        )
        return values.reshape(len(roles), count)

    def drop_totals(self, *roles: str) -> None:
        """Leave out the rows that are called a total and lack one of these cells."""
        columns = [self.columns[role] for role in roles]

        def is_total(cells: list[str]) -> bool:
            lacking = ("" in cells or len(cells) < width) and not all(any(cells[at : at + 1]) for at in columns)
            return lacking and any(map(TOTAL.fullmatch, cells))

        width = max(columns) + 1
        self.drop({row for row in self.rows if is_total(self.sheet.rows[row])})

    def drop(self, totals: set[int]) -> None:
        for row in sorted(totals)[:_MOST_NOTES]:
            self.note(self.sheet.unused(row, "is a total"))
        if totals:
            self.rows = [row for row in self.rows if row not in totals]
        if not self.rows:
            raise self.sheet.error(min(totals), None, "the table holds nothing but a total")

    def spare_columns(self) -> list[int]:
        """The columns that hold something and have no role."""
        spare = {column for column, title in enumerate(self.titles) if title}
        if len(spare) < len(self.titles) or not self.titles or self.sheet.delimiter is None:
            spare.update(column for row in self.rows for column, text in enumerate(self.sheet.rows[row]) if text)
        return sorted(spare - set(self.columns.values()))

    def note_unused(self) -> None:
        for column in self.spare_columns():
            title = self.titles[column] if column < len(self.titles) else ""
            self.note(f"Column {letters(column)} ({shown(title) if title else 'no heading'}) was not used.")


def _heads_another_table(sheet: Sheet, row: int) -> bool:
    """Below a header, `x,y` is a pair of names. Titles are narrower than the row that follows them."""
    cells = [text for text in sheet.rows[row][:20] if text]
    below = [text for following in sheet.rows[row + 1 : row + 2] for text in following[:20] if text]
    known = sum(map(headings.is_known, cells))
    return known > 1 and len(cells) >= len(below) and (known == len(cells) or any(map(spelling.is_number, below)))


def numbered(names: Sequence[str], note: Note) -> tuple[list[int], list[str]]:
    """Number names in the order of their first use. Return the number of each, and the distinct names."""
    labels: list[str] = []
    by_fold: dict[str, int] = {}
    number_of = {}
    for name in dict.fromkeys(names):
        number = number_of[name] = by_fold.setdefault(folded(name), len(labels))
        if number == len(labels):
            labels.append(str(name))
        elif len(number_of) - len(labels) <= _MOST_NOTES:
            note(f"{shown(name)} is taken to be {shown(labels[number])}.")
    return [number_of[name] for name in names], labels
