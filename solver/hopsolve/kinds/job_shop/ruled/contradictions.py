"""Proofs that a shop has no valid schedule, which are cheap at any size, and their words."""

from collections.abc import Sequence

import numpy as np

from hopsolve.kinds.base import Infeasible
from hopsolve.kinds.job_shop.ruled import calendars, spans
from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.leniency import lenient
from hopsolve.kinds.job_shop.ruled.pools import Pool, first_late, pools_of
from hopsolve.kinds.job_shop.ruled.reasons import Reasons
from hopsolve.kinds.job_shop.ruled.rules import NONE
from hopsolve.kinds.job_shop.ruled.translation import RuledTranslation
from hopsolve.kinds.job_shop.shop import I64

_MOST_POOLS = 500  # each takes a fraction of a millisecond


def require_no_contradiction(translation: RuledTranslation) -> None:
    """Raise `Infeasible`, with the operations named, for the first that is found."""
    if (translation.rules.limits >= NEVER).all():
        return
    _pins_on_calendars(translation)
    proofs = _Proofs(translation)
    proofs.jobs_alone()
    proofs.neighbouring_pins()
    proofs.loads()


def _pins_on_calendars(translation: RuledTranslation) -> None:
    """A pin that its machine's calendar forbids. This is judged on the problem's own numbers, as its check does."""
    rules = translation.problem.rules
    reasons = Reasons(translation)
    fixed = rules.fixed()
    first_choices = translation.given_choices[translation.shop.choice_starts[:-1]]
    durations = translation.problem.operations.durations[first_choices]
    pins = np.flatnonzero(fixed.are_given & (durations > 0))
    for machine, calendar in rules.calendars.items():
        own = pins[fixed.machines[pins] == machine]
        if len(own) == 0:
            continue
        starts = fixed.starts[own]
        lenient_starts = starts + rules.tolerance
        lenient_ends = calendar.breaks.ends_of_work(starts, durations[own], rules.tolerance) - rules.tolerance
        is_in_break = calendar.breaks.contain(starts) & calendar.breaks.contain(lenient_starts)
        if is_in_break.any():
            raise Infeasible(reasons.pin_in_break(int(own[is_in_break][0]), calendar.breaks))
        meets_downtime = calendar.downtime.overlap(lenient_starts, lenient_ends)
        if meets_downtime.any():
            raise Infeasible(reasons.pin_across_downtime(int(own[meets_downtime][0]), calendar.downtime))


class _Proofs:
    """A method per kind of contradiction, in ticks. Each takes for granted that those before it found none."""

    def __init__(self, translation: RuledTranslation) -> None:
        self._shop, self._rules = lenient(translation)
        self._reasons = Reasons(translation)
        self._times = spans.earliest_times(self._shop, self._rules)

    def jobs_alone(self) -> None:
        """A limit that cannot be kept although no other job is in the way."""
        failing = np.flatnonzero(self._times.can_keep_limit == 0)
        if len(failing) == 0:
            return
        operation = int(failing[self._rules.job_ranks[self._shop.jobs[failing]].argmin()])
        origin = operation
        while (awaited := self._holding_up(origin)) != NONE:
            origin = awaited
        times = self._times
        raise Infeasible(self._reasons.too_late(operation, times.ready[operation], times.ends[operation], origin))

    def _holding_up(self, operation: int) -> int:
        """Return the operation that decides this one's earliest start, or `NONE` if its floor does."""
        shop = self._shop
        if self._times.ready[operation] == self._rules.floors[operation]:
            return NONE
        job = shop.jobs[operation]
        if operation > shop.job_starts[job]:
            return operation - 1
        lists = self._rules.predecessors
        lasts = shop.job_starts[lists.jobs[lists.starts[job] : lists.starts[job + 1]] + 1] - 1
        return int(lasts[self._times.ends[lasts].argmax()])

    def neighbouring_pins(self) -> None:
        """Two pins that overlap, or have too little time for their setup and no operation that could go between."""
        shop = self._shop
        rules = self._rules
        times = self._times
        first_choices = shop.choice_starts[:-1]
        machines = shop.machines[first_choices]
        pins = np.flatnonzero(rules.is_pinned)
        pins = pins[np.lexsort((times.starts[pins], machines[pins]))]
        are_neighbours = machines[pins[:-1]] == machines[pins[1:]]
        firsts = pins[:-1][are_neighbours]
        seconds = pins[1:][are_neighbours]
        overlap = times.ends[firsts] > times.starts[seconds]
        if overlap.any():
            first = int(firsts[overlap][0])
            raise Infeasible(self._reasons.overlap(first, int(seconds[overlap][0]), times.ends[first]))

        own_machines = machines[firsts]
        gaps = self._working_times(own_machines, times.ends[firsts], times.starts[seconds])
        setups = rules.setup_times[rules.setup_rows[first_choices[firsts]] + rules.families[seconds]]
        is_too_short = gaps < self._least_unpinned(shop.durations)[own_machines]
        is_too_soon = times.starts[seconds] < self._least_unpinned(shop.per_choice(times.ends))[own_machines]
        lacking = np.flatnonzero((gaps < setups) & (is_too_short | is_too_soon))
        if len(lacking) > 0:
            at = lacking[0]
            raise Infeasible(self._reasons.no_setup(int(firsts[at]), int(seconds[at]), setups[at], gaps[at]))

    def _working_times(self, machines: I64, starts: I64, ends: I64) -> I64:
        all_calendars = self._rules.calendars
        own_calendars = all_calendars.of_machines[machines]
        work = np.empty_like(starts)
        for calendar in np.unique(own_calendars).tolist():
            own = own_calendars == calendar
            work[own] = calendars.work_by(all_calendars, calendar, ends[own])
            work[own] -= calendars.work_by(all_calendars, calendar, starts[own])
        return work

    def _least_unpinned(self, values: I64) -> I64:
        """Take a value per choice, and return each machine's least among the operations that are not pinned."""
        shop = self._shop
        is_free = np.repeat(~self._rules.is_pinned, np.diff(shop.choice_starts))
        least = np.full(shop.machine_count, NEVER)
        np.minimum.at(least, shop.machines[is_free], values[is_free])
        return least

    def loads(self) -> None:
        """A machine or a work centre with more work in some stretch than it has working time."""
        latest = spans.latest_ends(self._shop, self._rules)
        for pool in pools_of(self._shop, self._rules, _MOST_POOLS):
            late = first_late(pool, self._times.starts, latest)
            if late is not None:
                raise Infeasible(self._overload(pool, latest, int(latest[late])))

    def _overload(self, pool: Pool, latest: I64, end: int) -> str:
        """Find the shortest stretch up to `end` that holds too much work."""
        starts = self._times.starts[pool.operations]
        due = np.flatnonzero(latest[pool.operations] <= end)
        due = due[np.argsort(-starts[due], kind="stable")]
        work = np.cumsum(pool.work[due])
        room = pool.capacity.work_by(np.array([end])) - pool.capacity.work_by(starts[due])
        last = int((work > room).argmax())
        operations: Sequence[int] = np.sort(pool.operations[due[: last + 1]]).tolist()
        return self._reasons.overload(pool.machines, operations, (starts[due[last]], end), work[last], room[last])
