"""Decides whether the simulator may stand in for the GPU."""

import os
from importlib.util import find_spec
from pathlib import Path

from hopsolve.network.gpu import card as cards
from tests.gpu.simulator import SimulatedCupy

DEVICE_FILES = Path("/dev")


def refusal(required):
    """Why the tests must not run, or None."""
    found = cards.find()
    if isinstance(found, cards.Card):
        if required and isinstance(found.cupy, SimulatedCupy):
            return "--require-gpu was given, but the GPU is simulated"
        return None
    if required:
        return f"--require-gpu was given, but {found}"
    if find_spec("cupy") and _is_present():
        return f"this machine has a GPU, but {found}. To test on the simulator, set CUDA_VISIBLE_DEVICES to nothing"
    return None


def summary():
    found = cards.find()
    if isinstance(found, cards.Card):
        return f"GPU: {found.name}"
    return f"GPU: simulated, as {found}"


def _is_present():
    try:
        import cupy

        return cupy.cuda.runtime.getDeviceCount() > 0
    except Exception:  # CuPy or the driver may be what is broken
        hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
        return not hidden and any(DEVICE_FILES.glob("nvidia[0-9]*"))
