"""Numbers as people spell them: decimal commas, thousands separators, currencies and units."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from hopsolve_api.errors import InputError
from hopsolve_api.formats.reading import Note
from hopsolve_api.formats.tables.sheet import Typed, Unusable, shown
from hopsolve_api.objectives import EXACT_LIMIT
from hopsolve_api.problems.fields import Table, number

Place = Callable[[int], str]
Doubt = Literal["decimal", "thousands"] | None  # what 1.234 and 1,234 are, where their use tells

_CURRENCY = r"[$€£¥]|EUR|USD|GBP|CHF"
_DRESSED = re.compile(
    rf"'?([-+]?)(?:({_CURRENCY}) ?)?([-+]?[\d.,][\d.,' ]*?(?:e[-+]?\d+)?) ?(?:({_CURRENCY})|(km|mi|m|min|h|kg|%))?",
    re.I,
)
_LOOKALIKES = str.maketrans("−–\u00a0\u202f\u2009’", "--   '")
_WITH_MARK = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{other}' ])(\d\d\2)*\d{{3}}(\2\d{{3}})*)([{mark}]\d*)?(e[-+]?\d+)?", re.I
    )
    for mark, other in (".,", ",.")
}
_BARE, _DIGIT = re.compile(r"-?\d+([.,]\d+)?"), re.compile(r"\d")
_DOUBTFUL = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_USUAL_MARK = {",": ".", " ": ".", ";": ","}  # by delimiter
_LONGEST = 400


class _Spelled(NamedTuple):
    values: dict[str, float]  # for each decimal mark that makes sense of the text
    currency: str = ""
    unit: str = ""


def _spelled(text: str) -> _Spelled:
    text = text.translate(_LOOKALIKES)
    if text[:1] + text[-1:] == "()":  # an accountant's minus
        text = "-" + text[1:-1].strip()
    if len(text) > _LONGEST or not (parts := _DRESSED.fullmatch(text)):
        return _Spelled({})
    digits = parts[1] + parts[3]
    values = {}
    for mark, pattern in _WITH_MARK.items():
        if pattern.fullmatch(digits):
            bare = digits.replace("." if mark == "," else ",", "").replace("'", "").replace(" ", "").replace(",", ".")
            try:
                values[mark] = int(bare) if bare.lstrip("+-").isdecimal() else float(bare)
            except ValueError:
                continue
    return _Spelled(values, (parts[2] or parts[4] or "").upper(), (parts[5] or "").lower())


def is_number(text: str) -> bool:
    return bool(_BARE.fullmatch(text) or (_DIGIT.search(text) and _spelled(text).values))


def numbers(cells: Sequence[str], place: Place, delimiter: str | None, note: Note, doubt: Doubt = None) -> Table:
    """Read all the numbers of a table at once, as any of them may show what the mark in 1.234 means."""
    values = _plain(cells, delimiter)
    if values is not None:
        return values
    first_at: dict[str, int] = {}
    for at, text in enumerate(cells):
        if type(text) is not Typed:
            first_at.setdefault(text, at)
    spelled = {text: _spelled(text) for text in first_at}

    def error(text: str, cause: str) -> InputError:
        return InputError(f"{place(first_at[text])}: {cause}")

    for text, reading in spelled.items():
        if type(text) is Unusable:
            raise error(text, text)
        if not reading.values:
            raise error(text, f"{shown(text)} is not a number" if text else "the cell is empty; expected a number")
    _require_one_unit(spelled, error)
    value_of = _settled(spelled, delimiter, doubt, note, error, Typed not in map(type, cells))
    for text, value in value_of.items():
        if not abs(value) < EXACT_LIMIT:
            number(value, f"{place(first_at[text])}: the value")
    return np.array([float(text) if type(text) is Typed else value_of[text] for text in cells], np.float64)


def _plain(cells: Sequence[str], delimiter: str | None) -> Table | None:
    """The quick way, for bare numbers whose one mark is surely a decimal mark."""
    joined = "".join(cells)
    mark = "," if "," in joined else "."
    if "_" in joined or (mark == "," and "." in joined):
        return None
    trusted = mark not in joined or (mark == "." and _USUAL_MARK.get(delimiter or "") == ".")
    if not trusted and not any(mark in text and not _DOUBTFUL.fullmatch(text) for text in cells):
        return None
    try:
        pointed = cells if mark == "." else (text.replace(",", ".") for text in cells)
        values = np.fromiter(map(float, pointed), np.float64, len(cells))
    except ValueError:
        return None
    return values if (np.abs(values) < EXACT_LIMIT).all() else None


def _require_one_unit(spelled: dict[str, _Spelled], error: Callable[[str, str], InputError]) -> None:
    nonzero = {text: reading for text, reading in spelled.items() if any(reading.values.values())}
    units = {reading.unit: text for text, reading in nonzero.items()}
    currencies = {reading.currency: text for text, reading in nonzero.items() if reading.currency}
    for examples in (units, currencies):
        if len(examples) > 1:
            first, second, *_ = examples.values()
            raise error(second, f"{shown(second)} and {shown(first)} differ in their unit; use one throughout")


def _settled(
    spelled: dict[str, _Spelled],
    delimiter: str | None,
    doubt: Doubt,
    note: Note,
    error: Callable[[str, str], InputError],
    all_text: bool,
) -> dict[str, float]:
    """The value of each text, with the doubtful ones decided by the others."""
    value_of = {text: next(iter(reading.values.values())) for text, reading in spelled.items()}
    doubtful = [text for text, reading in spelled.items() if len(set(reading.values.values())) > 1]
    if not doubtful:
        return value_of
    example = doubtful[0]
    marks = {mark for reading in spelled.values() if len(reading.values) == 1 for mark in reading.values}
    own = {"," if "," in text else "." for text in doubtful}
    if doubt is None and len(marks) != 1:
        if not marks and len(own) == 1:
            usual = _USUAL_MARK.get(delimiter or "")
            if usual is not None and (usual in own or delimiter == ","):
                marks = {usual}
            elif all_text and len(doubtful) == sum(map(bool, value_of.values())):
                marks = own  # the other reading scales every value alike, and has the same best answer
        if len(marks) != 1:
            small, large = sorted(spelled[example].values.values(), key=abs)
            fix = f"write it as {large:.0f}, or with a fourth decimal, as {small:.4f}"
            raise error(
                example, f"{shown(example)} could be {small:g} or {large:.0f}, and the table does not say; {fix}"
            )
        note(f"{shown(example)} is read as {spelled[example].values[min(marks)]:g}, and numbers like it likewise.")
    for text in doubtful:
        values = spelled[text].values
        value_of[text] = values[min(marks)] if doubt is None else sorted(values.values(), key=abs)[doubt == "thousands"]
    return value_of
