"""Finds the schedule that bounds a written-out energy, and around which a large one is built."""

import numpy as np

from hopsolve.kinds.base import Model, SearchThread
from hopsolve.network.driver import Annealer
from hopsolve.search.budget import CALL_SECONDS, Budget
from hopsolve.search.candidate import Candidate
from hopsolve_api import JobShop, Schedule
from hopsolve_api.options import Options

_MOST_SECONDS = 0.3  # nominal, so that the energy is the same on every run


def known_candidate(model: Model[JobShop, Schedule], options: Options) -> Candidate:
    """Return the proven optimum, or else construct and polish until a timetable is valid or the work is used up."""
    if model.proven is not None:
        return model.proven
    rng = np.random.default_rng(options.seed)
    search = model.search(SearchThread(0, 1, rng, Annealer(rng), options))
    budget = Budget(work=_MOST_SECONDS)
    best = search.construct(budget)
    start = best
    while True:
        for candidate in (start, *search.polish(start, budget)):
            if candidate.beats(best, maximizing=False):
                best = candidate
        budget.spend(CALL_SECONDS)
        if best.is_valid or budget.over:
            return best
        start = search.construct(budget)
