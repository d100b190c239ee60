"""TSPLIB problems and tours."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from hopsolve_api.errors import InputError
from hopsolve_api.formats.numbers import Numbers
from hopsolve_api.problems.fields import MAX_COUNT, Indices, Table
from hopsolve_api.problems.metrics import TSPLIB_METRICS
from hopsolve_api.problems.tsp import Tour, Tsp

SIGNATURE = re.compile(
    r"^[ \t]*(DIMENSION[ \t:]*\d+[ \t]*$|EDGE_WEIGHT_TYPE"
    r"|TYPE[ \t]*:[ \t]*(A?TSP|TOUR)\b|(NODE_COORD|EDGE_WEIGHT|TOUR)_SECTION)",
    re.I | re.MULTILINE,
)
_KEYWORD = re.compile(r"\s*(?!(?:nan|inf)\b)([A-Z][A-Z_]+)\b\s*:?(.*)", re.IGNORECASE)
_NUMBER = re.compile(r"\s*[-+.]?\d")
_SECTIONS = {"NODE_COORD", "EDGE_WEIGHT", "FIXED_EDGES", "DISPLAY_DATA", "TOUR"}

# format: (is the upper triangle when read row by row, includes the diagonal)
_TRIANGLES = {
    "UPPER_ROW": (True, False),
    "LOWER_COL": (True, False),
    "UPPER_DIAG_ROW": (True, True),
    "LOWER_DIAG_COL": (True, True),
    "LOWER_ROW": (False, False),
    "UPPER_COL": (False, False),
    "LOWER_DIAG_ROW": (False, True),
    "UPPER_DIAG_COL": (False, True),
}


class _File:
    """The keywords of a file, each with its line and its value or block of numbers."""

    def __init__(self, lines: Sequence[str]) -> None:
        found = [(at, match) for at, line in enumerate(lines) if (match := _KEYWORD.match(line))]
        self.values: dict[str, tuple[int, str]] = {}
        self.sections: dict[str, Numbers] = {}
        for at, line in enumerate(lines[: found[0][0] if found else 0]):
            if _NUMBER.match(line):
                raise InputError(f"line {at + 1}: numbers come before the first keyword")
        stops = [at for at, _ in found[1:]] + [len(lines)]
        for (at, match), stop in zip(found, stops, strict=False):
            keyword, value = match[1].upper(), match[2].strip()
            keyword = "FIXED_EDGES_SECTION" if keyword == "FIXED_EDGES" else keyword  # TSPLIB has used both
            if keyword in self.values and keyword not in ("COMMENT", "EOF"):
                raise InputError(f"line {at + 1}: {keyword} appears twice")
            self.values[keyword] = (at + 1, value)
            if keyword.endswith("_SECTION"):
                if keyword.removesuffix("_SECTION") not in _SECTIONS:
                    raise InputError(f"line {at + 1}: {keyword} is not supported")
                self.sections[keyword] = Numbers([value, *lines[at + 1 : stop]], at + 1)
            elif keyword != "COMMENT" and any(map(_NUMBER.match, lines[at + 1 : stop])):
                raise InputError(f"line {at + 1}: numbers follow {match[1]!r}, which does not start a section")

    def word(self, keyword: str, choices: Sequence[str], default: str | None = None) -> str:
        if keyword not in self.values:
            if default is None:
                raise InputError(f"{keyword} is missing")
            return default
        line, value = self.values[keyword]
        word = value.upper().split()[0] if value else ""
        if word not in choices:
            raise InputError(f"line {line}: {keyword} is {value!r}; expected one of {', '.join(choices)}")
        return word

    def section(self, keyword: str) -> Numbers:
        if keyword not in self.sections:
            raise InputError(f"{keyword} is missing")
        return self.sections[keyword]

    def dimension(self) -> int:
        if "DIMENSION" not in self.values:
            raise InputError("DIMENSION is missing")
        line, value = self.values["DIMENSION"]
        numbers = Numbers([value], line)
        numbers.require_width(slice(1), 1, "DIMENSION as one number")
        return numbers.count(0, "DIMENSION")


def read_problem(lines: Sequence[str], name: str) -> list[Tsp]:
    file = _File(lines)
    file.word("TYPE", ("TSP", "ATSP"), "TSP")
    count = file.dimension()
    metric = file.word("EDGE_WEIGHT_TYPE", ("EXPLICIT", *TSPLIB_METRICS))
    costs: dict[str, Any]
    if metric == "EXPLICIT":
        costs = {"matrix": _matrix(file, count)}
    else:
        costs = {"points": _points(file, count, TSPLIB_METRICS[metric][1]), "metric": metric}
    if numbers := file.sections.get("FIXED_EDGES_SECTION"):
        ends = _cities(numbers, count)
        if len(ends) % 2:
            raise numbers.error(len(ends) - 1, "a fixed edge has only one end")
        costs["fixed_edges"] = ends.reshape(-1, 2)
    return [Tsp(**costs, name=name)]


def read_tour(lines: Sequence[str]) -> Tour:
    return Tour(_cities(_File(lines).section("TOUR_SECTION"), MAX_COUNT).tolist())


def _cities(numbers: Numbers, count: int) -> Indices:
    """A list of cities from 1, ended by -1."""
    length = len(np.trim_zeros(numbers.values + 1, "b"))
    return numbers.indices(np.arange(length), "a city", 1, count) - 1


def _points(file: _File, count: int, dimensions: int) -> Table:
    numbers = file.section("NODE_COORD_SECTION")
    numbers.require_width(slice(None), dimensions + 1, f"a city and {dimensions} coordinates")
    numbers.require_rows(0, count, "cities")
    rows = numbers.values.reshape(count, -1)
    first = 0 if rows[:, 0].min() == 0 else 1
    cities = numbers.indices(numbers.starts[:-1], "the city number", first, first + count - 1)
    order = np.argsort(cities, kind="stable")
    for row in order[1:][np.diff(cities[order]) == 0]:
        raise numbers.error(int(numbers.starts[row]), f"city {cities[row]} is listed twice")
    return rows[order, 1:]


def _matrix(file: _File, count: int) -> Table:
    layout = file.word("EDGE_WEIGHT_FORMAT", ("FULL_MATRIX", *_TRIANGLES))
    numbers = file.section("EDGE_WEIGHT_SECTION")
    what = f"{layout} with DIMENSION {count}"
    if layout == "FULL_MATRIX":
        numbers.require_values(0, count * count, what)
        return numbers.values.reshape(count, count)
    upper, diagonal = _TRIANGLES[layout]
    numbers.require_values(0, count * (count + 1 if diagonal else count - 1) // 2, what)
    gap = 0 if diagonal else 1
    rows, columns = np.triu_indices(count, gap) if upper else np.tril_indices(count, -gap)
    matrix = np.zeros((count, count))
    matrix[rows, columns] = matrix[columns, rows] = numbers.values
    return matrix
