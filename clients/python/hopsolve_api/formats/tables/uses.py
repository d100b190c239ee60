"""Gives a use to each column that has no role, and refuses a file for all that cannot be honoured, in one message."""

import shlex
from collections.abc import Collection, Sequence
from typing import NamedTuple

from hopsolve_api.errors import InputError
from hopsolve_api.formats.cells import contents, headings, vocabulary
from hopsolve_api.formats.cells.names import folded
from hopsolve_api.formats.cells.texts import NO_VALUE, ErrorCell
from hopsolve_api.formats.errors import column_letters, quoted
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.tables import limits
from hopsolve_api.formats.tables.schema import Limit, Table
from hopsolve_api.origin import ColumnUse, SheetUse

_MOST_LISTED = 30  # refusals in one message
_HEAD_CELLS = 2000  # in a long column these stand for all, unless they hardly differ


class UnhonouredError(InputError):
    """The file holds something that could change the answer, and that cannot be honoured."""


def is_ignored(name: str, reading: Reading) -> bool:
    """Whether the caller asked to leave out the column or the sheet of this name."""
    return bool(reading.ignore) and folded(name) in map(folded, reading.ignore)


def column_use(
    table: Table, column: int, heading: str, cells: Sequence[str], reading: Reading, present: Collection[str] = ()
) -> ColumnUse:
    """The use of a column that has no role: ignored on request, refused, or else carried.

    `present` names the limits that the problem has anywhere, which a demand needs in order to matter.
    """
    letters = column_letters(column)
    if is_ignored(heading or letters, reading):
        return ColumnUse(letters, heading, "ignored", "on request")
    limit = None if column == 0 and _is_index(heading, cells) else limit_of(table, heading, cells)
    if limit is None:
        return ColumnUse(letters, heading, "carried", "description")
    if limit.needs is not None and limit.needs not in present:
        return ColumnUse(letters, heading, "carried", f"it limits nothing, as the file has no {limit.needs}")
    if any(role.name == limit.role for role in table.roles):
        flag = f"--column {limit.role}={shell_word(heading)}"
        return ColumnUse(letters, heading, "refused", f"{limit.reason}; to honour it, add {flag}")
    return ColumnUse(letters, heading, "refused", limit.reason)


def _is_index(heading: str, cells: Sequence[str]) -> bool:
    """Whether a first column numbers the rows as pandas does, in any order."""
    head = cells[:_HEAD_CELLS]
    return not heading and all(map(str.isdecimal, head)) and len(set(head)) == len(head)


def limit_of(table: Table, heading: str, cells: Sequence[str]) -> Limit | None:
    """The limit that a column sets, by its heading or else by its cells. `None` if it cannot change the answer."""
    if headings.mentions(heading, vocabulary.REMARKS):
        return None
    distinct = list(dict.fromkeys(cells[:_HEAD_CELLS]))
    if len(distinct) <= contents.FEWEST_SURE_NUMBERS:  # so few may be the same by chance, or be empty
        distinct = list(dict.fromkeys(cells))
    given = [text for text in distinct if text not in NO_VALUE and type(text) is not ErrorCell]
    limit = table.column_limit(heading)
    is_description = headings.is_description(heading) or headings.mentions(heading, table.descriptions)
    if limit is None and not is_description:
        limit = _limit_by_cells(table, distinct, given, len(cells))
    if limit is None or all(text.lower() in ("", "-", *limit.neutral) for text in distinct):
        return None
    is_uniform = len(distinct) == 1 or len(set(map(folded, distinct[: contents.SAMPLED_TEXTS]))) == 1
    return None if is_uniform and not limit.matters_if_uniform else limit


def _limit_by_cells(table: Table, distinct: Sequence[str], given: Sequence[str], row_count: int) -> Limit | None:
    """An unknown heading may name a limit in other words, unless the cells are other text or identifiers."""
    by_sort = {"dates": limits.UNKNOWN_DATES, "times": limits.UNKNOWN_TIMES, "amounts": table.unknown_numbers}
    if given and (limit := by_sort.get(contents.sort_of(given, row_count))):
        return limit
    if table.roles and contents.are_marks(distinct):  # in a matrix, x forbids a pair
        return limits.UNKNOWN_MARKS
    if table.roles and contents.say_when(given):
        return limits.UNKNOWN_DAYS
    return None


def has_values(heading: str, cells: Sequence[str]) -> bool:
    """Whether a column holds amounts, dates or times, and not just description."""
    given = [text for text in dict.fromkeys(cells) if text not in NO_VALUE]
    if not given or headings.is_description(heading):
        return False
    return contents.sort_of(given, len(cells)) != "description"


class _Refusal(NamedTuple):
    cause: str  # with its place
    ignoring: str  # the flag that leaves it out
    answer: str  # the likeliest flags that settle it, if any do


def require_honoured(sheets: Sequence[SheetUse]) -> None:
    """Raise one error for all the refused sheets and columns, with the flags that settle them or leave them out."""
    refusals = [refusal for sheet in sheets for refusal in _refusals(sheet)]
    if not refusals:
        return
    if len(refusals) == 1:
        raise UnhonouredError(f"{refusals[0].cause}; to solve without it, add {refusals[0].ignoring}")
    shown = refusals[:_MOST_LISTED]
    causes = [refusal.cause for refusal in shown]
    if len(refusals) > _MOST_LISTED:
        causes.append(f"and {len(refusals) - _MOST_LISTED:,} more")
    listed = "".join(f"\n  {cause}" for cause in causes)
    flags = " ".join(dict.fromkeys(refusal.answer or refusal.ignoring for refusal in shown))
    if all(refusal.answer for refusal in shown):
        purpose = "To take the first choice in each case"
    elif any(refusal.answer for refusal in shown):
        purpose = "To take the first choice in each case, and solve without the rest"
    else:
        purpose = "To solve without them"
    raise UnhonouredError(f"these could change the answer:{listed}\n{purpose}, add {flags}")


def _refusals(sheet: SheetUse) -> list[_Refusal]:
    refusals = []
    if sheet.use == "refused":
        cause = f"sheet {sheet.title!r}: {sheet.detail}"
        refusals.append(_Refusal(cause, ignore_flag(sheet.title or ""), sheet.answers.get(sheet.detail, "")))
        if not refusals[0].answer:
            return refusals
    of_sheet = "" if sheet.title is None else f"sheet {sheet.title!r}, "
    used = {column.heading for column in sheet.columns if column.use == "used"}
    for column in sheet.columns:
        if column.use == "refused":
            heading = f" ({quoted(column.heading)})" if column.heading else ""
            place = f"{of_sheet}column {column.column}{heading}" if column.column else of_sheet.removesuffix(", ")
            cause = f"{place}: {column.detail}" if place else column.detail
            name = column.column if column.heading in used else column.heading or column.column
            refusals.append(_Refusal(cause, ignore_flag(name), sheet.answers.get(column.detail, "")))
    return refusals


def ignore_flag(name: str) -> str:
    return f"--ignore {shell_word(name)}"


def keep_flag(name: str) -> str:
    return f"--keep {shell_word(name)}"


def shell_word(text: str) -> str:
    """The user's text, so that it can be pasted into a shell and cannot drive a terminal. `folded` finds it again."""
    printable = "".join(character for character in " ".join(text.split()) if character.isprintable())
    return shlex.quote(printable)
