"""The fields that hold a job shop's rules: what is refused, their defaults, and what their copies keep."""

import gzip
import json
import pickle
import re
from dataclasses import replace

import numpy as np
import pytest

from hopsolve_api import InputError, JobShop, read, wire
from hopsolve_api.v1 import service_pb2

JOBS = [[[0, 30], [[0, 50], [1, 20]]], [[1, 40]]]
FAMILIES = [[0, 1], [1]]
SETUPS = [[0, 5], [7, 0]]
ALL_RULES = {
    "due_dates": [60, None],
    "weights": [2, 1],
    "deadlines": [None, 500],
    "minimize": "weighted_completion",
    "breaks": [[0, 100, 120]],
    "downtime": [[1, 900, None]],
    "families": FAMILIES,
    "setup_times": SETUPS,
    "waits": [[2.5, 0], [0]],
    "precedences": [[0, 1]],
    "pinned": [[1, 0, 1, 200]],
    "previous": [[0, 0, 0, 0]],
    "now": 10,
    "move_cost": 3,
}
OTHER_RULES = {
    "due_dates": [None, 60],
    "weights": [1, 2],
    "deadlines": [500, None],
    "minimize": "makespan",
    "breaks": [[1, 100, 120]],
    "downtime": [[1, 900, 901]],
    "families": [[1, 0], [1]],
    "setup_times": np.transpose(SETUPS),
    "waits": [[2, 0], [0]],
    "precedences": [[1, 0]],
    "pinned": [[1, 0, 1, 201]],
    "previous": [[0, 0, 0, 1]],
    "now": 0,
    "move_cost": 0,
}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"due_dates": [1]}, "due_dates has 1 values for 2 jobs"),
        ({"due_dates": [1, "Monday"]}, "due_dates[1] is 'Monday', which is not a number"),
        ({"deadlines": [1, np.nan]}, "deadlines[1] is NaN"),
        ({"deadlines": [-np.inf, 1]}, "deadlines[0] is -inf"),
        ({"weights": [1, -2]}, "weights[1] is -2, but cannot be negative"),
        ({"weights": [1, None]}, "weights[1] is None"),
        ({"minimize": "lateness"}, "minimize is 'lateness'; expected one of makespan, weighted_tardiness, weighted_"),
        ({"minimize": "weighted_tardiness"}, "which needs due_dates"),
        ({"breaks": [[0, 5]]}, "breaks[0] has 2 values; expected 3"),
        ({"breaks": [[0, 1, 2], [0, 5, 4]]}, "breaks[1][2] is 4, which is before its start"),
        ({"breaks": [[0.5, 1, 2]]}, "breaks[0][0] is 0.5, but must be an index"),
        ({"downtime": [[0, None, None]]}, "downtime[0][1] is inf, but a start must be given"),
        (
            {"downtime": [[2, 1, 2]], "machine_labels": ["a", "b"]},
            "downtime[0][0] is 2, but must be an index from 0 to 1",
        ),
        ({"downtime": [[0, 1, 1e18]]}, "use a larger unit of time, and null for no end"),
        ({"downtime": [[0, 0.5, 1e14]]}, "where fractions of a duration are lost"),
        ({"setup_times": SETUPS}, "setup_times needs families"),
        ({"families": [[0, 1]]}, "families has 1 lists for 2 jobs"),
        ({"families": [[0], [1]]}, "families[0] has 1 values for 2 operations"),
        ({"families": [[0, 2], [1]], "setup_times": SETUPS}, "families[0][1] is 2, but must be an integer from 0 to 1"),
        ({"families": FAMILIES, "setup_times": [[0, 1, 2], [1, 0, 2]]}, "it must be square"),
        ({"families": FAMILIES, "setup_times": [[0, -1], [1, 0]]}, "setup_times[0][1] is -1, but cannot be negative"),
        ({"families": FAMILIES, "setup_times": [[0, None], [1, 0]]}, "setup_times[0][1] is None"),
        ({"families": FAMILIES, "setup_times": [SETUPS]}, "setup_times has 1 matrices for 2 machines"),
        ({"families": FAMILIES, "setup_times": [SETUPS, [[0]]]}, "setup_times[1] has 1 rows, but setup_times[0] has 2"),
        ({"waits": [[0, -1], [0]]}, "waits[0][1] is -1, but cannot be negative"),
        ({"waits": [1, 2]}, "waits[0] is 1; expected a list"),
        ({"precedences": [[0, 2]]}, "precedences[0][1] is 2, but must be an index from 0 to 1"),
        ({"precedences": [[1, 1]]}, "precedences go round in a circle: job 1 before job 1"),
        ({"precedences": [[0, 1], [1, 0]], "labels": ["a", "b"]}, "circle: job 'a' before job 'b' before job 'a'"),
        ({"pinned": [[2, 0, 0, 0]]}, "pinned[0][0] is 2, but must be an index from 0 to 1"),
        ({"pinned": [[1, 1, 1, 0]]}, "pinned[0][1] is 1, but its job has no such step"),
        ({"pinned": [[1, 0, 1, -1]]}, "pinned[0][3] is -1, but cannot be negative"),
        ({"pinned": [[1, 0, 0, 0]]}, "pinned: job 1 operation 0 cannot run on machine 0"),
        ({"previous": [[1, 0, 1, 0], [1, 0, 1, 5]]}, "previous[0] and previous[1] have the same job and step"),
        ({"previous": [[1, 0, 0, 0]], "now": 1}, "previous: job 1 operation 0 cannot run on machine 0"),
        ({"previous": [[1, 0, 1, 0]], "now": 1, "pinned": [[1, 0, 1, 5]]}, "is pinned elsewhere than it began"),
        ({"now": -1}, "now is -1, but cannot be negative"),
        ({"move_cost": "high"}, "move_cost is 'high', which is not a number"),
    ],
)
def test_bad_fields_are_refused_with_their_place(fields, message):
    with pytest.raises(InputError, match=re.escape(message)):
        JobShop(JOBS, **fields)


def test_a_previous_plan_may_name_a_machine_that_is_gone():
    problem = JobShop(JOBS, previous=[[1, 0, 7, 0]], move_cost=100)
    assert problem.check({"starts": [[0, 40], [0]], "machines": [[0, 1], [1]]}) == 60 + 100


@pytest.mark.parametrize(
    ("fields", "goal"),
    [
        ({}, "makespan"),
        ({"due_dates": [None, None]}, "makespan"),
        ({"due_dates": [None, 0]}, "weighted_tardiness"),
        ({"due_dates": [5, 5], "minimize": "makespan"}, "makespan"),
    ],
)
def test_the_default_goal(fields, goal):
    assert JobShop(JOBS, **fields).goal == goal


@pytest.mark.parametrize(
    ("fields", "cost"),
    [
        ({}, 20),  # half the mean of 30, 20 and 40, to one digit
        ({"weights": [4, 10]}, 20),
        ({"weights": [4, 10], "due_dates": [0, 0]}, 100),  # 105, to one digit
        ({"move_cost": 0}, 0),
    ],
)
def test_the_default_move_cost(fields, cost):
    assert JobShop(JOBS, previous=[[0, 0, 0, 0]], **fields).move_cost == cost


def test_empty_rules_leave_a_shop_plain():
    empty = {name: [] for name, value in ALL_RULES.items() if isinstance(value, list)}
    problem = JobShop(JOBS, **empty)
    assert not problem.has_rules
    assert problem.digest() == JobShop(JOBS).digest()
    assert set(problem.to_dict()) == {"kind", "jobs"}


def test_every_rule_has_its_own_effect_on_the_digest():
    shops = [JobShop(JOBS), JobShop(JOBS, **ALL_RULES)]
    shops += [JobShop(JOBS, **ALL_RULES | {name: value}) for name, value in OTHER_RULES.items()]
    shops += [JobShop(JOBS, **{name: [[0, 1, 2]]}) for name in ("breaks", "downtime")]
    shops += [JobShop(JOBS, **{name: [70, 70]}) for name in ("due_dates", "deadlines", "weights")]
    assert len({shop.digest() for shop in shops}) == len(shops)


def test_the_digest_of_a_shop_with_rules_stays_as_stores_hold_it():
    assert JobShop(JOBS, **ALL_RULES).digest() == "e0e7eb5d16bb9416e403ded3c79fa221"


def test_copies_keep_every_rule():
    problem = JobShop(JOBS, **ALL_RULES, labels=["a", "b"])
    schedule = {"starts": [[0, 33], [200]], "machines": [[0, 1], [1]]}
    for copy in (problem, pickle.loads(pickle.dumps(problem)), problem.unlabelled(), replace(problem, name="other")):
        assert copy.digest() == problem.digest()
        assert copy.check(schedule) == 2 * 53 + 240


def test_a_file_says_no_limit_with_null(tmp_path):
    problem = JobShop(JOBS, **ALL_RULES)
    text = json.dumps(problem.to_dict(), allow_nan=False)
    assert {name: json.loads(text)[name] for name in ALL_RULES} == ALL_RULES
    path = tmp_path / "shop.json.gz"
    path.write_bytes(gzip.compress(text.encode()))
    assert read(path).digest() == problem.digest()


def request_with(**fields):
    """As a client in another language builds it."""
    jobs = [{"operations": [{"choices": [{"machine": machine, "duration": 10}]}]} for machine in (0, 1)]
    return service_pb2.SolveRequest(problem={"job_shop": {"jobs": jobs, **fields}}).SerializeToString()


def received(request, largest=np.inf):
    return wire.Reader(largest=largest).read("SolveRequest", request, strict=True)["problem"]


def test_a_plain_shop_is_sent_with_no_new_field():
    problem = JobShop([[[0, 10]], [[1, 10]]])
    assert wire.write("SolveRequest", problem=problem) == request_with()


def test_the_wire_tells_zero_from_absent():
    previous = [{"job": 1, "machine": 1}]
    breaks = [{"start": -5, "end": 0}, {"machine": 1, "start": 50}, {"start": 60, "end": np.inf}]
    absent = received(request_with(previous=previous, breaks=breaks))
    zero = received(request_with(previous=previous, now=0, move_cost=0))
    assert (absent.now, absent.move_cost) == (None, 5)
    assert (zero.now, zero.move_cost) == (0, 0)
    assert absent.breaks.tolist() == [[0, -5, 0], [1, 50, np.inf], [0, 60, np.inf]]


def test_a_broken_setup_matrix_on_the_wire_is_named():
    matrices = [{"rows": 1, "columns": 1, "values": [0]}, {"rows": 1, "columns": 1}]
    with pytest.raises(InputError, match=re.escape("setup_times[1] is 1 by 1, but holds 0 values")):
        received(request_with(families=[{"values": [0]}] * 2, setup_times=matrices))


@pytest.mark.parametrize(
    ("fields", "size"),
    [
        ({"breaks": [{}] * 3, "downtime": [{}] * 2}, 7),
        ({"precedences": [{"second": 1}] * 3}, 5),
        ({"setup_times": [{"rows": 4, "columns": 4}] * 2}, 10),
        ({"pinned": [{}] * 9}, 9),
        ({"previous": [{}] * 8}, 8),
    ],
)
def test_rules_count_towards_a_servers_limit(fields, size):
    with pytest.raises(InputError, match=f"the problem's size is {size}, over this server's limit of 4"):
        received(request_with(**fields), largest=4)


def test_a_shop_at_the_limit_can_be_planned_again():
    previous = [{"job": job, "machine": job} for job in (0, 1)]
    assert len(received(request_with(previous=previous), largest=2).previous) == 2


def test_a_plain_shop_at_unix_times_tolerates_only_rounding():
    shop = JobShop([[[0, 0.5], [1, 0.5]]], release_times=[1.7e9])
    with pytest.raises(InputError, match="before job 0 operation 0 ends"):
        shop.check({"starts": [[1.7e9, 1.7e9 + 0.4999]]})
