"""A solution as a search holds it, valid or not."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from hopsolve_api.objectives import better


class Candidate(NamedTuple):
    """A solution in the search's own form. Its state must not change afterwards."""

    objective: float  # with no penalty for the rules that it breaks
    state: Any
    violation: float = 0  # how far it is from valid, in the kind's own unit. Only 0 is ever returned as an answer
    guided: bool = False  # the network had help, from polished solutions or exact reductions
    optimal: bool = False  # proven so
    siblings: Sequence[Any] = ()  # other states of the same anneal, the best first, for the polish
    tiebreak: float = 0  # between equal objectives, the lower wins

    @property
    def is_valid(self) -> bool:
        return self.violation == 0

    def beats(self, other: "Candidate | None", maximizing: bool) -> bool:
        """The candidate that is nearer to valid wins, and between equally near ones the objective decides."""
        if other is None:
            return True
        if self.violation != other.violation:
            return self.violation < other.violation
        if self.objective == other.objective:
            return self.tiebreak < other.tiebreak
        return better(self.objective, other.objective, maximizing)
