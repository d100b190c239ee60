"""Hopsolve as a dimod sampler. Needs the `dimod` extra."""

from typing import Any

import dimod
import numpy as np

from hopsolve import kinds
from hopsolve.solve import solve
from hopsolve_api import Qubo
from hopsolve_api.options import Options
from hopsolve_api.problems.fields import integer


class HopsolveSampler(dimod.Sampler):  # type: ignore[misc]
    """Each read is the answer of one solve, so reads are low-energy states, not Boltzmann samples."""

    @property
    def parameters(self) -> dict[str, list[str]]:
        return {name: [] for name in ("num_reads", "time_limit", "steps", "target", "seed", "threads", "device")}

    @property
    def properties(self) -> dict[str, Any]:
        return {}

    def sample(self, bqm: Any, **parameters: Any) -> Any:
        """`time_limit` is for all reads together. Without a `seed`, each call takes a new one."""
        given = {name: value for name, value in self.remove_unknown_kwargs(**parameters).items() if value is not None}
        reads = integer(given.pop("num_reads", 1), "num_reads")
        options = Options.of(given)
        variables = list(bqm.variables)
        bits = np.zeros((reads, len(variables)), np.int8)
        if variables:
            problem = _qubo(bqm, variables)
            effort = kinds.effort(problem)
            if options.time_limit is not None or options.steps is None:
                given["time_limit"] = max((options.time_limit or effort.default) / reads, 1.1 * effort.minimum)
            for read, seed in enumerate(np.random.default_rng(given.pop("seed", None)).integers(2**63, size=reads)):
                solution = solve(problem, baseline=False, seed=int(seed), **given).solution
                assert solution is not None
                bits[read] = solution.bits
        samples = 2 * bits - 1 if bqm.vartype is dimod.SPIN else bits
        return dimod.SampleSet.from_samples_bqm((samples, variables), bqm)


def _qubo(bqm: Any, variables: list[Any]) -> Qubo:
    binary = dimod.BinaryQuadraticModel(bqm, dtype=np.float64).change_vartype(dimod.BINARY)
    linear, quadratic, offset = binary.to_numpy_vectors(variables)
    diagonal = np.arange(len(variables))
    terms = np.vstack([np.column_stack([diagonal, diagonal, linear]), np.column_stack(quadratic)])
    return Qubo(len(variables), terms, float(offset))
