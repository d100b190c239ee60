"""How the temperature falls over an anneal."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hopsolve_api.options import Anneal


@dataclass(frozen=True)
class Schedule:
    """Temperatures are in the network's own scale. An anneal short of time takes fewer, larger steps."""

    steps: int
    start_temperature: float
    end_temperature: float
    shape: str = "linear"

    def overridden(self, anneal: Anneal) -> "Schedule":
        given = {name: value for name, value in vars(anneal).items() if value is not None and name != "replicas"}
        return replace(self, **given) if given else self

    def temperatures(self, progress: NDArray[np.float64]) -> NDArray[np.float64]:
        hot, cold = self.start_temperature, self.end_temperature
        temperatures: NDArray[np.float64] = (
            hot * (cold / hot) ** progress if self.shape == "geometric" else hot * (1 - progress) + cold * progress
        )
        return temperatures
