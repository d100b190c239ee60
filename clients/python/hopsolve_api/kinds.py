"""The table of problem kinds. No other code of this package branches on the kind."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from hopsolve_api.errors import InputError
from hopsolve_api.problems import JobShop, LinearAssignment, MaxCut, QuadraticAssignment, Qubo, Tsp
from hopsolve_api.problems.base import Problem

if TYPE_CHECKING:
    from hopsolve_api.formats.solutions.layouts import SolutionFile
    from hopsolve_api.formats.tables.schema import Table
    from hopsolve_api.plots.drawing import Drawing
    from hopsolve_api.wire.codecs import Codec


_load_table = cache(resolve_name)  # every table that is read asks for all


@dataclass(frozen=True)
class Kind:
    """One kind's parts. Those given by name load on first use, as they need protobuf, Matplotlib or the readers."""

    problem_type: type[Problem[Any]]
    codec: str  # its `Codec`
    size: str  # a function of its protobuf message, which a server holds against its limit before it builds anything
    solution_file: str  # its `SolutionFile`
    picture: str  # makes a `Drawing` from the problem and its solutions, the best first
    formats: tuple[str, str]  # the `--format` that names it when it minimises, and when it maximises
    tables: tuple[str, ...]  # each `Table` that can hold it; a template has the first, with its required sheets
    chart: str | None = None  # describes a solution for the report's interactive chart

    def load_codec(self) -> "Codec":
        codec: Codec = resolve_name(self.codec)
        return codec

    def load_size(self) -> Callable[[Any], int]:
        size: Callable[[Any], int] = resolve_name(self.size)
        return size

    def load_solution_file(self) -> "SolutionFile":
        solution_file: SolutionFile = resolve_name(self.solution_file)
        return solution_file

    def load_picture(self) -> Callable[[Any, list[Any]], "Drawing"]:
        picture: Callable[[Any, list[Any]], Drawing] = resolve_name(self.picture)
        return picture

    def load_chart(self) -> Callable[[Any, Any], str | None] | None:
        return None if self.chart is None else resolve_name(self.chart)

    def load_tables(self) -> list["Table"]:
        return list(map(_load_table, self.tables))


_SCHEMAS = "hopsolve_api.formats.tables.schemas"

KINDS = {
    "tsp": Kind(
        problem_type=Tsp,
        codec="hopsolve_api.wire.codecs:TSP",
        size="hopsolve_api.wire.sizes:cities",
        solution_file="hopsolve_api.formats.solutions.layouts:TOUR",
        picture="hopsolve_api.plots.tour:TourDrawing",
        formats=("tsp", "tsp"),
        tables=(f"{_SCHEMAS}:STOPS", f"{_SCHEMAS}:EDGES", f"{_SCHEMAS}:TRAVEL_COSTS"),
    ),
    "max_cut": Kind(
        problem_type=MaxCut,
        codec="hopsolve_api.wire.codecs:MAX_CUT",
        size="hopsolve_api.wire.sizes:nodes",
        solution_file="hopsolve_api.formats.solutions.layouts:CUT",
        picture="hopsolve_api.plots.cut:cut_drawing",
        formats=("maxcut", "maxcut"),
        tables=(f"{_SCHEMAS}:EDGES",),
    ),
    "qubo": Kind(
        problem_type=Qubo,
        codec="hopsolve_api.wire.codecs:QUBO",
        size="hopsolve_api.wire.sizes:variables",
        solution_file="hopsolve_api.formats.solutions.layouts:BITS",
        picture="hopsolve_api.plots.cut:bits_drawing",
        formats=("qubo", "qubo"),
        tables=(f"{_SCHEMAS}:TERMS",),
    ),
    "job_shop": Kind(
        problem_type=JobShop,
        codec="hopsolve_api.wire.codecs:JOB_SHOP",
        size="hopsolve_api.wire.sizes:choices_and_rules",
        solution_file="hopsolve_api.formats.solutions.layouts:SCHEDULE",
        picture="hopsolve_api.plots.gantt:GanttDrawing",
        formats=("jobshop", "jobshop"),
        tables=(f"{_SCHEMAS}:OPERATIONS",),
        chart="hopsolve_api.plots.chart.data:shop_chart",
    ),
    "linear_assignment": Kind(
        problem_type=LinearAssignment,
        codec="hopsolve_api.wire.codecs:LINEAR_ASSIGNMENT",
        size="hopsolve_api.wire.sizes:longer_side",
        solution_file="hopsolve_api.formats.solutions.layouts:MATCHING",
        picture="hopsolve_api.plots.matching:MatchingDrawing",
        formats=("assignment", "max-assignment"),
        tables=(f"{_SCHEMAS}:COST_MATRIX", f"{_SCHEMAS}:PAIRS"),
    ),
    "quadratic_assignment": Kind(
        problem_type=QuadraticAssignment,
        codec="hopsolve_api.wire.codecs:QUADRATIC_ASSIGNMENT",
        size="hopsolve_api.wire.sizes:locations",
        solution_file="hopsolve_api.formats.solutions.layouts:PLACEMENT",
        picture="hopsolve_api.plots.placement:PlacementDrawing",
        formats=("qap", "qap"),
        tables=(f"{_SCHEMAS}:FLOWS",),
    ),
}


@cache
def _parameters(kind: str) -> Mapping[str, inspect.Parameter]:
    """Looking these up takes a twentieth of a server's time for a tiny call."""
    return inspect.signature(KINDS[kind].problem_type).parameters


def from_dict(content: Mapping[str, Any]) -> Problem[Any]:
    """Build a problem from the content of a `.json` problem file."""
    kind = content.get("kind")
    if not isinstance(kind, str) or kind not in KINDS:
        found = "missing" if kind is None else repr(kind)
        raise InputError(f"kind is {found}; expected one of {', '.join(KINDS)}")
    problem_type = KINDS[kind].problem_type
    parameters = _parameters(kind)
    for name in content:
        if name != "kind" and name not in parameters:
            raise InputError(f"{name!r} is not a field of {kind}; its fields are {', '.join(parameters)}")
    values = {name: value for name, value in content.items() if name != "kind" and value is not None}
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in values:
            raise InputError(f"{name} is missing")
    return problem_type(**values)


def require_problem(value: object) -> None:
    if not isinstance(value, Problem):
        names = ", ".join(kind.problem_type.__name__ for kind in KINDS.values())
        raise InputError(f"expected a problem ({names}, or read(path)), not {type(value).__name__}")
