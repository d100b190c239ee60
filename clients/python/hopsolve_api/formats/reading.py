"""What the caller asked of a reader, and how a reader answers when the content does not settle the problem."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from types import MappingProxyType
from typing import NamedTuple, NoReturn, TypedDict

from hopsolve_api.errors import InputError
from hopsolve_api.formats.cells.names import folded
from hopsolve_api.formats.errors import UnsettledError, quoted
from hopsolve_api.formats.shop_options import NO_SHOP_OPTIONS, ShopOptions
from hopsolve_api.formats.source import FilePath
from hopsolve_api.origin import Interpretation

Note = Callable[[str], None]
OnError = Callable[[InputError], None]

FORMATS = (
    "json", "tsplib", "taillard", "maxcut", "qubo", "jobshop", "fjs", "lap", "lap-sparse", "qap",
    "gset", "metis", "edge-list", "tsp", "assignment", "max-assignment",
)  # fmt: skip
HIDDEN_ROWS = "hidden rows"
NOTHING_TO_IGNORE = "This file has nothing for --ignore to leave out."
ASSIGNMENTS = ("assignment", "max-assignment")
SQUARE_FORMATS = ("tsp", *ASSIGNMENTS, "maxcut", "qubo")  # what a square matrix may be
GRAPH_PROBLEMS = ("maxcut", "tsp")
PROBLEM_OF_LAYOUT = {
    "lap": "assignment",
    "lap-sparse": "assignment",
    "fjs": "jobshop",
    "taillard": "jobshop",
    "gset": "maxcut",
    "metis": "maxcut",
    "edge-list": "maxcut",
}
_FLAGS = {"columns": "--column", "keep": "--keep", "matrix": "--matrix"}
MEANINGS = {
    "tsp": "a tour",
    "assignment": "the cheapest assignment",
    "max-assignment": "the assignment with the highest total",
    "maxcut": "a maximum cut",
    "qubo": "a QUBO",
    "jobshop": "a job shop",
    "qap": "a quadratic assignment",
}


def raise_error(error: InputError) -> NoReturn:
    raise error from None


def log_note(text: str) -> None:
    import logging

    logging.getLogger("hopsolve").info("%s", text)


class ReadArguments(TypedDict, total=False):
    """What a caller may say about a file, beside its format."""

    columns: Mapping[str, str] | None  # the heading, or the letter, of the column that has each role
    ignore: Sequence[str] | None  # headings of columns, titles of sheets, `HIDDEN_ROWS`, or a filler such as -1
    keep: Sequence[str] | None  # columns, rows and numbers of a matrix that are ordinary values, whatever they seem
    matrix: FilePath | None  # a file with the costs between the stops of a table
    start_at: str | None  # the name of the stop at which a tour starts
    # Of a job shop
    start: date | str | None  # the moment of time 0, before which nothing is planned
    now: date | str | float | None  # nothing starts before it, unless it has begun; a number counts from time 0
    timezone: str | None  # of the shop's clocks, such as `Europe/Berlin`
    minimize: str | None  # as in `JobShop`
    priority_1: str | None  # `high` or `low`
    time_per: str | None  # `piece` or `lot`: what a duration beside a quantity is for
    status: Mapping[str, str] | None  # for each word in a column of statuses: `open`, `running`, `done` or `skip`


class Reading(NamedTuple):
    """One request to read a file, as it is handed from reader to reader."""

    name: str  # for the problem
    format: str | None  # as the caller gave it
    interpretation: Interpretation  # which the readers fill in as they go, so that it is there after an error too
    note: Note  # gets a sentence for each further decision
    found: set[str]  # the folded names that `keeps` and `ignores` have met so far
    fail: OnError = raise_error  # gets the error of one problem among several
    columns: Mapping[str, str] = MappingProxyType({})
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    matrix: FilePath | None = None
    start_at: str | None = None
    shop: ShopOptions = NO_SHOP_OPTIONS
    is_for_costs: bool = False  # whether this is the file that `matrix` named

    @property
    def wanted(self) -> str | None:
        """The problem that the format asks for, whatever the layout."""
        if self.format is None:
            return None
        return PROBLEM_OF_LAYOUT.get(self.format, self.format)

    def settle(self, what: str, possible: Sequence[str], likely: str | None = None) -> str:
        """Return which of the `possible` problems `what` is: the one asked for, or else the `likely` one."""
        if self.wanted is not None:
            if self.wanted not in possible:
                cause = f"{what} cannot be read with --format {self.format}; it takes {_flags(possible)}"
                raise UnsettledError(cause, formats=possible)
            return self.wanted
        if likely is None:
            raise UnsettledError(f"{what} could mean several things; choose {_flags(possible)}", formats=possible)
        others = [format for format in possible if format != likely]
        if others:
            self.note(f"{what.capitalize()} is read as {MEANINGS[likely]}; --format {_either(others)} changes that.")
        return likely

    def keeps(self, name: str) -> bool:
        return self._finds(name, self.keep)

    def ignores(self, name: str) -> bool:
        return self._finds(name, self.ignore)

    def _finds(self, name: str, given: Sequence[str]) -> bool:
        is_given = bool(given) and folded(name) in map(folded, given)
        if is_given:
            self.found.add(folded(name))
        return is_given

    def require_kept_found(self) -> None:
        for name in self.keep:
            if folded(name) not in self.found:
                raise InputError(f"--keep finds no {quoted(name)} in a matrix that it could apply to; leave it out")

    def refuse_options(self, layout: str, honoured: Sequence[str]) -> None:
        if self.ignore and "ignore" not in honoured:  # no error, as one command may read a whole folder
            self.note(NOTHING_TO_IGNORE)
        for option, flag in _FLAGS.items():
            if getattr(self, option) and option not in honoured:
                raise InputError(f"{flag} does not apply to this {layout}; leave it out")

    def contradicted(self, problem: str) -> InputError:
        """The error for a format that asks for something else than the `problem` that the file states."""
        return InputError(f"the file states its problem ({problem}); leave out --format {self.format}")


def _flags(formats: Sequence[str]) -> str:
    return _either([f"--format {format} for {MEANINGS[format]}" for format in formats])


def _either(choices: Sequence[str]) -> str:
    *first, last = choices
    return f"{', '.join(first)} or {last}" if first else last
