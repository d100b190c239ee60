"""Hopfield networks: the neuron families and the driver that anneals them. No problem kind is known here.

The names in `__all__` are public. They load on first use, as they need Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hopsolve.network.relaxation import Energy, Relaxation, Schedule, SpinEnergy, relax

__all__ = ["Energy", "Relaxation", "Schedule", "SpinEnergy", "relax"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.relaxation"), name)
