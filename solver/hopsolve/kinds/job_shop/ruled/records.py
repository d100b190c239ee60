"""The polish's view of a shop, as arrays of records.

Kernels hand each array on as seven words. A few arrays of records make their calls, and their compilation, several
times faster than an array per field would.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hopsolve.compiled.jit import I64, U32, U64
from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.rules import NONE, Rules, held_in, order_of
from hopsolve.kinds.job_shop.shop import Shop, Timetable

Record = Any

WORD_BITS = 6  # a word of `Graph.waiting` has 2**6 bits
_TIMINGS_PER_OPERATION = 3  # a change that takes more has closed a cycle, or is not worth its time
_SPARE_TIMINGS = 32

# An operation. What each timing reads comes first, to share a cache line.
NODE = np.dtype(
    [
        ("end", "i8"),
        ("start", "i8"),
        ("duration", "i8"),
        ("setup", "i8"),  # before it
        ("held_floor", "i8"),  # its floor, or its previous start while it is held
        ("wait", "i8"),  # before it
        ("job_before", "u4"),
        ("job_after", "u4"),
        ("machine_before", "u4"),
        ("machine_after", "u4"),
        ("machine", "u4"),
        ("place", "u4"),  # in `Graph.order`
        ("is_stray", "?"),  # it has moved since the order was sorted, so it is timed as soon as it is reached
        ("is_special", "?"),  # it can cost something, or it awaits other jobs
        ("is_held", "?"),  # it starts no sooner than in the previous plan
        ("is_pinned", "?"),
        ("choice", "i4"),
        ("first_choice", "i4"),
        ("end_choice", "i4"),
        ("job", "i4"),
        ("family", "i4"),
        # The operations of other jobs that it awaits, and that await it, are these runs of `Graph.links`.
        ("first_awaited", "u4"),
        ("first_awaiting", "u4"),
        ("end_awaiting", "u4"),
        ("previous_choice", "i4"),
        ("previous_start", "i8"),
        ("floor", "i8"),
        ("due", "i8"),
        ("weight", "f8"),  # 0 but for a job's last operation
        ("cost", "f8"),  # of its lateness and its move
        ("excess", "i8"),  # over its limit
    ],
    align=True,
)
CHOICE = np.dtype([("machine", "i8"), ("duration", "i8"), ("limit", "i8"), ("setup_row", "i8")])
OLD_TIME = np.dtype([("operation", "u8"), ("start", "i8"), ("end", "i8")])
OLD_LINK = np.dtype(
    [("operation", "i8"), ("choice", "i8"), ("before", "i8"), ("was_held", "?"), ("was_stray", "?")], align=True
)
TOTALS = np.dtype([("cost", "f8"), ("violation", "f8"), ("makespan", "i8")])  # the cost leaves the makespan out
TALLY = np.dtype(
    [
        ("work", "i8"),  # operations timed, and the like
        ("strays", "i8"),
        # Of the change that is being tried.
        ("old_times", "i8"),  # entries in the array of this name
        ("old_links", "i8"),
        ("urgent", "i8"),
        ("waiting", "i8"),  # set bits
        ("first_word", "i8"),  # of `waiting`, before which no bit is set
        ("last_hope", "i8"),  # the last place of an operation that may come to start sooner
    ]
)

# The entries of `Graph.totals`.
CURRENT = 0
BEFORE_CHANGE = 1
BEST = 2


class Graph(NamedTuple):
    """`len(order)` stands for no operation. Its node ends at 0 and is a stray."""

    nodes: Annotated[NDArray[Any], NODE, 1]
    choices: Annotated[NDArray[Any], CHOICE, 1]
    setup_times: I64
    links: U32
    job_lasts: U32  # per job: its last operation
    machine_first: U32  # per machine
    order: U32  # by start, as it was when last sorted
    totals: Annotated[NDArray[Any], TOTALS, 1]
    tally: Annotated[NDArray[Any], TALLY, 1]  # one record
    # The change that is being tried.
    waiting: U64  # a bit per place: the operations to be timed
    urgent: U32  # likewise the strays
    old_times: Annotated[NDArray[Any], OLD_TIME, 1]
    old_links: Annotated[NDArray[Any], OLD_LINK, 1]
    makespan_weight: float
    move_cost: float


def blank_graph(shop: Shop, rules: Rules) -> Graph:
    """Return the part of a graph that is the same for all timetables."""
    count = shop.operation_count
    firsts = shop.job_starts[:-1]
    lasts = shop.job_starts[1:] - 1
    all_nodes = np.zeros(count + 1, NODE)
    all_nodes["is_stray"][count] = True
    nodes = all_nodes[:count]
    nodes["wait"] = np.roll(rules.waits, 1)
    nodes["job_before"] = np.minimum(shop.job_before, count)
    nodes["job_after"] = shop.job_after
    nodes["is_pinned"] = rules.is_pinned
    nodes["first_choice"] = shop.choice_starts[:-1]
    nodes["end_choice"] = shop.choice_starts[1:]
    nodes["job"] = shop.jobs
    nodes["family"] = rules.families
    nodes["previous_choice"] = rules.previous_choices if rules.has_moves else NONE
    nodes["previous_start"] = rules.previous_starts
    nodes["floor"] = rules.floors
    nodes["due"][lasts] = rules.dues
    nodes["weight"][lasts] = rules.weights

    befores = np.repeat(np.arange(shop.job_count), np.diff(rules.successors.starts))
    afters = rules.successors.jobs
    owners = np.append(2 * firsts[afters], 2 * lasts[befores] + 1)  # even for an awaited one, odd for an awaiting one
    by_owner = np.argsort(owners, kind="stable")
    link_starts = np.searchsorted(owners[by_owner], np.arange(2 * count + 1))
    nodes["first_awaited"] = link_starts[:-1:2]
    nodes["first_awaiting"] = link_starts[1::2]
    nodes["end_awaiting"] = link_starts[2::2]

    has_limit = np.minimum.reduceat(rules.limits, shop.choice_starts[:-1]) < NEVER
    awaits_jobs = nodes["first_awaiting"] > nodes["first_awaited"]
    nodes["is_special"] = (shop.job_after == count) | has_limit | awaits_jobs | (nodes["previous_choice"] != NONE)

    choices = np.zeros(shop.choice_count, CHOICE)
    choices["machine"] = shop.machines
    choices["duration"] = shop.durations
    choices["limit"] = rules.limits
    choices["setup_row"] = rules.setup_rows
    timings = _TIMINGS_PER_OPERATION * count + _SPARE_TIMINGS
    most_moves = int(np.diff(shop.job_starts).max()) + 1  # a whole job, or an exchange
    return Graph(
        nodes=all_nodes,
        choices=choices,
        setup_times=rules.setup_times,
        links=np.append(lasts[befores], firsts[afters])[by_owner].astype(np.uint32),
        job_lasts=lasts.astype(np.uint32),
        machine_first=np.full(shop.machine_count, count, np.uint32),
        order=np.zeros(count, np.uint32),
        totals=np.zeros(3, TOTALS),
        tally=np.zeros(1, TALLY),
        waiting=np.zeros((count >> WORD_BITS) + 1, np.uint64),
        urgent=np.zeros(timings + 3 * most_moves + len(afters) + 1, np.uint32),
        old_times=np.zeros(timings, OLD_TIME),
        old_links=np.zeros(most_moves, OLD_LINK),
        makespan_weight=rules.makespan_weight,
        move_cost=rules.move_cost * rules.has_moves,
    )


def graph_of(shop: Shop, rules: Rules, blank: Graph, timetable: Timetable) -> Graph:
    """The costs and the totals are left to `graph.add_up`."""
    graph = Graph._make(part.copy() if isinstance(part, np.ndarray) else part for part in blank)
    count = shop.operation_count
    nodes = graph.nodes[:count]
    machines = shop.machines[timetable.choices]
    held = held_in(rules, timetable)
    nodes["start"] = timetable.starts
    nodes["end"] = timetable.ends
    nodes["choice"] = timetable.choices
    nodes["machine"] = machines
    nodes["duration"] = shop.durations[timetable.choices]
    nodes["is_held"] = held
    nodes["held_floor"] = np.maximum(rules.floors, rules.previous_starts * held)

    order = order_of(shop, rules, timetable)
    graph.order[:] = order
    nodes["place"][order] = np.arange(count)
    by_machine = order[np.argsort(machines[order], kind="stable")]
    follows = np.append(False, machines[by_machine[1:]] == machines[by_machine[:-1]])
    earlier = np.roll(by_machine, 1)[follows]
    later = by_machine[follows]
    nodes["machine_before"] = count
    nodes["machine_after"] = count
    nodes["machine_before"][later] = earlier
    nodes["machine_after"][earlier] = later
    nodes["setup"][later] = rules.setup_times[rules.setup_rows[timetable.choices[earlier]] + rules.families[later]]
    graph.machine_first[machines[by_machine[~follows]]] = by_machine[~follows]
    return graph
