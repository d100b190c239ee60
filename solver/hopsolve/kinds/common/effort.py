"""How much time a problem calls for."""

from typing import NamedTuple

SHORTEST_DEFAULT = 0.02
LONGEST_DEFAULT = 10.0


class Effort(NamedTuple):
    """Seconds, estimated from a problem's size."""

    minimum: float  # to give any answer
    finish: float  # of that, to turn the best state into a checked solution
    useful: float  # beyond which answers rarely improve
    parallel: bool = True  # whether more threads can help
    suits_gpu: bool = False  # whether the network is large enough to outweigh launches and transfers

    @property
    def default(self) -> float:
        seconds = max(SHORTEST_DEFAULT, min(self.useful, LONGEST_DEFAULT), 5 * self.minimum)
        return float(f"{seconds:.2g}")
