"""A part of a plan, or all of it, as a CP-SAT model with a method per rule."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from hopsolve.baseline.hinted import HintedModel, Quantity
from hopsolve.kinds.job_shop.ruled.baseline_machine import MachineRules, Neighbours
from hopsolve.kinds.job_shop.ruled.baseline_plan import Aim, TimedPlan
from hopsolve.kinds.job_shop.ruled.baseline_tasks import Mode, Option, Task, new_task
from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.rules import NONE, Flags
from hopsolve.kinds.job_shop.ruled.timing import Arrangement, earliest
from hopsolve.kinds.job_shop.shop import I64

_REACH = 4  # mean durations of working time, by which a part may run over. Each closure within reach takes literals
_PRICE_STEPS = 8  # estimated prices are rounded to this fraction of a weight, which keeps the objective's steps coarse
_MOVE_COST_DIGITS = 15  # scaling it to ticks may have spoilt its last


class Part(NamedTuple):
    """The operations of `order[places]` that are on some machines. All others keep their machines and their order."""

    order: I64  # one that gives the plan's times
    places: slice
    machines: Flags
    is_free: Flags  # per operation: whether it may change its place and its machine, and not only its time
    trust: float = 1.0  # the share of an outside operation's price that starting it sooner is expected to gain
    caution: int = 1  # how many jobs more than its price shows are expected to suffer if it is held up


def whole_of(plan: TimedPlan) -> Part:
    count = len(plan.order)
    return Part(plan.order, slice(0, count), np.ones(plan.listed.shop.machine_count, bool), np.ones(count, bool))


class _Exit(NamedTuple):
    """Where the model's operations hold up one outside it. The times are on the same clock."""

    ready: Quantity
    last_start: int
    free_start: int
    price: float


class ShopModel:
    """The model of a whole shop is exact. That of a part estimates what follows, so its solutions may be worse."""

    def __init__(self, plan: TimedPlan, part: Part, aim: Aim) -> None:
        self._plan = plan
        self._part = part
        self._aim = aim
        self._listed = plan.listed
        self._shop = plan.listed.shop
        self._rules = plan.listed.rules
        stretch = part.order[part.places]
        operations = stretch[part.machines[plan.machines[stretch]]]
        self._is_whole = len(operations) == len(part.order) and bool(part.is_free.all())
        self._last_end = int(plan.timetable.ends[operations].max())
        self._reach = int(_REACH * plan.listed.translation.shop.durations[plan.timetable.choices[operations]].mean())
        self._before = self._last_on_each_machine(part.order[: part.places.start])
        self._after = self._last_on_each_machine(part.order[part.places.stop :][::-1])

        self.hinted = HintedModel()
        self._tasks: dict[int, Task] = {}  # by operation, in the part's order
        self._modes: dict[int, list[Mode]] = defaultdict(list)  # by machine
        self._kept_until: dict[int, int] = {}  # by machine: the least end of the last task that is not free
        self._exits: list[_Exit] = []
        for operation in operations.tolist():
            self._add_task(operation)
        self._keep_job_order()
        self._share_machines()
        if aim is Aim.REPAIR:
            self._charge_broken_limits()
        else:
            self._keep_limits()
        if aim in (Aim.COST, Aim.SHORTNESS):
            self._charge_lateness()
            self._charge_moves()
        if plan.minds_makespan(aim):
            self._charge_makespan()
        else:
            self._charge_exits()
        self.scaling = self.hinted.minimize_charges()

    def _last_on_each_machine(self, operations: I64) -> list[int]:
        places = np.full(self._shop.machine_count, NONE)
        np.maximum.at(places, self._plan.machines[operations], np.arange(len(operations)))
        last: list[int] = np.append(operations, NONE)[places].tolist()
        return last

    def _add_task(self, operation: int) -> None:
        """Its variables' ranges hold the releases, now, the pins' starts, and what precedes the part."""
        starts, ends, choices = self._plan.times
        ready = self._rules.floors[operation]
        for link in self._listed.awaited[operation]:
            awaited = self._tasks.get(link.operation)
            end = ends[link.operation] if awaited is None else awaited.end.least
            ready = max(ready, end + link.wait)
        is_free = bool(self._part.is_free[operation])
        options = [
            self._option(operation, choice, ready, is_free)
            for choice in (self._shop.choices_of(operation) if is_free else [choices[operation]])
            if self._part.machines[self._shop.machines[choice]]
        ]
        task = new_task(self.hinted, options, starts[operation], ends[operation])
        self._tasks[operation] = task
        for mode in task.modes:
            self._modes[self._shop.machines[mode.option.choice]].append(mode)
        if not is_free:
            self._kept_until[self._shop.machines[choices[operation]]] = task.end.least

    def _option(self, operation: int, choice: int, ready: int, is_free: bool) -> Option:
        times = self._plan.times
        machine = self._shop.machines[choice]
        duration = self._shop.durations[choice]
        clock = self._listed.clocks[machine]
        before = self._before[machine]
        machine_free = 0 if before == NONE else times.ends[before]
        if not is_free:
            machine_free = self._kept_until.get(machine, machine_free)
        least = clock.work_by(earliest(self._rules.calendars, machine, duration, ready, machine_free, 0).start)
        last_work = clock.work_by(self._latest_end(operation, choice))
        if not self._is_whole:
            planned_end = self._last_end if is_free else times.ends[operation]
            last_work = min(last_work, clock.work_by(planned_end) + self._reach)
        most = max(least, last_work - duration)
        return Option(operation, choice, clock, duration, least, most, choice == times.choices[operation], is_free)

    def _latest_end(self, operation: int, choice: int) -> int:
        """A schedule in which it ends later is invalid, or worse than the plan."""
        if self._aim is Aim.REPAIR:
            return self._listed.horizon
        end: int = min(self._listed.horizon, self._rules.limits[choice])
        score = self._plan.score
        job = self._shop.jobs[operation]
        if self._aim is Aim.SHORTNESS:
            return min(end, score.makespan)
        if self._aim is Aim.COST and self._rules.makespan_weight > 0:
            return int(min(end, score.cost / self._rules.makespan_weight + 1))
        if self._aim is Aim.COST and self._rules.weights[job] > 0:
            lateness = int(min(end, score.cost / self._rules.weights[job] + 1))
            end = min(end, max(self._rules.dues[job] + lateness, self._plan.times.ends[operation]))
        return end

    def _keep_job_order(self) -> None:
        """An operation starts after the one before it in its job and that one's wait, or after the jobs it awaits."""
        for operation, task in self._tasks.items():
            for link in self._listed.followers[operation]:
                ready = task.end.plus(link.wait)
                follower = link.operation
                if follower in self._tasks:
                    self.hinted.require(self._tasks[follower].start.value >= ready.value)
                    continue
                last_starts, free_starts, prices = self._plan.outlook(self._aim)
                price = prices[follower] if self._plan.causes[follower] == operation else 0
                self._exits.append(_Exit(ready, last_starts[follower], free_starts[follower], price))

    def _share_machines(self) -> None:
        """A machine does one operation at a time, and is set up for each."""
        plan = self._plan
        for machine, modes in self._modes.items():
            after = self._after[machine]
            handover = MachineRules(self.hinted, plan, modes, Neighbours(self._before[machine], after)).handover
            if handover is None:
                continue
            clock = self._listed.clocks[machine]
            last_starts, free_starts, prices = plan.outlook(self._aim)
            price = prices[after] if plan.causes[after] == plan.machine_before[after] != NONE else 0
            self._exits.append(
                _Exit(handover, clock.work_by(last_starts[after]), clock.work_by(free_starts[after]), price)
            )

    def _keep_limits(self) -> None:
        """An operation ends by its deadline, its pin's end and its machine's closing, and lets those after it."""
        for task in self._tasks.values():
            for mode in task.modes:
                limit = self._rules.limits[mode.option.choice]
                if mode.option.clock.end_at(mode.end.most) > limit:
                    self.hinted.require(task.end.value <= limit, mode.if_taken)
        for outlet in self._exits:
            if outlet.ready.most > outlet.last_start:
                self.hinted.require(outlet.ready.value <= outlet.last_start)

    def _charge_broken_limits(self) -> None:
        for operation, task in self._tasks.items():
            limits = [self._rules.limits[mode.option.choice] for mode in task.modes]
            if task.end.most <= min(limits):
                continue
            hint = max(0, task.end.hint - self._rules.limits[self._plan.times.choices[operation]])
            excess = self.hinted.quantity(0, task.end.most - min(limits), hint)
            for mode, limit in zip(task.modes, limits, strict=True):
                if limit < NEVER:
                    self.hinted.require(excess.value >= task.end.value - limit, mode.if_taken)
            self.hinted.charge(1.0, excess)

    def _charge_lateness(self) -> None:
        """A job's completion time is its lateness from time 0."""
        for operation, task in self._tasks.items():
            job = self._shop.jobs[operation]
            weight = self._rules.weights[job]
            due = self._rules.dues[job]
            if operation + 1 < self._shop.job_starts[job + 1] or weight == 0 or task.end.most <= due:
                continue
            if self._aim is Aim.SHORTNESS:
                self.hinted.require(task.end.value <= due)
            else:
                self.hinted.charge_excess(weight, task.end, due)

    def _charge_moves(self) -> None:
        """An operation has moved unless it has the machine and the start of the previous plan."""
        if not self._listed.has_moves:
            return
        moves = []
        for operation, task in self._tasks.items():
            previous_start = self._rules.previous_starts[operation]
            for mode in task.modes:
                if mode.option.choice != self._rules.previous_choices[operation]:
                    continue
                work = mode.option.clock.work_by(previous_start)
                if mode.option.clock.start_at(work) == previous_start and mode.start.least <= work <= mode.start.most:
                    moved = self.hinted.quantity(0, 1, hint=int(not self._plan.has_stayed[operation]))
                    self.hinted.require(mode.start.value == work, [~moved.value])
                    for is_taken in mode.if_taken:
                        self.hinted.model.add_implication(~moved.value, is_taken)
                    moves.append(moved)
        if self._aim is Aim.SHORTNESS:
            self.hinted.require(sum(moved.value for moved in moves) <= sum(moved.hint for moved in moves))
            return
        move_cost = float(f"{self._rules.move_cost:.{_MOVE_COST_DIGITS}g}")
        for moved in moves:
            self.hinted.charge(move_cost, moved)

    def _charge_makespan(self) -> None:
        """The makespan covers each operation, and what must follow it outside the part."""
        makespan = self._plan.score.makespan
        ends = [task.end for operation, task in self._tasks.items() if not self._listed.followers[operation]]
        ends += [outlet.ready.plus(makespan - outlet.free_start) for outlet in self._exits]
        greatest = self.hinted.greatest(ends, floor=0)
        if self._aim is Aim.SHORTNESS or not self._listed.has_moves:
            self.hinted.require(greatest.value <= makespan)
        self.hinted.charge(1.0, greatest)

    def _charge_exits(self) -> None:
        """Holding an outside operation up costs more than its price. Letting it start sooner gains less."""
        weights = self._listed.translation.rules.weights
        weight = float(np.median(weights[weights > 0])) if self._aim is Aim.COST and weights.any() else 1.0
        step = weight / _PRICE_STEPS
        for outlet in self._exits:
            gain = step * round(self._part.trust * outlet.price / step)
            self.hinted.charge(gain, outlet.ready)
            self.hinted.charge_excess(
                outlet.price - gain + self._part.caution * weight, outlet.ready, outlet.free_start
            )

    def arrangement(self, values: I64) -> Arrangement:
        """Read the whole shop's arrangement off the values of the model's variables."""
        plan = self._plan
        choices = plan.timetable.choices.copy()
        held = plan.held.copy()
        starts: dict[int, int] = {}
        stretch = self._part.order[self._part.places].tolist()
        for operation in stretch:
            awaited = [link.operation for link in self._listed.awaited[operation]]
            if operation in self._tasks:
                choice, start = self._tasks[operation].read(values)
                choices[operation] = choice
                is_at_home = self._listed.has_moves and choice == self._rules.previous_choices[operation]
                held[operation] = is_at_home and start >= self._rules.previous_starts[operation]
            else:
                start = plan.times.starts[operation]
                awaited.append(plan.machine_before[operation])
            starts[operation] = max([start, *(starts[other] for other in awaited if other in starts)])
        order = self._part.order.copy()
        order[self._part.places] = sorted(stretch, key=starts.__getitem__)
        return Arrangement(order, choices, held)
