"""An operation's CP-SAT variables, and the rules of its machines' calendars.

On each of its machines, an operation has a start in working time. There it has a fixed length, and setups are plain
distances. A literal for each closure within reach ties that start to the times that its job sees.
"""

from typing import NamedTuple

from ortools.sat.python import cp_model

from hopsolve.baseline.hinted import Conditions, HintedModel, Quantity
from hopsolve.kinds.job_shop.ruled.baseline_shop import WorkClock
from hopsolve.kinds.job_shop.shop import I64


class Option(NamedTuple):
    """One of an operation's choices, with the range of its start in working time."""

    operation: int
    choice: int
    clock: WorkClock
    duration: int
    least: int
    most: int
    is_current: bool
    is_free: bool  # if not, it keeps its order with the others that are not

    @property
    def windows(self) -> range:
        """Those in which it may run."""
        return range(self.clock.window_of_start(self.least), self.clock.window_of_end(self.most + self.duration) + 1)


class Mode(NamedTuple):
    """An option with its variables."""

    option: Option
    if_taken: Conditions  # empty if it is the only one
    start: Quantity  # in working time
    end: Quantity
    work_variable: cp_model.IntVar | None = None  # None if it starts when its task does


class Task(NamedTuple):
    """It runs between `start` and `end`. Where a calendar applies, these may leave some room around it."""

    start: Quantity
    end: Quantity
    modes: list[Mode]

    def read(self, values: I64) -> tuple[int, int]:
        """Return its choice and its start, given the values of the model's variables."""
        mode = next(mode for mode in self.modes if all(values[literal.index] for literal in mode.if_taken))
        if mode.work_variable is None:
            return mode.option.choice, int(values[self.start.value.index])
        return mode.option.choice, mode.option.clock.start_at(int(values[mode.work_variable.index]))


def new_task(model: HintedModel, options: list[Option], hinted_start: int, hinted_end: int) -> Task:
    least = min(option.clock.start_at(option.least) for option in options)
    most = max(option.clock.start_at(option.most) for option in options)
    start = model.quantity(least, most, hinted_start)
    first = options[0]
    if len(options) == 1 and len(first.windows) == 1:
        work = start.plus(-first.clock.lags[first.windows[0]])
        return Task(start, start.plus(first.duration), [Mode(first, [], work, work.plus(first.duration))])

    least = min(option.clock.end_at(option.least + option.duration) for option in options)
    most = max(option.clock.end_at(option.most + option.duration) for option in options)
    task = Task(start, model.quantity(least, most, hinted_end), [])
    model.require(task.end.value >= start.value + min(option.duration for option in options))
    for option in options:
        if_taken = [model.literal(option.is_current)] if len(options) > 1 else []
        new_mode = _mode_in_one_window if len(option.windows) == 1 else _mode_with_closures
        task.modes.append(new_mode(model, task, option, if_taken))
    if len(options) > 1:
        model.model.add_exactly_one(mode.if_taken[0] for mode in task.modes)
    return task


def _mode_in_one_window(model: HintedModel, task: Task, option: Option, if_taken: Conditions) -> Mode:
    work = task.start.plus(-option.clock.lags[option.windows[0]])
    if option.least > work.least:
        model.require(work.value >= option.least, if_taken)
    if option.most < work.most:
        model.require(work.value <= option.most, if_taken)
    model.require(task.end.value >= task.start.value + option.duration, if_taken)
    work = Quantity(work.value, option.least, option.most, work.hint)
    return Mode(option, if_taken, work, work.plus(option.duration))


def _mode_with_closures(model: HintedModel, task: Task, option: Option, if_taken: Conditions) -> Mode:
    hint = option.clock.work_by(task.start.hint) if option.is_current else option.least
    work = model.quantity(option.least, option.most, hint)
    mode = Mode(option, if_taken, work, work.plus(option.duration), work.value)
    _avoid_downtime(model, mode)
    _start_in_working_time(model, task, mode)
    _pause_over_breaks(model, task, mode)
    return mode


def _avoid_downtime(model: HintedModel, mode: Mode) -> None:
    """An operation ends before downtime, or starts after it."""
    stops = mode.option.clock.stops_between(mode.start.least, mode.end.most)
    if stops and mode.option.duration > 1:
        barred = cp_model.Domain.from_intervals([[stop - mode.option.duration + 1, stop - 1] for stop in stops])
        model.model.add_linear_expression_in_domain(mode.start.value, barred.complement())


def _start_in_working_time(model: HintedModel, task: Task, mode: Mode) -> None:
    """The work starts no sooner than the task."""
    clock = mode.option.clock
    work = mode.start
    last = clock.window_of_start(work.most)
    for closure in range(clock.window_of_start(work.least), last):
        is_after = model.literal(work.hint >= clock.pauses[closure])
        model.require(work.value >= clock.pauses[closure], [is_after])
        model.require(work.value < clock.pauses[closure], [~is_after])
        if_before = [~is_after, *mode.if_taken]
        model.require(task.start.value < clock.closes[closure], if_before)
        model.require(task.start.value <= work.value + clock.lags[closure], if_before)
    model.require(task.start.value <= work.value + clock.lags[last], mode.if_taken)


def _pause_over_breaks(model: HintedModel, task: Task, mode: Mode) -> None:
    """The task ends no sooner than the work, which each closure before that delays."""
    clock = mode.option.clock
    work = mode.end
    first = clock.window_of_end(work.least)
    model.require(task.end.value >= work.value + clock.lags[first], mode.if_taken)
    for closure in range(first, clock.window_of_end(work.most)):
        is_after = model.literal(work.hint > clock.pauses[closure])
        model.require(work.value > clock.pauses[closure], [is_after])
        model.require(work.value <= clock.pauses[closure], [~is_after])
        if_after = [is_after, *mode.if_taken]
        model.require(task.end.value > clock.opens[closure + 1], if_after)
        model.require(task.end.value >= work.value + clock.lags[closure + 1], if_after)
