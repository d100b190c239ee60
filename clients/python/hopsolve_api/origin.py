"""Where a problem came from: how its file was understood, and the user's own rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from hopsolve_api.shop_time import ShopCalendar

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
    answers: dict[str, str] = field(default_factory=dict, compare=False)  # by a refusal's detail: flags that settle it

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
    """What a problem's plain times stand for. Moments are what the clock on the wall shows, with no offset.

    Without a `zone`, every day has 24 hours. With one, times count the hours that really pass.
    """

    unit_seconds: float
    zero: datetime | None = None  # the moment of time 0, if the table has dates
    zone: tzinfo | None = None

    @property
    def unit_name(self) -> str:
        return _UNIT_NAMES.get(self.unit_seconds, "time unit")

    def moment(self, time: float) -> datetime | None:
        """To the second. `None` without a zero, or beyond the calendar."""
        if self.zero is None:
            return None
        try:
            moment = self._steady(self.zero) + timedelta(seconds=round(time * self.unit_seconds))
            return moment if self.zone is None else moment.astimezone(self.zone).replace(tzinfo=None)
        except OverflowError:
            return None

    def time_of(self, moment: datetime) -> float:
        """The inverse of `moment`, for a clock that has a zero. Without a zone, an offset is left off."""
        assert self.zero is not None
        return (self._steady(moment) - self._steady(self.zero)).total_seconds() / self.unit_seconds

    def _steady(self, moment: datetime) -> datetime:
        """The moment on a clock that is never put forward or back. The host's zone plays no part."""
        if self.zone is None:
            return moment.replace(tzinfo=None)
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=self.zone)
        return moment.astimezone(UTC)

    def date_text(self, time: float) -> str | None:
        """The date and clock time of the `moment`."""
        moment = self.moment(time)
        if moment is None:
            return None
        return moment.isoformat(" ", "seconds" if moment.second else "minutes")

    def day_ending_at(self, time: float) -> date | None:
        """`None` unless the time is a midnight. To a planner, work that is due then is due on the day before."""
        moment = self.moment(time)
        if moment is None or moment == datetime.min or moment.time() != datetime.min.time():
            return None
        return moment.date() - timedelta(days=1)

    def due_text(self, time: float) -> str | None:
        """Like `date_text`, for a due date or a deadline in a sentence."""
        day = self.day_ending_at(time)
        return self.date_text(time) if day is None else f"the end of {day}"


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
    order_roles: Mapping[str, int] = field(default_factory=dict)  # of the columns that a sheet of orders has added


class DoneOperation(NamedTuple):
    """An operation that a table calls done. It is not in the problem, and nor is a job that has no other."""

    job: str
    step: str
    machine: str
    cells: Sequence[str]  # its row, under the headings of `Origin.rows`
    family: int = 0  # as in `JobShop.families`


class RunningOperation(NamedTuple):
    """An operation that a table calls running. Its row's machine is its only choice.

    It is pinned at that machine's first working moment from now on. Downtime that its work meets has become a break.
    """

    operation: int  # numbered as in `JobShop.operations`
    whole_duration: float  # its duration in the problem too, unless the table gives the time that remains
    remaining: float | None  # from now on, if the table gives it


class EarlierOperation(NamedTuple):
    """A row of the plan that a shop is re-planned from. Its times are on the shop's clock."""

    job: str
    step: str
    machine: str
    start: float
    end: float | None


class ListedShifts(NamedTuple):
    """A shop's breaks reach only from time 0 to some way past its work. A re-plan may need more at either end."""

    calendar: "ShopCalendar"
    breaks: Sequence[tuple[int, float, float]]  # the rows of `JobShop.breaks` that it gave


class Replanning(NamedTuple):
    """What `JobShop.previous` cannot hold of an earlier plan. Operations are numbered as in `JobShop.operations`."""

    earlier: Mapping[int, EarlierOperation]  # of every operation that is not new
    reasons: Mapping[int, str]  # why an operation cannot stay where it was
    gone: Sequence[EarlierOperation]  # neither in the shop any more, nor done


@dataclass(frozen=True)
class Origin:
    interpretation: Interpretation
    rows: UserRows | None = None
    clock: Clock | None = None
    cost_heading: str = ""  # what a matrix calls its costs, such as `Drive time (min)`
    done: Sequence[DoneOperation] = ()
    running: Sequence[RunningOperation] = ()
    downtime_as_breaks: Sequence[tuple[int, float, float]] = ()  # the rows of `breaks` that stop running work
    shifts: ListedShifts | None = None
    early_downtime: Sequence[tuple[int, float, float]] = ()  # the table's rows that start before time 0, in full
    replanning: Replanning | None = None
    has_shop_options: bool = False  # whether the reader has honoured `start`, `now` and the like itself
