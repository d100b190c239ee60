"""A schedule as a Gantt chart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from hopsolve_api import JobShop, Schedule
from hopsolve_api.plots import gantt_rules, shop_marks
from hopsolve_api.plots.drawing import Drawing
from hopsolve_api.plots.gantt_rules import ALARM, HALF_BAR, boxes, corners
from hopsolve_api.plots.names import BoxedName, literal_text, name_ticks
from hopsolve_api.plots.shop_marks import Stretches
from hopsolve_api.plots.style import GREY, INK, LEGEND, MOST_VECTOR_SHAPES, MUTED
from hopsolve_api.plots.time_axis import mark_times
from hopsolve_api.problems.base import label
from hopsolve_api.problems.fields import Indices, Table
from hopsolve_api.problems.shop_timing import Timing

# Paul Tol's muted scheme, for colour-blind readers.
_JOB_COLOURS = ("#88CCEE", "#CC6677", "#DDCC77", "#117733", "#332288", "#AA4499", "#44AA99", "#999933", "#882255", GREY)
# For more jobs: twenty that differ in hue or lightness.
_MORE_JOB_COLOURS = (
    "#E6194B", "#3CB44B", "#FFE119", "#4363D8", "#F58231", "#911EB4", "#42D4F4", "#F032E6", "#BFEF45", "#FABED4",
    "#469990", "#DCBEFF", "#9A6324", "#202020", "#800000", "#AAFFC3", "#808000", "#FFD8B1", "#000075", "#A9A9A9",
)  # fmt: skip
_BRIGHTNESS = (0.3, 0.59, 0.11)  # of red, green and blue, to the eye
MOST_NAMED_BARS = 250
_MOST_OUTLINED_BARS = 1_000  # the white outlines of more would wash the colours out
_MOST_NAMED_MACHINES = 25
_LEGEND_NAME_LENGTH = 14
_ROW_MARGIN = 0.6  # from the middle of an outer row to the panel's edge
_STRIP = 0.05  # of the rows' total height: above them for the releases, and below them for the due dates


class _Bars(NamedTuple):
    timing: Timing
    rows: Indices  # of each operation
    pieces: Stretches  # of the operations' work

    @property
    def makespan(self) -> float:
        return float(self.timing.ends.max())


class GanttDrawing(Drawing):
    def __init__(self, problem: JobShop, solutions: Sequence[Schedule]) -> None:
        self.problem = problem
        self.quantity = problem.goal.replace("_", " ")
        if problem.previous is not None:
            self.quantity += "\nand moves"
        shop = problem.operations
        job_count = len(shop.job_starts) - 1
        self.jobs = np.repeat(np.arange(job_count), np.diff(shop.job_starts))  # of each operation
        self.machines = shop_marks.machines_of_rows(problem)
        self.bars = {id(solution): self._bars(solution) for solution in solutions}
        self.times = self._times()
        self.has_few_jobs = job_count <= len(_MORE_JOB_COLOURS if problem.labels else _JOB_COLOURS)
        self.job_colours = self._job_colours(self.bars[id(solutions[0])])
        self.caption = self._caption()

    def _bars(self, solution: Schedule) -> _Bars:
        timing = self.problem.timing(solution)
        return _Bars(timing, np.searchsorted(self.machines, timing.machines), shop_marks.work(self.problem, timing))

    def _times(self) -> tuple[float, float]:
        """Return the limits of the time axis."""
        end = max(bars.makespan for bars in self.bars.values())
        if end == 0:
            end = 1
        first_start = min(bars.timing.starts.min() for bars in self.bars.values())
        opening = max(self.problem.operations.releases.min(), min(self.problem.rules.now, first_start))
        start = opening if end / 2 < opening < end else 0  # as with Unix times
        span = end - start
        return start - 0.015 * span, end + 0.02 * span

    def _job_colours(self, best: _Bars) -> Table:
        """Return a row of red, green, blue and opacity for each job."""
        if self.has_few_jobs:
            is_enough = self.problem.operations.job_count <= len(_JOB_COLOURS)
            return to_rgba_array(_JOB_COLOURS if is_enough else _MORE_JOB_COLOURS)
        last_operations = self.problem.operations.job_starts[1:] - 1
        finishing_ranks = best.timing.ends[last_operations].argsort().argsort()
        colours: Table = colormaps["viridis"](finishing_ranks / finishing_ranks.max())
        return colours

    def _caption(self) -> str:
        if self.has_few_jobs:
            notes = ["A row is a machine, and a colour a job."]
        else:
            notes = ["A row is a machine. Jobs go from purple to yellow as they finish in the best answer."]
        if self.problem.operations.releases.any():
            notes.append("Triangles above the rows are releases.")
        if any((bars.timing.durations == 0).any() for bars in self.bars.values()):
            notes.append("Diamonds take no time.")
        if len({bars.makespan for bars in self.bars.values()}) > 1:
            is_goal = self.problem.goal == "makespan"
            meaning = "the other side's makespan" if is_goal else "where the other side's work ends"
            notes.append(f"The dashed line is {meaning}.")
        return " ".join(notes)

    def draw(self, axes: Axes, solution: Schedule, other: Schedule | None, colour: str) -> None:
        bars = self.bars[id(solution)]
        self._draw_operations(axes, bars)
        keys = gantt_rules.draw(axes, self.problem, bars.timing, bars.rows, bars.pieces, self.times)

        row_count = len(self.machines)
        strip = _STRIP * row_count
        top = -_ROW_MARGIN
        bottom = row_count - 1 + _ROW_MARGIN
        releases = self.problem.operations.releases
        if releases.any():
            top -= strip
            heights = np.full(len(releases), -0.5 - strip / 2)
            self._draw_marks(axes, releases, heights, self.job_colours[: len(releases)], "v", "releases")
        if np.isfinite(self.problem.rules.due_dates).any():
            bottom += strip
            keys += self._draw_due_dates(axes, bars.timing, row_count - 0.5 + strip / 2)

        if other is not None:
            axes.axvline(self.bars[id(other)].makespan, color=MUTED, linewidth=1, linestyle="--", zorder=4)
        axes.axvline(bars.makespan, color=colour, linewidth=1.8, gid="makespan", zorder=5)
        name_ticks(axes.yaxis, self.problem.machine_labels, self.machines.tolist(), _MOST_NAMED_MACHINES)
        axes.set(xlim=self.times, ylim=(bottom, top))
        mark_times(axes, self.problem.clock)
        self._draw_legend(axes, keys)

    def _draw_operations(self, axes: Axes, bars: _Bars) -> None:
        count = len(self.jobs)
        colours = self.job_colours[self.jobs]
        owners = bars.pieces.owners
        outlines = corners(bars.pieces, bars.rows, -HALF_BAR, HALF_BAR)
        linewidth = 0.5 if count <= _MOST_OUTLINED_BARS else 0
        boxes(axes, outlines, "operations", facecolors=colours[owners], edgecolors="white", linewidth=linewidth)

        instants = np.flatnonzero(bars.timing.durations == 0)
        tops = bars.rows[instants].astype(np.float64) - HALF_BAR
        self._draw_marks(axes, bars.timing.starts[instants], tops, colours[instants], "D", "instants")

        if count <= MOST_NAMED_BARS:
            for job, box, colour in zip(self.jobs[owners], outlines, colours[owners], strict=True):
                is_light = colour[:3] @ _BRIGHTNESS > 0.5
                name = label(self.problem.labels, job)
                ink = INK if is_light else "white"
                axes.add_artist(BoxedName(Bbox([box[0], box[2]]), name, ink, may_turn=True))

    def _draw_due_dates(self, axes: Axes, timing: Timing, height: float) -> list[Artist]:
        """Return the legend's keys. A date beyond the axis is not drawn."""
        due_dates = self.problem.rules.due_dates
        is_in_view = (due_dates >= self.times[0]) & (due_dates <= self.times[1])
        is_late = timing.lateness() > 0
        keys: list[Artist] = []
        for name, are_such, marker, colour in (
            ("due, met", ~is_late, "^", "white"),
            ("due, missed", is_late, "X", ALARM),
        ):
            times = due_dates[is_in_view & are_such]
            if len(times) > 0:
                self._draw_marks(axes, times, np.full(len(times), height), to_rgba_array(colour), marker, name)
                keys.append(Line2D([], [], linestyle="", marker=marker, mfc=colour, mec=INK, mew=0.5, label=name))
        return keys

    def _draw_marks(self, axes: Axes, times: Table, heights: Table, colours: Table, marker: str, gid: str) -> None:
        is_crowded = len(self.jobs) > MOST_VECTOR_SHAPES
        area = 8 if is_crowded else 45
        marks = axes.scatter(times, heights, area, colours, marker=marker, edgecolors=INK, linewidths=0.5)
        marks.set(gid=gid, zorder=6, rasterized=is_crowded)

    def _draw_legend(self, axes: Axes, keys: list[Artist]) -> None:
        """Name the jobs, if they are few, and then the marks."""
        names = (self.problem.labels or ()) if self.has_few_jobs else ()
        # The names go in afterwards, as a legend may drop those that begin with an underscore.
        handles = [*(Patch(color=colour, label="job") for colour in self.job_colours[: len(names)]), *keys]
        if not handles:
            return
        legend = axes.legend(
            handles=handles, ncols=4, loc="upper center", bbox_to_anchor=(0.5, -0.12), handlelength=1, **LEGEND
        )
        for text, name in zip(legend.get_texts()[: len(names)], names, strict=True):
            text.set(**literal_text(name, _LEGEND_NAME_LENGTH))
