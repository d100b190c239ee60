"""What a shop's rules add to the rows of its picture. Each mark has its own shape or pattern, for print in grey."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from hopsolve_api import JobShop
from hopsolve_api.plots import shop_marks
from hopsolve_api.plots.shop_marks import Stretches
from hopsolve_api.plots.style import FAINT, INK, MOST_VECTOR_SHAPES, MUTED
from hopsolve_api.problems.fields import Indices, Table
from hopsolve_api.problems.shop_timing import Timing

ALARM = "#A3120A"
# Distances from the middle of a row, in its heights.
HALF_BAR = 0.4
_HALF_ROW = 0.5
_HALF_SETUP = 0.18
_HALF_PAUSE = 0.03


def corners(stretches: Stretches, rows: Indices, top: float, bottom: float) -> Table:
    """Return boxes by stretch, corner and coordinate. `rows` has each owner's."""
    middles = rows[stretches.owners]
    starts = stretches.starts
    ends = stretches.ends
    points = [[starts, middles + top], [starts, middles + bottom], [ends, middles + bottom], [ends, middles + top]]
    return np.array(points).transpose(2, 0, 1)


def boxes(axes: Axes, outlines: Table, gid: str, **look: Any) -> None:
    collection = PolyCollection(outlines, gid=gid, rasterized=len(outlines) > MOST_VECTOR_SHAPES, snap=False, **look)  # type: ignore[arg-type]
    axes.add_collection(collection, autolim=False)


def draw(
    axes: Axes, problem: JobShop, timing: Timing, rows: Indices, pieces: Stretches, times: tuple[float, float]
) -> list[Artist]:
    """Return a legend's key for each mark drawn. `rows` has each operation's, and `times` the axis's limits."""
    keys: list[Artist] = []

    def mark(name: str, outlines: Table, **look: Any) -> None:
        if len(outlines) > 0:
            boxes(axes, outlines, name, linewidth=0, **look)
            keys.append(Patch(label=name, linewidth=0, **look))

    closures = shop_marks.closures(problem, *times)
    all_rows = np.arange(len(shop_marks.machines_of_rows(problem)))
    mark("break", corners(closures.breaks, all_rows, -_HALF_ROW, _HALF_ROW), facecolor=FAINT, zorder=0.6)
    downtime = corners(closures.downtime, all_rows, -_HALF_ROW, _HALF_ROW)
    mark("downtime", downtime, facecolor="white", edgecolor=ALARM, hatch="xxxxx", zorder=0.7)

    setups = corners(shop_marks.setups(problem, timing), rows, -_HALF_SETUP, _HALF_SETUP)
    mark("setup", setups, facecolor=INK, edgecolor="white", hatch="////")

    paused = np.flatnonzero(shop_marks.are_paused(pieces, len(rows)))
    if len(paused) > 0:
        spans = Stretches(paused, timing.starts[paused], timing.ends[paused])
        boxes(axes, corners(spans, rows, -_HALF_PAUSE, _HALF_PAUSE), "pause", facecolor=MUTED, linewidth=0, zorder=0.8)
        keys.append(Line2D([], [], color=MUTED, linewidth=1.2, label="pause"))

    is_late = timing.lateness()[problem.operations.job_of_each()] > 0
    underlines = corners(pieces, rows, HALF_BAR, _HALF_ROW)[is_late[pieces.owners]]
    if len(underlines) > 0:
        boxes(axes, underlines, "late", facecolor=ALARM, linewidth=0)
        keys.append(Line2D([], [], color=ALARM, linewidth=3, label="under a late job"))

    if problem.now is not None:
        keys.append(
            axes.axvline(problem.now, color=INK, linewidth=1.3, linestyle=":", label="now", gid="now", zorder=5)
        )
    return keys
