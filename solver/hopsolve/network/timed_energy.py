"""What `timed_chains` relaxes: ordered groups of biased neurons, on resources that each have their own clock."""

from typing import NamedTuple

from hopsolve.compiled.jit import F32, F64, I32, I64
from hopsolve.compiled.lanes import LANES

SHARED_CLOCK = -1


class Clocks(NamedTuple):
    """A resource's own bins skip the time in which it stands still. Each table has `length` entries per clock."""

    length: int
    readings: I32  # per shared bin: the own bin
    first_shared: I32  # per own bin: the first shared bin with that reading
    last_shared: I32  # and the last


class TimedChains(NamedTuple):
    """A group has one neuron per option and finishing bin, and follows the group before it in its chain.

    All widths are multiples of `LANES`.
    """

    chain_starts: I64  # chain c owns the groups from chain_starts[c] to chain_starts[c + 1]
    group_starts: I64  # likewise the options of a group
    # Per group, in shared bins.
    group_first_bins: I64  # it finishes in `group_widths` bins from here
    group_widths: I64
    waits: I64  # before the next group may start
    # Per option, in the bins of its resource.
    first_bins: I64  # its neurons finish in consecutive bins from here
    neuron_starts: I64  # like `group_starts`, for its neurons
    lags: I64  # from its start to its finish
    spans: I64  # it loads so many bins before its finish, at least 1
    intensities: F64  # its load on each of them
    resource_rows: I64  # the row of its resource's bin 0, in the loads and prices
    clock_starts: I64  # where its resource's entries begin in `clocks`, or `SHARED_CLOCK`
    bias_starts: I64  # where its neurons' entries begin in `costs`. Options that cost nothing share theirs
    costs: F32  # what a neuron adds to the energy, in bins of overlap
    clocks: Clocks
    rows: int  # a multiple of `LANES`

    @property
    def neurons(self) -> int:
        return int(self.neuron_starts[-1])


def whole_runs(counts: I64) -> I64:
    """Round up to multiples of `LANES`."""
    return -(-counts // LANES) * LANES
