"""Job shops with due dates, calendars and setups, re-planning, and very large shops.

Gaps are signed here, as many of the listed values are not optimal: a negative gap beats one.
"""

from collections import defaultdict
from copy import copy
from functools import partial

from benchmarks.dispatching import pushed_back
from benchmarks.harness import Instance, header, mean_row, ortools, row, solve, timed, weighed_in_a_new_process
from benchmarks.weeks import after_a_stop, week

LARGE_OPERATIONS = 400  # from here the network is held against the control
RIVAL_SECONDS = 25
RIVAL_WEEKS = ((100, 0), (100, 1), (400, 0), (400, 1), (2000, 0), (10_000, 0))  # operations and seed


def _operations(problem):
    return int(problem.operations.job_starts[-1])


def _network_alone(result):
    return None if result.network is None else result.network.objective


def _percent_above(value, reference):
    return None if value is None else 100 * (value - reference) / (reference or 1)


def lawrence(data):
    """Some listed values are 0, so sums are compared."""
    by_size = defaultdict(list)
    for each in data.kind("twt", prefix="la"):
        by_size[each.problem.operations.job_count, each.problem.machine_count].append(each)
    header("weighted tardiness, 10 s", "shops", "at or below the listed", "sum", "listed sum", "gap, %")
    everything = []
    for (jobs, machines), instances in by_size.items():
        pairs = [(solve(each.problem, 10).objective, int(each.best_known)) for each in instances]
        _summed_row(f"{jobs} × {machines}", pairs)
        everything += pairs
    _summed_row("all", everything)


def _summed_row(title, pairs):
    total = sum(objective for objective, _ in pairs)
    listed_total = sum(listed for _, listed in pairs)
    reached = sum(objective <= listed for objective, listed in pairs)
    row(title, len(pairs), reached, f"{total:,}", f"{listed_total:,}", _percent_above(total, listed_total))


def sjs(data):
    header("weighted tardiness, 60 s", "objective", "listed", "gap, %", "network alone, gap, %", "GiB")
    gaps = []
    peaks = []
    for each in data.kind("twt", prefix="sjs"):
        result, _, memory = weighed_in_a_new_process(partial(copy, each.problem), 60)
        gaps.append((each.signed_gap(result.objective), each.signed_gap(_network_alone(result))))
        peaks.append(memory)
        row(each.name, f"{result.objective:,}", f"{each.best_known:,.0f}", *gaps[-1], memory)
    row(
        "mean, and the most memory",
        "",
        "",
        *(sum(column) / len(gaps) for column in zip(*gaps, strict=True)),
        max(peaks),
    )


def _setups(instances, seconds):
    header(f"makespan, {seconds} s", "objective", "listed", "gap, %")
    gaps = []
    for each in instances:
        objective = solve(each.problem, seconds).objective
        gaps.append(each.signed_gap(objective))
        row(each.name, f"{objective:,}", f"{each.best_known:,.0f}", gaps[-1])
    row("mean", "", "", sum(gaps) / len(gaps))


def sfjs(data):
    _setups(data.kind("setups", prefix="sfjs"), 60)


def sdst(data):
    _setups(data.kind("setups", prefix="sdst"), 10)


def _whole(objective):
    return None if objective is None else f"{objective:,.0f}"


def weeks(_):
    """Ours alone. The tables of the rivals have the same rows."""
    header("weighted tardiness", "Hopsolve 1 s", "network alone", "late orders, %", "first come, first served")
    for operations, seed in RIVAL_WEEKS:
        problem = week(operations, seed)
        result = solve(problem, 1)
        late = None if result.solution is None else 100 * (problem.timing(result.solution).lateness() > 0).mean()
        by_hand = problem.check(pushed_back(problem))
        row(problem.name, _whole(result.objective), _whole(_network_alone(result)), late, _whole(by_hand))


def weeks_cp_sat(_):
    header("weighted tardiness", f"CP-SAT {RIVAL_SECONDS} s", "outcome")
    for operations, seed in RIVAL_WEEKS:
        problem = week(operations, seed)
        baseline = ortools(problem, RIVAL_SECONDS)
        row(problem.name, _whole(baseline.objective), baseline.outcome)


def weeks_pyjobshop(_):
    from benchmarks import shop_peer

    header("weighted tardiness", "its start", f"PyJobShop {RIVAL_SECONDS} s", "with its setups running in breaks")
    for operations, seed in RIVAL_WEEKS:
        problem = week(operations, seed)
        if not shop_peer.fits(problem):
            row(problem.name, "", "too large to build", "")
            continue
        start = _start_for_peer(problem)
        answer = shop_peer.pyjobshop(problem, RIVAL_SECONDS, start)
        row(problem.name, _whole(problem.check(start)), _whole(answer.our_rules), _whole(answer.own_rules))


def _start_for_peer(problem):
    """It gets a second of our CP-SAT baseline for nothing, as it has no dispatching rule of its own."""
    starts = [pushed_back(problem), ortools(problem, 1).solution]
    return min((start for start in starts if start is not None), key=problem.check)


def replanning(_):
    """The objective is the weighted tardiness and the cost of the moves."""
    header("1 s limit", "seconds", "objective", "pushed back", "moved", "moved by pushing", "begun", "begun and moved")
    for seed in range(5):
        planned = week(2000, seed)
        problem = after_a_stop(planned, solve(planned, 2).solution, seed)
        seconds, result = timed(solve, problem, 1)
        rival = pushed_back(problem)
        have_moved = problem.timing(result.solution).have_moved()
        have_begun = problem.rules.have_begun
        row(
            planned.name,
            seconds - result.run.setup_seconds,
            _whole(result.objective),
            _whole(problem.check(rival)),
            have_moved.sum(),
            problem.timing(rival).have_moved().sum(),
            have_begun.sum(),
            (have_begun & have_moved).sum(),
        )


def network(data):
    header("mean gap, %, 5 s", "full solver", "control", "network alone")
    for kind, prefix in (("twt", "sjs"), ("setups", "sfjs"), ("setups", "sdst")):
        large = [each for each in data.kind(kind, prefix=prefix) if _operations(each.problem) >= LARGE_OPERATIONS]
        gaps = [[each.signed_gap(value) for value in _with_and_without(each.problem, 5)] for each in large]
        mean_row(f"{prefix}, {len(large)} shops", gaps)


def network_on_weeks(_):
    """A generated week has no listed value, so the best of these runs and of a longer one stands in."""
    header("mean gap over 2 weeks, %, 1 s", "full solver", "control", "network alone")
    for operations in (LARGE_OPERATIONS, 2000, 10_000):
        gaps = []
        for seed in range(2):
            problem = week(operations, seed)
            objectives = _with_and_without(problem, 1)
            best = min(value for value in (*objectives, solve(problem, 8, seed=1).objective) if value is not None)
            gaps.append([Instance(problem.name, problem, best).signed_gap(value) for value in objectives])
        mean_row(f"{operations:,} operations", gaps)


def _with_and_without(problem, seconds):
    full = solve(problem, seconds)
    return full.objective, solve(problem, seconds, network=False).objective, _network_alone(full)


def large_shops(data):
    header("makespan, 10 s limit", "operations", "status", "seconds", "gap, %")
    for each in data.kind("largeshop"):
        seconds, result = timed(solve, each.problem, 10)
        seconds -= result.run.setup_seconds
        row(each.name, f"{_operations(each.problem):,}", result.status, seconds, each.signed_gap(result.objective))


TABLES = [
    lawrence, sjs, sfjs, sdst, weeks, weeks_cp_sat, weeks_pyjobshop, replanning, network, network_on_weeks, large_shops,
]  # fmt: skip
