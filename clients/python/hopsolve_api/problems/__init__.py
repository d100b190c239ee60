"""The problem types, by kind."""

import inspect
from collections.abc import Mapping
from typing import Any

from hopsolve_api.errors import InputError
from hopsolve_api.problems.base import Problem
from hopsolve_api.problems.job_shop import JobShop
from hopsolve_api.problems.linear_assignment import LinearAssignment
from hopsolve_api.problems.max_cut import MaxCut
from hopsolve_api.problems.quadratic_assignment import QuadraticAssignment
from hopsolve_api.problems.qubo import Qubo
from hopsolve_api.problems.tsp import Tsp

__all__ = [
    "PROBLEM_TYPES", "JobShop", "LinearAssignment", "MaxCut", "QuadraticAssignment", "Qubo", "Tsp", "from_dict",
    "require_problem",
]  # fmt: skip

_TYPES: tuple[type[Problem[Any]], ...] = (Tsp, MaxCut, Qubo, JobShop, LinearAssignment, QuadraticAssignment)
PROBLEM_TYPES = {problem_type.kind: problem_type for problem_type in _TYPES}


def from_dict(content: Mapping[str, Any]) -> Problem[Any]:
    """Build a problem from the content of a `.json` problem file."""
    kind = content.get("kind")
    if not isinstance(kind, str) or kind not in PROBLEM_TYPES:
        found = "missing" if kind is None else repr(kind)
        raise InputError(f"kind is {found}; expected one of {', '.join(PROBLEM_TYPES)}")
    parameters = inspect.signature(PROBLEM_TYPES[kind]).parameters
    for name in content:
        if name != "kind" and name not in parameters:
            raise InputError(f"{name!r} is not a field of {kind}; its fields are {', '.join(parameters)}")
    values = {name: value for name, value in content.items() if name != "kind" and value is not None}
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in values:
            raise InputError(f"{name} is missing")
    return PROBLEM_TYPES[kind](**values)


def require_problem(value: object) -> None:
    if not isinstance(value, Problem):
        names = ", ".join(problem_type.__name__ for problem_type in _TYPES)
        raise InputError(f"expected a problem ({names}, or read(path)), not {type(value).__name__}")
