"""Satisfy the most clauses of three literals, as a QUBO with one helper bit per clause.

With `s` true literals, the least of `1 - s + (pairs of true literals) + helper·(2 - s)` is 1 if s = 0, else 0.
"""

from itertools import combinations, product

import numpy as np

import hopsolve

VARIABLES, CLAUSES = 10, 70
rng = np.random.default_rng(3)
clauses = [(rng.choice(VARIABLES, 3, replace=False), rng.integers(2, size=3)) for _ in range(CLAUSES)]

# An expression is a vector over the bits and, in the last place, the constant 1.
units = np.eye(VARIABLES + CLAUSES + 1)
one, matrix = units[-1], np.zeros_like(units)
for helper, (variables, wanted) in zip(units[VARIABLES:-1], clauses, strict=True):
    literals = [units[v] if truth else one - units[v] for v, truth in zip(variables, wanted, strict=True)]
    matrix += np.outer(one, one - sum(literals)) + np.outer(helper, 2 * one - sum(literals))
    matrix += sum(np.outer(a, b) for a, b in combinations(literals, 2))
problem = hopsolve.Qubo.from_matrix(matrix[:-1, :-1] + np.diag((matrix[-1] + matrix[:, -1])[:-1]), matrix[-1, -1])


def broken(bits: np.ndarray) -> int:
    return sum((bits[variables] != wanted).all() for variables, wanted in clauses)


result = hopsolve.solve(problem, baseline=False, steps=5000)
print(f"{CLAUSES - result.objective} of {CLAUSES} clauses hold")
fewest = min(broken(np.array(bits)) for bits in product((0, 1), repeat=VARIABLES))
assert result.objective == broken(np.array(result.solution.bits)) == fewest
