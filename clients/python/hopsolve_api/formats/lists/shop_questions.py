"""Finds all that a shop's file leaves open, so that one message can ask it."""

from collections.abc import Iterator
from datetime import timedelta

from hopsolve_api.errors import InputError
from hopsolve_api.formats.cells import dates
from hopsolve_api.formats.errors import listed
from hopsolve_api.formats.lists import changeovers, families, priorities, statuses, timeline
from hopsolve_api.formats.lists.timeline import Column
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.tables import schemas, shop_sheets, uses
from hopsolve_api.formats.tables.interpret import Parts, Question
from hopsolve_api.formats.tables.role_table import RoleTable

_START = "--start 'YYYY-MM-DD HH:MM'"
_MOST_ASKED_WORDS = 8


def ask(parts: Parts, reading: Reading) -> Iterator[Question]:
    tables = [*parts.all_of(schemas.OPERATIONS), *parts.all_of(schemas.ORDERS)]
    columns = timeline.columns_of(parts)
    yield from _about_start(columns, parts, reading)
    yield from _about_zone(columns, parts, reading)
    yield from _about_priorities(tables, reading)
    for table in tables:
        yield from _about_statuses(table, reading)
    yield from _about_families(parts, reading)


def _about(table: RoleTable, role: str, cause: str, answer: str = "") -> Question:
    return Question(table.sheet, table.columns[role], cause, answer)


def _about_start(columns: list[Column], parts: Parts, reading: Reading) -> Iterator[Question]:
    lacking = timeline.lacking_start(columns, parts, reading)
    cause = f"it goes by the calendar, but nothing says when the plan starts; add {_START}"
    if isinstance(lacking, Column):
        yield _about(lacking.table, lacking.role, cause, _START)
    elif lacking is not None:
        yield Question(lacking.sheet, None, cause, _START)


def _about_zone(columns: list[Column], parts: Parts, reading: Reading) -> Iterator[Question]:
    """One offset that all dates share is that of the shop's clocks. But programs write UTC wherever the shop is."""
    if reading.shop.timezone is not None:
        return
    offsets_of = {
        column: set(map(dates.offset_of, filter(None, set(column.table.texts(column.role)))))
        for column in columns
        if column.sort == "dates"
    }
    offsets = set().union(*offsets_of.values())
    has_clocks = parts.all_of(shop_sheets.SHIFTS) or reading.shop.start is not None or reading.shop.now is not None
    if len(offsets) > 1 or (offsets == {timedelta(0)} and has_clocks):
        column = next(column for column, own in offsets_of.items() if own - {None})
        answer = "--timezone AREA/CITY"
        cause = f"its times have an offset from UTC; say what the shop's clocks show with {answer}, as in Europe/Berlin"
        yield _about(column.table, column.role, cause, answer)


def _about_priorities(tables: list[RoleTable], reading: Reading) -> Iterator[Question]:
    options = reading.shop
    given = [(table, role) for role in ("weight", "priority") for table in tables if role in table.columns]
    if options.priority_1 is not None and not any(role == "priority" for _, role in given):
        raise InputError("--priority-1 finds no column of priorities; name it with --column priority=HEADING")
    if not given or options.minimize == "makespan":
        return
    table, role = given[-1]
    if not priorities.differ(table, role):
        return
    if len(given) > 1:
        yield _about(table, role, "the jobs have weights too, and only one of the two can count")
        return
    if role == "priority" and options.priority_1 is None and priorities.are_ranks(table):
        cause = "1 may be the highest priority or the lowest; add --priority-1 high or --priority-1 low"
        yield _about(table, role, cause, "--priority-1 high")
    if options.minimize is None and not any("due" in other.columns for other in tables):
        answer = "--minimize weighted_completion"
        cause = f"with no due dates it counts only under {answer}, and not under --minimize makespan; add one of them"
        yield _about(table, role, cause, answer)


def _about_statuses(table: RoleTable, reading: Reading) -> Iterator[Question]:
    unknown = statuses.unknown_words(table, reading)[:_MOST_ASKED_WORDS] if "status" in table.columns else []
    if unknown:
        answer = " ".join(f"--status {uses.shell_word(f'{text}={statuses.likeliest(text)}')}" for text in unknown)
        fix = f"say whether such rows are open, running, done or to skip, as in {answer}"
        yield _about(table, "status", f"it does not say what to do with {listed(unknown)}; {fix}", answer)


def _about_families(parts: Parts, reading: Reading) -> Iterator[Question]:
    if families.table_with_family(parts) is not None:
        return
    for sheet in changeovers.sheets(parts):
        names = listed(changeovers.family_names(parts, reading)) or "families"
        fix = (
            "add a column Material to the operations or the orders, or a sheet Parts with the columns Part and Material"
        )
        yield Question(sheet, None, f"it goes by {names}, but no column says which of them an operation is; {fix}")
