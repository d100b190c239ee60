"""The functions of `timing`, compiled for the search."""

import numpy as np

from hopsolve.compiled.jit import helper, inlined, kernel
from hopsolve.kinds.job_shop.ruled import timing
from hopsolve.kinds.job_shop.ruled.rules import NONE, Rules
from hopsolve.kinds.job_shop.ruled.timing import Arrangement
from hopsolve.kinds.job_shop.shop import Shop, Timetable

window_at = inlined(timing.window_at)
earliest = inlined(timing.earliest_from(window_at))
job_free_at = inlined(timing.job_free_at)
_run = helper(timing.loop_over_order(earliest, job_free_at))


@kernel
def time_in_order(shop: Shop, rules: Rules, arrangement: Arrangement) -> Timetable:
    """Start each operation as soon as those before it allow."""
    timetable = Timetable(np.empty_like(shop.jobs), np.empty_like(shop.jobs), arrangement.choices)
    _run(shop, rules, arrangement, np.full(shop.machine_count, NONE), timetable)
    return timetable
