"""How labels are written in a table, and found again after a spreadsheet has saved it."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal

from hopsolve_api.formats.cells.texts import NumberCell
from hopsolve_api.formats.errors import quoted
from hopsolve_api.formats.sheets.delimited import saveable
from hopsolve_api.formats.tables.role_table import RoleTable
from hopsolve_api.problems.fields import Labels

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# What a spreadsheet would take for a value, and save in another form.
_LIKE_A_VALUE = re.compile(
    rf"""
    (?!\d{{1,11}}$)                         # a short whole number stays as it is
    (?=\D*\d)                               # and so does a text with no digit
    ( [-\d .,:/%$€£()]+([ap]m?)?            # a date, a time, a decimal or a long number
    | [\d.]+e[-+]?\d+                       # a power of ten
    | [-\d ./]*{_MONTH}[-\d .,/]*           # a date with the name of its month
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
# What a spreadsheet takes for the number, time or date that it is.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,10})(\.[0-9]+)?")
_PLAIN_TIME = re.compile(r"(\d{4}-\d\d-\d\d[ T]?)?(\d{1,4}:[0-5]\d(:[0-5]\d)?)?")
_PLAIN_MOMENT = re.compile(r"2\d{3}-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?")
_LEADING_ZERO = re.compile(r"0\d+")
_LONGEST_VALUE = 39  # characters: a longer name is no date or number, and the pattern is slow on it
_MOST_INDEX_DIGITS = 19


def cells_of_labels(labels: Labels | None, count: int) -> Sequence[str | int]:
    """The cell for each index."""
    if labels is None:
        return range(count)
    texts = [saveable(str(label)) for label in labels]
    saved = set(map(after_saving, texts))
    if len(saved) < count or "" in saved:
        texts = [f"{text} [{index}]" for index, text in enumerate(texts)]
    return list(map(kept_as_text, texts))


def cell_of_text(text: str) -> object:
    """A cell of the user's own. A number or a date stays one, and any other text stays text."""
    if type(text) is NumberCell and text.unit == "%" and not text.startswith("-"):
        return f"{(Decimal(text) * 100).normalize():f}%"
    if _PLAIN_NUMBER.fullmatch(text):
        return Decimal(text) if text.startswith("-") else text  # as text, the sign would look like a formula
    if _PLAIN_TIME.fullmatch(text) or _PLAIN_NUMBER.fullmatch(text.removesuffix("%")):
        return text
    return with_zeros_kept(kept_as_text(text))


def with_zeros_kept(cell: object) -> object:
    if isinstance(cell, str) and _LEADING_ZERO.fullmatch(cell):
        return "'" + cell
    return cell


def kept_as_text(text: str) -> str:
    if len(text) <= _LONGEST_VALUE and _LIKE_A_VALUE.fullmatch(text.strip()):
        return "'" + text
    return text


def unguarded(text: str) -> str:
    """Without the `'` that keeps a spreadsheet from taking it for a value."""
    bare = text.removeprefix("'")
    return bare if with_zeros_kept(kept_as_text(bare)) == text else text


def typed_cell(cell: object) -> object:
    """The number, date or text that a cell of our CSV files stands for."""
    if not isinstance(cell, str):
        return cell
    if _PLAIN_NUMBER.fullmatch(cell):
        return Decimal(cell)
    if _PLAIN_MOMENT.fullmatch(cell):
        with suppress(ValueError):
            return datetime.fromisoformat(cell) if " " in cell else date.fromisoformat(cell)
    return unguarded(cell)


def after_saving(text: str) -> str:
    """What is left of a name after any spreadsheet."""
    text = " ".join(text.split()).lstrip("' ")
    if text.isdecimal():
        return text.lstrip("0") or "0"
    return text.upper() if text.lower() in ("true", "false") else text


def indices_of_cells(table: RoleTable, role: str, labels: Labels | None, count: int) -> list[int]:
    """The index that each cell of a column names."""
    texts = table.filled(role)
    index_of = known_indices(set(texts), labels, count)
    for position, text in enumerate(texts):
        if text not in index_of:
            cause = f"{quoted(text)} does not name one {role} of the problem"
            if labels is None:
                cause += f", whose numbers run from 0 to {count - 1}"
            raise table.broken_rule(position, role, cause)
    return [index_of[text] for text in texts]


def known_indices(texts: set[str], labels: Labels | None, count: int) -> dict[str, int]:
    """The index that each text names, if it names one."""
    return _by_number(texts, count) if labels is None else _by_label(texts, labels)


def _by_number(texts: set[str], count: int) -> dict[str, int]:
    """Numbers count from 0, unless they are exactly 1 to `count`."""
    numbers = {text: int(text) for text in texts if text.isdecimal() and len(text) <= _MOST_INDEX_DIGITS}
    distinct = set(numbers.values())
    counts_from_one = len(distinct) == count and min(distinct) == 1 and max(distinct) == count
    first = 1 if counts_from_one else 0
    return {text: number - first for text, number in numbers.items() if number - first < count}


def _by_label(texts: set[str], labels: Labels) -> dict[str, int]:
    """Look for each text as we write it, then as the label itself, and last in any letter case."""
    index_of = _matches(texts, cells_of_labels(labels, len(labels)), after_saving)
    index_of |= _matches(texts - index_of.keys(), labels, str.strip)
    index_of |= _matches(texts - index_of.keys(), labels, lambda text: after_saving(text).casefold())
    return index_of


def _matches(texts: set[str], names: Sequence[Hashable], key_of: Callable[[str], str]) -> dict[str, int]:
    """For each text that has the key of exactly one name, that name's index."""
    if not texts:
        return {}
    keys = [key_of(str(name)) for name in names]
    uses = Counter(keys)
    index_of_key = {key: index for index, key in enumerate(keys) if uses[key] == 1}
    key_of_text = {text: key_of(text) for text in texts}
    return {text: index_of_key[key] for text, key in key_of_text.items() if key in index_of_key}
