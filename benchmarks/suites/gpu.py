"""The networks on a GPU, beside the CPU on two threads. It takes about five minutes."""

import math
from statistics import mean

import numpy as np

import hopsolve
from benchmarks.harness import header, row, solve, timed
from benchmarks.update_rate import updates_per_second
from hopsolve.network.gpu import card

SECONDS = 5
RUNS = 100


def _updates_per_second(problem, device):
    rate, _ = updates_per_second(problem, time_limit=SECONDS, device=device, threads=2)
    return rate


def _copied_bytes_per_second():
    cupy = card.require().cupy
    source, target = cupy.zeros((2, 1 << 30), np.uint8)

    def copy():
        cupy.copyto(target, source)
        cupy.cuda.get_current_stream().synchronize()

    return 2 * source.size / min(timed(copy)[0] for _ in range(5))


def updates(data):
    """From device memory, an update would read a float for each neighbour, and read and write two of its own."""
    header(card.require().name, "billion updates per second", "target", "limit from device memory")
    for name, problem, _ in data.named("G22"):
        moved = 4 * (2 * len(problem.edges) / problem.node_count + 4)
        row(name, _updates_per_second(problem, "gpu") / 1e9, 100, _copied_bytes_per_second() / moved / 1e9)


def time_to_best_known(data):
    """The least time that succeeds with 99% confidence, in one call or in repeated ones with new seeds."""
    header("ms to the best-known cut", "GPU", "CPU", "target")
    for (name, problem, best), target in zip(data.named("G1", "G22"), (7, 200), strict=True):

        def milliseconds(device, problem=problem, best=best):
            options = {"target": best, "device": device, "threads": 1 if device == "gpu" else 2}
            runs = [timed(solve, problem, 0.5, seed=seed, **options) for seed in range(RUNS + 1)][1:]
            times = sorted(seconds for seconds, result in runs if result.objective >= best)
            repeats = (math.log(0.01) / math.log(max(1 - (at + 1) / RUNS, 0.01)) for at in range(RUNS))
            return 1e3 * min(
                (seconds * count for seconds, count in zip(times, repeats, strict=False)), default=math.nan
            )

        row(name, milliseconds("gpu"), milliseconds("cpu"), target)


def dense(_):
    """The peer is simulated-bifurcation with its defaults, which needs PyTorch."""
    import simulated_bifurcation
    import torch

    upper = np.triu(np.random.default_rng(0).choice([-1.0, 1.0], (2000, 2000)), 1)
    problem, matrix = hopsolve.MaxCut.from_matrix(upper), torch.tensor(upper, dtype=torch.float32)

    def peer():
        spins, _ = simulated_bifurcation.minimize(matrix, domain="spin", device="cuda", verbose=False)
        return problem.check((spins > 0).int().tolist())

    seconds, cuts = zip(*[timed(peer) for _ in range(4)][1:], strict=True)
    header("2,000 nodes, weights ±1", "seconds", "cut")
    row("simulated-bifurcation", mean(seconds), mean(cuts))
    limit = max(mean(seconds) / 10, hopsolve.kinds.effort(problem).minimum * 1.1)
    for device in ("gpu", "cpu"):
        results = [solve(problem, limit, device=device, threads=2, seed=seed) for seed in range(3)]
        row(f"Hopsolve, {device}", mean(one.seconds for one in results), mean(one.objective for one in results))


def throughput(data):
    header("billion updates per second", "GPU", "CPU", "ratio", "target")
    problems = [(name, problem) for name, problem, _ in data.named("ta41", "sko100a", "pla85900")]
    problems.append(
        ("assignment, n = 10,000", hopsolve.LinearAssignment(np.random.default_rng(0).random((10_000,) * 2)))
    )
    for (name, problem), target in zip(problems, (30, 30, 10, 10), strict=True):
        on_gpu, on_cpu = (_updates_per_second(problem, device) / 1e9 for device in ("gpu", "cpu"))
        row(name, on_gpu, on_cpu, on_gpu / on_cpu, target)


TABLES = [updates, time_to_best_known, throughput, dense]
