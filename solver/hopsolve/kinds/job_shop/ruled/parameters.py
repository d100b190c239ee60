"""The tuning for shops with rules."""

from dataclasses import dataclass, field

from hopsolve.kinds.job_shop.ruled.setups.parameters import SetupParameters

Range = tuple[float, float]  # the lowest and the highest


@dataclass(frozen=True)
class NetworkParameters:
    """Temperatures and lengths of time are in mean durations, and weights in mean weights."""

    # The bins of time.
    bins_per_duration: float = 6.0  # at most. A step's time grows with them, and decoding repairs what they blur
    most_neurons: int = 30_000_000  # up to 8 bytes each, in every thread
    most_bins: int = 20_000  # of a window. Single precision keeps a mean of so many to a hundredth of a bin
    fewest_steps: int = 300  # of an anneal. Rather than take fewer, the bins grow coarser
    most_steps: int = 3000  # beyond them, another anneal is the better use of time

    # The energy.
    cost_scale: float = 1.0  # of all that follows, against overlap
    haste: float = 0.01  # the weight of each job's end, so that work which is not urgent still moves forward
    limit_weight: float = 12.0  # of the time by which a deadline or a pin is missed
    mask_cost: float = 200.0  # of a neuron that overlaps downtime
    setup_share: float = 0.7  # of its machine's mean setup, which each operation loads it with: good orders save some
    makespan_weight: float = 1.0  # of the time by which a job passes the makespan that is aimed at
    horizon_margin: float = 1.08  # on a known makespan, as orders that are not urgent may well end later

    # An anneal.
    stages: int = 8
    shortest_stage: float = 30.0  # in steps of the smallest network. With less time, there are fewer stages
    window_spreads: float = 2.0  # a later stage's window reaches so many standard deviations each way
    window_margin: float = 4.0  # and this much more, so that a settled operation can still pass its neighbours
    least_temperature_unit: float = 1.0  # in bins: colder on coarse bins, whole crowds of jobs would swing
    start_temperature: float = 1.0
    end_temperature: float = 0.1
    price_rate: float = 0.6
    price_fading: float = 0.3  # over a whole anneal, in powers of e
    price_noise: float = 0.01
    greatest_load: float = 3.0  # early on, all jobs crowd into the same bins, and prices would overshoot

    # Decoding, which is done many times in one anneal, as the best schedule often comes before the end.
    decode_share: float = 0.2  # of an anneal's time
    decode_from_progress: float = 0.4  # before it, the order has not formed
    sure_output: float = 0.6  # a machine with more is taken. Otherwise the soonest end decides
    key_share: float = 0.5  # operations are ordered by the moment at which this share of their work is left


@dataclass(frozen=True)
class PolishParameters:
    """Temperatures are in mean durations times mean weights. A share is one of all moves."""

    start_temperature: float = 0.3
    end_temperature: float = 0.02
    job_share: float = 0.03  # that move a whole job
    machine_share: float = 0.3  # of the moves of an operation with a choice, that change its machine
    restore_share: float = 0.25  # of the moves of an operation of the previous plan, that take it back or free it
    stray_share: float = 0.05  # that move any operation, critical or not
    farther: float = 0.4  # the chance that a shift passes one more neighbour
    first_penalty: float = 10.0  # in mean weights, per tick past a limit. It then follows how often one is passed


@dataclass(frozen=True)
class RuledParameters:
    """A share is one of a thread's whole budget."""

    network: NetworkParameters = field(default_factory=NetworkParameters)
    polish: PolishParameters = field(default_factory=PolishParameters)
    setups: SetupParameters = field(default_factory=SetupParameters)

    rough_share: float = 0.02  # of the first anneal, which gives a first answer and the horizon
    anneal_share: float = 0.5  # of a later one, at most
    walk_moves: float = 10.0  # of one polish, per squared operation
    members: int = 12
    spacing: float = 0.3  # see `memetic.Pace`
    breeding: int = 4  # children between two anneals
