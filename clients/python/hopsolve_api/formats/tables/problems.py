"""Reads the problems in the sheets of a file: recognises them, gives each sheet and column a use, and builds them."""

from collections.abc import Collection, Sequence
from pkgutil import resolve_name
from typing import Any

from hopsolve_api.errors import InputError
from hopsolve_api.formats import tour_start
from hopsolve_api.formats.cells.names import folded
from hopsolve_api.formats.cells.texts import filled
from hopsolve_api.formats.errors import Place, PlacedError, UnsettledError, quoted
from hopsolve_api.formats.reading import FORMATS, HIDDEN_ROWS, Reading
from hopsolve_api.formats.sheets import delimited, workbook
from hopsolve_api.formats.sheets.sheet import Sheet
from hopsolve_api.formats.source import Source
from hopsolve_api.formats.tables import groups, interpret, roles, spare_sheets, uses
from hopsolve_api.formats.tables.groups import Group
from hopsolve_api.formats.tables.interpret import Parts
from hopsolve_api.formats.tables.schemas import EXPECTED
from hopsolve_api.origin import SheetUse
from hopsolve_api.problems.base import Problem


def read(source: Source, reading: Reading) -> list[Problem[Any]]:
    hidden_titles: list[str] = []
    sheets = workbook.read_sheets(source, reading.note, on_hidden=hidden_titles.append)
    return read_sheets(sheets, reading, hidden_titles)


def read_sheets(all_sheets: Sequence[Sheet], reading: Reading, hidden_titles: Sequence[str] = ()) -> list[Problem[Any]]:
    try:
        return _read_sheets(all_sheets, hidden_titles, reading)
    finally:
        _order_uses(all_sheets, reading)


def _order_uses(sheets: Sequence[Sheet], reading: Reading) -> None:
    """Put the uses in the order of the sheets. A later use of a sheet knows more, and replaces an earlier one."""
    all_uses = reading.interpretation.sheets
    titles = {sheet.title for sheet in sheets} - {None}
    latest_of = {use.title: use for use in all_uses}
    others = [use for use in all_uses if use.title not in titles]
    titled = [latest_of[sheet.title] for sheet in sheets if sheet.title is not None and sheet.title in latest_of]
    all_uses[:] = titled + others


def _read_sheets(all_sheets: Sequence[Sheet], hidden_titles: Sequence[str], reading: Reading) -> list[Problem[Any]]:
    sheets = [delimited.with_whole_names(sheet, reading.note) for sheet in _without_ignored(all_sheets, reading)]
    found = groups.find(sheets, reading)
    _require_columns_found(found, reading)
    if not found:
        raise _unrecognised(sheets[0])
    spare = [sheet for sheet in sheets if not groups.is_in(sheet, found)]
    if all(group.lacking is not None for group in found):
        detail = f"it is not read while sheet {found[0].sheet.title!r} lacks a column"
        reading.interpretation.sheets += [SheetUse(sheet.title, "ignored", detail) for sheet in spare]
        spare = []
    spare_uses = _add_spare_sheets(spare, found, reading)
    refused = [sheet for sheet, use in zip(spare, spare_uses, strict=True) if use.use == "refused"]
    present = {name for sheet in refused for name in spare_sheets.limits_in(sheet, found)}
    hidden_uses = [spare_sheets.hidden_sheet_use(title, found, reading) for title in hidden_titles]
    reading.interpretation.sheets += hidden_uses
    spare_uses += hidden_uses

    if len(found) == 1:
        group = found[0]
        is_whole_file = len(all_sheets) == 1 or len(group.sheets()) > 1
        name = reading.name if is_whole_file else f"{reading.name}#{group.sheet.title}"
        problems = [_read_group(group, present, spare_uses, reading._replace(name=name))]
    else:
        uses.require_honoured(spare_uses)
        problems = _read_each(found, reading)
    _require_ignored_found(reading)
    return problems


def _without_ignored(sheets: Sequence[Sheet], reading: Reading) -> list[Sheet]:
    kept = []
    for sheet in sheets:
        if sheet.title is not None and uses.is_ignored(sheet.title, reading) and len(sheets) > 1:
            reading.interpretation.sheets.append(SheetUse(sheet.title, "ignored", "on request"))
            reading.note(f"Sheet {sheet.title!r} was not used, as asked.")
        else:
            kept.append(sheet)
    if not kept:
        raise InputError("--ignore leaves no sheet")
    return kept


def _add_spare_sheets(sheets: Sequence[Sheet], found: Sequence[Group], reading: Reading) -> list[SheetUse]:
    sheet_uses = [spare_sheets.sheet_use(sheet, found) for sheet in sheets]
    reading.interpretation.sheets += sheet_uses
    for use in sheet_uses:
        if use.use == "carried":
            reading.note(f"Sheet {use.title!r} was not used: {use.detail}.")
    return sheet_uses


def _read_each(found: Sequence[Group], reading: Reading) -> list[Problem[Any]]:
    """Independent problems. A sheet that turns out to be no problem is a spare one, unless all are."""
    problems = []
    unsettled = []
    settled = []
    for group in found:
        title = group.sheet.title
        notes: list[str] = []
        try:
            of_sheet = reading._replace(name=f"{reading.name}#{title}", note=notes.append)
            problems.append(_read_group(group, (), (), of_sheet))
        except UnsettledError as error:
            unsettled.append((group.sheet, error))
        except InputError as error:
            reading.fail(error)
        else:
            settled.append(group)
            for note in notes:
                reading.note(f"Sheet {title!r}: {note}")
    if len(unsettled) == len(found):
        # A sheet that only lacks a format is likelier to be the problem than one that is not recognised.
        raise max((doubt for _, doubt in unsettled), key=lambda doubt: bool(doubt.formats))
    if len({problem.name for problem in problems}) < len(problems):
        raise InputError("two sheets have the same name")

    sheet_uses = []
    for sheet, doubt in unsettled:
        use = spare_sheets.sheet_use(sheet, settled)
        if use.use == "carried":
            use.detail = str(PlacedError(doubt.cause, doubt.place._replace(sheet=None)))
            reading.note(f"Sheet {sheet.title!r} was not used: {use.detail}.")
        sheet_uses.append(use)
    reading.interpretation.sheets += sheet_uses
    uses.require_honoured(sheet_uses)
    return problems


def _read_group(
    group: Group, present: Collection[str], spare_uses: Sequence[SheetUse], reading: Reading
) -> Problem[Any]:
    """Read one problem, and name its sheet in every error. `present` is as for `uses.column_use`."""
    title = group.sheet.title if len(group.sheets()) == 1 else None
    first_own = len(reading.interpretation.sheets)
    try:
        problem = _build(group, present, spare_uses, reading)
    except uses.UnhonouredError:
        uses.require_honoured([*reading.interpretation.sheets[first_own:], *spare_uses])
        raise
    except PlacedError as error:
        error.place = error.place._replace(sheet=error.place.sheet or title)
        raise
    except InputError as error:
        raise PlacedError(str(error), Place(sheet=title)) from None
    uses.require_honoured(spare_uses)
    return problem


def _build(group: Group, present: Collection[str], spare_uses: Sequence[SheetUse], reading: Reading) -> Problem[Any]:
    if group.lacking is not None:
        reading.interpretation.sheets.append(SheetUse(group.sheet.title, "refused", group.lacking))
        fix = "" if group.sheet.title is None else f"; {uses.ignore_flag(group.sheet.title)} leaves the sheet out"
        raise group.sheet.error(group.sheet.table_start, None, group.lacking + fix)
    options = () if group.header is None else group.header.schema.options
    if reading.matrix is not None and "matrix" not in options:
        takers = " or ".join(schema.name for schema in roles.ordinary(reading) if "matrix" in schema.options)
        raise InputError(f"--matrix applies only to a table of {takers}; leave it out")
    if group.layout is not None:
        shown = {part: _grid_as_shown(sheet, reading) for part, sheet in group.layout.sheets.items()}
        problem: Problem[Any] = resolve_name(group.layout.build)(shown, reading)
    else:
        parts, sheet_uses = _interpret(group, present, reading)
        uses.require_honoured([*sheet_uses, *spare_uses])
        problem = resolve_name(group.schemas[0].build)(parts, reading)
    _require_no_hidden_rows([part for part in (group, *group.joined) if part.header is None], reading)
    if "start_at" in options or reading.is_for_costs:
        return problem
    if reading.start_at is not None:
        return tour_start.starting_at(problem, reading.start_at, reading.note)
    return tour_start.starting_at_depot(problem, reading.note)


def _grid_as_shown(sheet: Sheet, reading: Reading) -> Sheet:
    if not sheet.hidden_rows or not uses.is_ignored(HIDDEN_ROWS, reading):
        return sheet
    header_row = sheet.table_start
    return interpret.without_hidden_rows(sheet.with_merged_filled(header_row + 1, across=True), header_row)


def _require_no_hidden_rows(grids: Sequence[Group], reading: Reading) -> None:
    """Add the hidden rows of each grid to the use that its reader gave it."""
    use_of = {use.title: use for use in reading.interpretation.sheets}
    sheets = [sheet for group in grids for sheet in group.sheets() if sheet.title in use_of]
    for sheet in sheets:
        use_of[sheet.title].columns += interpret.hidden_rows_use(sheet, sheet.table_start, reading)
    uses.require_honoured([use_of[sheet.title] for sheet in sheets])


def _interpret(group: Group, present: Collection[str], reading: Reading) -> tuple[Parts, list[SheetUse]]:
    headed = []
    for part in (group, *group.joined):
        if part.header is not None and part is not group and part.header.row == len(part.sheet.rows) - 1:
            reading.interpretation.sheets.append(SheetUse(part.sheet.title, "carried", "it has no rows"))
        elif part.header is not None:
            headed.append((part.sheet, part.header, interpret.open_table(part.sheet, part.header, reading)))
    matrices = [part for part in group.joined if part.header is None]
    parts = Parts(
        [(header.schema.name, table) for _, header, table in headed],
        [(part.schemas[0].name, _grid_as_shown(part.sheet, reading)) for part in matrices],
    )
    main = group.schemas[0]
    for schema in main.sheets:
        if schema.required and schema.name not in (*parts.tables, *parts.matrices):
            raise InputError(f"the {main.name} need a sheet of {schema.name}; add one, called {schema.title!r}")
    present = set(present)
    for _, header, table in headed:
        present |= interpret.limits_in(table, header.schema, reading)

    sheet_uses = []
    for sheet, header, table in headed:
        verdicts = resolve_name(header.schema.settle)(table, parts, reading) if header.schema.settle else {}
        use = interpret.sheet_use(table, header.schema, verdicts, present, reading)
        use.columns += interpret.hidden_rows_use(sheet, header.row, reading)
        sheet_uses.append(use)
        reading.interpretation.sheets.append(use)
    held = [part.schemas[0].name for part in matrices]
    for part, name in zip(matrices, held, strict=True):
        use = SheetUse(part.sheet.title, "used", name)
        if (held.count(name) > 1 and not part.schemas[0].is_known_by_title) or reading.matrix is not None:
            use.use = "refused"
            use.detail = (
                f"the {main.name} have several matrices of costs, and only one can count; ignore all but that one"
            )
        sheet_uses.append(use)
        reading.interpretation.sheets.append(use)
    use_of = {use.title: use for use in sheet_uses}
    for question in resolve_name(main.ask)(parts, reading) if main.ask else ():
        interpret.refuse_for(question, use_of[question.sheet.title])
    return parts, sheet_uses


def _unrecognised(sheet: Sheet) -> UnsettledError:
    row = sheet.table_start
    cells = ", ".join(filled(sheet.rows[row]))
    cause = f"the layout is not recognised: row {sheet.row_numbers[row]} holds {quoted(cells)}"
    if sheet.delimiter == " " and len(set(map(len, sheet.rows))) > 1:
        fix = "in a benchmark file, begin a line of text with #; in a table, put a name with spaces in double quotes"
    elif sheet.is_text:
        fix = f"{EXPECTED}; the formats are {', '.join(FORMATS)}"
    else:
        fix = EXPECTED
    return UnsettledError(f"{cause}; {fix}", Place(sheet=sheet.title))


def _require_columns_found(found: Sequence[Group], reading: Reading) -> None:
    """Each `--column` must have given a column its role. A grid that takes it checks that itself."""
    if any(group.layout is not None and group.layout.takes_columns for group in found):
        return
    ordinary = roles.ordinary(reading) if reading.columns else []
    headers = [part.header for group in found for part in (group, *group.joined) if part.header is not None]
    possible = [header.schema for header in headers] or ordinary
    for name, heading in reading.columns.items():
        if any(name in header.chosen for header in headers) or (name == "cost" and reading.matrix is not None):
            continue
        if not any(schema.role_called(name) for schema in ordinary):
            listed = "; ".join(f"{schema.name} have {', '.join(schema.role_headings())}" for schema in possible)
            raise InputError(f"--column names the unknown role {quoted(name)}; {listed}")
        fitting = [schema for schema in ordinary if all(map(schema.role_called, reading.columns))]
        needs = "".join(f"; {schema.name} need {schema.needs()}" for schema in fitting if not headers)
        raise InputError(f"--column finds no table with a column {quoted(heading)} that can be the {name}{needs}")


def _require_ignored_found(reading: Reading) -> None:
    """A mistyped name must not leave in what the caller meant to leave out."""
    known = set(reading.found)
    for sheet in reading.interpretation.sheets:
        known.add(folded(sheet.title or ""))
        ignored = [column for column in sheet.columns if column.use == "ignored"]
        known.update(folded(name) for column in ignored for name in (column.heading, column.column))
    for name in reading.ignore:
        if folded(name) not in known:
            raise InputError(f"--ignore finds no column or sheet called {quoted(name)} to leave out")
