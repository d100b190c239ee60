"""Enums are words in Python: `STOPPED_BY_TIME_LIMIT` is `"time_limit"`, and the unspecified value is `None`."""

from functools import cache
from typing import Any


@cache
def words(field: Any) -> list[str | None]:
    """By number."""
    unspecified, *names = (value.name for value in field.enum_type.values)
    return [None, *(name.removeprefix(unspecified.removesuffix("UNSPECIFIED")).lower() for name in names)]
