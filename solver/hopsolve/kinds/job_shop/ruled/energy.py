"""The energy of a shop with rules, written out with its constraints."""

from functools import cached_property

import numpy as np

from hopsolve.compiled.jit import F64, I64, F64x2
from hopsolve.kinds.job_shop.parameters import Parameters
from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.energy_machines import MachineConstraints
from hopsolve.kinds.job_shop.ruled.energy_neurons import Extent, Listing, listings
from hopsolve.kinds.job_shop.ruled.rules import NONE, ScoredTimetable
from hopsolve.kinds.job_shop.ruled.translation import RuledTranslation
from hopsolve.network.chain_energy import ChainEnergy
from hopsolve.network.chain_terms import HorizonLinks, Overlaps, one_per_group, owners, ranges
from hopsolve.network.constraints import Constraints
from hopsolve.network.energy import Vector
from hopsolve.network.quadratic_energy import QuadraticEnergy

_NEURONS = (
    "A neuron stands for an operation that runs on one machine from one start. The columns of the meanings are the "
    "job, the step, the machine, the start and the end, which comes later by any breaks on the way. No neuron starts "
    "in a break, overlaps downtime, starts before its release or now, or misses its pin or deadline. "
)
_GOALS = {
    "makespan": "The last neurons have -1 in the first three columns. They stand for the makespan, which is their end "
    "and their cost. ",
    "weighted_tardiness": "A neuron of a job's last operation costs the job's weight times its lateness. ",
    "weighted_completion": "A neuron of a job's last operation costs the job's weight times its end. ",
}
_MOVES = "A neuron that takes an operation from its place in the previous plan adds the cost of a move. "
_VALUE = (
    "A neuron's bias is minus its cost. The value is the offset, plus the costs, plus the time for which different "
    "jobs overlap on machines. Every valid state is a valid schedule, and its value is that schedule's objective. "
    "The constraints are, in this order: {constraints}. "
    "Operations start in steps of {length:.12g}, counted from {origin:.15g}"
)
_COARSE = (
    ", or else as soon as their jobs and the calendars allow, or as in the previous plan or a known schedule. Finer "
    "steps would take too many neurons."
)
_EXTENTS: dict[Extent, str] = {
    "whole": ". That unit divides all times. The lowest valid state is an optimal schedule.",
    "coarse": _COARSE + " The lowest valid state need not be an optimal schedule.",
    "confined": _COARSE + " To limit them further, each operation stays near its time in the known schedule. The "
    "lowest valid state need not be an optimal schedule.",
}
_NONE_KNOWN = " A brief search found no schedule that keeps all deadlines and pins, so there may be no valid state."


def whole_energy(translation: RuledTranslation, known: ScoredTimetable, parameters: Parameters) -> "RuledShopEnergy":
    """Return the fullest energy within the limits on neurons and coefficients, or else the smallest of all."""
    most = parameters.most_listed_coefficients
    for listing in listings(translation, known, parameters):
        energy = RuledShopEnergy(translation, listing)
        if energy.count_constraint_entries(most) <= most:
            break
    if known.score.violation > 0:
        energy.description += _NONE_KNOWN
    return energy


class RuledShopEnergy(QuadraticEnergy):
    """`E(v)` is the objective, as biases, plus the time for which different jobs overlap on machines.

    The listed neurons come first. If the goal is the makespan, a horizon follows for each time that it can have.
    """

    family = ChainEnergy.family
    output_range = ChainEnergy.output_range

    def __init__(self, translation: RuledTranslation, listing: Listing) -> None:
        self._translation = translation
        self._shop = translation.shop
        self._rules = translation.rules
        self._grid = listing.grid
        self._listed = listing.neurons
        self._jobs = self._shop.jobs[self._listed.operations]
        self._neuron_starts = np.searchsorted(self._listed.operations, np.arange(self._shop.operation_count + 1))
        self._finishing = np.flatnonzero(self._shop.job_after[self._listed.operations] == self._shop.operation_count)
        self._has_horizons = self._rules.makespan_weight > 0
        self._horizons = self._possible_makespans() if self._has_horizons else np.zeros(0, np.int64)
        self._machines = MachineConstraints(self._shop, self._rules, self._listed)
        self.neurons = len(self._jobs) + len(self._horizons)
        self.offset = translation.offset
        self.description = self._describe(listing.extent)

    def _possible_makespans(self) -> I64:
        ends = self._listed.ends[self._finishing]
        soonest = np.full(self._shop.job_count, NEVER)
        np.minimum.at(soonest, self._jobs[self._finishing], ends)
        return np.unique(ends[ends >= soonest.max()])

    def _describe(self, extent: Extent) -> str:
        rules = self._rules
        families = ["one neuron is on per operation" + (", and one for the makespan" if self._has_horizons else "")]
        families.append("an operation starts after the end and the wait of the one before it in its job")
        if len(rules.predecessors.jobs) > 0:
            families.append("a job starts after the end of each job that precedes it")
        if self._has_horizons:
            families += ["every job ends by the makespan", "some job ends at the makespan"]
        families.append("at each moment at which a neuron starts on a machine, its load is at most 1")
        if rules.has_setups:
            families.append(
                "two operations on a machine with too little working time between them for the setup are not both on, "
                "unless a third runs between them"
            )
        scale = self._translation.scale
        text = _NEURONS + _GOALS[self._translation.problem.goal]
        if rules.has_moves:
            text += _MOVES
        text += _VALUE.format(
            constraints="; ".join(families), length=self._grid.width / scale, origin=self._grid.origin / scale
        )
        return text + _EXTENTS[extent]

    def meanings(self) -> F64x2:
        translation = self._translation
        listed = self._listed
        steps = listed.operations - self._shop.job_starts[self._jobs]
        machines = translation.problem.operations.machines[translation.given_choices[listed.choices]]
        times = np.column_stack([listed.starts, listed.ends]) / translation.scale
        makespan_rows = np.full((len(self._horizons), 5), -1.0)
        makespan_rows[:, 3:] = self._horizons[:, None] / translation.scale
        return np.vstack([np.column_stack([self._jobs, steps, machines, times]), makespan_rows])

    @cached_property
    def _costs(self) -> F64:
        """Per neuron, in the unit of the objective."""
        rules = self._rules
        listed = self._listed
        scale = self._translation.scale
        previous_choices = rules.previous_choices[listed.operations]
        shifts = np.abs(listed.starts - rules.previous_starts[listed.operations])
        stays = (listed.choices == previous_choices) & (shifts <= self._translation.problem.rules.tolerance * scale)
        costs = rules.move_cost * ((previous_choices != NONE) & ~stays)
        jobs = self._jobs[self._finishing]
        costs[self._finishing] += rules.weights[jobs] * np.maximum(listed.ends[self._finishing] - rules.dues[jobs], 0)
        return np.append(costs, rules.makespan_weight * self._horizons) / scale

    @cached_property
    def _intervals(self) -> Overlaps:
        listed = self._listed
        return Overlaps(self._jobs, self._shop.machines[listed.choices], listed.starts, listed.ends)

    def _overlaps(self, outputs: Vector) -> Vector:
        """Return the time for which each neuron would overlap the other jobs."""
        ticks = self._intervals.with_other_chains(outputs[: len(self._jobs)])
        return np.append(ticks / self._translation.scale, np.zeros(len(self._horizons)))

    def value(self, outputs: Vector) -> float:
        outputs = self.checked_outputs(outputs)
        return float(self.offset + outputs @ (self._costs + self._overlaps(outputs) / 2))

    def field(self, outputs: Vector) -> Vector:
        return -(self._costs + self._overlaps(self.checked_outputs(outputs)))

    def constraints(self) -> Constraints:
        count = self._shop.operation_count
        groups = np.append(self._listed.operations, np.full(len(self._horizons), count))
        parts = [self._order()]
        if self._has_horizons:
            parts.append(self._horizon_links().constraints())
        parts.append(self._machines.constraints(self.neurons))
        return one_per_group(groups, count + self._has_horizons).joined(*parts)

    def count_constraint_entries(self, most: int = NEVER) -> int:
        """The count may stop once it is past `most`."""
        count = self.neurons + int(np.diff(self._neuron_starts)[np.append(*self._successions())].sum())
        if self._has_horizons:
            count += self._horizon_links().count_entries()
        return count + self._machines.count_entries(most - count)

    def _bins(self, ticks: I64) -> F64:
        return (ticks - self._grid.origin) / self._grid.width

    def _successions(self) -> tuple[I64, I64]:
        """Return the pairs of operations of which the second waits for the first: within jobs, and then between."""
        shop = self._shop
        predecessors = self._rules.predecessors
        followed = np.flatnonzero(shop.job_after != shop.operation_count)
        firsts = np.append(followed, shop.job_starts[predecessors.jobs + 1] - 1)
        seconds = np.append(followed + 1, shop.job_starts[owners(predecessors.starts)])
        return firsts, seconds

    def _order(self) -> Constraints:
        """Per succession: the second's start, less the end of the first's wait, is at least 0."""
        listed = self._listed
        firsts, seconds = self._successions()
        first_rows, ending = ranges(self._neuron_starts[firsts], self._neuron_starts[firsts + 1])
        second_rows, starting = ranges(self._neuron_starts[seconds], self._neuron_starts[seconds + 1])
        waits_end = listed.ends[ending] + self._rules.waits[listed.operations[ending]]
        return Constraints.from_entries(
            rows=np.append(first_rows, second_rows),
            neurons=np.append(ending, starting),
            coefficients=np.append(-self._bins(waits_end), self._bins(listed.starts[starting])),
            lower=0,
            upper=np.inf,
            shape=(len(firsts), self.neurons),
        )

    def _horizon_links(self) -> HorizonLinks:
        return HorizonLinks(
            neuron_count=self.neurons,
            chain_count=self._shop.job_count,
            horizon_bins=self._bins(self._horizons),
            finishing=self._finishing,
            chains=self._jobs[self._finishing],
            finishes=self._bins(self._listed.ends[self._finishing]),
        )
