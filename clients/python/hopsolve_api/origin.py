"""Where a problem came from: how its file was understood, and the user's own rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

Use = Literal["used", "carried", "ignored", "refused"]

_UNIT_NAMES: Mapping[float, str] = {1: "second", 60: "minute", 3600: "hour", 86400: "day"}  # by their seconds


class ColumnUse(NamedTuple):
    """A column is used in a role, carried through to the answer, ignored on request, or refused."""

    column: str  # as a spreadsheet names it, such as `D`, or `C-AF` for the body of a matrix
    heading: str
    use: Use
    detail: str  # the role of a used column, with any unit; why one is refused


@dataclass
class SheetUse:
    """Of a workbook's sheet, or of the one table in a text."""

    title: str | None
    use: Use
    detail: str  # what it holds, such as `stops`; or why it is ignored or refused
    columns: list[ColumnUse] = field(default_factory=list)

    def describe(self) -> str:
        subject = "The table" if self.title is None else f"Sheet {self.title!r}"
        return f"{subject} is {self.use}: {self.detail}" if self.detail else f"{subject} is {self.use}"


@dataclass
class Interpretation:
    """Everything that the reader decided about a file."""

    layout: str | None = None  # in words, such as `Excel workbook` or `DIMACS graph`; `None` if none was recognised
    sheets: list[SheetUse] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # a sentence for each further decision


class Clock(NamedTuple):
    """What a problem's plain times stand for."""

    unit_seconds: float
    zero: datetime | None = None  # the moment of time 0, if the table has dates

    @property
    def unit_name(self) -> str:
        return _UNIT_NAMES.get(self.unit_seconds, "time unit")

    def moment(self, time: float) -> datetime | None:
        """To the second. `None` without a zero, or beyond the calendar."""
        if self.zero is None:
            return None
        try:
            return self.zero + timedelta(seconds=round(time * self.unit_seconds))
        except OverflowError:
            return None

    def time_of(self, moment: datetime) -> float:
        """The inverse of `moment`, for a clock that has a zero."""
        assert self.zero is not None
        return (moment - self.zero).total_seconds() / self.unit_seconds

    def date_text(self, time: float) -> str | None:
        """The date and clock time of the `moment`."""
        moment = self.moment(time)
        if moment is None:
            return None
        return moment.isoformat(" ", "seconds" if moment.second else "minutes")


@dataclass(frozen=True)
class UserRows:
    """The table that a problem was built from, so that an answer can be written into it.

    `rows[k]` is the row of item `k`. What an item is follows from `items`:

    - "stops": a city;
    - "operations": a choice of machine, in the order of `JobShop.operations`;
    - "pairs": a listed pair, edge or term, whose two indices in the problem are `pairs[k]`;
    - "matrix rows": a row of the matrix. Its costs are left out, so it holds the name and any description.
    """

    items: Literal["stops", "operations", "pairs", "matrix rows"]
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]  # a row may be shorter than the headings
    roles: Mapping[str, int]  # the column of each role that the table has
    pairs: Iterable[Sequence[int]] = ()  # an array will do
    delimiter: str | None = None  # of a text file


@dataclass(frozen=True)
class Origin:
    interpretation: Interpretation
    rows: UserRows | None = None
    clock: Clock | None = None
    cost_heading: str = ""  # what a matrix calls its costs, such as `Drive time (min)`
