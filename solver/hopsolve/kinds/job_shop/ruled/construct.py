"""Timetables made without the network: by dispatching rules, and from a previous plan."""

import numpy as np

from hopsolve.kinds.job_shop.decode import ANY_CHOICE
from hopsolve.kinds.job_shop.ruled import decode
from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.compiled_timing import time_in_order
from hopsolve.kinds.job_shop.ruled.decode import Preferences
from hopsolve.kinds.job_shop.ruled.outline import Outline
from hopsolve.kinds.job_shop.ruled.rules import NONE, ScoredTimetable, scored
from hopsolve.kinds.job_shop.ruled.timing import Arrangement
from hopsolve.kinds.job_shop.shop import F64

_PRIORITY_NOISE = 0.1  # relative, so that the starts differ
_STRETCHES = (0.0, 3.0)  # of a job's own time. At 0 jobs are placed one after another, and higher up they interleave
_DISPATCH_SHARE = 0.7
_WASTE_WEIGHTS = (2.0, 3.5)  # see `dispatch.Urgency`; per unit of lookahead
_ALLOWANCES = (1.0, 3.0)  # how many times its remaining work a job is taken to need
_LOOKAHEADS = (5.0, 25.0)  # see `Outline.handicaps`
_MOST_LEAD = 4.0  # how many times its own work a job with a limit begins ahead of it


def greedy(outline: Outline, rng: np.random.Generator) -> ScoredTimetable:
    """A random dispatching rule: most work remaining for the makespan, and else one of due dates and weights."""
    count = outline.shop.operation_count
    preferences = Preferences(_greedy_keys(outline, rng), np.full(count, ANY_CHOICE), np.zeros(count, np.bool_))
    if rng.random() >= _DISPATCH_SHARE:
        return decode.list_schedule(outline.shop, outline.rules, preferences)
    lookahead = rng.uniform(*_LOOKAHEADS)
    handicaps = preferences.keys
    keys = np.zeros(count)
    if outline.rules.makespan_weight == 0:
        dues = np.minimum(outline.rules.dues[outline.shop.jobs], outline.last_ends + outline.tails)
        keys = dues - rng.uniform(*_ALLOWANCES) * (outline.tails + outline.shop.shortest_durations())
        keys = np.where(outline.rules.is_pinned, outline.first_starts, keys)
        handicaps = outline.handicaps(lookahead)
    waste_weight = lookahead * rng.uniform(*_WASTE_WEIGHTS)
    return decode.dispatched(outline.shop, outline.rules, preferences._replace(keys=keys), handicaps, waste_weight)


def _greedy_keys(outline: Outline, rng: np.random.Generator) -> F64:
    """Keys are rough moments, so that a limit can bring them forward."""
    shop = outline.shop
    rules = outline.rules
    firsts = shop.job_starts[:-1]
    releases = outline.first_starts[firsts]
    work_left = outline.tails + shop.shortest_durations()
    noise = rng.uniform(1 - _PRIORITY_NOISE, 1 + _PRIORITY_NOISE, shop.job_count)
    if rules.makespan_weight > 0:
        keys = rng.uniform() * (outline.first_starts - outline.origin) - noise[shop.jobs] * work_left
        keys += outline.origin - keys.min()
    else:
        urgency = np.maximum(rules.dues - outline.origin, work_left[firsts]) * noise
        order = np.argsort(urgency / np.maximum(rules.weights, np.finfo(np.float32).tiny) ** rng.uniform())
        # A job's turn comes when the machines, evenly loaded, would have done those before it.
        turns = np.empty(shop.job_count)
        turns[order] = outline.origin + np.cumsum(work_left[firsts][order]) / shop.machine_count
        own_time = outline.first_starts - releases[shop.jobs]
        keys = np.maximum(turns, rng.uniform() * releases)[shop.jobs] + rng.uniform(*_STRETCHES) * own_time
    lead = rng.uniform(1, _MOST_LEAD) * work_left[firsts][shop.jobs]
    capped: F64 = np.where(outline.last_ends < NEVER, np.minimum(keys, outline.last_ends - lead), keys)
    return capped


def pushed_back(outline: Outline) -> ScoredTimetable:
    """The previous plan with its machines and its order, and nothing sooner than it was. New work goes last."""
    shop = outline.shop
    rules = outline.rules
    is_new = rules.previous_starts == NONE
    keys = np.where(is_new, rules.previous_starts.max() + 1 + outline.first_starts, rules.previous_starts)
    keys = np.where(rules.is_pinned, rules.floors, keys).astype(np.float64)
    held = rules.previous_choices != NONE
    quickest = np.lexsort((shop.durations, shop.per_choice(np.arange(shop.operation_count))))[shop.choice_starts[:-1]]
    arrangement = Arrangement(
        decode.order_by(shop, rules, keys), np.where(held, rules.previous_choices, quickest), held
    )
    return scored(shop, rules, time_in_order(shop, rules, arrangement))


def patched(outline: Outline, rng: np.random.Generator) -> ScoredTimetable:
    """The previous plan where it still holds, with all else in its gaps."""
    rules = outline.rules
    keys = np.where(rules.previous_starts == NONE, _greedy_keys(outline, rng), rules.previous_starts)
    preferences = Preferences(keys, np.full(len(keys), ANY_CHOICE), rules.previous_choices != NONE)
    return decode.list_schedule(outline.shop, rules, preferences)
