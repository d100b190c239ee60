"""Writes a solution: TSPLIB tours and QAPLIB `.sln` where there are no labels, and CSV otherwise."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hopsolve_api.formats.cells import vocabulary
from hopsolve_api.formats.sheets.delimited import csv_text
from hopsolve_api.formats.solutions import user_columns
from hopsolve_api.formats.solutions.names import cells_of_labels
from hopsolve_api.formats.solutions.user_columns import AnswerRow, AnswerTable
from hopsolve_api.kinds import KINDS
from hopsolve_api.objectives import int_if_whole
from hopsolve_api.origin import UserRows
from hopsolve_api.problems import LinearAssignment, MaxCut, QuadraticAssignment, Qubo, Tsp
from hopsolve_api.problems.base import Problem
from hopsolve_api.problems.linear_assignment import Matching
from hopsolve_api.problems.max_cut import Cut
from hopsolve_api.problems.quadratic_assignment import Placement
from hopsolve_api.problems.qubo import Bits
from hopsolve_api.problems.tsp import Tour

_LAST_WORD = re.compile(r"(?:^|[ (\[])(\w+)[)\]]?$")  # as in `Drive time (min)` or `Distance in km`
_COST_UNITS = {*vocabulary.UNITS, "metres", "meters"}
_TOTAL_DIGITS = 12  # the rest of a sum of fractions is rounding
_STOP_ROLES = {"stop": "name", "latitude": "latitude", "longitude": "longitude", "x": "x", "y": "y", "z": "z"}
_PAIR_ROLES = {"row": "row", "column": "column", "cost": "value", "value": "value"}
_EDGE_ROLES = _PAIR_ROLES | {"row": "from", "column": "to"}


def solution_file(problem: Problem[Any], given: object) -> tuple[str, str]:
    solution = problem.as_solution(given)
    objective = problem.check(solution)
    layout = KINDS[problem.kind].load_solution_file()
    user = problem.user_rows if layout.has_user_columns else None
    if layout.own_format is not None and not _has_carried_columns(user):
        own = layout.own_format(problem, solution, objective)
        if own is not None:
            return own
    table = layout.table(problem, solution)
    return ".csv", csv_text(user_columns.plain(table) if user is None else user_columns.joined(table, user))


def _has_carried_columns(user: UserRows | None) -> bool:
    return user is not None and bool(set(user_columns.filled_columns(user)) - set(user.roles.values()))


def _integers(values: ArrayLike) -> list[int]:
    integers: list[int] = np.asarray(values, np.int64).tolist()
    return integers


def tsplib_tour(problem: Tsp, solution: Tour, objective: float) -> tuple[str, str] | None:
    user = problem.user_rows
    is_joined_to_stops = problem.matrix is not None and user is not None and user.items == "stops"
    if problem.labels is not None or is_joined_to_stops:  # only a table keeps the names, or the stops' coordinates
        return None
    tour = _integers(solution.tour)
    name = "".join(filter(str.isprintable, problem.name or "tour"))
    header = f"NAME : {name}\nCOMMENT : Length = {objective}\nTYPE : TOUR\nDIMENSION : {len(tour)}\nTOUR_SECTION\n"
    return ".tour", header + "".join(f"{city + 1}\n" for city in tour) + "-1\nEOF\n"


def qaplib_solution(problem: QuadraticAssignment, solution: Placement, objective: float) -> tuple[str, str] | None:
    if problem.labels is not None or problem.location_labels is not None:
        return None
    locations = " ".join(str(location + 1) for location in _integers(solution.locations))
    return ".sln", f"{len(problem.flow)} {objective}\n{locations}\n"


def placement_table(problem: QuadraticAssignment, solution: Placement) -> AnswerTable:
    facilities = cells_of_labels(problem.labels, len(problem.flow))
    locations = cells_of_labels(problem.location_labels, len(problem.distance))
    user = problem.user_rows
    rows = [
        AnswerRow((facilities[facility], locations[location]), user.rows[facility] if user else ())
        for facility, location in enumerate(_integers(solution.locations))
    ]
    return AnswerTable(("facility", "location"), rows, {"facility": "name"})


def cut_table(problem: MaxCut, solution: Cut) -> AnswerTable:
    sides = zip(cells_of_labels(problem.labels, problem.node_count), _integers(solution.sides), strict=True)
    return AnswerTable(("node", "side"), map(AnswerRow, sides))


def bit_table(problem: Qubo, solution: Bits) -> AnswerTable:
    bits = zip(cells_of_labels(problem.labels, problem.size), _integers(solution.bits), strict=True)
    return AnswerTable(("variable", "bit"), map(AnswerRow, bits))


def tour_table(problem: Tsp, solution: Tour) -> AnswerTable:
    tour = _integers(solution.tour)
    names = cells_of_labels(problem.labels, problem.node_count)
    leg_costs = problem.costs(np.array(tour), np.roll(tour, -1))
    legs: list[float | None] = list(map(int_if_whole, leg_costs.tolist()))
    if not problem.closed or len(tour) == 1:
        legs[-1] = None
    if problem.lat_lon is not None:
        coordinates = problem.lat_lon
        headings = ["order", "stop", "latitude", "longitude", "km to next"]
    else:
        coordinates = np.zeros((problem.node_count, 0)) if problem.points is None else problem.points
        axes = ("x", "y", "z")[: coordinates.shape[1]]
        headings = ["order", "stop", *axes, "cost to next"]

    totals: list[Sequence[float]] = [()] * len(tour)
    if problem.user_rows is not None:
        headings.append(f"{_cost_unit(problem) or 'cost'} so far")
        on_arrival = np.cumsum([0, *leg_costs[:-1]]).tolist()
        totals = [[int_if_whole(float(f"{total:.{_TOTAL_DIGITS}g}"))] for total in on_arrival]

    rows = []
    stops = zip(tour, coordinates[tour].tolist(), legs, totals, _their_stops(problem, tour), strict=True)
    for order, (city, point, leg, total, theirs) in enumerate(stops, 1):
        rows.append(AnswerRow((order, names[city], *map(int_if_whole, point), leg, *total), theirs))
    return AnswerTable(headings, rows, _STOP_ROLES)


def _cost_unit(problem: Tsp) -> str | None:
    """The unit with which the user's heading of the costs ends."""
    if problem.lat_lon is not None:
        return "km"
    origin = problem.origin
    if origin is None or origin.rows is None:
        return None
    user = origin.rows
    heading = origin.cost_heading
    if user.items == "pairs" and "value" in user.roles:
        heading = user_columns.heading_of(user, user.roles["value"])
    last_word = _LAST_WORD.search(heading.lower())
    return last_word[1] if last_word and last_word[1] in _COST_UNITS else None


def _their_stops(problem: Tsp, tour: list[int]) -> list[Sequence[str]]:
    """The user's row of each stop. In a list of roads, it is that of the road to the next stop."""
    user = problem.user_rows
    if user is None:
        return [()] * len(tour)
    if user.items != "pairs":
        return [user.rows[city] for city in tour]
    roads = _rows_by_pair(user)
    legs = zip(tour, [*tour[1:], tour[0]], strict=True)
    rows = [roads.get((city, following)) or roads.get((following, city), ()) for city, following in legs]
    if not problem.closed:
        rows[-1] = ()
    return rows


def _rows_by_pair(user: UserRows) -> dict[tuple[int, int], Sequence[str]]:
    rows: dict[tuple[int, int], Sequence[str]] = {}
    for (first, second), row in zip(user.pairs, user.rows, strict=True):
        rows.setdefault((first, second), row)
    return rows


def matching_table(problem: LinearAssignment, solution: Matching) -> AnswerTable:
    row_names = cells_of_labels(problem.labels, problem.shape[0])
    column_names = cells_of_labels(problem.column_labels, problem.shape[1])
    rows, columns = np.asarray(solution.pairs, np.int64).reshape(-1, 2).T
    costs = map(int_if_whole, problem.pair_costs(rows, columns).tolist())
    pairs = list(zip(rows.tolist(), columns.tolist(), costs, strict=True))
    headings = ["row", "column", "value" if problem.maximize else "cost"]
    user = problem.user_rows
    if user is None:
        return AnswerTable(headings, [AnswerRow((row_names[row], column_names[to], cost)) for row, to, cost in pairs])

    free_rows, free_columns = unassigned(problem, solution)
    row_descriptions: Mapping[int, Sequence[str]] = dict(enumerate(user.rows))
    column_descriptions: Mapping[int, Sequence[str]] = {}
    listed = {}
    same_roles = {"row": "name"}
    if user.items == "pairs":
        row_descriptions = _descriptions(user, side=0, wanted=free_rows)
        column_descriptions = _descriptions(user, side=1, wanted=free_columns)
        listed = _rows_by_pair(user)
        same_roles = _PAIR_ROLES if "row" in user.roles else _EDGE_ROLES

    table = []
    for row, column, cost in pairs:
        theirs = listed[row, column] if listed else row_descriptions[row]
        table.append(AnswerRow((row_names[row], column_names[column], cost, "assigned"), theirs))
    for row in free_rows:
        table.append(AnswerRow((row_names[row], None, None, "unassigned"), row_descriptions.get(row, ())))
    for column in free_columns:
        table.append(AnswerRow((None, column_names[column], None, "unassigned"), column_descriptions.get(column, ())))
    return AnswerTable([*headings, "outcome"], table, same_roles)


def unassigned(problem: LinearAssignment, solution: Matching) -> tuple[list[int], list[int]]:
    """The rows and the columns that are in no pair."""
    rows, columns = np.asarray(solution.pairs, np.int64).reshape(-1, 2).T
    free_rows = np.setdiff1d(np.arange(problem.shape[0]), rows)
    free_columns = np.setdiff1d(np.arange(problem.shape[1]), columns)
    return _integers(free_rows), _integers(free_columns)


def _descriptions(user: UserRows, side: int, wanted: list[int]) -> dict[int, Sequence[str]]:
    """What a list of pairs says about each `wanted` member of one side, such as a worker's team.

    A carried column is about that side if it never gives one member two texts.
    """
    if not wanted:
        return {}
    descriptions: dict[int, list[str]] = {member: [] for member in wanted}
    for column in range(max(map(len, user.rows))):
        texts: dict[int, str] = {}
        if column not in user.roles.values():
            cells = zip(user.pairs, user.rows, strict=True)
            stated = {(pair[side], row[column]) for pair, row in cells if column < len(row) and row[column]}
            texts = dict(stated)
            if len(texts) < len(stated):
                texts = {}
        for member, description in descriptions.items():
            description.append(texts.get(member, ""))
    return dict(descriptions)
