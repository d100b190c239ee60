"""What a cell may hold. Every cell is a `str`; subclasses keep what only a workbook knows."""

import re
import sys

_NO_VALUE_MARKS = ("", "-", "--", "–", "—", "x", "×", "n/a", "na", "none", "null", "inf", "infinity", "∞")
NO_VALUE = {spelled for mark in _NO_VALUE_MARKS for spelled in (mark, mark.upper(), mark.title())}
# How programs write the ends of their numbers. As in Python, the end that is worst for a problem forbids its pair.
_LARGEST = ("inf", "Inf", "Infinity", str(sys.maxsize), repr(sys.float_info.max), f"{sys.float_info.max:.18e}")
EXTREMES = {str(-sys.maxsize - 1), *(sign + text for text in _LARGEST for sign in ("", "+", "-"))} - NO_VALUE
NOT_A_NUMBER = {"nan", "NaN"}  # no cost, but no label either
TOTAL = re.compile(
    r"(grand |sub-? ?)?(totals?|totale?|sum|summe|gesamt|totaal|average|mean)( ?\(.*\))?:?", re.IGNORECASE
)
_SUM = r"(?:sub-?)?total|sum|summe|ergebnis|totaal"
SUBTOTAL = re.compile(rf"(?P<before>.{{1,80}}) (?:{_SUM})|(?:{_SUM}):? (?P<after>.{{1,80}})", re.IGNORECASE)
DITTO = {'"', "''", "〃", "”", "„", '-"-', "ditto", "Ditto", "dito", "idem"}


class NumberCell(str):
    """A workbook's number, spelled by us. Its point is a decimal point."""

    unit = ""  # what its format shows after it, if that is a unit of time or %


class DateCell(str):
    """A workbook's date, with any time of day, spelled by us as `datetime.fromisoformat` reads it."""

    shows_time = False  # whether its format shows the time of day, even at midnight


class ErrorCell(str):
    """Why a workbook's cell has no value. That is an error only if the cell is used."""


def filled(cells: list[str]) -> list[str]:
    return [text for text in cells if text]
