"""Matrix products on tensor cores, and the energies that come from them."""

import numpy as np
from numpy.typing import NDArray

from hopsolve.network.gpu.program import WARP
from hopsolve.network.gpu.share import DeviceArray, Gpu, blocks_for

TILE = 32  # a warp makes so many rows and columns of a product
_THREADS = 128


def seconds(gpu: Gpu, rows: int, columns: int, depth: int) -> float:
    """The nominal cost of one more product in a batch."""
    return blocks_for(rows, TILE) * blocks_for(columns, TILE) * (depth + 16) * 6e-9 / gpu.multiprocessors


def multiply(gpu: Gpu, product: DeviceArray, left: DeviceArray, right: DeviceArray, start: DeviceArray = None) -> None:
    """Set `product` to `start + left @ right`. Arrays of three dimensions are batches."""

    def stride(array: DeviceArray) -> int:
        return 0 if array is None or len(array.shape) == 2 else int(array.shape[1] * array.shape[2])

    *batch, rows, columns = product.shape
    warps = blocks_for(rows, TILE) * blocks_for(columns, TILE)
    gpu.launch(
        "multiply", (blocks_for(warps * WARP, _THREADS), batch[0] if batch else 1), _THREADS,
        lefts=left, left_stride=stride(left), rights=right, right_stride=stride(right),
        starts=product if start is None else start, start_stride=stride(start), has_start=start is not None,
        products=product, rows=rows, columns=columns, depth=right.shape[-2],
    )  # fmt: skip


def weighted_sums(
    gpu: Gpu, outputs: DeviceArray, fields: DeviceArray, bias: DeviceArray, signs: DeviceArray
) -> NDArray[np.float64]:
    """Return each replica's `Σ outputs·(fields + bias)·signs`."""
    sums = gpu.zeros(outputs.shape[0], np.float64)
    arrays = {"outputs": outputs, "fields": fields, "bias": bias, "signs": signs, "sums": sums}
    gpu.launch("weighted_sums", sums.size, _THREADS, **arrays, length=bias.size)
    return gpu.read(sums)
