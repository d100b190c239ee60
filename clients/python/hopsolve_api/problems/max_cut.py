"""The maximum cut problem."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from hopsolve_api.errors import InputError
from hopsolve_api.problems import fields, frames
from hopsolve_api.problems.base import Problem, Solution, counted, label
from hopsolve_api.problems.fields import Labels, Table
from hopsolve_api.problems.sparse import CostLookup, Terms, nonzero_entries, split


@dataclass(frozen=True)
class Cut(Solution):
    sides: list[int]
    labels: Labels | None = None

    def by_label(self) -> dict[Hashable, int]:
        return {label(self.labels, node): side for node, side in enumerate(self.sides)}


@dataclass(frozen=True, eq=False, repr=False, init=False)
class MaxCut(Problem[Cut]):
    """Split the nodes in two so that the edges between the sides weigh the most.

    `edges` are `[i, j, weight]`. Repeated edges add up, and a self-loop is never cut.
    """

    kind = "max_cut"
    solution_type = Cut

    node_count: int
    edges: Table
    labels: Labels | None

    def __init__(
        self, node_count: int, edges: Any, *, labels: Iterable[Hashable] | None = None, name: str | None = None
    ) -> None:
        count = fields.integer(node_count, "node_count")
        self._set(
            node_count=count,
            edges=fields.entries(edges, "edges", (count, count)),
            labels=fields.labels(labels, "labels", count),
            name=name,
        )
        self._set(_listed=Terms(self.edges))

    @property
    def listed(self) -> Terms:
        return cast(Terms, self.__dict__["_listed"])

    @classmethod
    def from_networkx(cls, graph: Any, weight: str = "weight") -> Self:
        """The nodes become the labels. An edge without the attribute weighs 1; directions are ignored."""
        index = {node: at for at, node in enumerate(graph)}
        edges = [
            (index[first], index[second], fields.number(value, f"{weight} of edge {(first, second)!r}"))
            for first, second, value in graph.edges(data=weight, default=1)
        ]
        return cls(len(index), edges, labels=list(index), name=str(graph.name) or None)

    @classmethod
    def from_matrix(cls, weights: Any, *, labels: Iterable[Hashable] | None = None) -> Self:
        """Take a symmetric or triangular adjacency matrix, dense or SciPy sparse. Each edge counts once."""
        weights, labels = frames.square(weights, labels, "weights")
        count, entries = nonzero_entries(weights, "weights")
        upper = entries[entries[:, 0] < entries[:, 1]]
        lower = entries[entries[:, 0] > entries[:, 1]][:, [1, 0, 2]]
        if len(upper) and len(lower):
            above, below = (CostLookup(half, "weights", count) for half in (upper, lower))
            rows, columns, _ = split(np.vstack([upper, lower]))
            differ = ~np.isclose(above(rows, columns), below(rows, columns), rtol=1e-12, atol=0)
            if differ.any():
                i, j = rows[differ.argmax()], columns[differ.argmax()]
                raise InputError(
                    f"weights[{i}][{j}] differs from weights[{j}][{i}]; give a symmetric or triangular matrix"
                )
        return cls(count, upper if len(upper) else lower, labels=labels)

    @property
    def maximizing(self) -> bool:
        return True

    def describe(self) -> str:
        return f"max-cut, {counted(self.node_count, 'node')}, {counted(len(self.edges), 'edge')}, maximising the cut"

    def _score(self, solution: Cut) -> float:
        sides = fields.indices(solution.sides, "sides", self.node_count, 2).astype(np.int8)
        return self.listed.total(sides.take(self.listed.first) != sides.take(self.listed.second))
