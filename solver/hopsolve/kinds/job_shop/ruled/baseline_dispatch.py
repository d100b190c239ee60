"""The baseline's start for a shop with rules: pushing a previous plan back, and a dispatching rule.

The rule is that of apparent tardiness cost with setups (Lee, Bhaskaran and Pinedo, 1997), in logarithms.
"""

import heapq
from bisect import insort
from typing import NamedTuple

import numpy as np

from hopsolve.kinds.job_shop.ruled.baseline_shop import ListedShop
from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.rules import NONE
from hopsolve.kinds.job_shop.ruled.timing import Arrangement, earliest
from hopsolve.kinds.job_shop.shop import F64, I64
from hopsolve.kinds.job_shop.timing import Interval

# The kinds of event. At one moment, all arrivals come first.
_OPERATION_ARRIVES = 0
_MACHINE_LOOKS = 1

_LONGEST_LOOK = 200  # places in a queue, so that the time for a choice does not grow with the shop
_LEAST_WEIGHT = 1e-3  # of the largest, for a job that does not count
_PINNED_RANK = -1e30  # before all others


class Tuning(NamedTuple):
    """The numbers of the rule, all above 0. The start tries others around these."""

    lead: float = 2.0  # an operation is due this many times its job's remaining work before the job
    foresight: float = 20.0  # mean durations of slack that lower an operation's merit by a factor of e
    thrift: float = 2.5  # by how many such factors a mean duration of setup or slowness lowers it
    remainder: float = 0.3  # the share of its job's remaining work that counts as an operation's length
    patience: float = 1.0  # a machine leaves an operation to another that would end it this many durations sooner
    alarm: float = 10.0  # the factor on the merit of an operation that a limit depends on


class Rule(NamedTuple):
    tuning: Tuning
    favours: F64  # per job: the logarithm of a factor on its merit
    is_calm: bool  # whether operations keep their previous machines, and wait for their previous starts


def pushed_back(listed: ListedShop, choices: I64, starts: I64) -> Arrangement:
    """Keep the previous plan's machines and order. Other operations take the given machines and starts."""
    rules = listed.translation.rules
    held = rules.previous_choices != NONE
    keys = np.where(held, rules.previous_starts, np.where(rules.is_pinned, rules.floors, starts))
    return Arrangement(listed.sorted_by(keys), np.where(held, rules.previous_choices, choices), held)


class _Entry(NamedTuple):
    """An operation in a machine's queue. The lowest rank goes first."""

    rank_on_arrival: float
    rank_when_due: float
    due: float  # of its start
    family: int
    operation: int
    choice: int


class _Urgency(NamedTuple):
    """Per operation."""

    ranks: list[float]
    dues: list[float]


class Dispatcher:
    """What all simulations of a shop share."""

    def __init__(self, listed: ListedShop) -> None:
        self.listed = listed
        shop = listed.translation.shop
        rules = listed.translation.rules
        self._durations = shop.shortest_durations()
        self._backwards = listed.in_job_order()[::-1]
        self._limits = np.maximum.reduceat(rules.limits, shop.choice_starts[:-1])
        self._work_after = shop.sum_after(self._durations + rules.waits)
        self._has_links_between_jobs = len(rules.predecessors.jobs) > 0

    def dispatch(self, rule: Rule) -> Arrangement:
        return _ShopFloor(self.listed, rule, self._urgency(rule)).run()

    def _due_starts(self, due_ends: F64, lead: float) -> F64:
        """Bring each operation's date forward for the sake of those that wait for it."""
        dues = due_ends.tolist()
        durations = self._durations.tolist()
        for operation in self._backwards:
            for link in self.listed.followers[operation]:
                start = dues[link.operation] - lead * durations[link.operation]
                dues[operation] = min(dues[operation], start - link.wait)
        starts: F64 = np.array(dues) - self._durations
        return starts

    def _urgency(self, rule: Rule) -> _Urgency:
        listed = self.listed
        shop = listed.translation.shop
        rules = listed.translation.rules
        tuning = rule.tuning
        # A job with no due date is never short of time. Of those, the one with the most left to do goes first.
        distant = listed.horizon * (1 + tuning.lead)
        due_ends = np.full(shop.operation_count, distant)
        due_ends[listed.last_operations] = np.where(rules.weights > 0, np.minimum(rules.dues, distant), distant)
        dues = self._due_starts(due_ends, tuning.lead)
        ranks = -rule.favours[shop.jobs]
        if rules.weights.any():
            weights = np.maximum(rules.weights / rules.weights.max(), _LEAST_WEIGHT)
            lengths = 1 + self._durations + tuning.remainder * self._work_after
            ranks += np.log(lengths / weights[shop.jobs])
        if (self._limits < NEVER).any():
            last_starts = self._due_starts(np.where(self._limits < NEVER, self._limits, np.inf), tuning.lead)
            ranks -= np.log(tuning.alarm) * np.isfinite(last_starts)
            dues = np.minimum(dues, last_starts)
        if self._has_links_between_jobs:
            self._inherit_ranks(ranks)
        ranks[rules.is_pinned] = _PINNED_RANK
        return _Urgency(ranks.tolist(), dues.tolist())

    def _inherit_ranks(self, ranks: F64) -> None:
        """A job is as urgent as any that waits for it."""
        job_starts = self.listed.shop.job_starts
        for job in np.argsort(self.listed.rules.job_ranks)[::-1].tolist():
            own = ranks[job_starts[job] : job_starts[job + 1]]
            for link in self.listed.followers[job_starts[job + 1] - 1]:
                np.minimum(own, ranks[link.operation], out=own)


class _ShopFloor:
    """One simulation. An operation queues at all of its machines, and a free machine starts the best in its queue."""

    def __init__(self, listed: ListedShop, rule: Rule, urgency: _Urgency) -> None:
        shop = listed.shop
        rules = listed.rules
        self._listed = listed
        self._shop = shop
        self._rules = rules
        self._urgency = urgency
        self._patience = rule.tuning.patience
        self._slack_price = 1 / (rule.tuning.foresight * listed.mean_duration)
        self._waste_price = rule.tuning.thrift / listed.mean_duration
        self._held = (listed.translation.rules.previous_choices != NONE) & rule.is_calm
        floors = listed.translation.rules.floors
        self._ready = np.where(self._held, np.maximum(floors, rules.previous_starts), floors).tolist()
        self._awaited_counts = [len(links) for links in listed.awaited]
        # A heap of (moment, kind of event, operation or machine).
        self._events = sorted(
            (self._ready[operation], _OPERATION_ARRIVES, operation)
            for operation, count in enumerate(self._awaited_counts)
            if count == 0
        )
        self._queues: list[list[_Entry]] = [[] for _ in range(shop.machine_count)]
        self._entries: list[list[_Entry]] = [[] for _ in shop.jobs]  # per operation
        self._busy_until = [0] * shop.machine_count
        self._last_choices = [NONE] * shop.machine_count
        self._pins: list[list[int]] = [[] for _ in range(shop.machine_count)]  # pinned operations, the next one last
        for operation in sorted(np.flatnonzero(rules.is_pinned).tolist(), key=rules.floors.__getitem__, reverse=True):
            self._pins[shop.machines[shop.choice_starts[operation]]].append(operation)
        self._order: list[int] = []
        self._choices = [NONE] * shop.operation_count

    def run(self) -> Arrangement:
        last_event = None
        while self._events:
            event = heapq.heappop(self._events)
            now, kind, subject = event
            if kind == _OPERATION_ARRIVES:
                self._join_queues(subject, now)
            elif event != last_event and self._queues[subject] and self._busy_until[subject] <= now:
                self._look(subject, now)
            last_event = event
        return Arrangement(np.array(self._order, np.int64), np.array(self._choices, np.int64), self._held)

    def _wake(self, machine: int, moment: int) -> None:
        heapq.heappush(self._events, (moment, _MACHINE_LOOKS, machine))

    def _join_queues(self, operation: int, now: int) -> None:
        shop = self._shop
        choices = [self._rules.previous_choices[operation]] if self._held[operation] else shop.choices_of(operation)
        shortest = min(shop.durations[choice] for choice in choices)
        due = self._urgency.dues[operation]
        family = self._rules.families[operation]
        for choice in choices:
            machine = shop.machines[choice]
            rank = self._urgency.ranks[operation] + self._waste_price * (shop.durations[choice] - shortest)
            entry = _Entry(rank + self._slack_price * max(due - now, 0), rank, due, family, operation, choice)
            insort(self._queues[machine], entry)
            self._entries[operation].append(entry)
            if self._busy_until[machine] <= now:  # a busy machine looks when it is done
                self._wake(machine, now)

    def _ranked(self, machine: int, now: int) -> list[_Entry]:
        entries = self._queues[machine][:_LONGEST_LOOK]
        if len(entries) == 1:
            return entries
        slack_price = self._slack_price
        ranks = [rank + slack_price * (due - now) if due > now else rank for _, rank, due, _, _, _ in entries]
        last = self._last_choices[machine]
        if self._listed.has_setups and last != NONE:
            row = self._rules.setup_rows[last]
            setups = self._rules.setup_times
            for place, entry in enumerate(entries):
                ranks[place] += self._waste_price * setups[row + entry.family]
        return [entries[place] for place in sorted(range(len(entries)), key=ranks.__getitem__)]

    def _look(self, machine: int, now: int) -> None:
        """Start the best operation that can run at once. If none can, look again when that may have changed."""
        clock = self._listed.clocks[machine]
        opening = clock.start_at(clock.work_by(now)) if clock.closes else now
        if opening > now:
            self._wake(machine, opening)
            return
        pin = self._next_pin(machine, now)
        next_look = NEVER
        for entry in self._ranked(machine, now):
            run = self._run_next(entry, now)
            if self._is_better_elsewhere(entry, run, now):
                self._entries[entry.operation].remove(entry)
                self._queues[machine].remove(entry)
                next_look = now + 1  # for those that were too far back in the queue
            elif pin not in (NONE, entry.operation) and self._delays_pin(entry, run, pin):
                next_look = min(next_look, self._rules.floors[pin] + 1)
            elif clock.stops and clock.stops_between(clock.work_by(now), clock.work_by(run.start) + 1):
                next_look = min(next_look, run.start)
            else:
                self._start(entry, run)
                return
        self._wake(machine, next_look)

    def _next_pin(self, machine: int, now: int) -> int:
        """A pin that has been missed holds the machine no longer."""
        pins = self._pins[machine]
        while pins and (self._rules.floors[pins[-1]] < now or self._choices[pins[-1]] != NONE):
            pins.pop()
        return pins[-1] if pins else NONE

    def _run_next(self, entry: _Entry, now: int) -> Interval:
        """Return when the operation would run as the next on the entry's machine."""
        machine = self._shop.machines[entry.choice]
        last = self._last_choices[machine]
        setup = 0 if last == NONE else self._listed.setup(last, entry.operation)
        duration = self._shop.durations[entry.choice]
        return earliest(self._rules.calendars, machine, duration, now, self._busy_until[machine], setup)

    def _is_better_elsewhere(self, entry: _Entry, run: Interval, now: int) -> bool:
        limits = self._rules.limits
        for other in self._entries[entry.operation]:
            if other is entry:
                continue
            end = self._run_next(other, now).end
            is_much_sooner = end + self._patience * self._shop.durations[other.choice] < run.end
            if end <= limits[other.choice] and (is_much_sooner or run.end > limits[entry.choice]):
                return True
        return False

    def _delays_pin(self, entry: _Entry, run: Interval, pin: int) -> bool:
        clock = self._listed.clocks[self._shop.machines[entry.choice]]
        set_up: int = clock.work_by(run.end) + self._listed.setup(entry.choice, pin)
        pinned_start: int = clock.work_by(self._rules.floors[pin])
        return set_up > pinned_start

    def _start(self, entry: _Entry, run: Interval) -> None:
        operation = entry.operation
        machine = self._shop.machines[entry.choice]
        for own in self._entries[operation]:
            self._queues[self._shop.machines[own.choice]].remove(own)
        self._order.append(operation)
        self._choices[operation] = entry.choice
        self._last_choices[machine] = entry.choice
        self._busy_until[machine] = run.end
        self._wake(machine, run.end)
        for follower, wait in self._listed.followers[operation]:
            self._ready[follower] = max(self._ready[follower], run.end + wait)
            self._awaited_counts[follower] -= 1
            if self._awaited_counts[follower] == 0:
                heapq.heappush(self._events, (self._ready[follower], _OPERATION_ARRIVES, follower))
