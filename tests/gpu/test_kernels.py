import numpy as np
import pytest

from hopsolve.network.gpu import products
from hopsolve.network.gpu.share import Gpu
from tests.gpu.comparisons import CASES


@pytest.fixture
def gpu(card):
    with card.stream() as stream:
        yield Gpu(card, stream, 1)


@pytest.mark.parametrize("name", CASES)
def test_the_gpu_agrees_with_the_cpu(gpu, name):
    CASES[name](gpu)


@pytest.mark.parametrize("sign", [1, -1])
def test_tensor_cores_cut_their_sums_towards_zero(gpu, sign):
    """So the simulator is no more exact than the hardware."""
    left = sign * np.float32([[1, 0.75 * 2**-23]])  # rounding would give the float after 1
    product = gpu.zeros((1, 1, 1))
    products.multiply(gpu, product, gpu.upload(left), gpu.upload(np.ones((1, 2, 1), np.float32)))
    assert gpu.read(product).item() == sign
