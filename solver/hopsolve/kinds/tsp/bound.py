"""Proven lower bounds on a tour, valid over all edges."""

from typing import NamedTuple

import numpy as np

from hopsolve.kinds.tsp.circuit import Circuit
from hopsolve.kinds.tsp.costs import Costs, edge_cost, edge_costs, leg_cost
from hopsolve.network.budget import Budget
from hopsolve.network.driver import CHUNK_SECONDS
from hopsolve.network.jit import F64, I32, F64x2, I32x2, kernel, loop_kernel, u32, u64
from hopsolve_api.problems import metrics

MOST_ENUMERATED = 12  # cities


class _Prim(NamedTuple):
    """The nodes outside the tree come first. A node's key and parent are its cheapest way into the tree."""

    nodes: I32
    keys: F64
    parents: I32


@loop_kernel
def _grow(costs: Costs, prices: F64, prim: _Prim, outside: int, steps: int) -> None:
    nodes, keys, parents = prim
    for newest in range(outside, max(outside - steps, 0), -1):
        added, least, best = nodes[newest], np.inf, u64(0)
        for at in range(u64(newest)):
            key = edge_cost(costs, added, nodes[at]) - prices[added] - prices[u32(nodes[at])]
            if key < keys[at]:
                keys[at], parents[at] = key, added
            if keys[at] < least:
                least, best = keys[at], at
        last = newest - 1
        nodes[best], nodes[last] = nodes[last], nodes[best]
        keys[best], keys[last] = keys[last], keys[best]
        parents[best], parents[last] = parents[last], parents[best]


def pair_seconds(circuit: Circuit) -> float:
    """The nominal cost of looking at one edge."""
    slow = circuit.problem.arcs is not None or circuit.costs.formula in (metrics.GREAT_CIRCLE, metrics.GEOGRAPHIC)
    return 5e-8 if slow else 6e-9


def one_tree_seconds(circuit: Circuit) -> float:
    return 1e-4 + pair_seconds(circuit) * circuit.size**2 / 2


def one_tree(circuit: Circuit, prices: F64, budget: Budget) -> tuple[float, tuple[I32, I32]] | None:
    """Held and Karp's bound and its edges, or None if the budget ends first.

    A tour is a tree on all nodes but node 0, plus two edges at node 0. Taking each node's price off its
    edges lowers every tour by the same amount, and good prices make the cheapest such tree nearly a tour.
    """
    costs, count = circuit.costs, circuit.size
    prices = np.clip(prices, -costs.penalty / 8, costs.penalty / 8)  # so that fixed edges stay the cheapest
    others = np.arange(1, count, dtype=np.int32)
    prim = _Prim(others.copy(), np.full(count - 1, np.inf), np.zeros_like(others))
    steps = 1 + int(CHUNK_SECONDS / pair_seconds(circuit) / count)
    for outside in range(count - 2, 0, -steps):
        if budget.over:
            return None
        _grow(costs, prices, prim, outside, steps)
        budget.spend(min(steps, outside) * outside * pair_seconds(circuit))
    at_zero = others[np.argsort(edge_costs(costs, np.zeros_like(others), others) - prices[1:])[:2]]
    first, second = np.append(prim.nodes[:-1], at_zero), np.append(prim.parents[:-1], np.zeros(2, np.int32))
    lengths = edge_costs(costs, first, second)
    surplus = np.bincount(np.append(first, second), minlength=count) - 2
    terms = np.concatenate([lengths[lengths > -costs.penalty], -surplus * prices, [circuit.fixed_cost]])
    rounding = 1e-13 * float(np.abs(terms).sum() + np.abs(prices).sum())
    return float(terms.sum()) - rounding, (first, second)


@kernel
def _city_costs(costs: Costs, count: int) -> F64x2:
    """A fixed arc of a split graph forbids the other ways out of its city."""
    matrix = np.empty((count, count))
    for origin in range(count):
        bound_to = costs.fixed[2 * origin + 1, 1] // 2 if costs.split else -1
        for destination in range(count):
            allowed = bound_to < 0 or bound_to == destination
            matrix[origin, destination] = leg_cost(costs, origin, destination) if allowed else np.inf
    return matrix


@kernel
def _shortest_tour(matrix: F64x2, fixed: I32x2) -> float:
    """Dynamic programming over the sets of cities that a path from city 0 has visited."""
    count = len(matrix)
    everyone, partners = (1 << count) - 1, np.zeros(count, np.int64)
    for city in range(len(fixed)):
        for partner in fixed[city]:
            partners[city] |= 1 << partner if partner >= 0 else 0
    shortest = np.full((everyone + 1, count), np.inf)
    shortest[1, 0] = 0
    for visited in range(1, everyone, 2):
        for last in range(count):
            for city in range(count * (shortest[visited, last] < np.inf)):
                # A city's visited partners must be the one before it, or city 0 if it is the last.
                grown = visited | 1 << city
                adjacent = 1 << last | (grown == everyone)
                if grown != visited and partners[city] & visited & ~adjacent == 0:
                    shortest[grown, city] = min(shortest[grown, city], shortest[visited, last] + matrix[last, city])
    best = np.inf
    for last in range(1, count):
        best = min(best, shortest[everyone, last] + matrix[last, 0])
    return best


def enumerated(circuit: Circuit) -> float:
    """The optimum of a tiny problem; `inf` if it has no tour."""
    matrix = _city_costs(circuit.costs, circuit.size >> circuit.split)
    return _shortest_tour(matrix, circuit.costs.fixed[: 0 if circuit.split else None])
