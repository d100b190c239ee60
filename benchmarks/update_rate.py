"""How fast the networks of a solve run. It imports no client or peer, so the bare GPU check can use it."""

from unittest.mock import patch

import hopsolve
from hopsolve.network.driver import Annealer


def updates_per_second(problem, **options):
    """Solve with the networks alone. Return the rate at which they updated neurons, and the result."""
    annealers = []

    class Counting(Annealer):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.updates = 0
            annealers.append(self)

        def stages(self, network, *arguments):
            advance = network.advance
            sweeps = getattr(network, "sweeps", 1)  # a priced network updates its neurons once in each

            def counted(steps):
                self.updates += network.neurons * network.replicas * sweeps * len(steps.progress)
                advance(steps)

            with patch.object(network, "advance", counted):
                yield from super().stages(network, *arguments)

    with patch("hopsolve.sides.hopfield.Annealer", Counting):
        result = hopsolve.solve(problem, baseline=False, polish=False, **options)
    return sum(annealer.updates / annealer.seconds for annealer in annealers if annealer.updates), result
