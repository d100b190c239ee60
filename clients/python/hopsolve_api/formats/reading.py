"""What the caller asked of a reader, and how a reader answers when the content does not settle the problem."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, NoReturn

from hopsolve_api.errors import InputError

Note = Callable[[str], None]
OnError = Callable[[InputError], None]

FORMATS = (
    "json", "tsplib", "taillard", "maxcut", "qubo", "jobshop", "fjs", "lap", "lap-sparse", "qap",
    "tsp", "assignment", "max-assignment",
)  # fmt: skip
ASSIGNMENTS = ("assignment", "max-assignment")
_SAME_PROBLEM = {"lap": "assignment", "lap-sparse": "assignment", "fjs": "jobshop"}
_MEANINGS = {
    "tsp": "a tour",
    "assignment": "the cheapest assignment",
    "max-assignment": "the assignment with the highest total",
    "maxcut": "a maximum cut",
    "qubo": "a QUBO",
    "jobshop": "a job shop",
    "qap": "a quadratic assignment",
}


class UnsettledError(InputError):
    """The content is no problem, or could be several. A workbook may hold such a sheet beside its problems."""


def throw(error: InputError) -> NoReturn:
    raise error from None


class Reading(NamedTuple):
    name: str
    format: str | None
    note: Note
    fail: OnError = throw  # gets the error of one problem among several

    @property
    def wanted(self) -> str | None:
        """The problem that the format asks for, whatever the layout."""
        return self.format and _SAME_PROBLEM.get(self.format, self.format)

    def settle(self, what: str, possible: Sequence[str], likely: str | None = None) -> str:
        """Return which of the `possible` problems `what` is: the one asked for, or else the `likely` one."""
        if self.wanted is not None and self.wanted in possible:
            return self.wanted
        if self.wanted is not None:
            raise UnsettledError(f"{what} cannot be read with --format {self.format}; it takes {_flags(possible)}")
        if likely is None:
            raise UnsettledError(f"{what} could mean several things; choose {_flags(possible)}")
        if others := [format for format in possible if format != likely]:
            self.note(f"{what.capitalize()} is read as {_MEANINGS[likely]}; --format {_either(others)} changes that.")
        return likely


def _flags(formats: Sequence[str]) -> str:
    return _either([f"--format {format} for {_MEANINGS[format]}" for format in formats])


def _either(choices: Sequence[str]) -> str:
    *first, last = choices
    return f"{', '.join(first)} or {last}" if first else last


def log_note(text: str) -> None:
    import logging

    logging.getLogger("hopsolve").info("%s", text)
