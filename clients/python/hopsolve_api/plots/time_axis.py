"""The time axis of a schedule, in the user's own dates or unit."""

import math
from datetime import datetime, timedelta

from matplotlib.axes import Axes

from hopsolve_api.origin import Clock

_MOST_STEPS = 6  # along the axis
_MOST_DAY_STEPS = 5  # as each of these needs room for a date
_DAY = timedelta(days=1)
_ROUND_STEPS = [timedelta(minutes=minutes) for minutes in (1, 5, 15, 30, 60, 120, 180, 360, 720)]  # each divides a day


def mark_times(axes: Axes, clock: Clock | None) -> None:
    """Mark the axis between its present limits."""
    if clock is None:
        axes.set_xlabel("time")
        return
    first, last = map(clock.moment, axes.get_xlim())
    if clock.zero is None or first is None or last is None or last - first < _ROUND_STEPS[0]:
        axes.set_xlabel(f"time ({clock.unit_name}s)")
        return
    moments = _round_moments(first, last)
    moments = [moment for moment in moments if clock.moment(clock.time_of(moment)) == moment]  # summer time skips some
    axes.set_xticks(list(map(clock.time_of, moments)), _texts(moments))


def _round_moments(first: datetime, last: datetime) -> list[datetime]:
    least_step = (last - first) / _MOST_STEPS
    whole_days = math.ceil((last - first) / _MOST_DAY_STEPS / _DAY) * _DAY
    step = next((step for step in _ROUND_STEPS if step >= least_step), whole_days)
    midnight = first.replace(hour=0, minute=0, second=0, microsecond=0)
    counts = range(math.ceil((first - midnight) / step), (last - midnight) // step + 1)
    return [midnight + count * step for count in counts]


def _texts(moments: list[datetime]) -> list[str]:
    """The clock time, and under it the date where that changes."""
    texts = []
    day = None
    for moment in moments:
        clock_time = moment.time().isoformat("minutes")
        texts.append(clock_time if moment.date() == day else f"{clock_time}\n{moment.date()}")
        day = moment.date()
    return texts
