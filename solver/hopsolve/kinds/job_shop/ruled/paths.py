"""Finds the operations whose moving can lower the cost: those that a late, moved or last one waits for."""

from hopsolve.compiled.jit import U32, U64, i64, inlined, u64
from hopsolve.compiled.noise import below
from hopsolve.kinds.job_shop.ruled.graph import job_free
from hopsolve.kinds.job_shop.ruled.records import CURRENT, Graph, Record

_LOOKS_PER_TIMING = 4  # so many looks at an operation count as the work of timing one


@inlined
def _is_to_blame(graph: Graph, node: Record, limits_only: bool) -> bool:
    if limits_only:
        return bool(node.excess > 0)
    return bool(node.cost > 0 or (graph.makespan_weight > 0 and node.end == graph.totals[CURRENT].makespan))


@inlined
def find_culprit(graph: Graph, suspects: U32, random: U64) -> int:
    """Return a random one of the suspects that is late, moved, last or past its limit; or any, if there is none."""
    limits_only = graph.totals[CURRENT].violation > 0 and below(random, 2) == 0
    at = below(random, len(suspects))
    looks = 0
    while looks < len(suspects) and not _is_to_blame(graph, graph.nodes[suspects[u64(at)]], limits_only):
        at = at + 1 if at + 1 < len(suspects) else 0
        looks += 1
    graph.tally[0].work += looks // _LOOKS_PER_TIMING
    return i64(suspects[u64(at)])


@inlined
def _awaited_in_jobs(graph: Graph, node: Record, ready: int) -> int:
    """Return the operation of its own job or of an earlier one that makes this one ready only then, or none."""
    if ready == node.held_floor:
        return len(graph.order)
    for link in range(node.first_awaited, node.first_awaiting):
        if graph.nodes[graph.links[link]].end == ready:
            return i64(graph.links[link])
    return i64(node.job_before)


@inlined
def trace(graph: Graph, operation: int, path: U32) -> int:
    """Follow what an operation waits for, and write those on the way that could go sooner to `path`. Count them."""
    none = len(graph.order)
    length = 0
    while operation != none and length < len(path):
        node = graph.nodes[u64(operation)]
        ready = job_free(graph, node, node.held_floor)
        is_queued = node.machine_before != none and graph.nodes[node.machine_before].end + node.setup > ready
        path[u64(length)] = operation
        length += is_queued or node.end_choice - node.first_choice > 1 or node.previous_choice >= 0
        graph.tally[0].work += 1
        operation = i64(node.machine_before) if is_queued else _awaited_in_jobs(graph, node, ready)
    return length
