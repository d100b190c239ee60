"""The ways to choose the part of a plan that a sub-model may change. Each frees about `size` operations."""

import numpy as np

from hopsolve.kinds.job_shop.ruled.baseline_model import Part
from hopsolve.kinds.job_shop.ruled.baseline_plan import Aim, TimedPlan
from hopsolve.kinds.job_shop.ruled.rules import NONE, Flags
from hopsolve.kinds.job_shop.shop import F64, I64

_FOCUS = 0.8  # the share of parts that lie around an operation that costs something
_MOST_KEPT = 60  # operations that only shift. More would take longer to write than to solve
_OPERATIONS_PER_MACHINE = (4, 16)  # the least and the most, in a part of a few machines
_TRUST = (0.0, 0.5)  # see `Part`. Bolder estimates mostly lead to worse plans
_CAUTION = (1, 4, 16)


class Chooser:
    """Chooses one part, around a random operation."""

    def __init__(self, plan: TimedPlan, aim: Aim, rng: np.random.Generator) -> None:
        self._plan = plan
        self._shop = plan.listed.shop
        self._rng = rng
        self._order = self._some_order(aim)
        is_pinned = plan.listed.translation.rules.is_pinned
        self._first_open = int(is_pinned[self._order].argmin()) if plan.is_valid else 0  # all before it are history
        self._anchor = self._some_operation(aim)
        self._all_machines = np.ones(self._shop.machine_count, bool)
        self._all_operations = np.ones(self._shop.operation_count, bool)

    def window(self, size: int) -> Part:
        """A stretch of time."""
        return self._part(self._places(self._all_machines, size), self._all_machines, self._all_operations)

    def window_with_sequel(self, size: int) -> Part:
        """A stretch of time, and what follows it, in its order. That gives truer costs, and takes longer."""
        window = self._places(self._all_machines, size)
        places = slice(window.start, min(window.stop + _MOST_KEPT, len(self._order)))
        return self._part(places, self._all_machines, self._within(window))

    def machines(self, size: int) -> Part:
        """A longer stretch of a few machines, which can stand in for each other or follow each other in a job."""
        machines = self._machines_near_anchor(size / self._rng.uniform(*_OPERATIONS_PER_MACHINE))
        return self._part(self._places(machines, size), machines, self._all_operations)

    def jobs(self, size: int) -> Part:
        """A few jobs that meet on machines, among others that keep their order."""
        is_small = len(self._order) - self._first_open <= size + _MOST_KEPT
        machines = self._all_machines if is_small else self._machines_near_anchor(np.inf)
        places = self._places(machines, size + _MOST_KEPT)
        stretch = self._order[places]
        operations = stretch[machines[self._plan.machines[stretch]]]
        return self._part(places, machines, self._jobs_near_anchor(operations, size))

    def _within(self, places: slice) -> Flags:
        is_within = ~self._all_operations
        is_within[self._order[places]] = True
        return is_within

    def _part(self, places: slice, machines: Flags, is_free: Flags) -> Part:
        trust = self._rng.uniform(*_TRUST)
        return Part(self._order, places, machines, is_free, trust, int(self._rng.choice(_CAUTION)))

    def _some_order(self, aim: Aim) -> I64:
        """For the makespan, each mix of the earliest and the latest starts has other windows."""
        plan = self._plan
        if not plan.minds_makespan(aim):
            return plan.order
        share = self._rng.random()
        keys = share * plan.timetable.starts + (1 - share) * np.array(plan.outlook(aim).free_starts)
        return plan.order[np.argsort(keys[plan.order], kind="stable")]

    def _some_operation(self, aim: Aim) -> int:
        plan = self._plan
        candidates = self._order[self._first_open :]
        matters = np.array(plan.outlook(aim).prices) > 0
        if aim is Aim.COST and plan.listed.has_moves:
            matters |= (plan.listed.translation.rules.previous_choices != NONE) & ~plan.has_stayed
        if matters[candidates].any() and self._rng.random() < _FOCUS:
            candidates = candidates[matters[candidates]]
        return int(self._rng.choice(candidates))

    def _places(self, machines: Flags, count: int) -> slice:
        """Return a stretch around the anchor, with this many operations on the machines."""
        places = self._first_open + np.flatnonzero(machines[self._plan.machines[self._order[self._first_open :]]])
        count = min(count, len(places))
        anchor = int(np.argmax(self._order[places] == self._anchor))
        first = min(max(anchor - int(self._rng.integers(count)), 0), len(places) - count)
        return slice(int(places[first]), int(places[first + count - 1]) + 1)

    def _machines_near_anchor(self, count: float) -> Flags:
        """Take the machines of the anchor, and then those of the nearest steps of its job, until there are enough."""
        shop = self._shop
        job = shop.jobs[self._anchor]
        steps = np.arange(shop.job_starts[job], shop.job_starts[job + 1])
        distances = np.abs(steps - self._anchor) * (1 + self._rng.random(len(steps)))
        chosen: set[int] = set()
        for operation in steps[np.argsort(distances)].tolist():
            chosen.update(shop.machines[choice] for choice in shop.choices_of(operation))
            if len(chosen) >= count:
                break
        machines = ~self._all_machines
        machines[list(chosen)] = True
        return machines

    def _jobs_near_anchor(self, operations: I64, count: int) -> Flags:
        """Mark the operations of as many jobs as it takes to have `count` of the given ones."""
        jobs = self._plan.listed.translation.shop.jobs
        counts = np.bincount(jobs[operations], minlength=self._shop.job_count)
        ranked = np.argsort(self._distances_of_jobs(operations))
        is_chosen = np.zeros(self._shop.job_count, bool)
        is_chosen[ranked[: np.searchsorted(np.cumsum(counts[ranked]), count) + 1]] = True
        return is_chosen[jobs]

    def _distances_of_jobs(self, operations: I64) -> F64:
        """Per job, a noisy measure of how far it runs from the anchor's."""
        jobs = self._plan.listed.translation.shop.jobs
        starts = self._plan.timetable.starts
        machines = self._plan.machines
        own = operations[jobs[operations] == jobs[self._anchor]]
        own_starts = np.full(self._shop.machine_count, np.inf)
        own_starts[machines[own]] = starts[own]
        distances = np.full(self._shop.job_count, np.inf)
        np.minimum.at(distances, jobs[operations], np.abs(starts[operations] - own_starts[machines[operations]]))
        distances *= self._rng.lognormal(size=len(distances))
        return distances
