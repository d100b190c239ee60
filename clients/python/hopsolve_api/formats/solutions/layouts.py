"""The solution file of each kind. `hopsolve_api.kinds` says which is whose."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from hopsolve_api.formats.cells import vocabulary
from hopsolve_api.formats.cells.vocabulary import Roles
from hopsolve_api.formats.numbers import Numbers
from hopsolve_api.formats.solutions import number_lists, plan_summary, plan_tables, schedules, tabular, wording, writing
from hopsolve_api.formats.solutions.user_columns import AnswerTable
from hopsolve_api.formats.tables.role_table import RoleTable


@dataclass(frozen=True, kw_only=True)
class SolutionFile:
    """How one kind's solutions are written and read. Each function takes the problem of that kind."""

    table: Callable[[Any, Any], AnswerTable]
    has_user_columns: bool = True  # not where the answer has a row for each node, and the user's table for each edge
    in_words: Callable[[Any, Any], wording.Wording] | None = None  # where `by_label` does not say it all
    summary: Callable[[Any, Any], list[str]] = lambda problem, solution: []  # what the objective leaves unsaid
    # The tables of a workbook for handing over, the solution's first; and whether a results folder gets them.
    lists: Callable[[Any, Any], list[plan_tables.PlanList]] | None = None
    wants_lists: Callable[[Any], bool] = lambda problem: False
    sheet_title: str | None = None  # of the solution in that workbook
    read_table: Callable[[RoleTable, Any], Any]
    required_columns: Roles
    optional_columns: Roles = field(default_factory=dict)
    needs_header: bool = False  # otherwise a table of just the required columns is read by position
    empty_header: tuple[str, ...] = ()  # how the header begins, if a table with no rows is a solution
    # The suffix and text in the field's own format, given the objective too. None where that cannot hold the labels.
    own_format: Callable[[Any, Any, float], tuple[str, str] | None] | None = None
    # Reads a file of bare numbers. None where it is to be read as a table.
    read_numbers: Callable[[Numbers, Any], Any] | None = None


TOUR = SolutionFile(
    table=writing.tour_table,
    read_table=tabular.read_tour,
    required_columns={"stop": ("stop", *vocabulary.STOP)},
    optional_columns={"order": vocabulary.POSITION},
    own_format=writing.tsplib_tour,
    read_numbers=number_lists.read_cities,
)
CUT = SolutionFile(
    table=writing.cut_table,
    has_user_columns=False,
    read_table=tabular.read_cut,
    required_columns={"node": ("node", "vertex", *vocabulary.STOP), "side": vocabulary.SIDE},
    read_numbers=number_lists.read_sides,
)
BITS = SolutionFile(
    table=writing.bit_table,
    has_user_columns=False,
    read_table=tabular.read_bits,
    required_columns={"variable": vocabulary.VARIABLE, "bit": vocabulary.BIT},
    read_numbers=number_lists.read_bits,
)
SCHEDULE = SolutionFile(
    table=plan_tables.schedule_table,
    in_words=wording.schedule,
    summary=plan_summary.sentences,
    lists=plan_tables.lists,
    wants_lists=plan_tables.is_planners_shop,
    sheet_title=plan_tables.PLAN_TITLE,
    read_table=schedules.read,
    required_columns={"job": vocabulary.JOB, "start": (*vocabulary.START, "startsat")},
    optional_columns={"machine": vocabulary.MACHINE, "step": vocabulary.STEP, "end": (*vocabulary.END, "endsat")},
    needs_header=True,
)
MATCHING = SolutionFile(
    table=writing.matching_table,
    in_words=wording.matching,
    read_table=tabular.read_matching,
    required_columns={"row": vocabulary.ROW, "column": vocabulary.COLUMN},
    empty_header=("row", "column"),  # a partial assignment in which no pair is allowed
)
PLACEMENT = SolutionFile(
    table=writing.placement_table,
    read_table=tabular.read_placement,
    required_columns={"facility": vocabulary.FACILITY, "location": vocabulary.LOCATION},
    own_format=writing.qaplib_solution,
    read_numbers=number_lists.read_qaplib,
)
