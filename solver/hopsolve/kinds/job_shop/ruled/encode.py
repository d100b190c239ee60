"""Cuts time into bins, and gives each operation a neuron per machine and finishing bin, with the rules as its bias."""

from typing import NamedTuple

import numpy as np

from hopsolve.compiled.jit import F32, F64, I32, I64, Flags, kernel
from hopsolve.compiled.lanes import LANES
from hopsolve.kinds.job_shop.ruled import calendars
from hopsolve.kinds.job_shop.ruled.calendars import ALWAYS_OPEN, NEVER
from hopsolve.kinds.job_shop.ruled.outline import Outline
from hopsolve.kinds.job_shop.ruled.parameters import NetworkParameters
from hopsolve.kinds.job_shop.ruled.rules import NONE
from hopsolve.kinds.job_shop.shop import starts_of_runs
from hopsolve.network.timed_energy import SHARED_CLOCK, Clocks, TimedChains, whole_runs

_SPARE_BINS = 2  # at the end of each window, for what rounding may add


class Windows(NamedTuple):
    """Per operation, in ticks."""

    first_starts: I64
    last_ends: I64


class Aims(NamedTuple):
    """Per job, what the network minimises: the weighted time past these dates."""

    weights: F64  # in mean weights
    dues: I64


class Rows(NamedTuple):
    """Per machine: the rows from `starts[m]` to `starts[m + 1]` are its own bins from `first_bins[m]` on."""

    starts: I64
    first_bins: I64


class BinnedShop(NamedTuple):
    """Shared bin `b` ends at tick `origin + b · width`. A machine's own bins count only its working time."""

    chains: TimedChains
    origin: int
    width: float
    rows: Rows
    previous_bins: I64  # per choice: the own bin in which it finished in the previous plan, or `NONE`


class _Biases(NamedTuple):
    """Per choice. Costs are in bins of overlap, and moments in shared bins unless they say otherwise."""

    weights: F64  # of each bin past `dues`
    dues: F64
    slopes: F64  # of each bin
    limits: F64
    previous_bins: I64  # in own bins
    next_downtime: I32  # like a table of `Clocks`. Per own bin: the next one that no operation may pause across
    limit_weight: float
    mask_cost: float
    move_cost: float
    scale: float


@kernel
def _write_costs(chains: TimedChains, biases: _Biases, options: I64, costs: F32) -> None:
    """Give each neuron of these options its lateness, the limit that it passes, its downtime and its move."""
    for option in options:
        clock = chains.clock_starts[option]
        first_bin = chains.first_bins[option]
        own = costs[chains.bias_starts[option] :]
        for at in range(chains.neuron_starts[option + 1] - chains.neuron_starts[option]):
            finish = first_bin + at
            moment = finish
            cost = 0.0
            if clock != SHARED_CLOCK:
                last = chains.clocks.length - 1
                moment = chains.clocks.first_shared[clock + min(finish, last)]
                if biases.next_downtime[clock + min(finish - chains.lags[option], last)] < finish:
                    cost += biases.mask_cost
            cost += biases.weights[option] * max(moment - biases.dues[option], 0.0)
            cost += biases.slopes[option] * moment
            cost += biases.limit_weight * max(moment - biases.limits[option], 0.0)
            if biases.previous_bins[option] != NONE and finish != biases.previous_bins[option]:
                cost += biases.move_cost
            own[at] = biases.scale * cost


def binned(outline: Outline, windows: Windows, aims: Aims, width: float, parameters: NetworkParameters) -> BinnedShop:
    return _Encoder(outline, windows, width, parameters).encode(aims)


class _Encoder:
    def __init__(self, outline: Outline, windows: Windows, width: float, parameters: NetworkParameters) -> None:
        self._outline = outline
        self._shop = outline.shop
        self._rules = outline.rules
        self._width = width
        self._parameters = parameters
        self._origin = outline.origin
        self._first_starts = self._bins(windows.first_starts)
        self._last_ends = np.maximum(self._bins(windows.last_ends), self._first_starts) + _SPARE_BINS
        self._bin_count = int(self._last_ends.max())
        self._table_length = 2 * self._bin_count + 2 * LANES  # a wait or an operation is cut to `_bin_count`
        self._clocks = self._make_clocks()
        of_choices = self._rules.calendars.of_machines[self._shop.machines]
        self._clock_starts = np.where(of_choices == ALWAYS_OPEN, SHARED_CLOCK, of_choices * self._table_length)

    def _bins(self, ticks: I64) -> I64:
        bins: I64 = np.rint((ticks - self._origin) / self._width).astype(np.int64)
        return bins

    def _lengths(self, starts: I64, lengths: I64) -> I64:
        """Rounding follows each job's running total, so errors do not add up."""
        bins: I64 = np.minimum(self._bins(starts + lengths) - self._bins(starts), self._bin_count)
        return bins

    def _work_bins(self, calendar: int, work: I64) -> I64:
        work_at_origin = calendars.work_by(self._rules.calendars, calendar, np.array([self._origin]))
        bins: I64 = np.rint((work - work_at_origin) / self._width).astype(np.int64)
        return bins

    def _make_clocks(self) -> Clocks:
        bins = np.arange(self._table_length)
        moments = self._origin + np.rint(bins * self._width).astype(np.int64)
        tables = np.empty((3, self._outline.calendar_count, len(bins)), np.int32)
        for calendar in range(self._outline.calendar_count):
            readings = self._work_bins(calendar, calendars.work_by(self._rules.calendars, calendar, moments))
            tables[0, calendar] = readings
            tables[1, calendar] = np.searchsorted(readings, bins, "left")
            tables[2, calendar] = np.searchsorted(readings, bins, "right") - 1
        return Clocks(len(bins), tables[0].ravel(), tables[1].ravel(), tables[2].ravel())

    def _next_downtime(self) -> I32:
        all_calendars = self._rules.calendars
        bins = np.arange(self._table_length)
        table = np.empty((self._outline.calendar_count, len(bins)), np.int32)
        for calendar in range(self._outline.calendar_count):
            stops = np.unique(all_calendars.work_at_downtime[calendars.windows_of(all_calendars, calendar)])[:-1]
            stop_bins = np.append(np.minimum(self._work_bins(calendar, stops), NEVER), NEVER)
            table[calendar] = np.minimum(stop_bins[np.searchsorted(stop_bins, bins, "right")], np.iinfo(np.int32).max)
        return table.ravel()

    def _own_bins(self, shared_bins: I64) -> I64:
        """Per choice."""
        bins: I64 = np.clip(shared_bins, 0, self._table_length - 1)
        has_clock = self._clock_starts != SHARED_CLOCK
        bins[has_clock] = self._clocks.readings[(self._clock_starts + bins)[has_clock]]
        return bins

    def encode(self, aims: Aims) -> BinnedShop:
        shop = self._shop
        outline = self._outline
        lags = self._lengths(shop.per_choice(outline.first_starts), shop.durations)
        first_bins = self._own_bins(shop.per_choice(self._first_starts)) + lags
        widths = whole_runs(np.maximum(self._own_bins(shop.per_choice(self._last_ends)) - first_bins + 1, 1))
        setups = self._parameters.setup_share * outline.mean_setups
        loads = np.minimum((shop.durations + setups) / self._width, self._bin_count)
        spans = np.maximum(np.where(setups > 0, np.rint(loads).astype(np.int64), lags), 1)
        rows = self._rows(first_bins - spans, first_bins + widths + LANES)

        biases = self._biases(aims, lags, first_bins)
        is_biased = self._are_biased(biases)
        bias_starts = widths.max() + starts_of_runs(widths * is_biased)  # after the zeros of the other options
        chains = TimedChains(
            chain_starts=shop.job_starts,
            group_starts=shop.choice_starts,
            group_first_bins=self._first_starts,
            group_widths=whole_runs(self._last_ends - self._first_starts + 1),
            waits=self._lengths(outline.first_ends, self._rules.waits),
            first_bins=first_bins,
            neuron_starts=starts_of_runs(widths),
            lags=lags,
            spans=spans,
            intensities=loads / spans,
            resource_rows=(rows.starts[:-1] - rows.first_bins)[shop.machines],
            clock_starts=self._clock_starts,
            bias_starts=np.where(is_biased, bias_starts[:-1], 0),
            costs=np.zeros(bias_starts[-1], np.float32),
            clocks=self._clocks,
            rows=int(rows.starts[-1]),
        )
        _write_costs(chains, biases, np.flatnonzero(is_biased), chains.costs)
        return BinnedShop(chains, self._origin, self._width, rows, biases.previous_bins)

    def _rows(self, lowest: I64, highest: I64) -> Rows:
        """Give each machine room for the own bins that its choices reach."""
        first_bins = np.full(self._shop.machine_count, lowest.max())
        last_bins = np.zeros(self._shop.machine_count, np.int64)
        np.minimum.at(first_bins, self._shop.machines, lowest)
        np.maximum.at(last_bins, self._shop.machines, highest)
        return Rows(starts_of_runs(whole_runs(last_bins - first_bins)), first_bins)

    def _biases(self, aims: Aims, lags: I64, first_bins: I64) -> _Biases:
        shop = self._shop
        rules = self._rules
        parameters = self._parameters
        operations = shop.per_choice(np.arange(shop.operation_count))
        jobs = shop.jobs[operations]
        is_last = shop.job_after[operations] == shop.operation_count
        is_pinned = rules.is_pinned[operations]
        was_taken = rules.has_moves & (rules.previous_choices[operations] == np.arange(shop.choice_count))
        previous_bins = self._own_bins(self._bins(rules.previous_starts[operations])) + lags
        # No bin of another machine is the previous one, so all of them cost a move.
        had_place = rules.has_moves & (rules.previous_choices[operations] != NONE)
        previous_bins = np.where(was_taken, previous_bins, np.where(had_place, NONE - 1, NONE))
        return _Biases(
            weights=np.where(is_last, aims.weights[jobs], 0),
            dues=(aims.dues[jobs] - self._origin) / self._width,
            slopes=np.where(is_last, parameters.haste, 0.0),
            limits=np.where(is_pinned, self._bins(rules.limits), (rules.limits - self._origin) / self._width),
            previous_bins=previous_bins,
            next_downtime=self._next_downtime(),
            scale=parameters.cost_scale,
            limit_weight=parameters.limit_weight,
            mask_cost=parameters.mask_cost * self._outline.mean_duration / self._width,
            move_cost=rules.move_cost / self._outline.mean_weight / self._width,
        )

    def _are_biased(self, biases: _Biases) -> Flags:
        meets_downtime = np.zeros(self._shop.choice_count, np.bool_)
        has_clock = self._clock_starts != SHARED_CLOCK
        meets_downtime[has_clock] = biases.next_downtime[self._clock_starts[has_clock]] < self._table_length
        has_limit = biases.limits < self._table_length
        can_be_late = (biases.slopes > 0) | (biases.weights > 0) | has_limit
        are_biased: Flags = can_be_late | meets_downtime | (biases.previous_bins != NONE)
        return are_biased


def carried_prices(prices: F32, source: BinnedShop, target: BinnedShop) -> F32:
    """Return the prices on another encoding's rows. A row that the source lacks gets 0."""
    machines = np.repeat(np.arange(len(target.rows.first_bins)), np.diff(target.rows.starts))
    bins = np.arange(len(machines)) - target.rows.starts[machines] + target.rows.first_bins[machines]
    places = np.floor((bins + 0.5) * target.width / source.width).astype(np.int64) - source.rows.first_bins[machines]
    is_known = (places >= 0) & (places < np.diff(source.rows.starts)[machines])
    carried: F32 = prices[np.where(is_known, source.rows.starts[machines] + places, 0)] * is_known
    return carried
