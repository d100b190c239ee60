"""Checks what the caller said about a job shop, and applies it to a shop whose reader takes no options."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import Any, cast, get_args

from hopsolve_api import shop_time
from hopsolve_api.errors import InputError
from hopsolve_api.formats.cells import dates
from hopsolve_api.formats.cells.names import folded
from hopsolve_api.formats.reading import ReadArguments, Reading
from hopsolve_api.formats.shop_options import NO_SHOP_OPTIONS, Priority1, ShopOptions, State, TimePer
from hopsolve_api.objectives import int_if_whole
from hopsolve_api.origin import Clock, Origin
from hopsolve_api.problems import JobShop, fields
from hopsolve_api.problems.base import Problem
from hopsolve_api.problems.shop_fields import Goal


def checked(arguments: ReadArguments) -> ShopOptions:
    zone = shop_time.zone_called(arguments.get("timezone"))
    start = arguments.get("start")
    return ShopOptions(
        start=None if start is None else shop_time.wall_moment(start, "start", zone),
        now=_now(arguments.get("now"), zone),
        timezone=zone,
        minimize=cast(Goal | None, _choice(arguments.get("minimize"), "minimize", get_args(Goal))),
        priority_1=cast(Priority1 | None, _choice(arguments.get("priority_1"), "priority_1", get_args(Priority1))),
        time_per=cast(TimePer | None, _choice(arguments.get("time_per"), "time_per", get_args(TimePer))),
        status=_states(arguments.get("status")),
    )


def _choice(value: object, name: str, choices: tuple[str, ...]) -> str | None:
    if value is None:
        return None
    spelled = value.lower().replace("-", "_") if isinstance(value, str) else None
    if spelled not in choices:
        raise InputError(f"{name} is {value!r}; expected one of {', '.join(choices)}")
    return spelled


def _states(value: object) -> dict[str, State] | None:
    if not isinstance(value, Mapping | None):
        raise InputError(f"status is {value!r}; expected words and their meanings, as in {{'On hold': 'skip'}}")
    states = {}
    for word, state in (value or {}).items():
        states[folded(str(word))] = cast(State, _choice(state, f"the status {word!r}", get_args(State)))
    return states or None


def _now(value: object, zone: tzinfo | None) -> datetime | float | None:
    if value is None:
        return None
    if isinstance(value, str) and value.replace(".", "", 1).isdecimal() and not dates.is_compact_date(value):
        value = float(value)
    if isinstance(value, int | float):
        return int_if_whole(fields.number(value, "now"))
    return shop_time.wall_moment(value, "now", zone)


def time_of_now(options: ShopOptions, clock: Clock | None) -> float | None:
    if not isinstance(options.now, datetime):
        return options.now
    if clock is None or clock.zero is None:
        raise InputError("--now is a date, but the shop has none; add --start, or give --now as a number")
    if options.now < clock.zero:
        raise InputError(f"--now is before the start of the plan, which is {clock.date_text(0)}")
    return int_if_whole(clock.time_of(options.now))


def applied(problem: Problem[Any], reading: Reading) -> Problem[Any]:
    """A table of operations has honoured the options already. Any other shop has no use for some of them."""
    options = reading.shop
    if options == NO_SHOP_OPTIONS:
        return problem
    if not isinstance(problem, JobShop):
        raise InputError(f"{options.flags()[0]} applies only to a job shop, which this is not ({problem.describe()})")
    origin = problem.origin or Origin(reading.interpretation)
    if origin.has_shop_options:
        return problem
    if useless := ShopOptions(priority_1=options.priority_1, time_per=options.time_per, status=options.status).flags():
        raise InputError(f"{useless[0]} applies only to a table with a row for each operation; leave it out")
    clock = origin.clock
    if options.start is not None:
        if clock is None:
            raise InputError("--start is a date, but the shop's times name no unit; leave it out")
        clock = Clock(clock.unit_seconds, options.start, options.timezone)
    now = time_of_now(options, clock)
    shop = problem.replace(now=problem.now if now is None else now, minimize=options.minimize or problem.minimize)
    return shop.set_origin(replace(origin, clock=clock))
