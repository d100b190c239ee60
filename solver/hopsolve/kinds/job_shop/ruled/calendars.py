"""The machines' working time, as windows of ticks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hopsolve.kinds.job_shop.shop import I64

NEVER = 1 << 60  # later than any moment, and a few of it still fit 64 bits
ALWAYS_OPEN = -1  # the calendar of a machine that has none

_BUCKETS_PER_WINDOW = 4  # so that a look-up seldom has to step on


class Closures(NamedTuple):
    """When one machine stands still, in order and apart from each other. All of them end."""

    starts: I64
    ends: I64
    are_hard: I64  # 1 if no operation may pause across it, as it holds downtime


class Calendars(NamedTuple):
    """A window is a stretch of working time. Work is counted per calendar, as the working time since tick 0.

    The windows of all calendars are in one list. Each calendar's last window closes `NEVER`.
    """

    of_machines: I64  # per machine: its calendar, or `ALWAYS_OPEN`. Machines with equal closures share one
    window_starts: I64  # calendar c owns the windows from window_starts[c] to window_starts[c + 1]
    opens: I64  # per window
    closes: I64
    work_at_open: I64
    work_at_close: I64
    work_at_downtime: I64  # at the next closure that no operation may pause across
    # To find a moment's window quickly, each calendar's time is cut into buckets of `2 ** bucket_bits[c]` ticks.
    bucket_bits: I64
    bucket_starts: I64  # like `window_starts`
    bucket_windows: I64  # per bucket: the first window that closes after the bucket's start


def build(closures: Sequence[Closures | None]) -> Calendars:
    """Take each machine's closures."""
    numbers: dict[bytes, int] = {}
    parts: list[Calendars] = []
    of_machines = np.full(len(closures), ALWAYS_OPEN)
    for machine, own in enumerate(closures):
        if own is None or len(own.starts) == 0:
            continue
        key = np.concatenate(own).tobytes()
        if key not in numbers:
            numbers[key] = len(parts)
            parts.append(_one_calendar(own))
        of_machines[machine] = numbers[key]
    window_starts = np.cumsum([0, *(len(part.opens) for part in parts)])
    bucket_starts = np.cumsum([0, *(len(part.bucket_windows) for part in parts)])
    return Calendars(
        of_machines=of_machines,
        window_starts=window_starts,
        opens=_joined([part.opens for part in parts]),
        closes=_joined([part.closes for part in parts]),
        work_at_open=_joined([part.work_at_open for part in parts]),
        work_at_close=_joined([part.work_at_close for part in parts]),
        work_at_downtime=_joined([part.work_at_downtime for part in parts]),
        bucket_bits=_joined([part.bucket_bits for part in parts]),
        bucket_starts=bucket_starts,
        bucket_windows=_joined([part.bucket_windows + window_starts[at] for at, part in enumerate(parts)]),
    )


def _joined(arrays: Sequence[I64]) -> I64:
    return np.concatenate([np.zeros(0, np.int64), *arrays])


def _one_calendar(closures: Closures) -> Calendars:
    """The first window is empty if the machine is closed at tick 0."""
    opens = np.append(0, closures.ends)
    closes = np.append(closures.starts, NEVER)
    work_at_close = np.cumsum(closes - opens)
    stops = np.where(np.append(closures.are_hard, 1) == 1, work_at_close, NEVER)
    bits = (int(opens[-1]) // (_BUCKETS_PER_WINDOW * len(opens))).bit_length()
    bucket_moments = np.arange((int(opens[-1]) >> bits) + 1) << bits
    return Calendars(
        of_machines=np.zeros(1, np.int64),
        window_starts=np.array([0, len(opens)]),
        opens=opens,
        closes=closes,
        work_at_open=np.append(0, work_at_close[:-1]),
        work_at_close=work_at_close,
        work_at_downtime=np.minimum.accumulate(stops[::-1])[::-1],
        bucket_bits=np.array([bits]),
        bucket_starts=np.array([0, len(bucket_moments)]),
        bucket_windows=np.searchsorted(closes, bucket_moments, "right"),
    )


def windows_of(calendars: Calendars, calendar: int) -> slice:
    return slice(calendars.window_starts[calendar], calendars.window_starts[calendar + 1])


def work_by(calendars: Calendars, calendar: int, moments: I64) -> I64:
    """Return the working time from tick 0 to each moment."""
    if calendar == ALWAYS_OPEN:
        return moments
    own = windows_of(calendars, calendar)
    windows = own.start + np.searchsorted(calendars.closes[own], moments, "right")
    work: I64 = calendars.work_at_open[windows] + np.maximum(moments - calendars.opens[windows], 0)
    return work


def moments_of(calendars: Calendars, calendar: int, work: I64, *, starting: bool) -> I64:
    """The inverse of `work_by`. Where work pauses, return the pause's end if `starting`, and else its start."""
    if calendar == ALWAYS_OPEN:
        return work
    own = windows_of(calendars, calendar)
    windows = own.start + np.searchsorted(calendars.work_at_close[own], work, "right" if starting else "left")
    moments: I64 = calendars.opens[windows] + work - calendars.work_at_open[windows]
    return moments
