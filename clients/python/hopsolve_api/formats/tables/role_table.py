"""A table in which columns have roles, such as `job` and `machine`, and each row below the header is one item."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, Self

from hopsolve_api.errors import BrokenRule, InputError
from hopsolve_api.formats.cells import headings, spelling
from hopsolve_api.formats.cells.shop_vocabulary import NOTHING
from hopsolve_api.formats.cells.texts import DITTO, SUBTOTAL, TOTAL, ErrorCell, filled
from hopsolve_api.formats.cells.vocabulary import SECONDS_IN, Roles
from hopsolve_api.formats.errors import Place, PlacedError, column_letters, quoted
from hopsolve_api.formats.numbers import Floats
from hopsolve_api.formats.reading import Note
from hopsolve_api.formats.sheets.sheet import Sheet
from hopsolve_api.origin import UserRows

NO_HEADER = -1  # as the header's row, so that the data begins in the row after it

_HEADER_WITHIN_ROWS = 30
_SAMPLED_CELLS = 8  # a row in which most of this many first cells are numbers is data, so no header comes later
_COMPARED_CELLS = 20  # enough to tell a header by, however wide the sheet
_MOST_NOTES = 200
_DITTO_WITHIN_ROWS = 5000  # only a table that was typed by hand has such marks


class RoleTable:
    """`columns` holds the sheet's column for each role, and `rows` the sheet's rows that hold data.

    An `index` counts those rows from 0: it is a place in `rows`, and in what `texts` and `numbers` return.
    """

    def __init__(
        self, sheet: Sheet, header_row: int, columns: Mapping[str, int], note: Note, chosen: Collection[str] = ()
    ) -> None:
        self.sheet = sheet
        self.header_row = header_row
        self.columns = dict(columns)
        self.chosen = set(chosen)  # the roles whose columns the caller named
        self.note = note
        self.dashes_are_empty: set[str] = set()  # the roles in which `-` and `n/a` stand for an empty cell
        self.empty_texts: dict[str, set[str]] = {}  # by role, other texts that do
        self._cells_of: dict[int, list[str]] = {}  # by column, as taking a long one out of its rows is slow
        self._filled_columns: set[int] | None = None  # likewise, once they are found
        self.header = [] if header_row == NO_HEADER else sheet.rows[header_row]

        # In a table of one column, a remark cannot be told from data.
        stop = sheet.footer_start(header_row + 1) if len(columns) > 1 else len(sheet.rows)
        self.rows = list(range(header_row + 1, stop))
        if sheet.rows.count(self.header) > 1:  # a printed report repeats its header on each page
            self.rows = [row for row in self.rows if sheet.rows[row] != self.header]
        for row in range(header_row):
            note(sheet.unused_note(row, "stands above the header"))
        sheet.note_footer(stop, note)
        self.remark_rows = [*range(header_row), *range(stop, len(sheet.rows))]
        if not self.rows:
            raise self.header_error("the header has no rows below it")
        sheet.require_width(self.rows, len(self.header or sheet.rows[0]))

    @classmethod
    def find(cls, sheet: Sheet, required: Roles, optional: Roles, note: Note) -> Self | None:
        """The table below the first row that has a heading for every required role."""
        for row in possible_headers(sheet):
            cells = sheet.rows[row]
            keys = headings.keys(cells)
            if all(keys.intersection(words) for words in required.values()):
                try:
                    columns = headings.match_roles(cells, {**required, **optional})
                except InputError as error:
                    raise sheet.error(row, None, str(error)) from None
                if columns.keys() >= required.keys():
                    return cls(sheet, row, columns, note)
        return None

    def heading_text(self, column: int) -> str:
        return self.header[column] if column < len(self.header) else ""

    def heading(self, role: str) -> headings.Heading:
        text = self.heading_text(self.columns[role]) if role in self.columns else ""
        heading = headings.parse(text)
        if text and not heading.unit:
            return heading._replace(unit=self._unit_above(self.columns[role]))
        return heading

    def _unit_above(self, column: int) -> str:
        """A unit of time may stand above a heading, or be merged across several."""
        if self.header_row < 1:
            return ""
        above = self.header_row - 1
        for merged in self.sheet.merged:
            if above in self.sheet.rows_of(merged) and column in merged.columns:
                column = merged.columns.start
        (text,) = self.sheet.row_cells(above, [column])
        unit = headings.parse(text).unit or headings.parse(text).key
        return unit if unit in SECONDS_IN else ""

    def row_number(self, index: int) -> int:
        return self.sheet.row_numbers[self.rows[index]]

    def place(self, index: int, role: str) -> Place:
        column = self.columns[role]
        return self.sheet.place(self.rows[index], column, self.heading_text(column))

    def error(self, index: int, role: str, cause: str) -> PlacedError:
        return PlacedError(cause, self.place(index, role))

    def header_error(self, cause: str) -> PlacedError:
        return self.sheet.error(self.header_row, None, cause)

    def broken_rule(self, index: int, role: str, cause: str) -> BrokenRule:
        return BrokenRule(f"{self.place(index, role)}: {cause}")

    def column_cells(self, column: int) -> list[str]:
        """The cells of any column, as they are."""
        if column not in self._cells_of:
            self._cells_of[column] = self.sheet.column_cells(self.rows, column)
        return self._cells_of[column].copy()

    def texts(self, role: str) -> list[str]:
        texts = self.column_cells(self.columns[role])
        if not self.sheet.is_text:
            for index, text in enumerate(texts):
                if type(text) is ErrorCell:
                    raise self.error(index, role, text)
        empty = self.empty_texts.get(role, set())
        if role in self.dashes_are_empty:
            empty = empty | {text for text in set(texts) if text.lower() in NOTHING}
        return ["" if text in empty else text for text in texts] if empty else texts

    def filled(self, role: str) -> list[str]:
        """The texts of a column in which no cell may be empty."""
        texts = self.texts(role)
        if "" in texts:
            raise self.error(texts.index(""), role, "the cell is empty")
        return texts

    def filled_down(self, role: str) -> list[str]:
        """The texts of a column in which an empty cell or a ditto mark repeats the one above."""
        texts = self.texts(role)
        if not DITTO.isdisjoint(texts[:_DITTO_WITHIN_ROWS]):
            texts = ["" if text in DITTO else text for text in texts]
        if not texts[0]:
            raise self.error(0, role, "the cell is empty")
        if "" in texts:
            example = self.row_number(texts.index(""))
            self.note(f"A row without a {role}, such as row {example}, takes the one above it.")
            for index, text in enumerate(texts):
                if not text:
                    texts[index] = texts[index - 1]
        return texts

    def numbers(
        self, *roles: str, cells: Sequence[str] | None = None, doubtful_as: spelling.DoubtfulAs = None
    ) -> Floats:
        """One row of values for each role. `cells` stands in for the roles' own texts, one role after another."""
        if cells is None:
            cells = [text for role in roles for text in self.texts(role)]

        def place_of(position: int) -> Place:
            role_number, index = divmod(position, len(self.rows))
            return self.place(index, roles[role_number])

        values = spelling.read_numbers(cells, place_of, self.sheet.delimiter, self.note, doubtful_as)
        return values.reshape(len(roles), len(self.rows))

    def keep(self, indices: Sequence[int]) -> None:
        """Keep only these rows, in this order."""
        self._set_rows([self.rows[index] for index in indices])

    def _set_rows(self, rows: list[int]) -> None:
        self.rows = rows
        self._cells_of.clear()
        self._filled_columns = None

    def drop_totals(self, *roles: str) -> None:
        """Leave out the rows that are called a total and lack the cell of one of these roles."""
        incomplete: set[int] = set()
        for role in roles:
            cells = self.column_cells(self.columns[role])
            if "" in cells:
                incomplete.update(row for row, text in zip(self.rows, cells, strict=True) if not text)
        totals = {row for row in incomplete if any(map(TOTAL.fullmatch, self.sheet.rows[row]))}
        self.drop_total_rows(totals | self._subtotals(incomplete - totals))

    def _subtotals(self, rows: set[int]) -> set[int]:
        """Those of the rows that are called like `A100 Total`, where A100 is a name in the same column."""
        found = set()
        names_in: dict[int, set[str]] = {}
        for row in rows:
            for column in self.columns.values():
                (text,) = self.sheet.row_cells(row, [column])
                if subtotal := SUBTOTAL.fullmatch(text):
                    if column not in names_in:
                        names_in[column] = set(self.column_cells(column))
                    if (subtotal["before"] or subtotal["after"]) in names_in[column]:
                        found.add(row)
        return found

    def drop_total_rows(self, totals: set[int]) -> None:
        for row in sorted(totals)[:_MOST_NOTES]:
            self.note(self.sheet.unused_note(row, "is a total"))
        if totals:
            self._set_rows([row for row in self.rows if row not in totals])
        if not self.rows:
            raise self.sheet.error(min(totals), None, "the table holds nothing but a total")

    def spare_columns(self) -> list[int]:
        """The columns that hold something and have no role."""
        if self._filled_columns is None:
            self._filled_columns = {column for column, text in enumerate(self.header) if text}
            # No row of a text is wider than its header, so a full header saves looking at them.
            header_shows_all = self.sheet.is_text and bool(self.header) and all(self.header)
            if not header_shows_all:
                rows = map(self.sheet.rows.__getitem__, self.rows)
                self._filled_columns.update(column for cells in rows for column, text in enumerate(cells) if text)
        return sorted(self._filled_columns - set(self.columns.values()))

    def user_rows(
        self, items: Literal["stops", "operations", "pairs"], indices: Sequence[int] | None = None
    ) -> UserRows:
        """The rows as the user wrote them, or those at `indices`."""
        numbers = self.rows if indices is None else map(self.rows.__getitem__, indices)
        rows = list(map(self.sheet.rows.__getitem__, numbers))
        if not self.sheet.is_text:
            rows = [["" if type(text) is ErrorCell else text for text in cells] for cells in rows]
        return UserRows(items, self.header, rows, self.columns, delimiter=self.sheet.delimiter)


def possible_headers(sheet: Sheet) -> Iterator[int]:
    """The rows that may be a header: those above the data, down to the first that surely is one."""
    for row, cells in enumerate(sheet.rows[:_HEADER_WITHIN_ROWS]):
        if sum(map(spelling.is_number, cells[:_SAMPLED_CELLS])) > _SAMPLED_CELLS / 2:
            return
        yield row
        if _heads_another_table(sheet, row):
            return


def column_name(column: int, heading: str) -> str:
    """How a note begins that is about a column."""
    return f"Column {column_letters(column)} ({quoted(heading) if heading else 'no heading'})"


def _heads_another_table(sheet: Sheet, row: int) -> bool:
    """Whether a row is a header, if not the one that is looked for. Below it, `x,y` would be a pair of names."""
    cells = filled(sheet.rows[row][:_COMPARED_CELLS])
    below = filled(sheet.rows[row + 1][:_COMPARED_CELLS]) if row + 1 < len(sheet.rows) else []
    known_count = sum(map(headings.is_known, cells))
    is_title = len(cells) < len(below)
    if known_count < 2 or is_title:
        return False
    return known_count == len(cells) or any(map(spelling.is_number, below))
