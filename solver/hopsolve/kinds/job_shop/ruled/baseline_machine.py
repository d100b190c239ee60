"""One machine's CP-SAT rules: one operation at a time, with a setup between neighbours. All is in working time."""

from itertools import combinations, pairwise, permutations
from typing import NamedTuple

import numpy as np
from ortools.sat.python import cp_model

from hopsolve.baseline.hinted import Conditions, HintedModel, Quantity
from hopsolve.kinds.job_shop.ruled.baseline_plan import TimedPlan
from hopsolve.kinds.job_shop.ruled.baseline_tasks import Mode
from hopsolve.kinds.job_shop.ruled.rules import NONE
from hopsolve.kinds.job_shop.shop import I64

_MOST_MODES_FOR_PAIRS = 80  # telling whether pairs are exact takes the cube of this
_OUTSIDE = -1  # in place of a mode's number: the operations before and after the model's


class Neighbours(NamedTuple):
    """The operations that a machine does just before and after those of a model, or `NONE`."""

    before: int
    after: int


class MachineRules:
    """`handover` is the work at which the machine is set up for the operation after the model's, if there is one."""

    def __init__(self, model: HintedModel, plan: TimedPlan, modes: list[Mode], neighbours: Neighbours) -> None:
        """The modes come in the plan's order."""
        self._model = model
        self._plan = plan
        self._modes = modes
        self._neighbours = neighbours
        self._free_from = 0
        if neighbours.before != NONE:
            self._free_from = modes[0].option.clock.work_by(plan.times.ends[neighbours.before])
        self._current = [number for number, mode in enumerate(modes) if mode.option.is_current]
        self._kept = [number for number, mode in enumerate(modes) if not mode.option.is_free]
        setups = self._setup_matrix()
        self._setups: list[list[int]] = setups.tolist()
        self.handover = None if neighbours.after == NONE else self._new_handover()

        is_ordered = len(self._kept) == len(modes)
        if not is_ordered:
            self._forbid_overlaps()
        if is_ordered:
            self._keep_order(with_setups=True)
            self._follow_outside(0)
            self._precede_outside(len(modes) - 1)
        elif self._are_pairs_exact(setups):
            self._keep_order(with_setups=True)
            self._set_up_between_pairs()
        else:
            self._keep_order(with_setups=False)
            self._set_up_along_circuit()

    def _setup_matrix(self) -> I64:
        """[from][to], by the number of a mode or `_OUTSIDE`."""
        listed = self._plan.listed
        rules = listed.translation.rules
        before, after = self._neighbours
        count = len(self._modes)
        if not listed.has_setups:
            return np.zeros((count + 1, count + 1), np.int64)
        choices = [*(mode.option.choice for mode in self._modes), self._plan.times.choices[before]]
        operations = [*(mode.option.operation for mode in self._modes), after]
        setups: I64 = rules.setup_times[rules.setup_rows[choices][:, None] + rules.families[operations]]
        if before == NONE:
            setups[_OUTSIDE] = 0
        if after == NONE:
            setups[:, _OUTSIDE] = 0
        np.fill_diagonal(setups, 0)
        return setups

    def _new_handover(self) -> Quantity:
        ends = [mode.end.plus(self._setups[number][_OUTSIDE]) for number, mode in enumerate(self._modes)]
        hint = ends[self._current[-1]].hint if self._current else self._free_from
        return self._model.quantity(self._free_from, max(end.most for end in ends), hint)

    def _are_pairs_exact(self, setups: I64) -> bool:
        """Whether no operation between two others saves time on their setup. It may then be asked of any two."""
        durations = np.array([mode.option.duration for mode in self._modes])
        if setups.max() <= durations.min():
            return True
        if len(durations) > _MOST_MODES_FOR_PAIRS:
            return False
        detours = (setups[:, :_OUTSIDE, None] + durations[:, None] + setups[:_OUTSIDE]).min(axis=1)
        return bool((setups <= detours).all())

    def _forbid_overlaps(self) -> None:
        model = self._model.model
        intervals = []
        for mode in self._modes:
            start = mode.start.value
            duration = mode.option.duration
            if mode.if_taken:
                intervals.append(model.new_optional_fixed_size_interval_var(start, duration, mode.if_taken[0], ""))
            else:
                intervals.append(model.new_fixed_size_interval_var(start, duration, ""))
        model.add_no_overlap(intervals)

    def _keep_order(self, with_setups: bool) -> None:
        for first, second in pairwise(self._kept):
            if with_setups:
                self._follow(first, second)
            else:
                self._model.require(self._modes[second].start.value >= self._modes[first].end.value)

    def _can_follow(self, first: int, second: int) -> bool:
        return self._modes[first].end.least + self._setups[first][second] <= self._modes[second].start.most

    def _follow(self, first: int, second: int, conditions: Conditions = ()) -> None:
        end = self._modes[first].end
        start = self._modes[second].start
        setup = self._setups[first][second]
        if end.most + setup > start.least:
            self._model.require(start.value >= end.value + setup, conditions)

    def _follow_outside(self, number: int, conditions: Conditions = ()) -> None:
        start = self._modes[number].start
        set_up = self._free_from + self._setups[_OUTSIDE][number]
        if set_up > start.least:
            self._model.require(start.value >= set_up, conditions)

    def _precede_outside(self, number: int, conditions: Conditions = ()) -> None:
        if self.handover is not None:
            set_up = self._modes[number].end.value + self._setups[number][_OUTSIDE]
            self._model.require(self.handover.value >= set_up, conditions)

    def _set_up_between_pairs(self) -> None:
        """A literal orders each two operations that have a setup between them."""
        modes = self._modes
        for number, mode in enumerate(modes):
            self._follow_outside(number, mode.if_taken)
            self._precede_outside(number, mode.if_taken)
        if not self._plan.listed.has_setups:
            return
        for first, second in combinations(range(len(modes)), 2):
            has_setup = self._setups[first][second] > 0 or self._setups[second][first] > 0
            if not (has_setup and (modes[first].option.is_free or modes[second].option.is_free)):
                continue
            if_both = [*modes[first].if_taken, *modes[second].if_taken]
            if not self._can_follow(second, first):
                self._follow(first, second, if_both)
            elif not self._can_follow(first, second):
                self._follow(second, first, if_both)
            else:
                is_swapped = self._model.literal(False)
                self._follow(first, second, [~is_swapped, *if_both])
                self._follow(second, first, [is_swapped, *if_both])

    def _set_up_along_circuit(self) -> None:
        """A literal for each two operations says that they are neighbours. Those that hold form one tour."""
        modes = self._modes
        current_arcs = set(pairwise([_OUTSIDE, *self._current, _OUTSIDE]))
        arcs: list[tuple[int, int, cp_model.IntVar]] = []

        def new_arc(first: int, second: int) -> Conditions:
            literal = self._model.literal((first, second) in current_arcs)
            arcs.append((first + 1, second + 1, literal))
            return [literal]

        if all(mode.if_taken for mode in modes):
            new_arc(_OUTSIDE, _OUTSIDE)
        for number, mode in enumerate(modes):
            if mode.if_taken:
                arcs.append((number + 1, number + 1, ~mode.if_taken[0]))
            if mode.option.is_free or number == self._kept[0]:
                self._follow_outside(number, new_arc(_OUTSIDE, number))
            if mode.option.is_free or number == self._kept[-1]:
                self._precede_outside(number, new_arc(number, _OUTSIDE))
            if self.handover is not None:
                self._model.require(self.handover.value >= mode.end.value, mode.if_taken)
        for first, second in self._possible_neighbours():
            if self._can_follow(first, second):
                self._follow(first, second, new_arc(first, second))
        self._model.model.add_circuit(arcs)

    def _possible_neighbours(self) -> list[tuple[int, int]]:
        free = [number for number, mode in enumerate(self._modes) if mode.option.is_free]
        pairs = [*permutations(free, 2), *pairwise(self._kept)]
        for kept in self._kept:
            pairs += [(kept, number) for number in free]
            pairs += [(number, kept) for number in free]
        return pairs
