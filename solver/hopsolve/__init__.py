"""Combinatorial optimization by annealed Hopfield networks, with OR-Tools beside every answer."""

from hopsolve.solve import encode, solve
from hopsolve_api import (
    Anneal,
    Bits,
    Cut,
    Improvement,
    InputError,
    JobShop,
    LinearAssignment,
    Matching,
    MaxCut,
    Placement,
    Problem,
    QuadraticAssignment,
    Qubo,
    Result,
    Schedule,
    Solution,
    Tour,
    Tsp,
    __version__,
    read,
    read_all,
    read_solution,
)  # fmt: skip

__all__ = [
    "Anneal", "Bits", "Cut", "Improvement", "InputError", "JobShop", "LinearAssignment", "Matching", "MaxCut",
    "Placement", "Problem", "QuadraticAssignment", "Qubo", "Result", "Schedule", "Solution", "Tour", "Tsp",
    "__version__", "encode", "read", "read_all", "read_solution", "solve",
]  # fmt: skip
