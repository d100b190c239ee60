"""What the caller said about a job shop, beside its file."""

from collections.abc import Mapping
from datetime import datetime, tzinfo
from typing import Literal, NamedTuple

from hopsolve_api.problems.shop_fields import Goal

Priority1 = Literal["high", "low"]
TimePer = Literal["piece", "lot"]
State = Literal["open", "running", "done", "skip"]


class ShopOptions(NamedTuple):
    """The `ReadArguments` of the same names, checked. Moments are those of the clock on the wall."""

    start: datetime | None = None
    now: datetime | float | None = None
    timezone: tzinfo | None = None
    minimize: Goal | None = None
    priority_1: Priority1 | None = None
    time_per: TimePer | None = None
    status: Mapping[str, State] | None = None  # by the folded word

    def flags(self) -> list[str]:
        """The flags of those that are given."""
        return [f"--{name.replace('_', '-')}" for name, value in self._asdict().items() if value is not None]


NO_SHOP_OPTIONS = ShopOptions()
