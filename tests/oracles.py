"""Tiny random problems of every form, and their optima by brute force, written apart from the product."""

import math
from itertools import pairwise, permutations, product

import numpy as np

from hopsolve import JobShop, LinearAssignment, MaxCut, QuadraticAssignment, Qubo, Tsp


def numbers(rng, shape, low=-9):
    """Whole, fractional, tied, tiny or huge."""
    style = rng.integers(5)
    values = rng.integers(0, 2, shape) if style == 0 else rng.integers(low, 20, shape)
    return values * (1, 1, 0.37, 1e-7, 1e6)[style] + (style == 2) * rng.random(shape)


def forbid(rng, matrix, share):
    return np.where(rng.random(matrix.shape) < share * rng.integers(2), np.inf, matrix)


def listed(matrix):
    return [[i, j, matrix[i, j]] for i, j in np.argwhere(np.isfinite(matrix))]


def random_entries(rng, size):
    count = rng.integers(0, 4 * size)
    return np.column_stack([rng.integers(size, size=(count, 2)), numbers(rng, count)])


def random_max_cut(rng, most=10):
    size = int(rng.integers(1, most + 1))
    return MaxCut(size, random_entries(rng, size))


def random_qubo(rng, most=10):
    size = int(rng.integers(1, most + 1))
    return Qubo(size, random_entries(rng, size), int(rng.integers(-5, 5)))


def random_tsp(rng, most=7, least=1):
    size, source = int(rng.integers(least, most + 1)), rng.integers(6)
    if source == 0:
        metric = rng.choice([None, "EUC_2D", "CEIL_2D", "MAN_2D", "MAX_2D", "ATT", "GEO", "EUC_3D", "MAN_3D"])
        form = {
            "points": rng.integers(0, rng.choice([3, 60]), (size, 3 if "3" in str(metric) else 2)),
            "metric": metric,
        }
    elif source == 1:
        form = {"lat_lon": rng.uniform((-80, 170), (80, 190), (size, 2))}
    else:
        matrix = forbid(rng, numbers(rng, (size, size)), 0.25)
        if rng.integers(2):
            matrix = np.triu(matrix) + np.triu(matrix, 1).T
        form = {"arcs": listed(matrix), "node_count": size} if source == 2 else {"matrix": matrix}
    ends = rng.permutation(size).tolist()
    form["closed"] = bool(rng.integers(2))
    if rng.integers(2):
        form["start"] = ends[0]
    if rng.integers(2) and not form["closed"]:
        form["end"] = ends[-1]
    if size > 1 and rng.integers(3) == 0:
        form["fixed_edges"] = [rng.choice(size, 2, replace=False) for _ in range(rng.integers(1, 4))]
    return Tsp(**form)


def random_job_shop(rng, most=7):
    unit, jobs = rng.choice([1, 1, 0.1, math.pi, 1000]), []
    lengths = np.bincount(rng.integers(3, size=rng.integers(1, most + 1)))
    for length in lengths[lengths > 0]:
        operations = [rng.choice(3, 1 + (rng.random() < 0.25), replace=False) for _ in range(length)]
        jobs.append([[[int(m), unit * int(rng.integers(0, 9))] for m in machines] for machines in operations])
    return JobShop(jobs, release_times=unit * rng.integers(0, 8, len(jobs)) if rng.integers(2) else None)


def random_linear_assignment(rng, most=5):
    costs = forbid(rng, numbers(rng, rng.integers(1, most + 1, 2)), rng.choice([0.3, 0.7]))
    form = {"costs": costs} if rng.integers(2) else {"shape": costs.shape, "entries": listed(costs)}
    return LinearAssignment(**form, maximize=bool(rng.integers(2)), partial=bool(rng.integers(2)))


def random_quadratic_assignment(rng, most=6):
    locations = int(rng.integers(1, most + 1))
    facilities = int(rng.integers(1, locations + 1)) if rng.integers(2) else locations
    flow, distance = numbers(rng, (facilities,) * 2), numbers(rng, (locations,) * 2)
    flow, distance = (matrix + matrix.T if rng.integers(2) else matrix for matrix in (flow, distance))
    held = rng.integers(facilities + 1) * (rng.integers(3) == 0)
    fixed = np.column_stack([rng.permutation(facilities)[:held], rng.permutation(locations)[:held]])
    linear = forbid(rng, numbers(rng, (facilities, locations)), 0.3) if rng.integers(2) else None
    return QuadraticAssignment(flow, distance, linear=linear, fixed=fixed)


RANDOM = {
    "max_cut": random_max_cut,
    "qubo": random_qubo,
    "tsp": random_tsp,
    "job_shop": random_job_shop,
    "linear_assignment": random_linear_assignment,
    "quadratic_assignment": random_quadratic_assignment,
}


def _all_bits(count):
    return np.arange(2**count)[:, None] >> np.arange(count) & 1


def _cuts(problem):
    sides, (i, j) = _all_bits(problem.node_count), problem.edges[:, :2].T.astype(int)
    return [math.fsum(problem.edges[cut, 2]) for cut in sides[:, i] != sides[:, j]]


def _qubo_values(problem):
    bits, (i, j) = _all_bits(problem.size), problem.terms[:, :2].T.astype(int)
    return [math.fsum([problem.offset, *problem.terms[on == 1, 2]]) for on in bits[:, i] * bits[:, j]]


def _tour_lengths(problem):
    cities = np.arange(problem.node_count)
    costs = problem.costs(cities[:, None], cities[None]).tolist()
    for tour in permutations(range(problem.node_count)):
        legs = list(pairwise(tour + tour[:1] if problem.closed and len(tour) > 1 else tour))
        usable = set(legs) | ({(b, a) for a, b in legs} if problem.symmetric else set())
        ends_fit = problem.start in (None, tour[0]) and problem.end in (None, tour[-1])
        if ends_fit and all(tuple(edge) in usable for edge in problem.fixed_edges.tolist()):
            yield math.fsum(costs[a][b] for a, b in legs)


def _makespans(problem):
    releases = [0] * len(problem.jobs) if problem.release_times is None else problem.release_times.tolist()
    for turns in set(permutations([j for j, job in enumerate(problem.jobs) for _ in job])):
        for choices in product(*(product(*job) for job in problem.jobs)):
            ready, free, upcoming = list(releases), {}, [iter(job) for job in choices]
            for job in turns:
                machine, duration = next(upcoming[job])
                if duration:
                    ready[job] = free[machine] = max(ready[job], free.get(machine, 0)) + duration
            yield max(ready)


def dense_costs(problem):
    costs = np.full(problem.shape, np.inf)
    rows, columns, values = problem.allowed()
    costs[rows, columns] = values
    return costs


def _matching_costs(problem):
    costs = dense_costs(problem)
    costs = costs.T if len(costs) > costs.shape[1] else costs
    chosen = [costs[range(len(costs)), pick] for pick in permutations(range(costs.shape[1]), len(costs))]
    needed = max(np.isfinite(values).sum() for values in chosen) if problem.partial else len(costs)
    return [math.fsum(values[np.isfinite(values)]) for values in chosen if np.isfinite(values).sum() == needed]


def _placement_costs(problem):
    count = len(problem.flow)
    for at in permutations(range(len(problem.distance)), count):
        if all(at[facility] == location for facility, location in problem.fixed):
            linear = [] if problem.linear is None else problem.linear[range(count), at]
            yield math.fsum(np.append(problem.flow * problem.distance[np.ix_(at, at)], linear).tolist())


_VALUES = {
    "max_cut": _cuts,
    "qubo": _qubo_values,
    "tsp": _tour_lengths,
    "job_shop": _makespans,
    "linear_assignment": _matching_costs,
    "quadratic_assignment": _placement_costs,
}


def optimum(problem):
    """None if there is no solution. Sums of costs are exact, and rounded once."""
    values = [value for value in _VALUES[problem.kind](problem) if math.isfinite(value)]
    return (max if problem.maximizing else min)(values, default=None)


def medium(kind, seed=0):
    """A problem too large for any proof to come soon."""
    rng = np.random.default_rng(seed)
    entries = np.column_stack([rng.integers(150, size=(900, 2)), rng.integers(-9, 10, 900)])
    makers = {
        "max_cut": lambda: MaxCut(150, entries),
        "qubo": lambda: Qubo(150, entries),
        "tsp": lambda: Tsp(points=rng.random((300, 2))),
        "job_shop": lambda: JobShop(
            [[[int(m), int(rng.integers(1, 99))] for m in rng.permutation(12)] for _ in range(12)]
        ),
        "linear_assignment": lambda: LinearAssignment(rng.random((300, 300))),
        "quadratic_assignment": lambda: QuadraticAssignment(*rng.integers(0, 20, (2, 25, 25))),
    }
    return makers[kind]()
