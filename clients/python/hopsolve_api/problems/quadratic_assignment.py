"""The quadratic assignment problem."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hopsolve_api.errors import InputError
from hopsolve_api.objectives import total
from hopsolve_api.problems import fields, frames
from hopsolve_api.problems.base import Problem, Solution, counted, in_order, label, named, positions
from hopsolve_api.problems.fields import Indices, Labels, Table


@dataclass(frozen=True)
class Placement(Solution):
    locations: list[int]
    labels: Labels | None = None
    location_labels: Labels | None = None

    def by_label(self) -> dict[Hashable, Hashable]:
        return {
            label(self.labels, facility): label(self.location_labels, location)
            for facility, location in enumerate(self.locations)
        }


@dataclass(frozen=True, eq=False, repr=False, init=False)
class QuadraticAssignment(Problem[Placement]):
    """Give each facility its own location: minimise `Σ flow[i,j]·distance[loc[i],loc[j]] + Σ linear[i,loc[i]]`.

    `None` or `inf` in `linear` forbids that location for that facility.
    """

    kind = "quadratic_assignment"
    solution_type = Placement

    flow: Table
    distance: Table
    linear: Table | None
    fixed: Indices
    labels: Labels | None
    location_labels: Labels | None

    def __init__(
        self,
        flow: Any,
        distance: Any,
        *,
        linear: Any = None,
        fixed: Any = None,
        labels: Iterable[Hashable] | None = None,
        location_labels: Iterable[Hashable] | None = None,
        name: str | None = None,
    ) -> None:
        flow, facilities = frames.square(flow, None, "flow")
        distance, locations = frames.square(distance, None, "distance")
        linear = frames.aligned(linear, facilities, locations, "linear")
        labels = facilities if labels is None else labels
        location_labels = locations if location_labels is None else location_labels
        flow = fields.matrix(flow, "flow", square=True)
        distance = fields.matrix(distance, "distance", square=True)
        shape = (len(flow), len(distance))
        if shape[0] > shape[1]:
            raise InputError(f"flow has {shape[0]} facilities, but distance has only {shape[1]} locations")
        if linear is not None:
            linear = fields.matrix(linear, "linear", forbidding=True)
            if linear.shape != shape:
                raise InputError(f"linear has shape {linear.shape}; expected facilities by locations, {shape}")
        fixed = fields.pairs(fixed, "fixed", shape)
        fields.require_distinct(fixed[:, 0], "fixed", "facility")
        fields.require_distinct(fixed[:, 1], "fixed", "location")
        self._set(
            flow=flow,
            distance=distance,
            linear=linear,
            fixed=fixed,
            labels=fields.labels(labels, "labels", shape[0]),
            location_labels=fields.labels(location_labels, "location_labels", shape[1]),
            name=name,
        )

    def describe(self) -> str:
        sizes = f"{counted(len(self.flow), 'facility', 'facilities')}, {counted(len(self.distance), 'location')}"
        return f"quadratic assignment, {sizes}, minimising the cost"

    def _from_labels(self, value: Any, labels: Labels) -> Any:
        if not isinstance(value, Mapping):
            return value
        return positions(self.location_labels, in_order(labels, value, "facility"), "location")

    def _score(self, solution: Placement) -> float:
        count = len(self.flow)
        locations = fields.indices(solution.locations, "locations", count, len(self.distance))
        fields.require_distinct(locations, "locations", "location", self.location_labels)
        who, where = partial(named, self.labels), partial(named, self.location_labels)
        for facility, location in self.fixed.tolist():
            if locations[facility] != location:
                raise InputError(
                    f"facility {who(facility)} is fixed at {where(location)}, not {where(locations[facility])}"
                )
        linear = np.zeros(0) if self.linear is None else self.linear[np.arange(count), locations]
        if np.isinf(linear).any():
            facility = np.isinf(linear).argmax()
            raise InputError(f"location {where(locations[facility])} is forbidden for facility {who(facility)}")
        return total(np.append(self.flow * self.distance[np.ix_(locations, locations)], linear))
