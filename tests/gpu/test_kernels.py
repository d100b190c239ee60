"""Without noise, each family's steps on the GPU are those on the CPU."""

import numpy as np
import pytest

from hopsolve import JobShop
from hopsolve.kinds.job_shop import encode
from hopsolve.kinds.job_shop.shop import Translation
from hopsolve.network import dense_spins, lanes, priced
from hopsolve.network.chains import ChainNetwork, Tuning
from hopsolve.network.couplings import from_edges
from hopsolve.network.driver import Steps
from hopsolve.network.gpu import products
from hopsolve.network.gpu.chains import GpuChainNetwork
from hopsolve.network.gpu.dense_spins import GpuDenseSpinNetwork
from hopsolve.network.gpu.priced import GpuPricedNetwork
from hopsolve.network.gpu.share import Gpu
from hopsolve.network.gpu.sinkhorn import GpuSinkhornNetwork
from hopsolve.network.gpu.spins import GpuSpinNetwork
from hopsolve.network.lanes import LANES
from hopsolve.network.sinkhorn import KroneckerEnergy, SinkhornNetwork, Weights
from hopsolve.network.sinkhorn import Tuning as MatrixTuning
from hopsolve.network.spin_layout import lay_out, row_norms
from hopsolve.network.spins import SpinNetwork
from tests import oracles

QUIET = np.float32([[0.6, 0.9, 0.7, 0], [0.7, 1.1, 0.5, 0], [0.2, 0.8, 0.9, 0]])


@pytest.fixture
def gpu(card):
    with card.stream() as stream:
        yield Gpu(card, stream, 1)


def steps(*temperatures):
    return Steps(np.array(temperatures, float), np.linspace(0.1, 0.9, len(temperatures)), 7)


def random_graph(nodes, edges, hub=0):
    """Return it with scales for its fields."""
    rng = np.random.default_rng(nodes)
    first, second = rng.integers(nodes, size=(2, edges), dtype=np.int32)
    first[:hub] = 0
    graph = from_edges(nodes, first, second, rng.normal(size=edges))
    return graph, -1 / (row_norms(graph)[1] + 0.1)


@pytest.mark.parametrize("shape", [(1, 1, 1), (33, 70, 9), (64, 32, 40)])
def test_products_are_nearly_as_exact_as_floats(gpu, shape):
    rows, columns, depth = shape
    rng = np.random.default_rng(0)
    left, right, start = (
        rng.normal(size=size).astype(np.float32) for size in ((rows, depth), (3, depth, columns), (rows, columns))
    )
    product = gpu.zeros((3, rows, columns))
    products.multiply(gpu, product, *map(gpu.upload, (left, right, start)))
    np.testing.assert_allclose(gpu.read(product), start + left.astype(float) @ right, atol=3e-5)


@pytest.mark.parametrize(
    ("nodes", "edges", "hub", "shared_bytes", "quads"),
    [
        (1, 0, 0, 64, 4),
        (30, 300, 0, 9999, 4),
        (300, 900, 200, 9999, 2),
        (500, 4000, 0, 9999, 1),
        (300, 2000, 250, 0, 4),
    ],
)
def test_sparse_spins(gpu, nodes, edges, hub, shared_bytes, quads):
    layout, gpu.shared_bytes = lay_out(*random_graph(nodes, edges, hub)), shared_bytes
    network, lanes_network = GpuSpinNetwork(gpu, layout, None, 1), SpinNetwork(layout, nodes, None)
    assert (network.shape.in_shared_memory, network.shape.quads) == (shared_bytes > 0, quads)
    network.reset(0.3, 1)
    replicas = np.linspace(0, network.replicas - 1, LANES).astype(int)
    lanes_network.state.outputs[:] = network.read(replicas)
    for part in (QUIET[:2], QUIET[2:]):
        network.sweep(part, 0)
        lanes_network.sweep(part, 0)
    np.testing.assert_allclose(network.read(replicas), lanes_network.state.outputs, atol=1e-4)
    np.testing.assert_allclose(network.energies()[replicas], lanes_network.energies(), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("nodes", [20, 128, 171])
def test_dense_spins(gpu, nodes):
    layout = dense_spins.lay_out(*random_graph(nodes, nodes**2))
    network, single = GpuDenseSpinNetwork(gpu, layout, None, 0), dense_spins.DenseSpinNetwork(layout, None)
    network.reset(0.3, 1)
    last = np.array([network.replicas - 1])
    single.reset(0, 0, network.read(last)[:, 0])
    network.sweep(QUIET, 0)
    single.sweep(QUIET, 0)
    np.testing.assert_allclose(network.read(last)[:, 0], single.state.outputs, atol=1e-4)
    assert network.energies()[-1] == pytest.approx(single.energy(), rel=1e-4)


@pytest.mark.parametrize("arrangement", ["shared", "global", "dense"])
def test_every_replica_and_step_has_noise_of_its_own(gpu, arrangement):
    graph, scales = random_graph(64, 0)
    gpu.shared_bytes *= arrangement == "shared"
    if arrangement == "dense":
        network = GpuDenseSpinNetwork(gpu, dense_spins.lay_out(graph, scales), None, 1)
    else:
        network = GpuSpinNetwork(gpu, lay_out(graph, scales), None, 1)
    network.sweep(np.float32([[0, 1, 0, 0.01]] * 9), 5)  # a random walk
    outputs = network.read(np.arange(32))
    assert outputs.std() == pytest.approx(0.01 * np.pi / 3**0.5 * 9**0.5, rel=0.1)
    assert np.abs(np.corrcoef(outputs.T) - np.eye(32)).max() < 0.6


def shops():
    yield JobShop([[[[0, 2], [1, 3]], [1, 2]], [[1, 3], [0, 1]]], release_times=[1, 0]), 9
    yield JobShop([[[0, 40], [0, 90], [[1, 3], [0, 700]]], [[1, 30], [0, 61]], [[0, 200]]]), 450
    for seed in range(6):
        yield oracles.random_job_shop(np.random.default_rng(seed), most=14), 70


@pytest.mark.parametrize(("problem", "horizon"), list(shops()))
def test_chains(gpu, problem, horizon):
    shop = Translation(problem).shop
    bins, heats = encode.binned(shop, max(1, shop.durations.max(initial=0) / 1000)), lanes.zeros(1)
    heats[0] = np.linspace(0.8, 1.2, LANES)
    chains = encode.chains(shop, bins, bins.earliest, horizon - bins.tails)
    arguments = (chains, horizon - np.arange(LANES) // 4, Tuning(heats, 0.3, 0.9, 0.0), horizon / 10)
    networks = ChainNetwork(*arguments), GpuChainNetwork(gpu, *arguments)
    for network in networks:
        network.advance(steps(2, 1))
        network.advance(steps(0.7))
    assert networks[1].energy() == pytest.approx(networks[0].energy(), rel=1e-3, abs=1e-4)
    np.testing.assert_allclose(networks[1].state.outputs, networks[0].state.outputs, atol=1e-4)


def constraints_of(groups, targets, sense):
    starts = np.append(0, np.cumsum([len(group) for group in groups]))
    members = np.concatenate(groups).astype(np.uint32)
    return priced.Constraints(starts, members, np.array(targets, float), np.full(len(groups), sense, np.int8))


def test_priced_sigmoids(gpu):
    rng = np.random.default_rng(0)
    costs, sizes = rng.normal(size=600), [0, 1, 5, 9, 40, 300, 599] * 3
    groups = [rng.permutation(600)[:size] for size in sizes] + [np.array([3, other]) for other in range(100, 170)]
    targets, prices = [len(group) / 4 for group in groups], rng.normal(size=len(groups)) / 9
    prices[21:] = 0
    network = GpuPricedNetwork(
        gpu, costs, constraints_of(groups[:21], targets[:21], priced.EXACTLY), prices[:21], 1, 2, 1.5
    )
    network.add(constraints_of(groups[21:], targets[21:], priced.AT_LEAST))
    order = network.order.astype(int)  # the CPU takes the constraints one by one, in the order of their classes
    reordered = constraints_of([groups[at] for at in order], np.take(targets, order), 0)
    single = priced.PricedNetwork(
        costs, reordered._replace(senses=network.constraints.senses[order]), prices[order], 1, 2, 1.5
    )
    for either in (network, single):
        either.advance(steps(2, 1, 0.3))
    np.testing.assert_allclose(network.prices[order], single.prices, atol=1e-9)
    np.testing.assert_allclose(network.outputs(), single.outputs(), atol=1e-9)


@pytest.mark.parametrize(("size", "symmetric"), [(2, True), (13, False), (45, True)])
def test_sinkhorn_matrices(gpu, size, symmetric):
    rng = np.random.default_rng(size)
    flow, distance, linear = rng.random((3, size, size))
    weights = Weights.of(KroneckerEnergy(flow**4, distance + symmetric * distance.T, linear))
    tuning = MatrixTuning(np.float32([0.8, 1, 1.3]), 0.7, 0, (-0.5, 0.7), 0.75)
    networks = SinkhornNetwork(weights, tuning, rng), GpuSinkhornNetwork(gpu, weights, tuning)
    for network in networks:
        network.advance(steps(0.9, 0.7, 0.5, 0.4, 0.3))
    replicas, outputs = networks[1].best(3)
    np.testing.assert_allclose(outputs, networks[0].outputs[replicas], atol=1e-4)
    np.testing.assert_allclose(networks[1].energies(), networks[0].energies(), rtol=1e-4)
