"""Workbooks to fill in, made from the tables that each kind declares."""

from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from hopsolve_api.errors import InputError
from hopsolve_api.formats.errors import column_letters
from hopsolve_api.formats.reading import PROBLEM_OF_LAYOUT
from hopsolve_api.formats.source import FilePath
from hopsolve_api.formats.tables.schema import Table
from hopsolve_api.kinds import KINDS, Kind

if TYPE_CHECKING:
    from openpyxl import Workbook
    from openpyxl.worksheet.worksheet import Worksheet

_SUFFIX = ".xlsx"
_HELP_TITLE = "Help"
_GAIN_HEADING = "Profit"  # in the corner of a matrix, it says that the total is maximised
_CORNER = "A1"
_FIRST_COST = "B2"
_DIRECTION_TITLE = "Lowest or highest total?"
_DIRECTION_HELP = (
    f"Cell {_CORNER} of the table decides. With Cost there, you get the LOWEST total. "
    f"If higher numbers are better, as with skills or preferences, it must say Score or {_GAIN_HEADING}: "
    "then you get the HIGHEST total."
)
# These formats name a layout of numbers, which holds the problem of another format.
_PROBLEM_OF_LAYOUT = PROBLEM_OF_LAYOUT | {"tsplib": "tsp", "taillard": "jobshop"}
_COLUMN_WIDTH = 18  # characters
_HELP_WIDTH = 110


def write(name: str, path: FilePath | None) -> Path:
    kind, tables = _tables(name)
    file = Path(f"{name}{_SUFFIX}" if path is None else path)
    if file.suffix.lower() != _SUFFIX:
        raise InputError(f"{file}: a template is an Excel workbook, so its name must end in {_SUFFIX}")
    content = BytesIO()
    minimising, maximising = kind.formats
    _workbook(tables, has_direction=minimising != maximising).save(content)
    try:
        with file.open("xb") as stream:
            stream.write(content.getvalue())
    except FileExistsError:
        raise InputError(f"{file} exists, and is left as it is; give the template another name") from None
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}") from None
    return file


def _tables(name: str) -> tuple[Kind, list[Table]]:
    """The kind with its first table, and the sheets that this needs or that may stay empty."""
    wanted = _PROBLEM_OF_LAYOUT.get(name, name)
    for kind_name, kind in KINDS.items():
        minimising, maximising = kind.formats
        if wanted in (kind_name, minimising, maximising):
            table = kind.load_tables()[0]
            if wanted not in (kind_name, minimising):
                table = _of_gains(table)
            return kind, [table, *(sheet for sheet in table.sheets if sheet.required or (sheet.roles and sheet.title))]
    names = dict.fromkeys([*KINDS, *(format for kind in KINDS.values() for format in kind.formats)])
    raise InputError(f"there is no template for {name!r}; expected one of {', '.join(names)}")


def _of_gains(matrix: Table) -> Table:
    (_, *columns), *rows = matrix.example_matrix
    return replace(matrix, title=_GAIN_HEADING, example_matrix=[[_GAIN_HEADING, *columns], *rows])


def _workbook(tables: Sequence[Table], *, has_direction: bool) -> "Workbook":
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font

    book = Workbook()
    book.remove(book.worksheets[0])
    for table in tables:
        sheet = book.create_sheet(table.title)
        for row in table.example_rows():
            sheet.append([None if cell == "" else cell for cell in row])
        for column, heading in enumerate(sheet[1]):
            heading.font = Font(bold=True)
            sheet.column_dimensions[column_letters(column)].width = _COLUMN_WIDTH
        sheet.freeze_panes = "B2" if table.example_matrix else "A2"

    help_sheet = book.create_sheet(_HELP_TITLE)
    help_sheet.column_dimensions["A"].width = _HELP_WIDTH
    lines = _help_lines(tables)
    if has_direction:
        lines.insert(0, f"{_DIRECTION_TITLE} {_DIRECTION_HELP}")
        help_sheet["A1"].font = Font(bold=True)
        _prompt_for_direction(book.worksheets[0])
    for number, line in enumerate(lines, 1):
        help_sheet.cell(number, 1, line).alignment = Alignment(wrap_text=True, vertical="top")
    return book


def _prompt_for_direction(sheet: "Worksheet") -> None:
    """A spreadsheet shows this beside the corner or the first cost when it is selected. It restricts nothing."""
    from openpyxl.worksheet.datavalidation import DataValidation

    prompt = DataValidation(promptTitle=_DIRECTION_TITLE, prompt=_DIRECTION_HELP, showInputMessage=True)
    prompt.add(_CORNER)
    prompt.add(_FIRST_COST)
    sheet.add_data_validation(prompt)


def _help_lines(tables: Sequence[Table]) -> list[str]:
    lines = [
        "Replace the example rows with your own, save the workbook, and give it to hopsolve solve.",
        "The command hopsolve inspect shows how each sheet and column is understood. This sheet may be deleted.",
    ]
    for table in tables:
        may_be_empty = "" if table is tables[0] or table.required else " It may stay empty."
        lines.append(f"The sheet {table.title}: {table.meaning}{may_be_empty}")
        for role in table.roles:
            if role.title:
                lines.append(f"The column {role.title}: {role.meaning}")
        for role in table.roles:
            if not role.title:
                lines.append(f"You may add a column called {role.name}: {role.meaning}")
    lines.append("A further column that could change the answer, and that cannot be honoured, is refused by name.")
    return lines
