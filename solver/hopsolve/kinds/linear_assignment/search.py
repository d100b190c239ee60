"""The linear assignment's model and search: the network finds prices, and augmenting paths finish from them."""

from collections.abc import Iterator

import numpy as np

from hopsolve.kinds.common.search import Candidate, Model, Search, Thread
from hopsolve.kinds.linear_assignment import auction, relax
from hopsolve.kinds.linear_assignment import table as tables
from hopsolve.kinds.linear_assignment.polish import WORK_SECONDS, Augmenter
from hopsolve.kinds.linear_assignment.sides import sides_of
from hopsolve.network import priced
from hopsolve.network.budget import Budget
from hopsolve.network.driver import CHUNK_SECONDS
from hopsolve.network.jit import F64, I32
from hopsolve.network.priced import PricedEnergy
from hopsolve.network.schedule import Schedule
from hopsolve_api import LinearAssignment, Matching
from hopsolve_api.objectives import TOLERANCE, is_whole
from hopsolve_api.options import Options

_AUCTIONED_FROM = 200  # rows


class AssignmentModel(Model[LinearAssignment, Matching]):
    """A state holds each seeker's slot."""

    def __init__(self, problem: LinearAssignment, options: Options) -> None:
        self._problem, self._sign = problem, -1.0 if problem.maximize else 1.0
        self.sides = sides = sides_of(problem, problem.complete)
        rows = problem.shape[0]
        self._places = np.empty(sum(problem.shape), np.int64)  # in `seekers` or in `slots`
        self._places[sides.seekers], self._places[sides.slots] = (
            np.arange(len(sides.seekers)),
            np.arange(len(sides.slots)),
        )
        self._seeks = np.zeros(sum(problem.shape), np.bool_)
        self._seeks[sides.seekers] = True
        if problem.costs is not None and (problem.complete or not problem.partial):
            matrix, sign = problem.costs if self._seeks[0] else problem.costs.T, self._sign
            if problem.maximize and not problem.complete:
                matrix, sign = np.where(np.isinf(matrix), np.inf, -matrix), 1.0
            self.table = tables.dense(matrix, sign)
        else:
            first, second, costs = problem.allowed()
            usable = self._seeks[first] != self._seeks[rows + second]
            seekers, slots = self._ordered(first[usable], second[usable])
            self.table = tables.sparse(
                seekers, slots, self._sign * costs[usable], (len(sides.seekers), len(sides.slots))
            )
        neurons = len(self.table.costs)
        self.step_seconds = priced.step_seconds(neurons, sum(problem.shape), 2 * neurons, relax.SWEEPS)

    def _ordered(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn pairs of the problem into places of a seeker and a slot."""
        columns, by_row = columns + self._problem.shape[0], self._seeks[rows]
        return self._places[np.where(by_row, rows, columns)], self._places[np.where(by_row, columns, rows)]

    @classmethod
    def energy(cls, problem: LinearAssignment) -> PricedEnergy:
        """One neuron per allowed pair, in the order of `problem.allowed()`. A solve gives only some of them one."""
        return PricedEnergy(problem.allowed()[2] * (-1 if problem.maximize else 1))

    def search(self, thread: Thread) -> Search:
        return AssignmentSearch(self, thread)

    def solution(self, state: I32) -> Matching:
        pairs = np.sort(np.column_stack([self.sides.seekers, self.sides.slots[state]]), axis=1)
        return Matching((pairs[pairs[:, 0].argsort()] - (0, self._problem.shape[0])).tolist())

    def candidate(self, solution: Matching) -> Candidate:
        seekers, slots = self._ordered(*np.array(solution.pairs, np.int64).reshape(-1, 2).T)
        return self.scored(slots[seekers.argsort()].astype(np.int32))

    def scored(self, chosen: I32, optimal: bool = False) -> Candidate:
        return Candidate(self._sign * float(tables.chosen_costs(self.table, chosen).sum()), chosen, optimal=optimal)


class AssignmentSearch(Search):
    def __init__(self, model: AssignmentModel, thread: Thread) -> None:
        self._model, self._table, self._thread = model, model.table, thread
        self._prices: F64 | None = None
        self._listed_at: F64 | None = None
        self._round = 0
        self.shortest_round = 3 * tables.pass_seconds(model.table)

    def relax(self, budget: Budget) -> Candidate:
        table, rows = self._table, len(self._table.floors)
        if rows == 0:
            return self._model.scored(self._model.sides.fallback, optimal=True)
        self._prices = relax.first_prices(table) if self._prices is None else self._prices
        network = relax.AssignmentNetwork(table, self._listed(self._prices, budget), self._thread.gpu)
        steps = int(0.5 * rows**0.33 + 1) << min(self._round, 10)
        schedule = Schedule(steps, 0.6, 0.08 / (1 + self._round), "geometric")
        self._thread.annealer.run(network.core, schedule, budget.part(0.5 * budget.left), min(8, 1 + steps // 6))
        self._round += 1
        if rows == table.width:  # otherwise spare columns would need the highest price, and these may not have it
            prices = network.column_prices()
            if len(table.matrix) and self._thread.options.polish:
                # Only differences between prices matter. If none rises, the shortlists need no second pass.
                rises = np.sort(prices - self._prices)
                prices = np.minimum(prices - rises[int(0.97 * rows)], self._prices)
            self._prices = np.rint(prices) if is_whole(network.core.costs) else prices  # whole numbers add up exactly
        return self._completed(network.decode())

    def construct(self, budget: Budget) -> Candidate:
        if len(self._table.floors):
            self._prices = relax.first_prices(self._table)
        return self._completed(np.full(len(self._table.floors), -1, np.int32))

    def _listed(self, prices: F64, budget: Budget) -> F64:
        """Make the shortlists valid for these prices. They stay so as long as no price rises."""
        if self._listed_at is None or (prices > self._listed_at).any():
            tables.refresh(self._table, prices, tables.new_scratch())
            budget.spend(tables.pass_seconds(self._table))
            self._listed_at = prices
        return prices

    def polish(self, start: Candidate, budget: Budget) -> Iterator[Candidate]:
        if self._prices is None:
            yield start._replace(optimal=True)
            return
        table, one_pass = self._table, tables.pass_seconds(self._table)
        if budget.left <= one_pass:
            return
        augmenter = self._augmenter(self._prices, budget)
        if table.matrix.shape == (table.width,) * 2 and table.width >= _AUCTIONED_FROM:
            _augment(augmenter, budget.part(3 * one_pass))
            if not augmenter.done and relax.is_like_a_product(table):  # its prices came from a sample, and are good
                _augment(augmenter, budget.part(100 * one_pass))
            if not augmenter.done and budget.left > 10 * one_pass:
                prices = auction.lower_prices(table, augmenter.matching.prices, budget.part(400 * one_pass))
                augmenter = self._augmenter(prices, budget)
        yield self._finished(augmenter, budget)
        # It goes on only if the prices were far larger than the costs that matter. Ones from zero never are.
        if budget.left > one_pass:
            yield self._finished(self._augmenter(np.zeros(table.width), budget), budget)

    def _augmenter(self, prices: F64, budget: Budget) -> Augmenter:
        augmenter = Augmenter(self._table, self._listed(prices, budget))
        self._listed_at = None  # it lists rows anew at its own, lower, prices
        return augmenter

    def _finished(self, augmenter: Augmenter, budget: Budget) -> Candidate:
        _augment(augmenter, budget)
        if not augmenter.done:
            return self._completed(augmenter.matching.chosen)
        found = self._model.scored(augmenter.matching.chosen)
        return found._replace(optimal=augmenter.from_zero or augmenter.rounding() <= TOLERANCE * abs(found.objective))

    def adopt(self, candidate: Candidate) -> None:
        """A matching says nothing of the prices, which are all that this search builds on."""

    def _completed(self, partial: I32) -> Candidate:
        return self._model.scored(relax.completed(self._table, partial, self._model.sides.fallback))


def _augment(augmenter: Augmenter, budget: Budget) -> None:
    while not augmenter.done and not budget.over:
        budget.spend(WORK_SECONDS * augmenter.run(1 + int(min(CHUNK_SECONDS, budget.left) / WORK_SECONDS)))


MODEL = AssignmentModel
