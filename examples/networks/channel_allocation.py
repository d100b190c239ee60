"""Give radio cells channels so that neighbours never share one, as a QUBO.

The cells form a wheel: a hub inside a ring of five. Four channels are enough, and three leave one clash.
"""

from itertools import combinations

import hopsolve

NEIGHBOURS = [(cell, (cell + 1) % 5) for cell in range(5)] + [(cell, 5) for cell in range(5)]
CELLS = 6


def allocate(channels: int) -> tuple[list[int], float]:
    """Bit `cell·channels + c` says that the cell uses channel `c`. Return the channels and the clashes."""
    terms = [(a * channels + c, b * channels + c, 1) for a, b in NEIGHBOURS for c in range(channels)]
    for cell in range(CELLS):  # 2·(1 - the number of its channels)², so each takes exactly one
        bits = range(cell * channels, (cell + 1) * channels)
        terms += [(bit, bit, -2) for bit in bits] + [(a, b, 4) for a, b in combinations(bits, 2)]
    result = hopsolve.solve(hopsolve.Qubo(CELLS * channels, terms, 2 * CELLS), baseline=False, steps=5000)
    return [bit % channels for bit, on in enumerate(result.solution.bits) if on], result.objective


for available, fewest_clashes in ((4, 0), (3, 1)):
    allocation, clashes = allocate(available)
    print(f"{available} channels: {allocation}, clashes: {clashes}")
    assert clashes == sum(allocation[a] == allocation[b] for a, b in NEIGHBOURS) == fewest_clashes
