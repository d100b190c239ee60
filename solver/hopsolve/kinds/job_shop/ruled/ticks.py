"""Chooses the tick: the unit in which all of a shop's times are whole."""

import math
from typing import NamedTuple

import numpy as np

from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.shop import F64, I64
from hopsolve_api import JobShop
from hopsolve_api.problems.shop_rules import all_times

# Ticks per unit of time, the fewest first: decimals, and hours or days that are given to the minute or second.
_SCALES = sorted({base * 10**digits for base in (1, 3, 60, 420, 3600, 86400) for digits in range(7)})
_TICKS_PER_TOLERANCE = 32  # a time is rounded by at most a tick, so the check's tolerance covers several of them
_MOST_TOLERANCE_PER_TICK = 1e-2  # on a finer grid than this, any number would pass for a whole one


class Ticks(NamedTuple):
    scale: float  # per unit of the problem's time
    exact: bool  # whether ticks stand for the problem's times without rounding. If not, times are rounded down
    horizon: float  # in the problem's time

    def of(self, times: F64) -> I64:
        """Times below 0 become 0, and those past the horizon `NEVER`."""
        scaled = np.clip(times, 0, self.horizon) * self.scale
        whole = np.rint(scaled) if self.exact else np.floor(scaled)
        return np.where(times > self.horizon, NEVER, whole.astype(np.int64))


def ticks_for(problem: JobShop) -> Ticks:
    rules = problem.rules
    if rules.tolerance == 0:
        return Ticks(1.0, True, rules.horizon)
    times = np.unique(np.maximum(all_times(problem.operations, rules), 0))
    error = rules.tolerance / _TICKS_PER_TOLERANCE
    for scale in _SCALES:
        if scale * rules.tolerance > _MOST_TOLERANCE_PER_TICK:
            break
        if np.abs(np.rint(times * scale) / scale - times).max() <= error:
            return Ticks(float(scale), True, rules.horizon)
    return Ticks(2.0 ** math.ceil(-math.log2(error)), False, rules.horizon)
