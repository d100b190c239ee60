"""One thread's search for a tour: the network ranks the edges, and a herd of tours is bred from them."""

import math
from collections.abc import Iterator

import numpy as np

from hopsolve.kinds.common.search import Candidate, Search, Thread
from hopsolve.kinds.tsp import bound, decode, edges, relax
from hopsolve.kinds.tsp.circuit import Circuit
from hopsolve.kinds.tsp.costs import MATRIX
from hopsolve.kinds.tsp.improver import Improver
from hopsolve.kinds.tsp.tour import Tour, from_order
from hopsolve.network.budget import Budget
from hopsolve.network.driver import CHUNK_SECONDS
from hopsolve.network.jit import F64, I32
from hopsolve.network.schedule import Schedule

SMALLEST_HERD = 5  # with time for fewer tours, kicking one is better
BOUND_SHARE = 0.1  # of the first thread's budget


class Shared:
    """What the threads have in common."""

    def __init__(self, circuit: Circuit) -> None:
        self.circuit, self.edges = circuit, edges.candidates(circuit)
        if circuit.costs.source == MATRIX and circuit.size > 12:  # the cheapest edges alone may hold no tour
            order = decode.greedy_tour(circuit, self.edges, self.edges.costs)
            self.edges = edges.from_pairs(circuit.costs, self.edges[:2], (order, np.roll(order, 1)))
        self.step_seconds = relax.step_seconds(circuit.size, len(self.edges.costs))
        self.herds: dict[int, list[Tour]] = {}  # by thread; a tour that stands here never changes

    def candidate(self, order: I32) -> Candidate:
        if self.circuit.size < 3:  # there is only one tour
            return Candidate(self.circuit.problem.check(self.circuit.tour(order)), order, optimal=True)
        return Candidate(self.circuit.length(order), order)


class TourSearch(Search):
    def __init__(self, shared: Shared, thread: Thread) -> None:
        self._shared, self._circuit, self._thread, self._rng = shared, shared.circuit, thread, thread.rng
        self._costs, self._size, self._edges = shared.circuit.costs, shared.circuit.size, shared.edges
        self._herds = shared.herds if thread.options.steps is None else {}
        self.shortest_round = 12 * shared.step_seconds
        self._improver: Improver | None = None
        self._blur: F64 | float = 0.0  # the noise on the ranks that makes one greedy tour differ from the next
        self._bound: float | None = None
        self._best: Tour | None = None
        self._total = 0.0  # the budget at the start
        self._pricing_seconds = 0.0  # spent so far
        self._round = 0

    def relax(self, budget: Budget) -> Candidate:
        if self._size < 3 or not len(self._edges.costs):
            return self.construct(budget)._replace(guided=True)
        self._total, self._round = self._total or budget.left, self._round + 1
        noise = 0.01 if self._round <= 2 else self._rng.uniform(0.02, 0.3 + 5 / self._size)
        network = relax.EdgeNetwork(self._circuit, self._edges, noise, self._rng, self._thread.gpu)
        seconds = (0.06 if self._thread.options.polish else 0.5) * self._total
        steps = int(np.clip(seconds / network.step_seconds, 10, 24 * min(self._round, 2)))
        share = budget.part(0.8 * budget.left - 5 * network.step_seconds)
        self._thread.annealer.run(network, Schedule(steps, 3, 0.01, "geometric"), share, min(8, steps // 6))
        potentials = network.potentials()
        order = decode.rounded_tour(self._circuit, network.degrees, self._edges, potentials, budget.left / 2)
        budget.spend(3 * decode.seconds(self._circuit) + 2 * network.step_seconds)
        self._rank(-potentials, 0.25 * network.unit, budget)
        self._price_all_edges(network.node_prices(), budget)
        return self._shared.candidate(order)

    def construct(self, budget: Budget) -> Candidate:
        self._total, self._round = self._total or budget.left, self._round + 1
        if self._size < 3:
            return self._shared.candidate(np.arange(self._size, dtype=np.int32))
        costs = self._edges.costs
        self._rank(costs, 0.15 * (costs - costs.min(initial=0)), budget)
        budget.spend(3 * decode.seconds(self._circuit))
        return self._shared.candidate(decode.greedy_tour(self._circuit, self._edges, costs))

    def _rank(self, ranks: F64, blur: F64 | float, budget: Budget) -> None:
        if self._thread.options.polish and budget.left > 2 * self._shared.step_seconds:
            self._improver, self._blur = Improver(self._costs, self._edges, ranks, self._rng), blur

    def _price_all_edges(self, prices: F64, budget: Budget) -> None:
        """Prove a bound, and give the next anneal the good edges that this one lacked."""
        is_matrix = self._costs.source == MATRIX
        seconds = bound.one_tree_seconds(self._circuit) * (3 if is_matrix else 1)
        allowed = BOUND_SHARE * self._total * (1 if self._thread.index == 0 else 0.2) - self._pricing_seconds
        if seconds > min(allowed, budget.left) or not (found := bound.one_tree(self._circuit, prices, budget)):
            return
        self._pricing_seconds += seconds
        self._bound, pairs = found[0], [found[1], self._edges[:2]]
        if is_matrix:
            nodes = np.arange(self._size, dtype=np.int32)
            pairs.append(edges.pairs_of(nodes, edges.cheapest(self._costs, nodes, prices, 6)))
            budget.spend(2 * bound.one_tree_seconds(self._circuit))
        self._edges = edges.from_pairs(self._costs, *pairs)

    def prove(self, budget: Budget) -> float | None:
        return self._bound if self._bound is None or not self._circuit.whole else math.ceil(self._bound)

    def adopt(self, candidate: Candidate) -> None:
        self._best = from_order(self._costs, candidate.state)

    def polish(self, start: Candidate, budget: Budget) -> Iterator[Candidate]:
        if (improver := self._improver) is None or budget.over:
            return
        tour = improver.descended(from_order(self._costs, start.state), budget, depth=3)
        yield from self._offer(improver, tour)
        tour = improver.descended(tour, budget)
        yield from self._offer(improver, tour)
        if self._size < 8:
            return
        member_seconds = 5e-4 + 8e-6 * self._size * (1 + self._size / 10_000)  # to seed and breed one tour
        members = int(min(budget.left / member_seconds, 300))
        if members > 20 * 2 ** min(self._round, 4):  # there is time for a small herd first, and an early answer
            members = 4 * 2**self._round
        if members >= SMALLEST_HERD:
            herd = self._seed(improver, tour, members, budget.part(0.45 * budget.left))
            yield from self._breed(improver, herd, budget)
        yield from self._kick(improver, budget.part(2e-5 * self._size) if members >= SMALLEST_HERD else budget)

    def _seed(self, improver: Improver, first: Tour, members: int, budget: Budget) -> list[Tour]:
        herd = self._herds[self._thread.index] = [first]
        cutoff = np.sort(improver.ranks)[: 3 * self._size].max(initial=-np.inf)
        while len(herd) < members and not budget.over:
            ranks = self._rng.normal(improver.ranks, self._blur)
            order = decode.greedy_tour(self._circuit, improver.edges, np.where(ranks <= cutoff, ranks, np.inf))
            budget.spend(decode.seconds(self._circuit))
            herd.append(improver.descended(from_order(self._costs, order), budget))
        return herd

    def _breed(self, improver: Improver, herd: list[Tour], budget: Budget) -> Iterator[Candidate]:
        """Cross tours, this thread's with anyone's, until they have nothing more to learn from each other."""
        idle, allowed = 0, budget.left
        while idle < 3 and not budget.over:
            idle += 1
            for at in range(len(herd)):
                herds = list(self._herds.values())
                mates = herds[self._rng.integers(len(herds))]
                share = 0.05 / max(budget.left / allowed, 0.02) ** 2  # it takes ever more as time runs out
                if child := improver.crossed(herd[at], mates[self._rng.integers(len(mates))], share, budget):
                    herd[at], idle = child, 0
            yield from self._offer(improver, min(herd, key=improver.length))
        for tour in herd[:3]:
            yield from self._offer(improver, improver.crossed(self._best or tour, tour, 1, budget) or tour)

    def _kick(self, improver: Improver, budget: Budget) -> Iterator[Candidate]:
        """Each thread kicks its own region of the best tour, and takes over what the others gain in theirs."""
        index, count = (self._thread.index, self._thread.count) if self._herds is self._shared.herds else (0, 1)
        first = self._size * index // count
        region = range(first, max(self._size * (index + 1) // count, first + 1))
        while self._best is not None and not budget.over:
            tour = improver.kicked(self._best, region, budget.part(max(CHUNK_SECONDS, 1e-5 * self._size)))
            self._herds[self._thread.index] = [tour]
            for herd in list(self._herds.values()):
                tour = improver.crossed(tour, herd[0], 1, budget) or tour
            yield from self._offer(improver, tour)

    def _offer(self, improver: Improver, tour: Tour) -> Iterator[Candidate]:
        length, before = improver.length(tour), math.inf if self._best is None else improver.length(self._best)
        if length <= before:
            self._best = tour
        if length < before and tour.lengths.max() < self._costs.penalty:
            yield Candidate(length + self._circuit.fixed_cost, tour.order)
