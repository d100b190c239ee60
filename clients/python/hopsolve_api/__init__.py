"""Hopsolve's problems, options, results, file formats and gRPC client."""

from typing import TYPE_CHECKING, Any

from hopsolve_api.errors import InputError, ServerError
from hopsolve_api.formats import inspect_file, read, read_all, read_solution, write_plan, write_template
from hopsolve_api.jobs import Job
from hopsolve_api.options import Anneal
from hopsolve_api.problems.base import Problem, Solution
from hopsolve_api.problems.job_shop import JobShop, Schedule
from hopsolve_api.problems.linear_assignment import LinearAssignment, Matching
from hopsolve_api.problems.max_cut import Cut, MaxCut
from hopsolve_api.problems.quadratic_assignment import Placement, QuadraticAssignment
from hopsolve_api.problems.qubo import Bits, Qubo
from hopsolve_api.problems.tsp import Tour, Tsp
from hopsolve_api.replanning import replan
from hopsolve_api.results import Improvement, Result
from hopsolve_api.shop_time import ShopCalendar
from hopsolve_api.version import __version__

if TYPE_CHECKING:
    from hopsolve_api.client import AsyncClient, Client

__all__ = [
    "Anneal", "AsyncClient", "Bits", "Client", "Cut", "Improvement", "InputError", "Job", "JobShop",
    "LinearAssignment", "Matching", "MaxCut", "Placement", "Problem", "QuadraticAssignment", "Qubo", "Result",
    "Schedule", "ServerError", "ShopCalendar", "Solution", "Tour", "Tsp", "__version__", "inspect_file", "read",
    "read_all", "read_solution", "replan", "write_plan", "write_template",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """Import gRPC only for those who use a client."""
    if name not in ("Client", "AsyncClient"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from hopsolve_api import client

    return getattr(client, name)
