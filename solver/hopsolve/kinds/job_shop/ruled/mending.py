"""The polish's passes over a whole timetable, before and after its anneal."""

import numpy as np

from hopsolve.kinds.job_shop.decode import ANY_CHOICE
from hopsolve.kinds.job_shop.ruled import decode
from hopsolve.kinds.job_shop.ruled.decode import Preferences
from hopsolve.kinds.job_shop.ruled.outline import Outline
from hopsolve.kinds.job_shop.ruled.rules import Flags, Rules, ScoredTimetable, best_of, held_in
from hopsolve.kinds.job_shop.shop import Shop, Timetable

_CLOSING_PASSES = 3  # each opens gaps for the next


def closed_up(shop: Shop, rules: Rules, state: ScoredTimetable) -> ScoredTimetable:
    """Move operations into earlier gaps on their machines, so that none waits needlessly. The score gets no worse."""
    for _ in range(_CLOSING_PASSES):
        timetable = state.timetable
        stays = _stays(rules, timetable)
        closed = decode.list_schedule(
            shop, rules, Preferences(timetable.starts.astype(np.float64), timetable.choices, stays)
        )
        if closed.score > state.score or np.array_equal(closed.timetable.starts, timetable.starts):
            break
        state = closed
    return state


def limits_first(outline: Outline, state: ScoredTimetable) -> ScoredTimetable:
    """Mend a timetable that passes limits, which the anneal is slow to do on a large shop.

    The jobs that are too late are placed before all others. If that is not enough, so are all that have a tight limit.
    """
    shop = outline.shop
    timetable = state.timetable
    stays = _stays(outline.rules, timetable)
    is_too_late = np.logical_or.reduceat(timetable.ends > outline.last_ends, shop.job_starts[:-1])[shop.jobs]
    is_tight = outline.last_ends < timetable.makespan
    for is_urgent in (is_too_late & is_tight, is_tight):
        if state.score.violation == 0:
            break
        keys = np.where(is_urgent, outline.last_ends - timetable.makespan, timetable.starts).astype(np.float64)
        preferences = Preferences(keys, np.where(is_urgent, ANY_CHOICE, timetable.choices), stays)
        state = best_of(state, decode.list_schedule(shop, outline.rules, preferences))
    return state


def _stays(rules: Rules, timetable: Timetable) -> Flags:
    stays: Flags = held_in(rules, timetable) & (timetable.starts == rules.previous_starts)
    return stays
