"""One folder per problem kind, named as the kind. Each holds:

- `__init__.py`: `effort(problem)` and `BASELINE_SOLVER`, without importing Numba or OR-Tools;
- `search.py`: `MODEL`, its subclass of `common.search.Model`;
- `baseline.py`: `solve(problem, run)`, which only the OR-Tools child process imports.
"""

import sys
from importlib import import_module
from typing import Any

from hopsolve.kinds.common.effort import Effort
from hopsolve.kinds.common.search import Model
from hopsolve_api.problems import PROBLEM_TYPES
from hopsolve_api.problems.base import Problem


def effort(problem: Problem[Any]) -> Effort:
    found: Effort = import_module(f"{__name__}.{problem.kind}").effort(problem)
    return found


def baseline_solver(kind: str) -> str:
    return str(import_module(f"{__name__}.{kind}").BASELINE_SOLVER)


def model_type(kind: str) -> type[Model[Any, Any]]:
    """Load a kind's kernels. If they had to be compiled, compile the rest too, so that it happens once."""
    name = f"{__name__}.{kind}.search"
    loaded = name in sys.modules
    found: type[Model[Any, Any]] = import_module(name).MODEL
    if not loaded and import_module("hopsolve.network.kernel_cache").first_use.saved:
        warm_up()
    return found


def warm_up() -> None:
    """Load every kernel, compiling those that the cache lacks."""
    for kind in PROBLEM_TYPES:
        import_module(f"{__name__}.{kind}.search")
