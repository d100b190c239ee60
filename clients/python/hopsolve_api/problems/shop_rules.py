"""A job shop's rules as flat arrays, with the defaults filled in."""

from collections.abc import Mapping
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hopsolve_api.errors import InputError
from hopsolve_api.objectives import EXACT_LIMIT, is_whole
from hopsolve_api.problems.fields import Indices, Table
from hopsolve_api.problems.shop_calendar import MachineCalendar, machine_calendars
from hopsolve_api.problems.shop_fields import Goal, PerOperation, operations_of
from hopsolve_api.problems.shop_records import Operations

if TYPE_CHECKING:
    from hopsolve_api.problems.job_shop import JobShop

NO_MACHINE = -1

_TOLERANCE = 2.0**-43  # of the horizon: several hundred roundings of the latest time
_COARSEST_TOLERANCE = 1e-3  # of the mean duration
_MOVE_SHARE = 0.5  # of the mean duration: by default, an operation moves only to gain more than this


class Placements(NamedTuple):
    """A machine and a start for some operations. The arrays are per operation."""

    machines: Indices  # `NO_MACHINE` for the others
    starts: Table

    @property
    def are_given(self) -> NDArray[np.bool_]:
        given: NDArray[np.bool_] = self.machines != NO_MACHINE
        return given


class ShopRules(NamedTuple):
    """Operations are numbered as in `Operations`."""

    goal: Goal
    due_dates: Table  # per job; `inf` for none
    deadlines: Table  # likewise
    weights: Table  # per job
    calendars: Mapping[int, MachineCalendar]  # of the machines that have one
    families: Indices  # per operation
    setup_times: Table  # [matrix][from][to], with one matrix for all machines or one for each
    waits: Table  # per operation; 0 for a job's last
    precedences: Indices  # rows of [first, second]
    pinned: Placements
    previous: Placements
    now: float
    move_cost: float
    horizon: float  # no operation need end later, unless it cannot end at all
    tolerance: float  # by how much fractional times may miss a rule; 0 if all times are whole

    @property
    def have_begun(self) -> NDArray[np.bool_]:
        """Per operation: whether the previous plan started it before now."""
        begun: NDArray[np.bool_] = self.previous.are_given & (self.previous.starts < self.now)
        return begun

    def fixed(self) -> Placements:
        """Return the operations that cannot move, as they are pinned or have begun."""
        begun = self.have_begun
        return Placements(
            np.where(begun, self.previous.machines, self.pinned.machines),
            np.where(begun, self.previous.starts, self.pinned.starts),
        )

    def setups(self, machines: Indices, before: Indices, after: Indices) -> Table:
        """Return the setup time between each pair of operations, on its machine."""
        matrices = machines if len(self.setup_times) > 1 else 0
        times: Table = self.setup_times[matrices, self.families[before], self.families[after]]
        return times


def default_move_cost(shop: Operations, goal: Goal, weights: Table | None) -> float:
    """Rounded to one digit, so that objectives stay easy to read."""
    cost = _MOVE_SHARE * float(shop.shortest_durations().mean())
    if goal != "makespan" and weights is not None:
        cost *= float(weights.mean())
    return float(f"{cost:.0e}")


def flat_rules(problem: "JobShop") -> ShopRules:
    shop = problem.operations
    no_dates = np.full(shop.job_count, np.inf)
    has_setups = problem.setup_times is not None
    setup_times = np.zeros((1, 1)) if problem.setup_times is None else problem.setup_times
    waits = _flat(problem.waits, shop)
    waits[shop.job_starts[1:] - 1] = 0
    rules = ShopRules(
        goal=problem.goal,
        due_dates=no_dates if problem.due_dates is None else problem.due_dates,
        deadlines=no_dates if problem.deadlines is None else problem.deadlines,
        weights=np.ones(shop.job_count) if problem.weights is None else problem.weights,
        calendars=machine_calendars(problem.breaks, problem.downtime),
        families=_flat(problem.families if has_setups else None, shop).astype(np.int64),
        setup_times=setup_times.reshape(-1, *setup_times.shape[-2:]),
        waits=waits,
        precedences=np.zeros((0, 2), np.int64) if problem.precedences is None else problem.precedences,
        pinned=_placements(problem.pinned, shop),
        previous=_placements(problem.previous, shop),
        now=0 if problem.now is None else problem.now,
        move_cost=0 if problem.move_cost is None else problem.move_cost,
        horizon=0,
        tolerance=0,
    )
    horizon = _horizon(shop, rules)
    return rules._replace(horizon=horizon, tolerance=_tolerance(shop, rules, horizon, problem.has_rules))


def _flat(rows: PerOperation | None, shop: Operations) -> Table:
    if rows is None:
        return np.zeros(shop.job_starts[-1])
    return np.fromiter(chain.from_iterable(rows), np.float64)


def _placements(rows: Table | None, shop: Operations) -> Placements:
    count = shop.job_starts[-1]
    placements = Placements(np.full(count, NO_MACHINE), np.zeros(count))
    if rows is not None:
        operations = operations_of(rows, shop)
        placements.machines[operations] = rows[:, 2]
        placements.starts[operations] = rows[:, 3]
    return placements


def fixed_moments(shop: Operations, rules: ShopRules) -> Table:
    """Return every moment that an operation may have to wait for."""
    spans = [spans for calendar in rules.calendars.values() for spans in (calendar.breaks, calendar.downtime)]
    moments = np.concatenate([shop.releases, rules.pinned.starts, rules.previous.starts, [rules.now], *chain(*spans)])
    reached: Table = moments[np.isfinite(moments) & (moments >= 0)]
    return reached


def _horizon(shop: Operations, rules: ShopRules) -> float:
    """After the last fixed moment, the operations could run one by one."""
    work = shop.durations.sum() + rules.waits.sum() + len(rules.waits) * rules.setup_times.max()
    horizon = float(fixed_moments(shop, rules).max() + work)
    if horizon > EXACT_LIMIT:
        raise InputError("the shop's times add up to over 2^53; use a larger unit of time, and null for no end")
    return horizon


def all_times(shop: Operations, rules: ShopRules) -> Table:
    """Return every moment and length of time that can bear on a schedule."""
    dates = np.append(rules.due_dates, rules.deadlines)
    dates = dates[dates < _horizon(shop, rules)]
    return np.concatenate([fixed_moments(shop, rules), dates, shop.durations, rules.waits, rules.setup_times.ravel()])


def _tolerance(shop: Operations, rules: ShopRules, horizon: float, has_rules: bool) -> float:
    """A plain shop is solved from its own origin, and its check allows for rounding, so its times may be far out."""
    if is_whole(all_times(shop, rules)):
        return 0
    tolerance = _TOLERANCE * horizon
    mean_duration = shop.durations.mean()
    if mean_duration > 0 and tolerance > _COARSEST_TOLERANCE * mean_duration:
        if not has_rules:
            return float(_COARSEST_TOLERANCE * mean_duration)
        raise InputError(
            f"the shop's times reach {horizon:.3g}, where fractions of a duration are lost; "
            "count time from a later moment, and use null for no end"
        )
    return tolerance
