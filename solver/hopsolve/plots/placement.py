"""A quadratic assignment: facilities at their locations, joined by their flows."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from hopsolve.plots import layout
from hopsolve.plots.drawing import Drawing
from hopsolve.plots.names import MOST_NAMED_POINTS, name_points
from hopsolve.plots.style import INK, MUTED, dots, frame, lines, scaled
from hopsolve.plots.words import shortened
from hopsolve_api import Placement, QuadraticAssignment
from hopsolve_api.problems.base import label
from hopsolve_api.problems.fields import Table

MOST_FLOWS = 150


class PlacementDrawing(Drawing):
    quantity = "cost"

    def __init__(self, problem: QuadraticAssignment, solutions: Sequence[Placement]) -> None:
        self.problem, count = problem, len(problem.distance)
        positions = layout.map_of_matrix(problem.distance)
        self.positions = layout.ring(np.arange(count)) if positions is None else positions
        flows = np.triu(abs(problem.flow) + abs(problem.flow).T, 1).ravel()
        present = np.flatnonzero(flows)
        shown = min(len(present), MOST_FLOWS, max(15, 2 * len(problem.flow)))
        heaviest = present[np.argpartition(-flows[present], shown - 1)[:shown]] if shown else present
        self.links = np.column_stack(np.divmod(heaviest, len(problem.flow)))
        self.strengths = flows[heaviest] / (flows.max() or 1)
        notes = [
            "Locations stand on a ring in order." if positions is None else "Distances on the page are approximate.",
            "Lines are the flows." if shown == len(present) else f"Lines are the {shown} heaviest flows.",
        ]
        if len(problem.flow) < count:
            notes.append("Hollow locations are spare.")
        if len(problem.fixed):
            notes.append("Squares are fixed.")
        if solutions[0].locations != solutions[-1].locations:
            notes.append("Rings mark facilities that the other side puts elsewhere.")
        self.caption = " ".join(notes)

    def draw(self, axes: Axes, solution: Placement, other: Placement | None, colour: str) -> None:
        locations, count = np.array(solution.locations), len(self.positions)
        places = self.positions[locations]
        curves = _bowed(places[self.links])
        widths = scaled(len(self.links), 2, 1, 6) * (0.2 + 0.8 * self.strengths)
        lines(axes, curves, "flows", color=colour, alpha=0.6, linewidths=widths, capstyle="round")
        size = scaled(count, 5.5, 2, 12)
        spare = np.delete(self.positions, locations, axis=0)
        dots(axes, spare, "spare", size, MUTED, markerfacecolor="white", markeredgewidth=1)
        dots(axes, places, "facilities", size, INK)
        dots(axes, places[self.problem.fixed[:, 0]], "fixed", size, INK, marker="s")
        if other is not None:
            moved = places[locations != other.locations]
            dots(axes, moved, "differences", 1.6 * size, INK, markerfacecolor="none", markeredgewidth=0.6)
        if len(locations) <= MOST_NAMED_POINTS:
            self._name(axes, solution.locations, 0.8 * size + 2)
        frame(axes, np.vstack([self.positions, curves.reshape(-1, 2)]), margin=0.08)
        axes.set_axis_off()

    def _name(self, axes: Axes, locations: list[int], clearance: float) -> None:
        names = {at: str(label(self.problem.labels, facility)) for facility, at in enumerate(locations)}
        sites = self.problem.location_labels
        if sites is not None:
            names = {at: f"{shortened(name, 14)} @ {shortened(str(sites[at]), 14)}" for at, name in names.items()}
            if len(sites) <= MOST_NAMED_POINTS:
                names |= {at: f"@ {site}" for at, site in enumerate(sites) if at not in names}
        name_points(axes, self.positions[list(names)], names.values(), clearance, 31)


def _bowed(segments: Table) -> Table:
    """Bend the segments, so that flows along a row of locations do not hide each other."""
    along = np.linspace(0, 1, 16)[:, None]
    starts, steps = segments[:, :1], np.diff(segments, axis=1)
    curves: Table = starts + along * steps + 0.5 * along * (1 - along) * steps[..., ::-1] * (-1, 1)
    return curves
