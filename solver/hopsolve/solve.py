"""The one path of every solve, whether from the library, the server or the command line."""

import threading
from time import perf_counter
from typing import Any, Unpack

from hopsolve import kinds, machine
from hopsolve.kinds.base import Infeasible
from hopsolve.network.gpu import card as gpu
from hopsolve.network.quadratic_energy import QuadraticEnergy
from hopsolve.plan import Plan
from hopsolve.sides import hopfield, judge
from hopsolve.sides.ortools import BaselineSide
from hopsolve.sides.scoreboard import Listener
from hopsolve_api.errors import InputError
from hopsolve_api.kinds import require_problem
from hopsolve_api.options import OptionArguments, Options
from hopsolve_api.problems.base import Problem, S
from hopsolve_api.results import Result, Run
from hopsolve_api.version import __version__


def solve(
    problem: Problem[S],
    *,
    on_improvement: Listener | None = None,
    cancel: threading.Event | None = None,
    **options: Unpack[OptionArguments],
) -> Result[S]:
    """Solve a problem with a Hopfield network, with OR-Tools beside it unless `baseline=False`.

    `on_improvement` gets each side's new best solutions, perhaps on another thread. Setting `cancel` ends
    the solve with the best so far. Bad input raises `InputError`.
    """
    checked = Options.of(options)
    if cancel is None:
        cancel = threading.Event()
    return run(problem, checked, Plan.of(problem, checked), cancel, on_improvement)


def run(
    problem: Problem[S], options: Options, plan: Plan, cancel: threading.Event, listener: Listener | None
) -> Result[S]:
    began = perf_counter()
    if options.initial is not None:
        checked_initial(problem, options)
    card = _gpu(options, plan)
    theirs = None
    if options.baseline:
        with BaselineSide(problem, options, plan, listener) as baseline:
            model_type = kinds.KINDS[problem.kind].model_type(problem)  # loads while the baseline's process does
            baseline.wait_until_warm(cancel)
            setup_seconds = perf_counter() - began
            if not plan.take_turns:
                baseline.start(cancel)
            ours = hopfield.run(model_type, problem, options, plan, card, cancel, listener)
            if plan.take_turns:
                baseline.start(cancel)
            theirs = baseline.result()
        theirs = judge.without_false_claims(theirs, ours, problem.maximizing, problem.rounding)
        history = sorted(ours.history + baseline.history, key=lambda entry: entry.seconds)
    else:
        model_type = kinds.KINDS[problem.kind].model_type(problem)
        setup_seconds = perf_counter() - began
        ours = hopfield.run(model_type, problem, options, plan, card, cancel, listener)
        history = ours.history
    return Result(
        status=ours.status,
        reason=ours.reason,
        stopped_by=ours.stopped_by,
        objective=ours.objective,
        solution=ours.solution,
        bound=ours.bound,
        seconds=ours.seconds,
        network=ours.network,
        baseline=theirs,
        comparison=judge.compare(ours, theirs, problem.maximizing, problem.rounding),
        best=judge.best(ours, theirs, problem.maximizing, problem.rounding),
        history=history,
        run=describe_run(problem, options, plan, setup_seconds),
    ).about(problem)


def describe_run(problem: Problem[Any], options: Options, plan: Plan, setup_seconds: float) -> Run:
    return Run(
        name=problem.name,
        kind=problem.kind,
        hash=problem.digest(),
        version=__version__,
        processor=machine.processor(),
        seed=options.seed,
        threads=plan.threads,
        time_limit=plan.time_limit,
        steps=options.steps,
        queue_seconds=0.0,
        setup_seconds=setup_seconds,
    )


def encode(problem: Problem[Any]) -> QuadraticEnergy:
    """Return the Hopfield energy that the solver relaxes for a problem, with its constraints."""
    require_problem(problem)
    try:
        return kinds.KINDS[problem.kind].model_type(problem).energy(problem)
    except Infeasible as proof:
        raise InputError(f"the problem has no solution to encode: {proof}") from None


def checked_initial(problem: Problem[Any], options: Options) -> float:
    try:
        return problem.check(options.initial)
    except InputError as error:
        raise InputError(f"initial: {error}") from None


def _gpu(options: Options, plan: Plan) -> gpu.Card | None:
    if options.device == "gpu":
        gpu.require()
    if not plan.wants_gpu:
        return None
    card = gpu.find()
    return card if isinstance(card, gpu.Card) else None
