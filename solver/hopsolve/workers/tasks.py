"""What a worker process does."""

import logging
from typing import Any

from hopsolve import kinds
from hopsolve.isolation import Link
from hopsolve.plan import Plan
from hopsolve.sides import ortools
from hopsolve.solve import encode, run
from hopsolve_api.options import Options
from hopsolve_api.problems import PROBLEM_TYPES
from hopsolve_api.problems.base import Problem
from hopsolve_api.results import Encoding, Result


def warm_up(_: Link) -> None:
    logging.basicConfig(format="%(message)s")
    kinds.warm_up()
    ortools.warm_up(list(PROBLEM_TYPES))


def solve(link: Link, problem: Problem[Any], options: Options, plan: Plan, stream: bool) -> Result[Any]:
    return run(problem, options, plan, link.stop, link.send if stream else None)


def written_energy(_: Link, problem: Problem[Any]) -> Encoding:
    return encode(problem).written_out()
