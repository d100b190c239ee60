"""Adds the user's own columns to the table of a solution.

Our columns come first, under names that never change, so that programs and `read_solution` can rely on them.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from hopsolve_api.formats.cells.names import folded
from hopsolve_api.formats.solutions.names import cell_of_text, with_zeros_kept
from hopsolve_api.origin import UserRows

_RENAMED = "{} (input)"  # a heading of the user's that we use for something else
_WITH_DECIMAL_COMMA = re.compile(r"-?(0|[1-9]\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?")
_SURE_DECIMAL_COMMA = re.compile(r",(?!\d{3}$)")


class AnswerRow(NamedTuple):
    ours: Sequence[object]
    theirs: Sequence[str] = ()  # a row of the user's table, perhaps shorter than its headings


class AnswerTable(NamedTuple):
    headings: Sequence[str]
    rows: Iterable[AnswerRow]
    # For each of our headings, the role of the user's column that says the same.
    same_roles: Mapping[str, str] = {}


def plain(table: AnswerTable) -> Iterator[Sequence[object]]:
    yield table.headings
    for row in table.rows:
        yield row.ours


def joined(table: AnswerTable, user: UserRows, leaving_out: Collection[int] = ()) -> Iterator[Sequence[object]]:
    """A column of theirs with the name and the meaning of one of ours is written once."""
    twins = _twins(table, user)
    merged = {theirs for theirs, ours in twins.items() if folded(user.headings[theirs]) == table.headings[ours]}
    if user.items == "matrix rows":  # the heading of its names is the matrix's corner, such as `Cost`
        merged = set(twins)
    columns = [column for column in filled_columns(user) if column not in merged and column not in leaving_out]
    with_commas = {column for column in columns if _has_decimal_commas(user, column)}

    yield [*table.headings, *_their_headings(user, columns, table.headings)]
    for row in table.rows:
        cells = list(row.ours)
        for theirs in merged:
            cells[twins[theirs]] = with_zeros_kept(cells[twins[theirs]])
        for column in columns:
            text = row.theirs[column] if column < len(row.theirs) else ""
            if column in with_commas:  # our own numbers have points
                text = text.replace(".", "").replace(",", ".")
            # A name that was left empty stood for the one above it, which is no longer there.
            cells.append(row.ours[twins[column]] if column in twins and not text else cell_of_text(text))
        yield cells


def _has_decimal_commas(user: UserRows, column: int) -> bool:
    if user.delimiter in (None, ","):
        return False
    texts = {row[column] for row in user.rows if column < len(row)} - {""}
    return any(map(_SURE_DECIMAL_COMMA.search, texts)) and all(map(_WITH_DECIMAL_COMMA.fullmatch, texts))


def filled_columns(user: UserRows) -> list[int]:
    """Those with a heading, or with any text."""
    width = max(len(user.headings), max(map(len, user.rows), default=0))
    return [
        column
        for column in range(width)
        if heading_of(user, column) or any(column < len(row) and row[column] for row in user.rows)
    ]


def carried_headings(user: UserRows) -> set[str]:
    """What the columns without a role may be called in a solution's table."""
    headings = {heading for column, heading in enumerate(user.headings) if column not in user.roles.values()}
    return headings | set(map(_RENAMED.format, user.headings))


def _twins(table: AnswerTable, user: UserRows) -> dict[int, int]:
    """Our column for each of theirs that says the same."""
    twins = {}
    for ours, heading in enumerate(table.headings):
        theirs = user.roles.get(table.same_roles.get(heading, ""))
        if theirs is not None and theirs < len(user.headings):
            twins[theirs] = ours
    return twins


def heading_of(user: UserRows, column: int) -> str:
    return user.headings[column] if column < len(user.headings) else ""


def column_in(header: Sequence[str], heading: str) -> int | None:
    """Where a solution's table has the user's column of this heading."""
    for written in (_RENAMED.format(heading), heading):
        if written in header:
            return header.index(written)
    return None


def _their_headings(user: UserRows, columns: Sequence[int], our_headings: Sequence[str]) -> list[str]:
    headings = [heading_of(user, column) for column in columns]
    return [_RENAMED.format(heading) if folded(heading) in our_headings else heading for heading in headings]
