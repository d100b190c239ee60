"""Linear and quadratic assignment."""

from statistics import median

import lap
import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial.distance import cdist

from benchmarks import peers
from benchmarks.harness import every_core, gap, header, in_a_new_process, mean_row, row, solve, timed
from hopsolve import LinearAssignment, QuadraticAssignment

COSTS = {
    "uniform": lambda rng, shape: rng.random(shape),
    "Euclidean": lambda rng, shape: cdist(rng.random((shape[0], 2)), rng.random((shape[1], 2))),
    "i·j": lambda rng, shape: np.outer(np.arange(1.0, shape[0] + 1), np.arange(1.0, shape[1] + 1)),
    "tied, 1 to 10": lambda rng, shape: rng.integers(1, 11, shape).astype(float),
}
# Each has about a million cells.
SHAPES = [
    (1000, 1000),
    (1000, 1001),
    (1001, 1000),
    (1000, 1010),
    (950, 1045),
    (700, 1400),
    (100, 10_000),
    (10_000, 100),
]


def _milliseconds(function, costs, fill=0.5):
    """The median of enough runs to fill these seconds, and the last value."""
    runs = [timed(function, costs)]
    while sum(seconds for seconds, _ in runs) < fill:
        runs.append(timed(function, costs))
    return 1e3 * median(seconds for seconds, _ in runs), runs[-1][1]


def linear(_):
    header("ms, validation included", "Hopsolve", "control", "SciPy", "lap", "the faster peer over Hopsolve")
    for name, make in COSTS.items():
        for size in (50, 1000, 2000 if name == "i·j" else 5000):  # the peers take cubic time on i·j
            costs = make(np.random.default_rng(size), (size, size))
            ours, result = _milliseconds(lambda costs: solve(LinearAssignment(costs)), costs)
            control = _milliseconds(lambda costs: solve(LinearAssignment(costs), 60, network=False), costs)[0]
            (scipy, pairs), (lapjv, _) = (_milliseconds(linear_sum_assignment, costs), _milliseconds(lap.lapjv, costs))
            assert result.status == "optimal"
            assert np.isclose(result.objective, costs[pairs].sum(), rtol=1e-9)
            row(f"{name}, n = {size}", ours, control, scipy, lapjv, min(scipy, lapjv) / ours)


def _beside_scipy(costs, **options):
    """Milliseconds of Hopsolve and SciPy, as one cell. For `partial`, SciPy pays dearly for a forbidden pair."""
    ours, result = _milliseconds(lambda costs: solve(LinearAssignment(costs, **options)), costs, 0.15)
    allowed = np.isfinite(costs)
    given = np.where(allowed, costs, costs[allowed].sum()) if options.get("partial") else costs
    maximize = options.get("maximize", False)
    scipy, pairs = _milliseconds(lambda given: linear_sum_assignment(given, maximize), given, 0.15)
    assert result.status == "optimal"
    assert np.isclose(result.objective, costs[pairs][allowed[pairs]].sum(), rtol=1e-12)
    return f"{ours:,.0f} / {scipy:,.0f}"


def _forbidding(costs, share):
    return np.where(np.random.default_rng(1).random(costs.shape) < share, np.inf, costs)


def _crowded(costs):
    """A tenth of the rows allow only a few columns, and the other way round, so no matching is full."""
    rows, columns = costs.shape
    few = min(rows, columns) // 20
    costs = costs.copy()
    costs[: rows // 10, few:] = np.inf
    costs[few:, : columns // 10] = np.inf
    return costs


def linear_shapes(_):
    header("ms, Hopsolve / SciPy", *(f"{rows:,} × {columns:,}" for rows, columns in SHAPES))
    for name, make in COSTS.items():
        tables = [make(np.random.default_rng(0), shape) for shape in SHAPES]
        row(name, *(_beside_scipy(costs) for costs in tables))
        if name in ("Euclidean", "i·j"):
            row(f"{name}, maximised", *(_beside_scipy(costs, maximize=True) for costs in tables))
            row(f"{name}, 30% forbidden", *(_beside_scipy(_forbidding(costs, 0.3)) for costs in tables))
            row(f"{name}, 95% forbidden", *(_beside_scipy(_forbidding(costs, 0.95)) for costs in tables))
            row(f"{name}, partial", *(_beside_scipy(_crowded(costs), partial=True) for costs in tables))


def sparse_problem(size=100_000):
    rng = np.random.default_rng(0)
    columns = np.column_stack([rng.permutation(size), rng.integers(size, size=(size, 9))])
    keys = np.unique(np.arange(size)[:, None] * size + columns)
    return LinearAssignment(
        shape=(size, size), entries=np.column_stack([*divmod(keys, size), rng.integers(1, 1001, len(keys))])
    )


def linear_sparse(_):
    header("100,000 rows of 10 entries", "seconds", "GiB")
    objective, bound, seconds, memory = in_a_new_process(sparse_problem, None)
    row("Hopsolve", seconds, memory)
    rows, columns, costs = sparse_problem().allowed()
    matrix = sparse.csr_array((costs, (rows.astype(np.int32), columns.astype(np.int32))))
    seconds, pairs = timed(min_weight_full_bipartite_matching, matrix)
    assert objective == bound == matrix[pairs].sum()
    row("SciPy", seconds, "")


def quadratic(data):
    gaps = {each.name: gap(each, 5) for each in data.kind("qap")}
    header("gap at 5 s, %", "Hopsolve")
    for name in [name for name in gaps if gaps[name]]:
        row(name, gaps[name])
    row(f"mean of all {len(gaps)}", sum(gaps.values()) / len(gaps))


def quadratic_large(data):
    header("mean gap, %", "Hopsolve 0.2 s", "FAQ 5 s", "1 s, 3 seeds", "control 1 s, 3 seeds", "network alone 0.5 s")
    rows = []
    with every_core() as run:
        for each in [each for each in data.kind("qap") if len(each.problem.flow) >= 50]:
            peer = each.gap(min(run(peers.restarted_faq, each.problem, 5)))
            rows.append(
                (gap(each, 0.2), peer, gap(each, 1, 3), gap(each, 1, 3, network=False), gap(each, 0.5, polish=False))
            )
    mean_row(f"{len(rows)} files with n ≥ 50", rows)


def thousand_facilities():
    rng = np.random.default_rng(0)
    places = rng.random((1000, 2))
    return QuadraticAssignment(rng.integers(0, 10, (1000, 1000)), np.rint(100 * cdist(places, places)))


def quadratic_scale(_):
    header("30 s limit", "seconds", "GiB")
    row("1,000 facilities", *in_a_new_process(thousand_facilities, 30)[2:])


TABLES = [linear, linear_shapes, linear_sparse, quadratic, quadratic_large, quadratic_scale]
