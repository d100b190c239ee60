"""The tuning of the polish for setups."""

from dataclasses import dataclass

Course = tuple[float, float]  # at the start of an anneal, and at its end. In between, it changes geometrically


@dataclass(frozen=True)
class SetupParameters:
    """Lengths of time are in turns: a turn is the mean duration of an operation plus a usual setup."""

    quench_share: float = 0.15  # of an anneal, in which its temperature falls to 0, as setups may be tiny

    # The sweeps. While the makespan is very soft, every setup and every wait counts. At the end, only critical ones do.
    softness: Course = (1.3, 0.1)
    sweep_temperature: Course = (0.9, 0.2)  # divided by the shop's breadth, as all that runs at a time adds its noise
    stages: int = 100  # of an anneal. A new softness costs a pass over the schedule
    most_places: int = 6  # weighed for a batch on one machine. Farther ones are seldom taken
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
    network_share: float = 0.15  # of a thread's budget, at most, for one anneal of the network. The sweeps gain more
    seeded_progress: float = 0.25  # where sweeps begin from the network's timetable, so that its rough order lasts
    ample_sweeps: float = 20.0  # per operation. With so many, sweeps find a better rough order from the hottest start
    seconds_per_squared_operation: float = 1e-5  # nominal, of one polish. Beyond it, a new start gains more
    trial_share: float = 0.08  # in a flow, for a short anneal of each kind, which shows the better one
    finish_share: float = 0.35  # of an anneal of the order of jobs, for sweeps that let the machines' orders differ
    finish_progress: float = 0.5  # where those sweeps begin, cold enough to keep the order on the whole

    def quench(self, progress: float) -> float:
        """Return the factor on a temperature."""
        return min((1 - progress) / self.quench_share, 1.0)


def value_at(course: Course, progress: float) -> float:
    first, last = course
    return float(first * (last / first) ** progress)
