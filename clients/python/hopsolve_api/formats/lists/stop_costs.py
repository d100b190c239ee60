"""Joins a matrix of costs, from a sheet or from the file that `--matrix` names, to a table of stops."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hopsolve_api.errors import InputError
from hopsolve_api.formats import recognise
from hopsolve_api.formats.cells.contents import is_value
from hopsolve_api.formats.cells.names import folded, folded_words
from hopsolve_api.formats.counts import MAX_VALUES, require_at_most
from hopsolve_api.formats.errors import column_letters, quoted
from hopsolve_api.formats.exports import road_matrices
from hopsolve_api.formats.grids.costs import leg_costs
from hopsolve_api.formats.numbers import Floats
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.sheets import workbook
from hopsolve_api.formats.sheets.sheet import Sheet
from hopsolve_api.formats.source import FilePath, opened
from hopsolve_api.formats.tables import groups
from hopsolve_api.formats.tables.role_table import RoleTable
from hopsolve_api.origin import Interpretation
from hopsolve_api.problems import Tsp
from hopsolve_api.problems.base import Problem

_METRES_IN_DEGREE = 111_000
_FARTHEST_FROM_ROAD = 2000  # metres
_ROUNDING = 20  # metres: coordinates are often shown with four decimals
_LEAST_TIED_SHARE = 1 / 3  # of the stops: fewer may share a word with a place by chance
_WORD = re.compile(r"\w+")


class Joined(NamedTuple):
    costs: Floats  # between all the places of the matrix
    labels: Sequence[str]  # of the places, if they have any
    order: list[int]  # each stop's place
    heading: str = ""  # says what the costs measure, if the file does

    def other_places(self) -> dict[str, int]:
        """Those that are no stop, by their labels."""
        of_stops = set(self.order)
        return {label: place for place, label in enumerate(self.labels) if place not in of_stops}


def from_file(path: FilePath, table: RoleTable, lat_lon: Floats | None, reading: Reading) -> Joined:
    with opened(path) as source:
        layout = recognise.recognise(source, "tsp")
        if layout is recognise.ROAD_MATRIX:
            return _from_reply(road_matrices.read_matrix(source, reading), table, lat_lon)
        if "cost" in reading.columns:
            raise InputError("--column cost applies only to a reply of OSRM or Google; leave it out")
        of_costs = Reading(source.name, "tsp", Interpretation(), reading.note, reading.found, is_for_costs=True)
        if "matrix" in layout.options:  # so it has sheets
            sheets = workbook.read_sheets(source, reading.note)
            if len(sheets) > 1:
                raise InputError("it has several sheets; --matrix takes a file with one")
            if all(group.header is None for group in groups.find(sheets, of_costs)):
                return from_sheet(sheets[0], table, reading)
        elif "keep" in layout.options:  # an array, whose fillers may be in doubt
            numbers = [name for name in reading.ignore if is_value(name)]
            of_costs = of_costs._replace(ignore=numbers, keep=reading.keep)
        return _from_tour(recognise.read_problems(source, of_costs), table)


def _from_tour(problems: Sequence[Problem[Any]], table: RoleTable) -> Joined:
    tour = problems[0] if len(problems) == 1 else None
    if not isinstance(tour, Tsp) or (tour.matrix is None and tour.arcs is None):
        raise InputError("--matrix takes one matrix or list of the costs between places, which this is not")
    if tour.end is not None or not tour.closed or len(tour.fixed_edges):
        raise InputError("this tour has rules of its own, and --matrix takes only costs")
    labels = list(map(str, tour.labels or ()))
    if tour.matrix is not None:
        return Joined(tour.matrix, labels, _order(labels, tour.node_count, table))

    assert tour.arcs is not None
    require_at_most(tour.node_count**2, MAX_VALUES, "pairs of places")
    costs = np.full((tour.node_count, tour.node_count), np.inf)
    tails, heads = tour.arcs[:, :2].astype(np.int64).T
    costs[tails, heads] = tour.arcs[:, 2]
    np.fill_diagonal(costs, 0)
    # A list meets its places in any order, so only their names or numbers can join them.
    if not all(map(str.isdecimal, labels)):
        column, _ = _likest_column(labels, table)
        return Joined(costs, labels, _order_by_name(labels, column, table))
    if labels:
        by_number = np.argsort(list(map(float, labels)))
        costs = costs[np.ix_(by_number, by_number)]
        labels = [labels[place] for place in by_number]
    return Joined(costs, labels, _order(labels, tour.node_count, table))


def _from_reply(reply: road_matrices.RoadMatrix, table: RoleTable, lat_lon: Floats | None) -> Joined:
    """The names in a reply are often those of streets, so they count only if they tell all the stops apart."""
    labels = reply.names or ()
    if lat_lon is None and reply.lat_lon is not None:
        lat_lon = _plane_as_degrees(table, reply.lat_lon)
    column, names = _likest_column(labels, table)
    if labels and len(set(names).intersection(map(folded, labels))) == len(table.rows):
        order = _order_by_name(labels, column, table)
    else:
        # Positions check the order better than the names of streets do.
        is_located = lat_lon is not None and reply.lat_lon is not None
        order = _order_by_position(() if is_located else labels, len(reply.costs), table)
    if lat_lon is not None and reply.lat_lon is not None:
        _require_same_places(table, lat_lon, reply.lat_lon, order)
    return Joined(reply.costs, labels, order, road_matrices.MEANINGS[reply.measure])


def from_sheet(sheet: Sheet, table: RoleTable, reading: Reading) -> Joined:
    (costs, own_labels), corner = leg_costs(sheet, reading._replace(columns={}, format="tsp"))
    labels = own_labels or ()
    return Joined(costs, labels, _order(labels, len(costs), table), corner)


def _order(labels: Sequence[str], place_count: int, table: RoleTable) -> list[int]:
    column, names = _likest_column(labels, table)
    if set(names).isdisjoint(map(folded, labels)) or _only_counts(labels, names):
        return _order_by_position(labels, place_count, table)
    return _order_by_name(labels, column, table)


def _likest_column(labels: Sequence[str], table: RoleTable) -> tuple[int, list[str]]:
    """The column that holds the most of the labels, and its folded texts."""
    keys = set(map(folded, labels))
    width = len(table.header or table.sheet.rows[0])
    columns = [list(map(folded, table.column_cells(column))) for column in range(width)]
    return max(enumerate(columns), key=lambda column: len(keys.intersection(column[1])), default=(0, []))


def _order_by_name(labels: Sequence[str], column: int, table: RoleTable) -> list[int]:
    """Each stop's place in the matrix."""
    index_of = {folded(label): index for index, label in enumerate(labels)}
    order = []
    for index, name in enumerate(table.column_cells(column)):
        if folded(name) not in index_of:
            raise InputError(f"the matrix has no row for {quoted(name)}, the stop in row {table.row_number(index)}")
        order.append(index_of[folded(name)])
    table.note(f"The costs are matched to the stops by column {column_letters(column)}.")
    return order


def _only_counts(labels: Sequence[str], names: Sequence[str]) -> bool:
    """Whether the labels are numbers that some column shares only by chance."""
    return all(map(str.isdecimal, labels)) and (len(set(names)) < len(names) or not set(names) <= set(labels))


def _order_by_position(labels: Sequence[str], place_count: int, table: RoleTable) -> list[int]:
    if place_count != len(table.rows):
        sizes = f"the matrix has {place_count:,} places and the table {len(table.rows):,} stops"
        raise InputError(f"{sizes}, and no names join them; give a row and a column for each stop, in their order")
    _require_like_names_in_order(labels, table)
    table.note("The costs are matched to the stops by their order, as no names join them.")
    return list(range(place_count))


def _require_like_names_in_order(labels: Sequence[str], table: RoleTable) -> None:
    """Names that are too unlike to join by may still show that the order is another."""
    place_of = _telling_words(labels)
    for column in range(len(table.header) if place_of else 0):
        texts = table.column_cells(column)
        ties: dict[int, set[int]] = {}
        for word, stop in _telling_words(texts).items():
            if word in place_of:
                ties.setdefault(stop, set()).add(place_of[word])
        misplaced = sorted(stop for stop, places in ties.items() if stop not in places)
        if len(misplaced) > 1 and len(ties) >= _LEAST_TIED_SHARE * len(texts):
            stop = misplaced[0]
            raise InputError(
                f"{quoted(texts[stop])}, the stop in row {table.row_number(stop)}, looks like "
                f"{quoted(labels[min(ties[stop])])}, which has another place in the matrix; "
                "put the stops in the order of the matrix, or give them a column with its exact names"
            )


def _telling_words(texts: Sequence[str]) -> dict[str, int]:
    """The words, and pairs of words, that only one of the texts has, each with its index. Numbers tell nothing."""
    words_of = []
    for text in texts:
        words = _WORD.findall(folded_words(text))
        words_of.append({word for word in (*words, *map("".join, pairwise(words))) if not word.isdecimal()})
    counts = Counter(word for words in words_of for word in words)
    return {word: index for index, words in enumerate(words_of) for word in words if counts[word] == 1}


def _plane_as_degrees(table: RoleTable, of_reply: Floats) -> Floats | None:
    """Columns `x` and `y` hold degrees, one way round or the other, if they lie where the reply's places do."""
    if "x" not in table.columns or "y" not in table.columns:
        return None
    points = table.numbers("y", "x").T
    middle = np.median(of_reply, axis=0)
    degrees: Floats = min(points, points[:, ::-1], key=lambda pairs: np.abs(np.median(pairs, axis=0) - middle).max())
    is_near = _metres(np.median(degrees, axis=0), middle) <= _FARTHEST_FROM_ROAD
    return degrees if is_near else None


def _require_same_places(table: RoleTable, lat_lon: Floats, of_reply: Floats, order: list[int]) -> None:
    """A service moves a stop onto the nearest road, so no other place of its reply can be much nearer to that stop."""
    own_offsets = _metres(lat_lon, of_reply[order])
    advice = "ask for the matrix with the stops in the order of their rows"
    for index in np.flatnonzero(own_offsets > _ROUNDING).tolist():
        offsets = _metres(lat_lon[index], of_reply)
        stop = f"stop in row {table.row_number(index)}"
        if offsets.min() <= _FARTHEST_FROM_ROAD and own_offsets[index] > 2 * offsets.min() + _ROUNDING:
            raise InputError(f"the {stop} is place {offsets.argmin()} of the reply, not {order[index]}; {advice}")
        if own_offsets[index] > _FARTHEST_FROM_ROAD:
            table.note(f"The {stop} is far from its place in the reply.")
    if np.median(own_offsets) > _FARTHEST_FROM_ROAD:
        raise InputError(f"most stops are far from their places in the reply; {advice}")


def _metres(first: Floats, second: Floats) -> Floats:
    """Between points of latitude and longitude: near enough, where they are close."""
    north = first[..., 0] - second[..., 0]
    east = ((first[..., 1] - second[..., 1] + 180) % 360 - 180) * np.cos(np.radians(first[..., 0]))
    metres: Floats = _METRES_IN_DEGREE * np.hypot(north, east)
    return metres
