"""Other solvers, each at its best settings. Building their input is not on their clock."""

from time import perf_counter

import numpy as np


def simulated_annealing(problem, seconds, seed):
    """dwave-samplers. One long anneal beats many short ones, so the sweeps are set to fill the time."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    ends = problem.edges[:, :2].T.astype(int)
    model = dimod.BQM.from_numpy_vectors(np.zeros(problem.node_count), (*ends, problem.edges[:, 2]), 0, "SPIN")

    def run(sweeps):
        samples = SimulatedAnnealingSampler().sample(model, num_sweeps=sweeps, seed=seed)
        return samples, samples.info["timing"]["sampling_ns"] / 1e9

    sweeps, fixed = 50, run(1)[1]
    while (spent := run(sweeps)[1] - fixed) < seconds / 12:
        sweeps *= 2
    samples, spent = run(int(sweeps * seconds / spent))
    return problem.check([int(samples.first.sample[node] > 0) for node in range(problem.node_count)]), spent


def fast_tsp(problem, seconds, _):
    """It takes 16-bit costs. Long edges, which no good tour has, are capped so that short ones keep detail."""
    import fast_tsp

    cities = np.arange(problem.node_count)
    matrix = np.vstack([problem.costs(rows[:, None], cities[None]) for rows in np.array_split(cities, 20)])
    matrix *= min(1, 65_535 / (matrix.max() / 3))
    return problem.check(fast_tsp.find_tour(np.minimum(np.rint(matrix), 65_535).astype(np.uint16), seconds))


def restarted_faq(problem, seconds, seed):
    """SciPy's Fast Approximate QAP from random starts."""
    from scipy.optimize import quadratic_assignment
    from threadpoolctl import threadpool_limits

    options, best = {"P0": "randomized", "rng": np.random.default_rng(seed)}, np.inf
    end = perf_counter() + seconds
    with threadpool_limits(1):
        while perf_counter() < end:
            best = min(best, quadratic_assignment(problem.flow, problem.distance, options=options).fun)
    return best
