"""Reads and writes text with a delimiter between its cells."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from io import StringIO
from itertools import islice
from numbers import Real
from typing import Any

from hopsolve_api.errors import InputError
from hopsolve_api.formats.tables import headings
from hopsolve_api.formats.tables.sheet import Sheet

_DELIMITERS = "\t;|,"  # each is rarer inside a cell than the next
_DECLARED = re.compile(r'"?sep=(.)"?[,;]*\n', re.IGNORECASE)
_FORMULA = re.compile(r"[\t\n]|[\s\x00-\x1f\ufeff]*[-=+@＝＋－＠]")
_NUMBER = (float, Decimal, Real)
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 30, 1 << 20


def read(text: str, *, spaces: bool = True) -> Sheet:
    """With `spaces`, white space separates the cells of a text that has no other delimiter."""
    if (declared := _DECLARED.match(text)) and declared[1] != '"':
        delimiter, text = declared[1], text[declared.end() - 1 :]
    else:
        delimiter = _delimiter(text[:_SAMPLE_CHARACTERS]) or (" " if spaces else "\t")
    if delimiter == " ":
        text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    elif '" ' in text:  # padding after a closing quote
        text = re.sub(rf'(?m)(?<=[^"]") +(?={re.escape(delimiter)}|$)', "", text)
    sheet = Sheet([], [], delimiter)
    number = 0
    try:
        for number, cells in enumerate(_rows(text, delimiter, strict=True), 1):
            row = list(map(str.strip, cells))
            # A name may begin like a comment or a Markdown fence, but then more cells follow.
            if any(row) and not (row[0].startswith(("#", "```")) and (delimiter == " " or not any(row[1:]))):
                sheet.rows.append(row)
                sheet.row_numbers.append(number)
    except csv.Error as error:
        raise InputError(f"row {number + 1}: a double quote is out of place, or a cell is too long ({error})") from None
    return sheet


def _rows(text: str, delimiter: str, strict: bool) -> Iterable[list[str]]:
    return csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _delimiter(sample: str) -> str | None:
    """The delimiter that reveals a header, or else the rarest one that splits most rows."""
    lines = list(islice(filter(str.strip, sample.split("\n")), _SAMPLE_ROWS))
    sample = "\n".join(line[:2000] for line in lines)
    split = {
        delimiter: [row for row in _rows(sample, delimiter, strict=False) if len(row) > 1]
        for delimiter in _DELIMITERS
        if delimiter in sample
    }
    for delimiter, rows in split.items():
        if len(rows) > 1 and any(sum(map(headings.is_known, row[:20])) > 1 for row in rows[:10]):
            return delimiter
    most = max(map(len, split.values()), default=0)
    if 3 * most <= sum(not line.startswith("#") for line in lines):
        return None
    return next(delimiter for delimiter, rows in split.items() if len(rows) > 0.6 * most)


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    stream = StringIO()
    csv.writer(stream, lineterminator="\n").writerows(map(_written, row) for row in rows)
    text = stream.getvalue()
    # Excel takes a file without a byte-order mark to be in the system's code page.
    return text if text.isascii() else "\ufeff" + text


def _written(cell: Any) -> Any:
    if cell is None or isinstance(cell, int) or (isinstance(cell, _NUMBER) and math.isfinite(cell)):
        return cell
    text = saveable(str(cell))
    return "'" + text if _FORMULA.match(text) else text


def saveable(text: str) -> str:
    """Text that UTF-8 can hold, with no carriage return, which the csv module would leave outside quotes."""
    return text.encode(errors="backslashreplace").decode().replace("\r\n", "\n").replace("\r", "\n")
