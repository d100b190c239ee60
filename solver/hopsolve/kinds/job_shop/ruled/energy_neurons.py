"""Lists the neurons of a shop's written-out energy: each choice of machine, at each start that the rules allow it."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from hopsolve.compiled.jit import I64, inlined, loop_kernel
from hopsolve.kinds.job_shop.parameters import Parameters
from hopsolve.kinds.job_shop.ruled import spans
from hopsolve.kinds.job_shop.ruled.calendars import ALWAYS_OPEN, Calendars
from hopsolve.kinds.job_shop.ruled.compiled_timing import earliest, window_at
from hopsolve.kinds.job_shop.ruled.rules import NONE, Rules, ScoredTimetable
from hopsolve.kinds.job_shop.ruled.translation import RuledTranslation
from hopsolve.kinds.job_shop.shop import Shop

Extent = Literal["whole", "coarse", "confined"]

_STARTS_BETWEEN_BINS = 3  # of a choice: the first of its window, the known one and the previous one
_TOO_MANY = -1


class Grid(NamedTuple):
    """Operations start at the ticks `origin + k · width`."""

    origin: int
    width: int


class Neurons(NamedTuple):
    """Per neuron, in the order of choices and starts. Times are in ticks."""

    operations: I64
    choices: I64
    starts: I64
    ends: I64  # after any pauses
    work_at_starts: I64  # its machine's working time since tick 0


class Listing(NamedTuple):
    extent: Extent  # a whole one holds an optimum
    grid: Grid
    neurons: Neurons


class _Windows(NamedTuple):
    """Per operation, in ticks."""

    first_starts: I64
    last_starts: I64
    last_ends: I64
    known_starts: I64


def listings(translation: RuledTranslation, known: ScoredTimetable, parameters: Parameters) -> Iterator[Listing]:
    """Yield ever smaller listings within `most_listed_neurons`, down to one neuron per choice.

    Each holds the known timetable, if that is valid.
    """
    shop = translation.shop
    rules = translation.rules
    alone = spans.earliest_times(shop, rules)
    last_ends = _last_ends(translation, alone.ends, known)
    whole = _Windows(alone.starts, last_ends, last_ends, known.timetable.starts)
    origin = int(alone.starts.min())
    unit = _common_unit(shop, rules, whole)
    coarse = Grid(origin, unit * max(1, math.ceil(_mean_duration(shop) / parameters.bins_per_duration / unit)))

    attempts: list[tuple[Extent, Grid, _Windows]] = [("whole", Grid(origin, unit), whole)]
    if coarse.width > unit:
        attempts.append(("coarse", coarse, whole))
    radius = (parameters.most_listed_neurons // shop.choice_count - _STARTS_BETWEEN_BINS) // 2
    while radius > 0:
        attempts.append(("confined", coarse, _confined(shop, whole, coarse, radius)))
        radius //= 2
    attempts.append(("confined", coarse, _confined(shop, whole, coarse, 0)))

    room = max(parameters.most_listed_neurons, shop.choice_count)
    for extent, grid, windows in attempts:
        table = np.empty((len(Neurons._fields), room), np.int64)
        count = _list(shop, rules, grid, windows, Neurons(*table))
        if count != _TOO_MANY:
            yield Listing(extent, grid, Neurons(*table[:, :count].copy()))


def _mean_duration(shop: Shop) -> float:
    """Of the operations that take time."""
    durations = shop.shortest_durations()
    return float(durations.sum() / max(1, np.count_nonzero(durations)))


def _last_ends(translation: RuledTranslation, first_ends: I64, known: ScoredTimetable) -> I64:
    """Return by when each operation ends in some optimum: no job alone adds more than the known timetable costs."""
    shop = translation.shop
    rules = translation.rules
    lasts = shop.job_starts[1:] - 1
    job_ends = np.full(shop.job_count, translation.problem.rules.horizon * translation.scale)
    if known.score.violation == 0:
        spare_cost = known.score.cost - rules.weights @ np.maximum(first_ends[lasts] - rules.dues, 0)
        weighted = rules.weights > 0
        affordable = np.maximum(first_ends[lasts], rules.dues)[weighted] + spare_cost / rules.weights[weighted]
        job_ends[weighted] = np.minimum(job_ends[weighted], affordable)
        if rules.makespan_weight > 0:
            job_ends = np.minimum(job_ends, known.score.cost / rules.makespan_weight)
    whole_ends = np.maximum(np.ceil(job_ends).astype(np.int64), known.timetable.ends[lasts])
    limits = np.minimum(rules.limits, shop.per_choice(whole_ends[shop.jobs]))
    return spans.latest_ends(shop, rules._replace(limits=limits))


def _common_unit(shop: Shop, rules: Rules, windows: _Windows) -> int:
    """Return the largest unit on whose grid each operation starts, if it waits no longer than it has reason to."""
    origin = windows.first_starts.min()
    previous_starts = rules.previous_starts[rules.previous_choices != NONE]
    moments = np.concatenate([windows.first_starts, previous_starts, rules.calendars.opens, rules.calendars.closes])
    moments = moments[(moments >= origin) & (moments <= windows.last_ends.max())]
    lengths = np.concatenate([moments - origin, shop.durations, rules.waits, rules.setup_times])
    return max(1, int(np.gcd.reduce(lengths)))


def _confined(shop: Shop, whole: _Windows, grid: Grid, radius: int) -> _Windows:
    """Keep each operation within so many bins of its known start, or of the nearest that its limits allow."""
    centres = np.maximum(
        np.minimum(whole.known_starts, whole.last_ends - shop.shortest_durations()), whole.first_starts
    )
    reach = radius * grid.width
    first_on_grid = centres - reach + (grid.origin - centres) % grid.width
    return whole._replace(first_starts=np.clip(first_on_grid, whole.first_starts, centres), last_starts=centres + reach)


@inlined
def _work_at(calendars: Calendars, machine: int, start: int) -> int:
    """The start is in working time."""
    calendar = calendars.of_machines[machine]
    if calendar == ALWAYS_OPEN:
        return start
    window = window_at(calendars, calendar, start)
    return int(calendars.work_at_open[window] + start - calendars.opens[window])


@inlined
def _next_start(grid: Grid, start: int, known_start: int, previous_start: int) -> int:
    following = start + grid.width - (start - grid.origin) % grid.width
    if start < known_start < following:
        following = known_start
    if start < previous_start < following:
        following = previous_start
    return following


@loop_kernel
def _list(shop: Shop, rules: Rules, grid: Grid, windows: _Windows, neurons: Neurons) -> int:
    """Fill in the first neurons and return their number, or `_TOO_MANY`.

    A start that the machine's calendar forbids gives way to the next moment that it allows.
    """
    count = 0
    for operation in range(len(shop.jobs)):
        for choice in range(shop.choice_starts[operation], shop.choice_starts[operation + 1]):
            machine = shop.machines[choice]
            last_end = min(windows.last_ends[operation], rules.limits[choice])
            moment = windows.first_starts[operation]
            while True:
                start, end = earliest(rules.calendars, machine, shop.durations[choice], moment, 0, 0)
                if start > windows.last_starts[operation] or end > last_end:
                    break
                if count == len(neurons.starts):
                    return _TOO_MANY
                neurons.operations[count] = operation
                neurons.choices[count] = choice
                neurons.starts[count] = start
                neurons.ends[count] = end
                neurons.work_at_starts[count] = _work_at(rules.calendars, machine, start)
                count += 1
                moment = _next_start(grid, start, windows.known_starts[operation], rules.previous_starts[operation])
    return count
