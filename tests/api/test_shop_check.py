"""A job shop's check, rule by rule, on cases small enough to work out on paper."""

import pytest

from hopsolve_api import InputError, JobShop, Schedule

ONE = [[[0, 10]]]
TWO = [[[0, 10]], [[0, 5]]]  # on one machine
CHAIN = [[[0, 10], [1, 5]]]
APART = [[[0, 10]], [[1, 5]]]
FLEXIBLE = [[[[0, 10], [1, 12]]]]
SETUPS = {"families": [[0], [1]], "setup_times": [[0, 3], [8, 0]]}


def case(name, jobs, fields, starts, expected, machines=None):
    """`expected` is the objective, or the message that refuses the schedule."""
    return pytest.param(JobShop(jobs, **fields), Schedule(starts, machines), expected, id=name)


GOALS = [
    case("tardiness", TWO, {"due_dates": [8, 11]}, [[0], [10]], 2 + 4),
    case("early earns nothing", TWO, {"due_dates": [99, 11], "weights": [5, 2]}, [[0], [10]], 2 * 4),
    case("no due date", TWO, {"due_dates": [8, None]}, [[0], [10]], 2),
    case("overdue from the start", ONE, {"due_dates": [-5]}, [[0]], 15),
    case("completion", TWO, {"minimize": "weighted_completion", "weights": [1, 0.5]}, [[5], [0]], 15 + 2.5),
    case("makespan in spite of dates", TWO, {"due_dates": [0, 0], "minimize": "makespan"}, [[0], [10]], 15),
    case("deadline met", ONE, {"deadlines": [12]}, [[2]], 12),
    case("deadline missed", ONE, {"deadlines": [12]}, [[3]], "job 0 ends at 13, after its deadline of 12"),
]

CALENDARS = [
    case("pauses", ONE, {"breaks": [[0, 4, 6], [0, 8, 20]]}, [[0]], 24),
    case("breaks that overlap", ONE, {"breaks": [[0, 4, 7], [0, 5, 9]]}, [[0]], 15),
    case("ends as a break starts", ONE, {"breaks": [[0, 10, 20]]}, [[0]], 10),
    case("starts as a break ends", ONE, {"breaks": [[0, 0, 20]]}, [[20]], 30),
    case("another machine's break", APART, {"breaks": [[1, 5, 20]]}, [[0], [0]], 10),
    case(
        "starts as a break starts",
        ONE,
        {"breaks": [[0, 4, 6]]},
        [[4]],
        "job 0 operation 0 starts at 4, in the break of machine 0 from 4 to 6",
    ),
    case(
        "a pause keeps the machine",
        TWO,
        {"breaks": [[0, 4, 6]]},
        [[0], [10]],
        "job 0 operation 0 and job 1 operation 0 overlap on machine 0: one ends at 12, the other starts at 10",
    ),
    case(
        "a break for good",
        ONE,
        {"breaks": [[0, 9, None]]},
        [[0]],
        "job 0 operation 0 starts at 0, and cannot end before machine 0 stops for good",
    ),
    case("between downtimes", ONE, {"downtime": [[0, 0, 2], [0, 12, None]]}, [[2]], 12),
    case(
        "runs into downtime",
        ONE,
        {"downtime": [[0, 9, None]]},
        [[0]],
        "job 0 operation 0 starts at 0, and overlaps the downtime of machine 0 from 9 on",
    ),
    case(
        "downtime within a pause",
        ONE,
        {"breaks": [[0, 4, 20]], "downtime": [[0, 6, 8]]},
        [[0]],
        "job 0 operation 0 starts at 0, and overlaps the downtime of machine 0 from 6 to 8",
    ),
    case("no time needs no machine", [[[0, 0]]], {"breaks": [[0, 0, 9]], "downtime": [[0, 0, 9]]}, [[3]], 3),
]

SHORT_SETUP = "machine 0 needs a setup of 3 between job 0 operation 0 and job 1 operation 0, and has 2 of working time"
CHANGEOVERS = [
    case("none before the first", TWO, SETUPS, [[0], [13]], 18),
    case("the other way", TWO, SETUPS, [[13], [0]], 23),
    case("too short", TWO, SETUPS, [[0], [12]], SHORT_SETUP),
    case("around a break", TWO, SETUPS | {"breaks": [[0, 11, 20]]}, [[0], [22]], 27),
    case("not in a break", TWO, SETUPS | {"breaks": [[0, 11, 20]]}, [[0], [21]], SHORT_SETUP),
    case("not in downtime", TWO, SETUPS | {"downtime": [[0, 11, 20]]}, [[0], [21]], SHORT_SETUP),
    case("before the job arrives", TWO, SETUPS | {"release_times": [0, 13]}, [[0], [13]], 18),
    case("within a family", TWO, {"families": [[0], [0]], "setup_times": [[3]]}, [[0], [12]], SHORT_SETUP),
    case(
        "a matrix per machine",
        [[[0, 10], [1, 1]], [[0, 5], [1, 1]]],
        {"families": [[0, 0], [1, 1]], "setup_times": [[[0, 0], [9, 0]], [[0, 7], [0, 0]]]},
        [[0, 10], [10, 17]],
        "machine 1 needs a setup of 7 between job 0 operation 1 and job 1 operation 1, and has 6 of working time",
    ),
    case(
        "no time makes no neighbour",
        [*TWO, [[0, 0]]],
        {"families": [[0], [1], [2]], "setup_times": [[0, 3, 0], [0, 0, 0], [0, 0, 0]]},
        [[0], [12], [11]],
        SHORT_SETUP,
    ),
]

ORDER = [
    case("a job's last wait", CHAIN, {"waits": [[4, 50]]}, [[0, 14]], 19),
    case("a wait runs in a break", CHAIN, {"waits": [[4, 0]], "breaks": [[0, 10, 14], [1, 10, 14]]}, [[0, 14]], 19),
    case(
        "a wait cut short",
        CHAIN,
        {"waits": [[4, 0]]},
        [[0, 13]],
        "job 0 operation 1 starts at 13, before the wait after job 0 operation 0 ends at 14",
    ),
    case("precedence", APART, {"precedences": [[0, 1]], "waits": [[50], [0]]}, [[0], [10]], 15),
    case(
        "precedence broken",
        APART,
        {"precedences": [[0, 1]], "labels": ["legs", "table"]},
        [[0], [9]],
        "job 'table' step 1 starts at 9, before job 'legs' ends at 10",
    ),
]

EARLIER = {"previous": [[0, 0, 0, 0], [1, 0, 0, 10]], "move_cost": 100}
PLACEMENTS = [
    case("pin kept", FLEXIBLE, {"pinned": [[0, 0, 1, 3]]}, [[3]], 15, machines=[[1]]),
    case(
        "pin on another machine",
        FLEXIBLE,
        {"pinned": [[0, 0, 1, 3]]},
        [[3]],
        "job 0 operation 0 starts at 3 on machine 0, but is pinned at 3 on machine 1",
        machines=[[0]],
    ),
    case("nothing moved", TWO, EARLIER, [[0], [10]], 15),
    case("both moved", TWO, EARLIER, [[5], [0]], 15 + 200),
    case("a start at now has not begun", TWO, EARLIER | {"now": 10}, [[0], [11]], 16 + 100),
    case("another machine is a move", FLEXIBLE, EARLIER | {"previous": [[0, 0, 0, 0]]}, [[0]], 112, machines=[[1]]),
    case("new work is no move", TWO, EARLIER | {"previous": [[0, 0, 0, 0]]}, [[0], [20]], 25),
    case(
        "begun work moved",
        TWO,
        EARLIER | {"now": 1},
        [[1], [11]],
        "job 0 operation 0 starts at 1 on machine 0, but began at 0 on machine 0",
    ),
    case("before now", ONE, {"now": 4}, [[3]], "job 0 operation 0 starts at 3, before now, which is 4"),
    case("begun work pauses", TWO, EARLIER | {"now": 4, "breaks": [[0, 4, 7]]}, [[0], [13]], 18 + 100),
    case(
        "begun work obeys downtime",
        TWO,
        EARLIER | {"now": 4, "downtime": [[0, 4, 7]]},
        [[0], [13]],
        "job 0 operation 0 starts at 0, and overlaps the downtime of machine 0 from 4 to 7",
    ),
]

FRACTIONS = [
    case("rounding is not late", [[[0, 0.2]]], {"due_dates": [0.3], "deadlines": [0.3]}, [[0.1]], 0),
    case("rounding is not held over", [[[0, 0.2]]], {"due_dates": [0.3], "breaks": [[0, 0.3, 9]]}, [[0.1]], 0),
    case("more than rounding is", [[[0, 0.5 + 2**-20]]], {"breaks": [[0, 0.5, 9]]}, [[0]], 9 + 2**-20),
]


@pytest.mark.parametrize(
    ("problem", "schedule", "expected"), GOALS + CALENDARS + CHANGEOVERS + ORDER + PLACEMENTS + FRACTIONS
)
def test_a_schedule_is_scored_or_refused(problem, schedule, expected):
    try:
        verdict = problem.check(schedule)
    except InputError as error:
        verdict = str(error)
    assert verdict == expected


def test_explain_gives_ends_setups_lateness_and_moves():
    problem = JobShop(
        [[[0, 10], [1, 5]], [[0, 5]]],
        due_dates=[15, None],
        breaks=[[0, 4, 6]],
        families=[[0, 0], [1]],
        setup_times=[[0, 3], [8, 0]],
        previous=[[0, 0, 0, 0], [1, 0, 0, 13]],
        labels=["table", "chair"],
        machine_labels=["saw", "drill"],
    )
    rows = problem.explain([[0, 12], [15]])
    assert list(rows[0]) == ["job", "step", "machine", "start", "end", "setup", "due", "lateness", "moved"]
    assert [tuple(row.values()) for row in rows] == [
        ("table", 0, "saw", 0, 12, 0, None, 0, False),
        ("table", 1, "drill", 12, 17, 0, 15, 2, False),
        ("chair", 0, "saw", 15, 20, 3, None, 0, True),
    ]


def test_explain_takes_a_schedule_that_breaks_a_rule():
    assert [row["end"] for row in JobShop(TWO, deadlines=[1, 1]).explain([[0], [0]])] == [10, 5]


@pytest.mark.parametrize("goal", ["makespan", "weighted_completion"])
@pytest.mark.parametrize("start", [{"release_times": [1.8e9]}, {"now": 1.8e9}, {"breaks": [[0, 0, 1.8e9]]}])
def test_rounding_hides_no_tenth_of_a_second_at_unix_times(goal, start):
    problem = JobShop([[[0, 3.5]]], downtime=[[0, 1, 2]], minimize=goal, **start)
    assert problem.rules.tolerance < problem.rounding * 1.8e9 < 0.1
