"""Good solutions, kept apart from each other so that recombining them finds something new."""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Member(NamedTuple):
    cost: float
    state: Any
    genes: NDArray[Any]  # the distance between two members is measured on these


class Population:
    """Threads may share it. Members must differ by a distance that shrinks to 0 as the budget runs out."""

    def __init__(self, distance: Any) -> None:
        self.members: list[Member] = []  # the best first; replaced, never changed in place
        self.distance = distance
        self._spread: float | None = None  # the mean distance when it first filled up
        self._lock = threading.Lock()

    def add(self, member: Member, capacity: int, apart: float) -> None:
        """Of two members nearer than `apart` times the first spread, only the better stays."""
        with self._lock:
            members = self.members
            if members:
                distances = self.distance(np.array([other.genes for other in members]), member.genes)
                if self._spread is None and len(members) + 1 >= capacity:
                    self._spread = float(distances.mean())
                near = distances <= apart * (self._spread or 0)
                if any(other.cost < member.cost for other, close in zip(members, near, strict=True) if close):
                    return
                members = [other for other, close in zip(members, near, strict=True) if not close]
            self.members = sorted([member, *members], key=lambda kept: kept.cost)[:capacity]

    def parents(self, rng: np.random.Generator) -> tuple[Member, Member]:
        """Pick two, leaning towards the better. With one member, it is both."""
        members = self.members
        first, second = (int(len(members) * draw**1.3) for draw in rng.random(2).tolist())
        return members[first], members[second - (first == second)]
