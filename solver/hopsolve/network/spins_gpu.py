"""The spin network's sweep as a CUDA kernel, around the same rule as the CPU's."""

from functools import cache
from typing import Any

import numpy as np

from hopsolve.network import gpu
from hopsolve.network.gpu import Expression
from hopsolve.network.jit import F32x2
from hopsolve.network.lanes import LANES
from hopsolve.network.noise import NOISE, TABLE_BITS
from hopsolve.network.spin_layout import Layout
from hopsolve.network.spin_rule import spin_rule
from hopsolve.network.spins import Dynamics, SpinNetwork

BLOCK_THREADS = 1024


def kernel_source() -> str:
    """One block holds `LANES` replicas. Its threads share out each colour class, then wait for each other."""
    update = spin_rule(Expression.minimum, Expression.maximum)
    moved, velocity = update(*map(Expression, ("output", "velocity", "drive", "inertia", "rate", "leak")))
    return f"""
extern "C" __global__ void sweep(
    const unsigned* order, const unsigned* starts, const unsigned* sources, const float* weights,
    const long long* class_starts, int classes, float* outputs, float* velocities,
    const float* parameters, int steps, const float* noise, unsigned long long seed)
{{
    const int lane = threadIdx.x % {LANES}, rows_at_once = blockDim.x / {LANES};
    unsigned long long random = seed + 0x9E3779B97F4A7C15ULL * (threadIdx.x / {LANES});
    for (int step = 0; step < steps; step++) {{
        const float* now = parameters + 4 * step;
        const float inertia = now[0], rate = now[1], leak = now[2], amplitude = now[3];
        for (int colour = 0; colour < classes; colour++) {{
            const long long end = class_starts[colour + 1];
            for (long long row = class_starts[colour] + threadIdx.x / {LANES}; row < end; row += rows_at_once) {{
                random = random * 6364136223846793005ULL + 1442695040888963407ULL;
                float drive = amplitude * noise[(random >> {64 - TABLE_BITS}) + lane];
                for (unsigned at = starts[row]; at < starts[row + 1]; at++)
                    drive += weights[at] * outputs[sources[at] * {LANES} + lane];
                const unsigned neuron = order[row] * {LANES} + lane;
                const float output = outputs[neuron], velocity = velocities[row * {LANES} + lane];
                outputs[neuron] = {moved};
                velocities[row * {LANES} + lane] = {velocity};
            }}
            __syncthreads();
        }}
    }}
}}"""


@cache
def _kernel() -> Any:
    return gpu.require().RawKernel(kernel_source(), "sweep")


class GpuSpinNetwork(SpinNetwork):
    """Sweeps on the GPU. The state returns to the host after each chunk of steps, to be read there."""

    device = "gpu"

    def __init__(self, layout: Layout, neurons: int, dynamics: Dynamics) -> None:
        super().__init__(layout, neurons, dynamics)
        self._cupy = gpu.require()
        arrays = (layout.order, layout.starts, layout.sources, layout.weights, layout.class_starts)
        self._layout = (*map(self._cupy.asarray, arrays), np.int32(len(layout.class_starts) - 1))
        self._noise = self._cupy.asarray(NOISE)

    def sweep(self, parameters: F32x2, seed: int) -> None:
        state = [self._cupy.asarray(array) for array in self.state]
        steps = (self._cupy.asarray(parameters), np.int32(len(parameters)), self._noise, np.uint64(seed))
        _kernel()((1,), (BLOCK_THREADS,), (*self._layout, *state, *steps))
        for on_host, on_device in zip(self.state, state, strict=True):
            on_host[:] = on_device.get()
