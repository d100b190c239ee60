"""What a planner types is read as it is meant, or refused."""

import math
from datetime import datetime

import numpy as np
import pytest

from hopsolve_api import InputError, formats
from hopsolve_api.shop_time import ShopCalendar
from tests.api.conftest import as_bytes, workbook

START = "2027-01-04 06:00"  # a Monday
HEADER = ["Order", "Machine", "Duration (h)"]
ONE_JOB = [HEADER, ["A", "Saw", 10]]
DAY_SHIFT = ["Mon-Fri", "06:00", "14:00"]


@pytest.fixture
def notes():
    return []


@pytest.fixture
def shop(saved, notes):
    def read_shop(operations=ONE_JOB, **sheets):
        book = workbook(Operations=operations, **sheets)
        return formats.read(saved(as_bytes(book), "week.xlsx"), start=START, on_note=notes.append)

    return read_shop


def shifts(*rows, machine="All"):
    return [["Machine", "Days", "Start", "End", "Shift"], *([machine, *row] for row in rows)]


@pytest.mark.parametrize("machine", ["All", "Saw"])
@pytest.mark.parametrize(
    "rows",
    [
        [["daily", "06:00", "14:00"], ["Sat, Sun", "closed"]],
        [["Mon-Fri", "6.00", "1400"]],
        [["Mon-Fri", "06:00", "10:15", "Before lunch"], ["Mon-Fri", "10:00", "14:00"]],
    ],
)
def test_the_same_hours_in_other_words(shop, rows, machine):
    expected = shop(Shifts=shifts(DAY_SHIFT)).breaks.tolist()
    assert shop(Shifts=shifts(*rows, machine=machine)).breaks.tolist() == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([DAY_SHIFT, ["Fri", "06:00", "12:00"]], "would change nothing"),
        ([DAY_SHIFT, ["Mon-Fri", "14:00", "14:30", "Lunch break"]], "would count as working time"),
        ([DAY_SHIFT, ["Mon-Fri", "14:00", "22:00"], ["Fri", "closed"]], "closes a day"),
        ([DAY_SHIFT, ["Sat", "00:00", "00:00"]], "no shift or a whole day"),
        ([["Mon-Fri", "8", "5"]], "'5' may be in the afternoon"),
        ([["Mon-Fri", "8:00", "12:00"], ["Mon-Fri", "1:00", "5:00"]], "'1:00' may be in the afternoon"),
    ],
)
def test_shifts_that_could_mean_other_hours_are_refused(shop, rows, message):
    with pytest.raises(InputError, match=message):
        shop(Shifts=shifts(*rows))


def test_am_settles_a_long_shift(shop):
    assert shop(Shifts=shifts(["Mon-Fri", "6:00", "2:00 am"])).breaks[0].tolist() == [0, 20, 24]


def test_names_that_differ_in_spacing_are_one(shop, notes):
    rows = [["WO 1", "CNC 1", 1], ["WO1", "CNC1", 1], ["Ann A", "CNC-1", 1], ["Anna", "CNC - 1", 1]]
    problem = shop([HEADER, *rows])
    assert list(problem.labels) == ["WO 1", "Ann A", "Anna"]
    assert list(problem.machine_labels) == ["CNC 1", "CNC-1"]
    assert any("correct it if it means 'CNC 1'" in note for note in notes)


@pytest.mark.parametrize(
    ("first", "second", "hours"),
    [
        (datetime(2027, 1, 4), datetime(2027, 1, 4, 12), [18, 6]),
        ("2027-01-04 00:00:00", "2027-01-05 00:00:00", [18, 42]),
        ("2027-01-05 00:00", "2027-01-04 12:00", [18, 6]),
        ("2027-01-04 24:00", "31.12.9999", [18, math.inf]),
    ],
)
def test_due_dates_at_midnight(shop, first, second, hours):
    problem = shop([[*HEADER, "Due date"], ["A", "Saw", 1, first], ["B", "Saw", 1, second]])
    assert problem.due_dates.tolist() == hours


@pytest.mark.parametrize(
    ("operations", "sheets", "message"),
    [
        ([HEADER, ["0012", "Saw", 1]], {"Orders": [["Order", "Due date"], [12, "2027-01-05"]]}, "but have '0012'"),
        ([[*HEADER, "Due date"], ["A", "Saw", 1, "KW 2"]], {}, "is not a date"),
        ([[*HEADER, "Status"], ["A", "Saw", 1, "Closed"], ["B", "Saw", 1, "X7"]], {}, "Closed=done.*X7=MEANING"),
        (ONE_JOB, {"Downtime": [["Machine", "Date", "Status"], ["Saw", "2027-01-05", "Cancelled"]]}, "its status"),
    ],
)
def test_refusals_name_the_cause(shop, operations, sheets, message):
    with pytest.raises(InputError, match=message):
        shop(operations, **sheets)


def test_planned_downtime_counts(shop):
    downtime = [["Machine", "Date", "Status"], ["Saw", "2027-01-05", "Planned"]]
    assert shop(Downtime=downtime).downtime.tolist() == [[0, 18, 42]]


def test_a_predecessor_that_ends_with_a_wait_needs_one_more_step(shop):
    header = [*HEADER, "Cooling (h)", "Predecessor"]
    part = ["A", "Press", 1, 4]
    assembly = ["B", "Bind", 1, None, "A"]
    with pytest.raises(InputError, match="one more step"):
        shop([header, part, assembly])
    problem = shop([header, part, ["A", "Press", 0], assembly])
    assert problem.rules.waits.tolist() == [4, 0, 0]
    assert problem.precedences.tolist() == [[0, 1]]


def test_a_calendar_takes_moments_of_numpy():
    calendar = ShopCalendar(START, unit="h")
    assert calendar.time_of(np.datetime64("2027-01-04T08:00", "ns")) == 2
    assert calendar.due(np.datetime64("2027-01-04")) == 18


def test_an_error_with_flags_says_how_python_gives_them(shop):
    with pytest.raises(InputError, match="--status") as raised:
        shop([[*HEADER, "Status"], ["A", "Saw", 1, "Cancelled"]])
    assert "status={" in raised.value.__notes__[0]
