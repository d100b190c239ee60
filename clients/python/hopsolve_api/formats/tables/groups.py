"""Recognises which sheets make which problem. Nothing here changes or reports anything."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from pkgutil import resolve_name

from hopsolve_api.formats.cells import headings, spelling
from hopsolve_api.formats.cells.contents import is_value
from hopsolve_api.formats.cells.names import folded
from hopsolve_api.formats.cells.texts import filled
from hopsolve_api.formats.grids import grid_layouts
from hopsolve_api.formats.grids.grid_layouts import Layout
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.sheets.sheet import Sheet
from hopsolve_api.formats.tables import roles, schemas, stop_lists
from hopsolve_api.formats.tables.roles import Header
from hopsolve_api.formats.tables.schema import Table

# Sheets are compared by a sample, so that the time it takes does not grow with them.
_SAMPLED_ROWS = 5000
_SAMPLED_COLUMNS = 30


class Evidence(IntEnum):
    """How surely a sheet is a problem. One that is tied to a surer one only adds to that."""

    SURE = 4  # a distinctive table, or several grids that belong together
    UNFINISHED = 3  # a distinctive table that lacks a role
    LIST = 2  # any other table of roles
    MATRIX = 1
    WEAK = 0  # a list of limits, or a header that lacks a role and may head such a list


@dataclass
class Group:
    """The sheets of one problem. It has a `header` or a `layout`, lacks a role, or is a matrix that joins another."""

    sheet: Sheet
    evidence: Evidence
    schemas: Sequence[Table]  # of the problems that it may be
    header: Header | None = None
    layout: Layout | None = None
    lacking: str | None = None  # in words
    joined: list["Group"] = field(default_factory=list)  # of the tables among its schema's `sheets`

    def sheets(self) -> list[Sheet]:
        own = list(self.layout.sheets.values()) if self.layout else [self.sheet]
        return [*own, *(group.sheet for group in self.joined)]

    @cached_property
    def names(self) -> set[str]:
        """The texts in its rows that are no values."""
        first_row = 0 if self.header is None else self.header.row + 1
        rows = [cells for sheet in self.sheets() for cells in sheet.rows[first_row:_SAMPLED_ROWS]]
        texts = {text for cells in rows for text in cells[:_SAMPLED_COLUMNS]}
        return {folded(text) for text in texts if not is_value(text)}

    def is_tied_to(self, sheet: Sheet) -> bool:
        """Whether another sheet seems to say more about this problem."""
        may_be_square = any(limit.is_square for schema in self.schemas for limit in schema.sheet_limits)
        return self._is_named_in(sheet) or (may_be_square and grid_layouts.repeats_its_names(sheet))

    def _is_named_in(self, sheet: Sheet) -> bool:
        """Whether some column of another sheet mostly holds this problem's names."""
        rows = sheet.rows[sheet.table_start + 1 : _SAMPLED_ROWS]
        for column in range(_SAMPLED_COLUMNS):
            texts = {folded(cells[column]) for cells in rows if column < len(cells) and cells[column]}
            if texts and len(texts & self.names) >= min(len(texts), len(self.names)) / 2 > 0:
                return True
        return False


def find(sheets: Sequence[Sheet], reading: Reading) -> list[Group]:
    """The problems, in the order of their sheets. A sheet that is in none only adds to them, or says nothing."""
    candidates = []
    rest = list(sheets)
    if len(sheets) > 1 and (layout := grid_layouts.recognise_group(sheets, reading.wanted)):
        candidates.append(_of_layout(layout, Evidence.SURE))
        rest = [sheet for sheet in sheets if not is_in(sheet, candidates)]
    for sheet in rest:
        # Letters mean the first sheet's columns: they would fit any sheet.
        if group := _recognise(sheet, reading, by_letter=sheet is sheets[0]):
            candidates.append(group)
    if len(sheets) == 1:
        return candidates
    if stops := _stops_beside_matrix(sheets, candidates, reading):
        candidates = [stops, *(group for group in candidates if group.sheet is not stops.sheet)]

    untitled = [group for group in candidates if not _is_titled_as_limit(group.sheet, candidates)]
    groups: list[Group] = []
    for group in sorted(untitled or candidates, key=lambda group: -group.evidence):
        surer = [other for other in groups if other.evidence > group.evidence and not _is_like(group, other)]
        is_list_of_limits = group.evidence == Evidence.WEAK and group.layout is not None
        if not (surer and is_list_of_limits) and not any(other.is_tied_to(group.sheet) for other in surer):
            groups.append(group)
    for sheet in sheets:
        _join(sheet, groups, reading)
    # What the sheets beside an unfinished table mean shows only once that is complete.
    unfinished = [group.schemas for group in groups if group.lacking is not None]
    if unfinished:
        groups = [group for group in groups if group.schemas in unfinished or group.evidence == Evidence.SURE]
    position_of = {id(sheet): position for position, sheet in enumerate(sheets)}
    return sorted(groups, key=lambda group: position_of[id(group.sheet)])


def is_in(sheet: Sheet, groups: Sequence[Group]) -> bool:
    return any(sheet is own for group in groups for own in group.sheets())


def _stops_beside_matrix(sheets: Sequence[Sheet], candidates: Sequence[Group], reading: Reading) -> Group | None:
    """The first sheet that lists places of a matrix, unless another table already has the stops."""
    headed = [group for group in candidates if group.header is not None]
    if any(schema.name == schemas.STOPS.name for group in headed for schema in group.schemas):
        return None
    problems = [group for group in candidates if group.evidence in (Evidence.SURE, Evidence.LIST)]
    grids = [group for group in candidates if group.layout is not None and group.evidence < Evidence.LIST]
    for matrix in (group.sheet for group in grids if stop_lists.is_between_places(group.sheet, reading)):
        places = stop_lists.places_of(matrix)
        for sheet in sheets:
            if not is_in(sheet, problems) and (header := stop_lists.find(sheet, places, reading)):
                return Group(sheet, Evidence.SURE, [header.schema], header=header)
    return None


def _is_like(group: Group, other: Group) -> bool:
    """Whether a header that lacks a role is another sheet's with one heading mistyped or missing."""
    if group.lacking is None or other.header is None:
        return False
    own_keys = headings.keys(group.sheet.rows[group.sheet.table_start])
    schema = other.header.schema
    return sum(own_keys.isdisjoint(schema.role(role).headings) for role in other.header.columns) == 1


def _is_titled_as_limit(sheet: Sheet, groups: Sequence[Group]) -> bool:
    possible = {schema.name: schema for group in groups if group.sheet is not sheet for schema in group.schemas}
    return any(schema.sheet_limit(sheet.title or "") for schema in possible.values())


def _recognise(sheet: Sheet, reading: Reading, *, by_letter: bool) -> Group | None:
    outranks_roles = grid_layouts.outranks_roles(sheet, reading.wanted)
    names_columns = bool(reading.columns) and by_letter
    if outranks_roles and not names_columns and (layout := grid_layouts.recognise(sheet, reading.wanted)):
        return _of_grid(layout)
    possible = roles.declared(reading)
    for schema in possible:
        if header := roles.find(sheet, schema, reading, by_letter=by_letter):
            return Group(sheet, Evidence.SURE if schema.is_distinctive else Evidence.LIST, [schema], header=header)
    layout = grid_layouts.recognise(sheet, reading.wanted)
    if layout is not None and outranks_roles:
        return _of_grid(layout)
    if lacking := roles.lacking_role(sheet, roles.ordinary(reading)):
        evidence = Evidence.UNFINISHED if _has_several_rows_per_name(sheet) else Evidence.WEAK
        return Group(sheet, evidence, [lacking.schema], lacking=lacking.cause)
    for schema in possible:
        if schema.find_by_shape and (header := resolve_name(schema.find_by_shape)(sheet, reading)):
            return Group(sheet, Evidence.WEAK, [schema], header=header)
    return None if layout is None or grid_layouts.is_ragged_text(sheet, reading.wanted) else _of_grid(layout)


def _has_several_rows_per_name(sheet: Sheet) -> bool:
    """As a routing has. A sheet with one row for each name may only add to another."""
    names = sheet.column_cells(range(sheet.table_start + 1, len(sheet.rows))[:_SAMPLED_ROWS], 0)
    return len(set(names)) < len(names)


def _of_grid(layout: Layout) -> Group:
    (sheet,) = layout.sheets.values()
    return _of_layout(layout, Evidence.WEAK if grid_layouts.lists_limits(sheet) else Evidence.MATRIX)


def _of_layout(layout: Layout, evidence: Evidence) -> Group:
    return Group(next(iter(layout.sheets.values())), evidence, layout.schemas, layout=layout)


def _join(sheet: Sheet, groups: list[Group], reading: Reading) -> None:
    """Add a sheet to the one problem whose schema declares it, if there is such a problem."""
    own = [group for group in groups if is_in(sheet, [group])]
    if own and own[0].evidence == Evidence.SURE:
        return
    owners = [(group, part) for group in groups if (part := _as_part_of(group, sheet, reading))]
    if len(owners) == 1:
        owner, part = owners[0]
        owner.joined.append(part)
        groups[:] = [group for group in groups if not any(group is other for other in own)]


def _as_part_of(group: Group, sheet: Sheet, reading: Reading) -> Group | None:
    if group.header is None or group.sheet is sheet:
        return None
    is_titled_as_limit = group.header.schema.sheet_limit(sheet.title or "") is not None
    if not is_titled_as_limit and (part := _as_part_by_names(group, group.header, sheet, reading)):
        return part
    return _as_part_by_title(group.header.schema, sheet, reading)


def _as_part_by_title(main: Table, sheet: Sheet, reading: Reading) -> Group | None:
    """A list of times may say when machines work or when they do not, so only its title can tell."""
    titled = [schema for schema in main.sheets if schema.is_known_by_title and _has_title(sheet, schema)]
    for schema in titled:
        if schema.title_words != titled[0].title_words:
            break
        if schema.roles and (header := roles.find(sheet, schema, reading, by_letter=False)):
            return Group(sheet, Evidence.WEAK, [schema], header=header)
        if schema.find_by_shape and resolve_name(schema.find_by_shape)(sheet, reading):
            return Group(sheet, Evidence.WEAK, [schema])
    return None


def _as_part_by_names(group: Group, main_header: Header, sheet: Sheet, reading: Reading) -> Group | None:
    joined = {part.schemas[0].name for part in group.joined}
    # Of several matrices with the same labels, the title tells which this is.
    possible = [schema for schema in main_header.schema.sheets if not schema.is_known_by_title]
    for schema in sorted(possible, key=lambda schema: not _has_title(sheet, schema)):
        if not schema.roles:
            if grid_layouts.is_matrix(sheet) and _is_between_rows(sheet, schema, group, main_header):
                return Group(sheet, Evidence.WEAK, [schema])
        elif schema.name not in joined:
            header = roles.find(sheet, schema, reading, by_letter=False)
            if header is None:
                continue
            is_unfilled = header.row == len(sheet.rows) - 1 and _has_title(sheet, schema)
            if is_unfilled or _shares_names(sheet, header, group.sheet, main_header):
                return Group(sheet, Evidence.WEAK, [schema], header=header)
    return None


def _has_title(sheet: Sheet, schema: Table) -> bool:
    title = sheet.title or ""
    return headings.mentions(title, schema.title_words) and not headings.mentions(title, schema.other_title_words)


def _shares_names(sheet: Sheet, header: Header, main: Sheet, main_header: Header) -> bool:
    """Whether a sheet is about the main table's names in one role. If it names others too, it says more than that."""
    keys = headings.keys(sheet.rows[header.row])
    for role in main_header.schema.roles:
        if role.holds == "names" and role.name not in header.columns and not keys.isdisjoint(role.headings):
            return False
    shared = header.schema.joined_by
    return not _names_in(sheet, header, shared).isdisjoint(_names_in(main, main_header, shared))


def _names_in(sheet: Sheet, header: Header, role: str) -> set[str]:
    if role not in header.columns:
        return set()
    names = filled(sheet.column_cells(range(header.row + 1, len(sheet.rows)), header.columns[role]))
    return {folded(name).lstrip("0") for name in names}  # a spreadsheet may have dropped the zeros


def _is_between_rows(sheet: Sheet, schema: Table, group: Group, header: Header) -> bool:
    """Whether a matrix has a table's names across its top, or else two of: their number, no others, and a fit title."""
    top = filled(sheet.rows[sheet.table_start][1:])
    sample = top[:_SAMPLED_COLUMNS]
    if sum(folded(text) in group.names for text in sample) > len(sample) / 2:
        return True
    if grid_layouts.repeats_its_names(sheet) and stop_lists.columns_of_places(group.sheet, stop_lists.places_of(sheet)):
        return True  # a standing matrix may have many more places than today's stops
    row_count = len(group.sheet.rows) - header.row - 1
    has_their_number = row_count in (len(top), len(top) + 1)  # the first column may hold labels or values
    has_no_names = all(map(spelling.is_number, sample))
    return has_their_number + has_no_names + _has_title(sheet, schema) >= 2
