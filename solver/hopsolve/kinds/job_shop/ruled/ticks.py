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
_TWIN_TICKS = 0.5  # times that are closer than this differ only as 0.1 + 0.2 does from 0.3
_FULL_BITS = 10  # a start that would be whole with so many bits less tells nothing about its ticks
_PLANNED_SHARE = 0.6  # of the telling starts. Half of those of a plan in finer ticks are whole by chance


class Ticks(NamedTuple):
    scale: float  # per unit of the problem's time
    exact: bool  # whether ticks stand for the problem's times without rounding. If not, times are rounded down
    horizon: float  # in the problem's time
    upper_twins: tuple[float, ...] = ()  # times that go a tick further down, to join one that is all but equal

    def of(self, times: F64) -> I64:
        """Times below 0 become 0, and those past the horizon `NEVER`."""
        scaled = np.clip(times, 0, self.horizon) * self.scale
        whole = np.rint(scaled) if self.exact else np.floor(scaled) - np.isin(times, self.upper_twins)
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
    fine_scale = 2.0 ** math.ceil(-math.log2(error))
    if _was_planned_at(fine_scale / 2, rules.previous.starts):
        fine_scale /= 2
    return Ticks(fine_scale, False, rules.horizon, _upper_twins(times, fine_scale))


def _was_planned_at(scale: float, starts: F64) -> bool:
    """Tell whether a plan was made with ticks of this scale. In finer ticks, its rounding would look like overlaps."""
    ticks = starts * scale
    telling = ticks[(ticks % 0.5 == 0) & (ticks % 2**_FULL_BITS != 0)]  # the others were typed, or pinned
    return len(telling) > 0 and bool(np.mean(telling % 1 == 0) >= _PLANNED_SHARE)


def _upper_twins(times: F64, scale: float) -> tuple[float, ...]:
    """Find the times that rounding would part from a lower one that is all but equal. They are in order."""
    ticks = times * scale
    is_first = np.diff(ticks, prepend=-np.inf) >= _TWIN_TICKS
    firsts = np.maximum.accumulate(np.where(is_first, ticks, 0))
    return tuple(times[np.floor(ticks) > np.floor(firsts)].tolist())
