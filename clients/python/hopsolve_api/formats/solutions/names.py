"""How labels are written in a table, and found again after a spreadsheet has saved it."""

import re
from collections.abc import Callable, Hashable, Sequence

from hopsolve_api.errors import BrokenRule
from hopsolve_api.formats.tables.delimited import saveable
from hopsolve_api.formats.tables.records import Records
from hopsolve_api.formats.tables.sheet import shown
from hopsolve_api.problems.fields import Labels

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# Dates, times, decimals and long numbers, which a spreadsheet would save in another form.
_REWRITTEN = re.compile(
    rf"(?!\d{{1,11}}$)(?=\D*\d)([-\d .,:/%$€£()]+([ap]m?)?|[\d.]+e[-+]?\d+|[-\d ./]*{_MONTH}[-\d .,/]*)", re.IGNORECASE
)


def _lasting(text: str) -> str:
    """What is left of a name after any spreadsheet."""
    text = " ".join(text.split()).lstrip("' ")
    if text.isdecimal():
        return text.lstrip("0") or "0"
    return text.upper() if text.lower() in ("true", "false") else text


def written(labels: Labels | None, count: int) -> Sequence[str | int]:
    """The cell for each index."""
    if labels is None:
        return range(count)
    texts = [saveable(str(label)) for label in labels]
    lasting = set(map(_lasting, texts))
    if len(lasting) < count or "" in lasting:
        texts = [f"{text} [{index}]" for index, text in enumerate(texts)]
    return ["'" + text if len(text) < 40 and _REWRITTEN.fullmatch(text.strip()) else text for text in texts]


def resolved(table: Records, role: str, labels: Labels | None, count: int, what: str) -> list[int]:
    """The index that each cell of a column names."""
    texts = table.filled(role)
    lookups: list[tuple[Callable[[str], str], Sequence[Hashable]]] = []
    if labels is not None:
        lookups = [
            (_lasting, written(labels, count)),
            (str.strip, labels),
            (lambda text: _lasting(text).casefold(), labels),
        ]
    index_of = {} if labels is not None else _indices(texts, count)
    for key, names in lookups:
        if missing := set(texts) - index_of.keys():
            known: dict[str, int | None] = {}
            for index, name in enumerate(map(key, map(str, names))):
                known[name] = None if name in known else index
            index_of |= {text: found for text in missing if (found := known.get(key(text))) is not None}
    for at, text in enumerate(texts):
        if text not in index_of:
            numbering = "" if labels else f", whose numbers run from 0 to {count - 1}"
            raise table.error(at, role, f"{shown(text)} does not name one {what} of the problem{numbering}", BrokenRule)
    return [index_of[text] for text in texts]


def _indices(texts: Sequence[str], count: int) -> dict[str, int]:
    """Numbers count from 0, unless they are exactly 1 to `count`."""
    numbers = {text: int(text) for text in set(texts) if text.isdecimal() and len(text) < 20}
    distinct = set(numbers.values())
    first = int(len(distinct) == count and min(distinct) == 1 and max(distinct) == count)
    return {text: number - first for text, number in numbers.items() if number - first < count}
