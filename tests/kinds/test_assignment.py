import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import hopsolve
from hopsolve import LinearAssignment, QuadraticAssignment
from hopsolve.kinds.linear_assignment import auction
from hopsolve.kinds.quadratic_assignment import polish
from hopsolve.kinds.quadratic_assignment.encode import Square
from hopsolve.network.noise import new_stream
from tests import oracles

COSTS = {
    "uniform": lambda rng, shape: rng.normal(size=shape),
    "distances": lambda rng, shape: cdist(rng.random((shape[0], 2)), rng.random((shape[1], 2))),
    "products": lambda rng, shape: np.outer(np.arange(shape[0]), np.arange(shape[1])) * 1.0,
    "tied": lambda rng, shape: rng.integers(3, size=shape) * 1.0,
    "wild": lambda rng, shape: np.where(rng.random(shape) < 0.5, 1e18, 10 ** rng.uniform(-9, 6, shape)),
}


def scipys(problem):
    costs = oracles.dense_costs(problem)
    allowed, signed = np.isfinite(costs), costs * (-1 if problem.maximize else 1)
    never = 4 * np.abs(costs[allowed]).sum() + 1 if problem.partial else np.inf
    try:
        chosen = costs[linear_sum_assignment(np.where(allowed, signed, never))]
    except ValueError:
        return None
    return chosen[np.isfinite(chosen)].sum()


@pytest.mark.parametrize("name", COSTS)
def test_linear_problems_of_every_form_agree_with_scipy(name):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        rows = int(rng.integers(1, 320))
        costs = COSTS[name](rng, (rows, rows if rng.integers(2) else int(rng.integers(1, 320))))
        costs = oracles.forbid(rng, costs, rng.choice([0.3, 0.98]))
        form = {"shape": costs.shape, "entries": oracles.listed(costs)} if seed % 4 == 0 else {"costs": costs}
        problem = LinearAssignment(**form, maximize=seed % 3 == 0, partial=seed % 5 < 2 and name != "wild")
        result, best = hopsolve.solve(problem, time_limit=60, baseline=False), scipys(problem)
        assert result.status == ("infeasible" if best is None else "optimal"), seed
        assert result.objective == (None if best is None else pytest.approx(best, rel=1e-9, abs=1e-12)), seed


@pytest.mark.parametrize("network", [True, False])
@pytest.mark.parametrize("never", [1e15, 1e20, 3.4e38, 1e100])
def test_huge_costs_that_mean_never_make_no_false_proof(never, network):
    for seed in range(100):
        rng = np.random.default_rng(seed)
        size = int(rng.choice([3, 30]))
        costs = np.where(
            rng.random((size, size)) < 0.85, np.inf, rng.integers(1, 20, (size, size)) * rng.choice([1, 0.37])
        )
        costs[np.arange(size), rng.permutation(size)] = 14
        problem = LinearAssignment(np.minimum(costs, never))
        result = hopsolve.solve(problem, time_limit=60, baseline=False, network=network)
        assert (result.status, result.objective) == ("optimal", pytest.approx(scipys(LinearAssignment(costs)))), seed


@pytest.mark.parametrize("never", [np.inf, 1e30])
@pytest.mark.parametrize("whole", [True, False])
def test_long_paths_go_through_the_auction(monkeypatch, never, whole):
    calls, lower_prices = [], auction.lower_prices
    monkeypatch.setattr(auction, "lower_prices", lambda *given: calls.append(1) or lower_prices(*given))
    for seed in range(4):
        costs = 1e4 * COSTS["distances"](np.random.default_rng(seed), (500, 500))
        costs = np.where(costs > 5000, np.inf, costs.round() if whole else costs)
        result = hopsolve.solve(LinearAssignment(np.minimum(costs, never)), steps=10**8, baseline=False)
        assert (result.status, result.objective) == (
            "optimal",
            pytest.approx(scipys(LinearAssignment(costs)), rel=1e-12),
        )
    assert calls


def test_an_infeasible_problem_names_the_rows_that_compete():
    costs = [[4, None, None], [1, 2, 3], [6, None, None]]
    result = hopsolve.solve(LinearAssignment(costs, labels=["a", "b", "c"]), baseline=False)
    assert result.reason == "rows 'a', 'c' compete for only column 0"


def test_a_solve_cut_short_claims_no_proof():
    result = hopsolve.solve(
        LinearAssignment(COSTS["distances"](np.random.default_rng(0), (600, 600))), steps=5, baseline=False
    )
    assert (result.status, result.bound, result.stopped_by) == ("feasible", None, "steps")


def test_the_tabu_search_knows_what_every_swap_changes():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        flow, distance, linear = rng.integers(-5, 20, (3, size := int(rng.integers(2, 36)), size))
        flow, distance = (matrix + matrix.T if rng.integers(2) else matrix for matrix in (flow, distance))
        square = Square(QuadraticAssignment(flow, distance, linear=linear))
        tables = polish.tables_of(square)
        search = polish.TabuSearch(tables, rng.permutation(size).astype(np.int32), new_stream(rng), 5)
        search.run(50)
        assert search.cost == square.cost(search.best())
        state = search._walk.locations
        for first, second in rng.integers(size, size=(20, 2)):
            if first < second:
                swapped = state.copy()
                swapped[[first, second]] = state[[second, first]]
                assert search._walk.changes[first, second] * tables.unit == square.cost(swapped) - square.cost(state)
