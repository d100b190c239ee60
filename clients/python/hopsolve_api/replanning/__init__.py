"""Re-plans a job shop from an earlier plan, after the shop has changed and time has passed."""

from datetime import date
from typing import Any

from hopsolve_api.formats.reading import Note, log_note
from hopsolve_api.formats.source import FilePath
from hopsolve_api.problems.job_shop import JobShop, Schedule
from hopsolve_api.results import Result

EarlierPlan = FilePath | Result[Any] | tuple[JobShop, Schedule] | Schedule


def replan(
    problem: JobShop,
    previous: EarlierPlan,
    now: date | str | float | None = None,
    *,
    move_cost: float | None = None,
    on_note: Note | None = None,
) -> JobShop:
    """Return the shop with `previous` and `now` set from an earlier plan, ready to be solved.

    The plan is a file, the result of a solve, or the earlier shop with its schedule. A schedule alone will do if the
    shop has no dates. Operations are matched by the names of their jobs and steps, and times by their dates.

    What the plan began before `now` stays, unless it cannot have happened in the shop as it is now. `now` is a date or
    a number, by default the shop's own. `on_note` gets a sentence for each decision. By default these are logged.
    """
    from hopsolve_api.replanning import fitting  # which loads the readers

    return fitting.replanned(problem, previous, now, move_cost, on_note or log_note)
