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
    ShopCalendar,
    Solution,
    Tour,
    Tsp,
    __version__,
    inspect_file,
    read,
    read_all,
    read_solution,
    replan,
    write_plan,
    write_template,
)  # fmt: skip

__all__ = [
    "Anneal", "Bits", "Cut", "Improvement", "InputError", "JobShop", "LinearAssignment", "Matching", "MaxCut",
    "Placement", "Problem", "QuadraticAssignment", "Qubo", "Result", "Schedule", "ShopCalendar", "Solution", "Tour",
    "Tsp", "__version__", "encode", "inspect_file", "read", "read_all", "read_solution", "replan", "solve",
    "write_plan", "write_template",
]  # fmt: skip
