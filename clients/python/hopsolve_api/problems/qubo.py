"""Quadratic unconstrained binary optimization."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from hopsolve_api.problems import fields, frames
from hopsolve_api.problems.base import Problem, Solution, counted, label
from hopsolve_api.problems.fields import Labels, Table
from hopsolve_api.problems.sparse import Terms, nonzero_entries


@dataclass(frozen=True)
class Bits(Solution):
    bits: list[int]
    labels: Labels | None = None

    def by_label(self) -> dict[Hashable, int]:
        return {label(self.labels, variable): bit for variable, bit in enumerate(self.bits)}


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Qubo(Problem[Bits]):
    """Minimise `offset + Σ q·x[i]·x[j]` over bits `x`. Each of the `terms`, `[i, j, q]`, counts once."""

    kind = "qubo"
    solution_type = Bits

    size: int
    terms: Table
    offset: float
    labels: Labels | None

    def __init__(
        self,
        size: int,
        terms: Any,
        offset: float = 0,
        *,
        labels: Iterable[Hashable] | None = None,
        name: str | None = None,
    ) -> None:
        count = fields.integer(size, "size")
        self._set(
            size=count,
            terms=fields.entries(terms, "terms", (count, count)),
            offset=fields.number(offset, "offset"),
            labels=fields.labels(labels, "labels", count),
            name=name,
        )
        self._set(_listed=Terms(self.terms))

    @property
    def listed(self) -> Terms:
        return cast(Terms, self.__dict__["_listed"])

    @classmethod
    def from_matrix(cls, matrix: Any, offset: float = 0, *, labels: Iterable[Hashable] | None = None) -> Self:
        """Minimise `offset + xᵀQx` for any square `Q`, dense or SciPy sparse."""
        matrix, labels = frames.square(matrix, labels, "matrix")
        return cls(*nonzero_entries(matrix, "matrix"), offset, labels=labels)

    def describe(self) -> str:
        return f"QUBO, {counted(self.size, 'variable')}, {counted(len(self.terms), 'term')}, minimising"

    def _score(self, solution: Bits) -> float:
        bits = fields.indices(solution.bits, "bits", self.size, 2).astype(np.bool_)
        return self.listed.total(bits.take(self.listed.first) & bits.take(self.listed.second), self.offset)
