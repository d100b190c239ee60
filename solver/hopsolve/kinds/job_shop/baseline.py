"""A job shop for CP-SAT: one interval per operation and machine, none overlapping on a machine."""

from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from hopsolve.kinds.common import cp_sat
from hopsolve.kinds.common.baseline import Claim, Run
from hopsolve.kinds.job_shop.shop import Shop, Timetable, Translation
from hopsolve_api import JobShop, Schedule
from hopsolve_api.problems.fields import Indices


def _settings(shop: Shop, threads: int) -> dict[str, Any]:
    """With few workers, the default mix spends too much of its time on proofs that a large shop never gets."""
    if threads == 1 and len(shop.machines) == len(shop.job_before):
        return {"linearization_level": 0}
    return {"use_lns_only": "true"} if 2 <= threads <= 3 and len(shop.job_before) >= 300 else {}


def solve(problem: JobShop, run: Run) -> Claim:
    run.require_memory(20_000 * len(problem.operations.machines))
    translation = Translation(problem, longest=2.0**40)
    shop, count = translation.shop, len(translation.shop.job_before)
    horizon = int(shop.durations.sum() + shop.releases.max(initial=0))
    model = cp_model.CpModel()
    starts = [model.new_int_var(0, horizon, "") for _ in range(count)]
    makespan = model.new_int_var(0, horizon, "")
    on_machine: list[list[Any]] = [[] for _ in range(shop.machine_count)]
    takers = np.full(len(shop.machines), -1)  # the variable that says whether a choice is taken
    for job, release in enumerate(shop.releases.tolist()):
        ready = release
        for operation in range(shop.job_starts[job], shop.job_starts[job + 1]):
            start, choices = starts[operation], range(*shop.choice_starts[operation : operation + 2])
            durations = shop.durations[choices].tolist()
            model.add(start >= ready)
            if len(choices) == 1:
                on_machine[shop.machines[choices[0]]].append(model.new_fixed_size_interval_var(start, durations[0], ""))
                ready = start + durations[0]
                continue
            taken = [model.new_bool_var("") for _ in choices]
            takers[choices] = [variable.index for variable in taken]
            length = model.new_int_var_from_domain(cp_model.Domain.from_values(durations), "")
            ready = model.new_int_var(0, horizon, "")
            model.new_interval_var(start, length, ready, "")
            model.add_exactly_one(taken)
            for choice, duration, variable in zip(choices, durations, taken, strict=True):
                model.add(length == duration).only_enforce_if(variable)
                interval = model.new_optional_fixed_size_interval_var(start, duration, variable, "")
                on_machine[shop.machines[choice]].append(interval)
        model.add(makespan >= ready)
    for intervals in on_machine:
        model.add_no_overlap(intervals)
    model.minimize(makespan)

    def extract(values: Indices) -> Schedule:
        return translation.schedule(Timetable(values[:count], np.flatnonzero((takers < 0) | (values[takers] == 1))))

    settings = _settings(shop, run.request.threads)
    objective = cp_sat.Objective(translation.scale, translation.exact, offset=translation.origin)
    return cp_sat.search(model, run, objective, extract, settings)
