"""Turns a shop's dates, shifts by weekday and holidays into the plain numbers of a `JobShop`, and back."""

from datetime import date, datetime, time, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from hopsolve_api.errors import InputError
from hopsolve_api.formats.cells import dates


def zone_called(name: object) -> tzinfo | None:
    if name is None or isinstance(name, tzinfo):
        return name
    try:
        return ZoneInfo(str(name))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"timezone is {name!r}; expected a name such as Europe/Berlin or America/Chicago") from None


def wall_moment(value: object, name: str, zone: tzinfo | None) -> datetime:
    """What the shop's clocks show at a moment. A date alone stands for the midnight that begins it."""
    moment = dates.lone_moment(value) if isinstance(value, str) else value
    if not isinstance(moment, date):
        raise InputError(f"{name} is {value!r}; expected a date with the year first, as in '2027-01-04 06:00'")
    if not isinstance(moment, datetime):
        return datetime.combine(moment, time())
    if moment.tzinfo is not None and zone is not None:
        moment = moment.astimezone(zone)
    return moment.replace(tzinfo=None)
