"""The tuning of the polish for setups."""

from dataclasses import dataclass

Course = tuple[float, float]  # at the start of an anneal, and at its end. In between, it changes geometrically


@dataclass(frozen=True)
class SetupParameters:
    """Lengths of time are in turns: a turn is the mean duration of an operation plus the mean setup."""

    # The sweeps. While the makespan is very soft, every setup and every wait counts. At the end, only critical ones do.
    softness: Course = (2.0, 0.12)
    sweep_temperature: Course = (0.7, 0.15)  # divided by the shop's breadth, as all that runs at a time adds its noise
    stages: int = 100  # of an anneal. A new softness costs a pass over the schedule
    most_places: int = 5  # weighed for a batch on one machine. Farther ones are seldom taken
    farthest_shift: int = 30  # in operations, which is room to pass a few batches
    batch_share: float = 0.5  # of the moves, in which an operation takes the rest of its batch along

    # The order of jobs. Many small ruins do better than a few large ones.
    order_temperature: Course = (0.1, 0.015)
    longest_run: int = 3  # of neighbouring jobs that are taken out
    most_runs: int = 2
    whole_share: float = 0.1  # of the iterations, which move one run whole, as a batch needs
    longest_whole_run: int = 8

    # Where one order of jobs is worth trying.
    most_backward_steps: float = 0.2  # as a share of the steps from one machine to the next. Random routes have 0.4
    most_machines_per_step: float = 12.0  # of a job of mean length, as weighing a place reads every machine

    # The division of time.
    seconds_per_squared_operation: float = 1e-5  # nominal, of one polish. Beyond it, a new start gains more
    trial_share: float = 0.08  # for a short anneal of each kind. It gives an early answer, and shows which kind suits
    finish_share: float = 0.2  # of an anneal of the order of jobs, for sweeps that let the machines' orders differ
    finish_progress: float = 0.6  # where those sweeps begin, cold enough to keep the order on the whole


def value_at(course: Course, progress: float) -> float:
    first, last = course
    return float(first * (last / first) ** progress)
