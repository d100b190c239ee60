"""A tour over its cities."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter
from numpy.typing import NDArray

from hopsolve.plots import layout
from hopsolve.plots.drawing import Drawing
from hopsolve.plots.names import MOST_NAMED_POINTS, name_points
from hopsolve.plots.style import INK, dots, evenly, frame, lines, ramp, scaled, tint
from hopsolve_api import Tour, Tsp
from hopsolve_api.problems import metrics
from hopsolve_api.problems.fields import Indices, Table
from hopsolve_api.problems.sparse import split

MOST_LEGS = 25_000  # more would fill the panel with ink
MOST_CHORDS = 2_000
_CLOSE_UP_CITIES = 300


class TourDrawing(Drawing):
    def __init__(self, problem: Tsp, solutions: Sequence[Tour]) -> None:
        self.problem = problem
        self.quantity = "tour length" if problem.closed else "path length"
        self.on_globe = problem.formula in (metrics.GREAT_CIRCLE, metrics.GEOGRAPHIC)
        self.has_axes = self.on_globe or (problem.points is not None and problem.points.shape[1] == 2)
        positions, placing = self._map()
        self.on_ring = positions is None
        self.positions = layout.ring(np.array(solutions[0].tour)) if positions is None else positions
        self.shaded = problem.node_count > MOST_LEGS and not self.on_ring
        notes = [placing, "The star is the start." if problem.closed else "From the star to the square."]
        if self.shaded:
            notes.append("Cities darken in the order of their visits; the inset shows the legs in the small box.")
        elif self.on_ring and problem.node_count > MOST_CHORDS:
            notes.append("A sample of the legs is shown.")
        if len(solutions) > 1:
            notes.append("Pale legs are in both answers, where those differ.")
        self.caption = " ".join(filter(None, notes))

    def _map(self) -> tuple[Table | None, str]:
        problem = self.problem
        if self.on_globe:
            assert problem.coordinates is not None
            latitudes, longitudes, _ = np.degrees(problem.coordinates).T
            return np.column_stack([_unbroken(longitudes), latitudes]), ""
        if problem.points is not None:
            if self.has_axes:
                return problem.points, ""
            return layout.flattest_view(problem.points), "3D points, seen from the side on which they spread the most."
        if problem.arcs is not None:
            positions = layout.map_of_graph(problem.node_count, *split(problem.arcs[np.isfinite(problem.arcs[:, 2])]))
        else:
            assert problem.matrix is not None
            positions = layout.map_of_matrix(problem.matrix)
        if positions is None:
            return None, "No coordinates: the cities stand on a ring in the order of the best answer."
        return positions, "No coordinates: distances on the page only approximate the costs."

    def draw(self, axes: Axes, solution: Tour, other: Tour | None, colour: str) -> None:
        count, labels = self.problem.node_count, self.problem.labels
        tour = np.array(solution.tour)
        legs = self._legs(tour)
        shared = np.zeros(len(legs), np.bool_) if other is None else self._shared(legs, np.array(other.tour))
        if shared.all():
            shared[:] = False
        if self.shaded:
            self._shade(axes, tour, colour)
            self._close_up(axes, legs, shared, colour)
        else:
            self._draw_legs(axes, legs, shared, colour)
        dots(axes, self.positions[tour[:1]], "start", 14, INK, marker="*", mec="white", markeredgewidth=0.7, zorder=4)
        if not self.problem.closed:
            dots(axes, self.positions[tour[-1:]], "end", 8, INK, marker="s", mec="white", markeredgewidth=0.7, zorder=4)
        if count <= MOST_NAMED_POINTS:
            name_points(axes, self.positions, labels or range(count), 6)
        self._frame(axes, 0.09 if count <= MOST_NAMED_POINTS else 0.03)

    def _legs(self, tour: Indices) -> Indices:
        return np.column_stack([tour, np.roll(tour, -1)])[: None if self.problem.closed else -1]

    def _shared(self, legs: Indices, other: Indices) -> NDArray[np.bool_]:
        successors = np.full(len(other), -1)
        origins, destinations = self._legs(other).T
        successors[origins] = destinations
        forwards, backwards = (successors[legs] == legs[:, ::-1]).T
        shared: NDArray[np.bool_] = forwards | backwards if self.problem.symmetric else forwards
        return shared

    def _draw_legs(self, axes: Axes, legs: Indices, shared: NDArray[np.bool_], colour: str) -> None:
        width = scaled(len(legs), 1.9, 0.45, 2.2)
        for chosen, gid, shade in ((legs[shared], "shared legs", tint(colour, 0.4)), (legs[~shared], "legs", colour)):
            if self.on_ring:
                chosen = chosen[evenly(len(chosen), MOST_CHORDS)]
            lines(axes, self._segments(chosen), gid, color=shade, linewidth=width, capstyle="round")
        if len(legs) <= 3_000:
            cities = np.union1d(legs, legs) if len(legs) else slice(None)
            dots(axes, self.positions[cities], "cities", 1.9 * width, INK)

    def _segments(self, legs: Indices) -> Table:
        segments = self.positions[legs]
        if not self.on_globe:
            return segments
        # A leg round the back of the globe leaves by one edge of the map and returns by the other.
        turns = np.round((segments[:, 1, 0] - segments[:, 0, 0]) / 360)
        segments[:, 1, 0] -= 360 * turns
        returning = segments[turns != 0]
        returning[:, :, 0] += 360 * turns[turns != 0, None]
        return np.concatenate([segments, returning])

    def _shade(self, axes: Axes, tour: Indices, colour: str) -> None:
        cells = min(400, int(np.sqrt(len(tour) / 2)))
        low, side = self.positions.min(axis=0), np.ptp(self.positions, axis=0).max() / cells or 1
        columns, rows = ((self.positions[tour] - low) / side).astype(np.int64).clip(max=cells - 1).T
        image = np.full((rows.max() + 1, columns.max() + 1), np.nan)
        image[rows, columns] = np.arange(len(tour))
        extent = (low[0], low[0] + side * image.shape[1], low[1], low[1] + side * image.shape[0])
        shades = ramp(tint(colour, 0.15), colour, INK)
        axes.imshow(image, shades, origin="lower", extent=extent, interpolation="nearest")
        axes.set_autoscale_on(True)
        axes.use_sticky_edges = False

    def _close_up(self, axes: Axes, legs: Indices, shared: NDArray[np.bool_], colour: str) -> None:
        centre = self.positions[abs(self.positions - self.positions.mean(axis=0)).sum(axis=1).argmin()]
        reach = abs(self.positions - centre).max(axis=1)
        radius = np.partition(reach, _CLOSE_UP_CITIES)[_CLOSE_UP_CITIES] or 1
        near = np.flatnonzero((reach[legs] <= 1.2 * radius).any(axis=1))[:MOST_CHORDS]
        (left, bottom), (right, top) = centre - radius, centre + radius
        inset = axes.inset_axes((0.6, 0.02, 0.39, 0.47), xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[])
        inset.set(aspect=self._aspect(), anchor="SE", facecolor="white")
        self._draw_legs(inset, legs[near], shared[near], colour)
        axes.indicate_inset_zoom(inset, edgecolor=INK, alpha=1)

    def _aspect(self) -> float:
        if not self.on_globe:
            return 1
        middle = (self.positions[:, 1].min() + self.positions[:, 1].max()) / 2
        return float(1 / max(np.cos(np.radians(middle)), 0.05))

    def _frame(self, axes: Axes, margin: float) -> None:
        frame(axes, self.positions, self._aspect(), margin)
        if self.on_globe:
            axes.xaxis.set_major_formatter(FuncFormatter(_longitude))
            axes.yaxis.set_major_formatter(FuncFormatter(_latitude))
        elif not self.has_axes:
            axes.set_axis_off()


def _unbroken(longitudes: Table) -> Table:
    """Cut the globe open at the widest gap between cities, rather than at the date line."""
    ordered = np.sort(longitudes % 360)
    west = ordered[np.diff(ordered, prepend=ordered[-1] - 360).argmax()]
    unbroken: Table = (longitudes % 360 - west) % 360 + west - (360 if west >= 180 else 0)
    return unbroken


def _degrees(angle: float, positive: str, negative: str) -> str:
    size = round(abs(angle), 7)
    return f"{size:.10g}°{'' if size in (0, 180) else positive if angle > 0 else negative}"


def _longitude(angle: float, _: int | None) -> str:
    return _degrees((angle + 180) % 360 - 180, "E", "W")


def _latitude(angle: float, _: int | None) -> str:
    return _degrees(angle, "N", "S") if abs(angle) <= 90 else ""
