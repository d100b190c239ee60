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
    cost_scale: float = 1.5  # of all costs, against overlap. With less, a long job's entropy makes it late
    calendar_cost_factor: float = 0.35  # where a little overlap can cost a night, overlap must count for more
    haste: float = 0.01  # the weight of each job's end, so that work which is not urgent still moves forward
    limit_weight: float = 4.0  # of the time by which a deadline or a pin is missed
    mask_cost: float = 20.0  # of a neuron that overlaps downtime
    setup_share: float = 0.9  # of its machine's mean setup, which each operation loads it with: good orders save some
    makespan_aims: Range = (0.85, 0.97)  # of a known makespan. For that goal, all jobs are due then
    horizon_margin: float = 1.08  # on a known makespan, as orders that are not urgent may well end later

    # An anneal.
    start_temperature: float = 0.8
    end_temperature: float = 0.1
    least_temperature_unit: float = 1.0  # in bins: colder on coarse bins, whole crowds of jobs would swing
    stages: int = 4
    shortest_stage: float = 30.0  # in steps of the smallest network. With less time, there are fewer stages
    window_spreads: float = 2.0  # a later stage's window reaches so many standard deviations each way
    window_margin: float = 4.0  # and this much more, so that a settled operation can still pass its neighbours
    variation: float = 0.3  # of the logarithms of `cost_scale` and `price_rate`, as their best values vary by shop

    # An anneal around a known timetable.
    guided_start_temperature: float = 0.5  # cooler, as the guide has fixed the rough order
    guide_radius: float = 2.5  # far enough for an operation to pass two neighbours
    free_jobs: float = 3.0  # on average, that may go anywhere

    # The price neurons. More jobs call for higher prices, so the rate grows with a power of their number.
    price_rate: float = 0.6
    price_reference_jobs: int = 20
    price_rate_power: float = 0.35
    most_price_rate: float = 1.15  # faster prices swing
    price_fading: float = 0.3  # over a whole anneal, in powers of e
    price_noise: float = 0.04  # it breaks ties between like jobs, and sets anneals apart
    greatest_load: float = 3.0  # early on, all jobs crowd into the same bins, and prices would overshoot

    # Decoding, which is done many times in one anneal, as the best schedule often comes before the end.
    decode_share: float = 0.2  # of a stage's time
    decode_from_progress: float = 0.4  # before it, the order has not formed
    sure_output: float = 0.6  # a machine with more is taken. Otherwise the soonest end decides
    key_share: float = 0.5  # operations are ordered by the moment at which this share of their work is left
    dispatch_share: float = 0.2  # of decodings, that keep the machines busy. Crowded shops do better with that
    lookahead: float = 4.0  # see `Outline.handicaps`
    waste_weight: float = 10.0  # see `dispatch.Urgency`


@dataclass(frozen=True)
class PolishParameters:
    """Temperatures are in mean durations times mean weights. A share is one of all moves."""

    start_temperature: float = 0.7
    end_temperature: float = 0.07
    least_heat: float = 0.15  # see `Pacing.heat`
    calendar_heat: float = 3.0
    job_share: float = 0.15  # that move a whole job
    machine_share: float = 0.3  # of the moves of an operation with a choice, that change its machine
    restore_share: float = 0.25  # of the moves of an operation of the previous plan, that take it back or free it
    stray_share: float = 0.15  # that move any operation, critical or not
    longest_path: int = 64  # in operations that can move. Those further back seldom help, and disturb the most
    farther: float = 0.4  # the chance that a shift passes one more neighbour
    first_penalty: float = 10.0  # in mean weights, per tick past a limit. It then follows how often one is passed


@dataclass(frozen=True)
class RuledParameters:
    """A share is one of a thread's budget, unless it says otherwise."""

    network: NetworkParameters = field(default_factory=NetworkParameters)
    polish: PolishParameters = field(default_factory=PolishParameters)
    setups: SetupParameters = field(default_factory=SetupParameters)

    # The anneals.
    rough_share: float = 0.02  # of the first, which gives a first answer and the horizon
    anneal_share: float = 0.65  # of a later one, at most
    blurred_anneal_share: float = 0.3  # with calendars or a previous plan, where bins blur what matters
    useful_steps: int = 150  # on the finest bins: a shorter anneal is not worth repeating
    seeding_share: float = 0.3  # in which the population is filled, and nothing is bred
    seeds: int = 48  # anneals in that time, if they are long enough to be useful
    guided_share: float = 0.7  # of the later anneals, that refine a member
    guided_length: float = 0.3  # of such an anneal, against a free one
    greedy_starts: int = 16  # of which the control takes the best, in place of an anneal

    # The polishes. A move's cost, the moves and how often each must be tried all grow with the shop.
    walk_seconds_per_cubed_choice: float = 1e-9
    calendar_walk_factor: float = 5.0  # with calendars, moves cost more and the polish does most of the work
    most_walks: int = 3000  # with time for more, longer ones do better

    # The population.
    members: int = 24
    spacing: float = 0.3  # see `memetic.Pace`
    breeding: int = 8  # children between two anneals
    mutation: float = 0.4  # the chance that one more of a child's jobs is shifted
    mutation_reach: float = 3.0  # in mean durations
