"""Route across a network as a QUBO: one bit per link, and a penalty at each node whose flow does not balance."""

import numpy as np

import hopsolve

LINKS = {
    ("a", "b"): 2, ("a", "c"): 5, ("b", "c"): 1, ("b", "d"): 6, ("c", "d"): 2,
    ("c", "e"): 7, ("d", "e"): 1, ("d", "f"): 6, ("e", "f"): 3, ("e", "b"): 1,
}  # fmt: skip
NODES, SOURCE, SINK = "abcdef", "a", "f"

leaves = np.array([[(node == origin) - (node == end) for origin, end in LINKS] for node in NODES])
supply = np.array([(node == SOURCE) - (node == SINK) for node in NODES])
penalty = sum(LINKS.values())
# cost·x + penalty·|leaves·x - supply|², where x² = x puts the linear part on the diagonal
matrix = penalty * leaves.T @ leaves + np.diag(list(LINKS.values()) - 2 * penalty * supply @ leaves)
problem = hopsolve.Qubo.from_matrix(matrix, penalty * supply @ supply, labels=LINKS)

result = hopsolve.solve(problem, baseline=False, steps=5000)
route = [link for link, used in result.solution.by_label().items() if used]
print(f"{route}, length {result.objective}")
assert route == [("a", "b"), ("b", "c"), ("c", "d"), ("d", "e"), ("e", "f")]
assert result.objective == 9
