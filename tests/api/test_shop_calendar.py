"""Dates, shifts and holidays become plain numbers, and back."""

import math
from datetime import date, datetime

import numpy as np
import pytest

from hopsolve_api import InputError, JobShop, ShopCalendar
from hopsolve_api.formats.cells import weekdays

SHOP = JobShop([[[0, 3], [1, 2]]], machine_labels=["Saw", "Oven"])


def spans(calendar, machine, shop=SHOP):
    return [(start, end) for own, start, end in calendar.breaks(shop) if own == machine]


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("Mon-Fri", {0, 1, 2, 3, 4}),
        ("Mo.–Mi., Sa", {0, 1, 2, 5}),
        ("Sunday through Tuesday", {6, 0, 1}),
        ("Mon Wed and Fridays", {0, 2, 4}),
        ("lundi à mardi", {0, 1}),
        ("weekend", {5, 6}),
        ("Every day", set(range(7))),
        ("1-5", None),
        ("Mon-Wed-Fri", None),
        ("", None),
    ],
)
def test_days_are_read_as_people_list_them(text, days):
    assert weekdays.days_in(text) == days


def test_moments_become_numbers_and_back():
    calendar = ShopCalendar("2027-01-04 06:00", unit="h")
    assert calendar.time_of(date(2027, 1, 5)) == 18
    assert calendar.due("2027-01-05") == calendar.due(date(2027, 1, 5)) == 42
    assert calendar.due("2027-01-05 00:00") == 18
    assert calendar.moment(25.5) == datetime(2027, 1, 5, 7, 30)


@pytest.mark.parametrize(("timezone", "weekend"), [(None, 56), ("Europe/Berlin", 55), ("Australia/Sydney", 56)])
def test_summer_time_leaves_a_shift_at_its_hour(timezone, weekend):
    calendar = ShopCalendar("2027-03-26 06:00", unit="h", timezone=timezone)
    calendar.add_shift("Mon-Fri", "06:00", "22:00", machines=["Saw"])
    breaks = spans(calendar, 0)
    assert breaks[0] == (16, 16 + weekend)
    assert {calendar.moment(end).hour for _, end in breaks[:-1]} == {6}
    assert spans(calendar, 1) == []


def test_a_holiday_takes_the_night_shifts_that_touch_it():
    calendar = ShopCalendar("2027-01-04", unit="h")
    calendar.add_shift("Sun-Thu", "22:00", "06:00")
    calendar.add_holiday("2027-01-05")
    assert spans(calendar, 0)[:2] == [(6, 22), (24, 70)]


def test_an_overloaded_shop_gets_shifts_until_its_work_can_end():
    shop = JobShop([[[0, 8], [1, 8]]] * 100)
    calendar = ShopCalendar("2027-01-04", unit="h")
    calendar.add_shift("Mon-Fri", "08:00", "16:00")
    calendar.add_holiday("2027-02-01", "2027-08-01")
    calendar.add_holiday("2040-01-01")
    problem = calendar.apply(shop)
    mornings = problem.breaks[problem.breaks[:, 0] == 0, 2]
    assert mornings[-1] == math.inf
    assert 101 < len(mornings) < 3 * 101
    assert problem.check({"starts": np.column_stack([mornings[:100], mornings[1:101]])}) == mornings[100] + 8
    assert problem.clock.zero == datetime(2027, 1, 4)


def test_bad_input_is_refused():
    calendar = ShopCalendar("2027-01-04")
    with pytest.raises(InputError, match="expected a list"):
        calendar.add_shift("Mon", "6:00", "14:00", machines="Saw")
    with pytest.raises(InputError, match="before it starts"):
        calendar.add_holiday("2027-01-08", "2027-01-05")
    calendar.add_shift("Mon", "6:00", "14:00")
    with pytest.raises(InputError, match="over 50 years"):
        calendar.breaks(JobShop([[[0, 10**9]]]))
    calendar.add_holiday("2027-01-08", machines=["Lathe"])
    with pytest.raises(InputError, match="'Lathe', which the shop does not have"):
        calendar.breaks(SHOP)
