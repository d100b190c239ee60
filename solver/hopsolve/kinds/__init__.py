"""The table of problem kinds. Each has a folder of its name, whose files docs/architecture.md lists."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from hopsolve.baseline.run import BaselineRun, Claim
from hopsolve.kinds.base import Model
from hopsolve.kinds.job_shop.effort import effort as job_shop_effort
from hopsolve.kinds.linear_assignment.effort import effort as linear_assignment_effort
from hopsolve.kinds.max_cut.effort import effort as max_cut_effort
from hopsolve.kinds.quadratic_assignment.effort import effort as quadratic_assignment_effort
from hopsolve.kinds.qubo.effort import effort as qubo_effort
from hopsolve.kinds.tsp.effort import effort as tsp_effort
from hopsolve.search.effort import Effort
from hopsolve_api.problems.base import Problem


@dataclass(frozen=True)
class Variant:
    """Some problems of a kind have a model of their own, whose kernels the others need not load."""

    applies: Callable[[Any], bool]
    model: str


@dataclass(frozen=True)
class Kind:
    """The solver's parts for one kind. Those given by name load on first use, as they need Numba or OR-Tools."""

    effort: Callable[[Any], Effort]
    model: str  # its subclass of `Model`
    baseline: str  # a function of the problem and a `BaselineRun`, which only the OR-Tools child process loads
    baseline_solver: str  # as results name it
    variants: tuple[Variant, ...] = ()

    @property
    def models(self) -> list[str]:
        return [self.model, *(variant.model for variant in self.variants)]

    def model_type(self, problem: Problem[Any]) -> type[Model[Any, Any]]:
        """Load the kind's kernels. If they had to be compiled, compile the rest too, so that it happens once."""
        model = next((variant.model for variant in self.variants if variant.applies(problem)), self.model)
        module, _ = model.split(":")
        was_loaded = module in sys.modules
        model_type: type[Model[Any, Any]] = resolve_name(model)
        if not was_loaded:
            from hopsolve.compiled.kernel_cache import first_use

            if first_use.saved:
                warm_up()
        return model_type

    def baseline_function(self) -> Callable[[Any, BaselineRun], Claim]:
        function: Callable[[Any, BaselineRun], Claim] = resolve_name(self.baseline)
        return function


KINDS = {
    "tsp": Kind(
        effort=tsp_effort,
        model="hopsolve.kinds.tsp.model:TspModel",
        baseline="hopsolve.kinds.tsp.baseline:solve",
        baseline_solver="routing",
    ),
    "max_cut": Kind(
        effort=max_cut_effort,
        model="hopsolve.kinds.max_cut.model:MaxCutModel",
        baseline="hopsolve.kinds.max_cut.baseline:solve",
        baseline_solver="cp_sat",
    ),
    "qubo": Kind(
        effort=qubo_effort,
        model="hopsolve.kinds.qubo.model:QuboModel",
        baseline="hopsolve.kinds.qubo.baseline:solve",
        baseline_solver="cp_sat",
    ),
    "job_shop": Kind(
        effort=job_shop_effort,
        model="hopsolve.kinds.job_shop.model:JobShopModel",
        baseline="hopsolve.kinds.job_shop.baseline:solve",
        baseline_solver="cp_sat",
        variants=(Variant(lambda shop: shop.has_rules, "hopsolve.kinds.job_shop.ruled.model:RuledShopModel"),),
    ),
    "linear_assignment": Kind(
        effort=linear_assignment_effort,
        model="hopsolve.kinds.linear_assignment.model:AssignmentModel",
        baseline="hopsolve.kinds.linear_assignment.baseline:solve",
        baseline_solver="linear_sum_assignment",
    ),
    "quadratic_assignment": Kind(
        effort=quadratic_assignment_effort,
        model="hopsolve.kinds.quadratic_assignment.model:PlacementModel",
        baseline="hopsolve.kinds.quadratic_assignment.baseline:solve",
        baseline_solver="cp_sat",
    ),
}


def effort(problem: Problem[Any]) -> Effort:
    return KINDS[problem.kind].effort(problem)


def warm_up() -> None:
    """Load every kernel, compiling those that the cache lacks."""
    for kind in KINDS.values():
        for model in kind.models:
            resolve_name(model)
