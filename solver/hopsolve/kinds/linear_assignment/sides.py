"""Decides which side of a problem is fully matched, and finds one valid matching."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_bipartite_matching

from hopsolve.kinds.common.search import Infeasible
from hopsolve.network.jit import I32, I64
from hopsolve_api import LinearAssignment


class Sides(NamedTuple):
    """Every seeker gets a slot. Both are numbered as in the problem, its columns after its rows."""

    seekers: I64
    slots: I64
    fallback: I32  # per seeker: a slot of its own, as a place in `slots`


def _listing(kind: str, indices: I64, labels: tuple[object, ...] | None) -> str:
    names = [str(index) if labels is None else repr(labels[index]) for index in indices[:20].tolist()]
    more = f" and {len(indices) - 20:,} more" if len(indices) > 20 else ""
    return f"{kind}{'s' * (len(indices) > 1)} {', '.join(names)}{more}"


def _crowded(graph: csr_array, mates: I32, free: I64) -> tuple[I64, I64]:
    """The rows that alternating paths reach from these free ones, and the too few columns that they allow."""
    rows = graph.shape[0]
    owners = np.full(graph.shape[1], rows)
    owners[mates[mates >= 0]] = np.flatnonzero(mates >= 0)
    targets = np.append(owners[graph.indices], free)  # one more row leads to the free ones
    paths = csr_array((np.ones(len(targets)), targets, np.append(graph.indptr, len(targets))), shape=(rows + 1,) * 2)
    reached = np.sort(breadth_first_order(paths, rows, return_predecessors=False)[1:]).astype(np.int64)
    return reached, np.sort(mates[reached][mates[reached] >= 0]).astype(np.int64)


def sides_of(problem: LinearAssignment, complete: bool) -> Sides:
    """`complete` says that no pair is forbidden. Raise `Infeasible` if a full matching is needed and lacking."""
    rows, columns = problem.shape
    both = [np.arange(rows), rows + np.arange(columns)]
    named = [("row", problem.labels), ("column", problem.column_labels)]
    step = -1 if rows > columns else 1
    (small, large), (small_named, large_named) = both[::step], named[::step]
    if complete:
        return Sides(small, large, np.arange(len(small), dtype=np.int32))
    pairs = problem.allowed()[:2][::step]
    graph = csr_array((np.ones(len(pairs[0]), np.int8), pairs), shape=(len(small), len(large)))
    mates = maximum_bipartite_matching(graph, perm_type="column").astype(np.int32)
    free = np.flatnonzero(mates < 0)
    if not len(free):
        return Sides(small, large, mates)
    crowd, wanted = _crowded(graph, mates, free if problem.partial else free[:1])
    if not problem.partial:
        competitors = _listing(small_named[0], crowd, small_named[1])
        if not len(wanted):
            raise Infeasible(f"{competitors} has no allowed {large_named[0]}")
        raise Infeasible(f"{competitors} compete for only {_listing(large_named[0], wanted, large_named[1])}")
    # Every largest matching gives each wanted column one of the crowd, and each other row another column.
    others = np.setdiff1d(np.arange(len(small)), crowd)
    seekers = np.append(small[others], large[wanted])
    slots = np.setdiff1d(np.arange(rows + columns), seekers)
    partners = np.full(rows + columns, -1)
    matched = np.flatnonzero(mates >= 0)
    partners[small[matched]], partners[large[mates[matched]]] = large[mates[matched]], small[matched]
    return Sides(seekers, slots, np.searchsorted(slots, partners[seekers]).astype(np.int32))
