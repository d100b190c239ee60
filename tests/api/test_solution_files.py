import csv
import io
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hopsolve_api import InputError, JobShop, LinearAssignment, MaxCut, QuadraticAssignment, Qubo, Tsp
from hopsolve_api.formats import csv_text, read_solution, solution_file
from tests.api.conftest import as_bytes, workbook

HOSTILE = [
    "=1+1", "'=1+1", "@SUM(A1)", "-5", -5, "+44 20", "007", "7", 7, "1-2", "1.10", "1e5", "true", "TRUE", "", " ", "a",
    "A", " a", "a;b", "a,b", 'a"b', "a\nb", "a\rb", "\t=x", "#1", "Total", "<b>", "Zoë", "東京", "TOUR_SECTION", "stop",
    "\nDIMENSION 3\n", "12345678901234567890", None, (1, 2), "\ud800", "node", "side", "row", "job",
]  # fmt: skip
NAMES = st.none() | st.lists(st.sampled_from(HOSTILE) | st.text(max_size=4), min_size=3, max_size=3, unique=True)
THIRD = 1 / 3
SHOP = JobShop([[[0, 3], [1, 2]], [[1, 4]]], labels=["Gear", "Hub"], machine_labels=["Saw", "Mill"])
ROUTE = Tsp(points=[[0, 0], [3, 0], [3, 4]], labels=["Depot", "=Mill", "Quay"])
PLANT = QuadraticAssignment([[0, 1, 2], [3, 0, 4], [5, 6, 0]], [[0, 7, 1], [2, 0, 9], [4, 30, 0]])


def solved(labels):
    jobs = [[[0, THIRD], [[1, 1000 * THIRD], [2, 1]]], [[1, 1.125], [0, 0]], [[0, 0.1], [1, 0.2]]]
    starts = [[0, THIRD], [THIRD + 1000 * THIRD, 400], [THIRD, THIRD + 1000 * THIRD + 1.125]]
    return [
        (Tsp(lat_lon=[[1.5, 2], [3, -4.125], [5, 6]], labels=labels), {"tour": [2, 0, 1]}),
        (Tsp(matrix=[[0, 1, None], [None, 0, 2], [None, None, 0]], closed=False, labels=labels), {"tour": [0, 1, 2]}),
        (MaxCut(3, [[0, 1, 2]], labels=labels), {"sides": [1, 0, 1]}),
        (Qubo(3, [[0, 1, 2]], labels=labels), {"bits": [1, 1, 0]}),
        (JobShop(jobs, labels=labels, machine_labels=labels), {"starts": starts, "machines": [[0, 1], [1, 0], [0, 1]]}),
        (LinearAssignment([[1, 2, -3], [4, 5, 6]], column_labels=labels), {"pairs": [[0, 2], [1, 1]]}),
        (LinearAssignment([[None]] * 3, partial=True, labels=labels), {"pairs": []}),
        (QuadraticAssignment(PLANT.flow[:2, :2], PLANT.distance, location_labels=labels), {"locations": [2, 1]}),
    ]


def resaved(text):
    """As a European spreadsheet saves it: ten digits, decimal commas, semicolons, and no leading zeros."""

    def cell(text):
        if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?(e[0-9])?", text):
            return f"{float(text):.10g}".replace(".", ",")
        return "02-Jan" if text == "1-2" else text.upper() if text == "true" else text

    stream = io.StringIO()
    csv.writer(stream, delimiter=";").writerows(
        map(cell, row) for row in csv.reader(io.StringIO(text.lstrip("\ufeff")))
    )
    return stream.getvalue()


@settings(max_examples=60)
@given(NAMES)
def test_round_trip(saved, labels):
    for problem, solution in solved(labels):
        suffix, text = solution_file(problem, solution)
        for content in (text, resaved(text) if suffix == ".csv" else text):
            found = read_solution(saved(content), problem)
            assert problem.as_solution(found) == problem.as_solution(solution), content


def test_each_field_has_its_format():
    assert solution_file(Tsp(points=ROUTE.points, name="t"), [0, 2, 1]) == (
        ".tour",
        "NAME : t\nCOMMENT : Length = 12\nTYPE : TOUR\nDIMENSION : 3\nTOUR_SECTION\n1\n3\n2\n-1\nEOF\n",
    )
    assert solution_file(PLANT, [1, 2, 0]) == (".sln", f"3 {PLANT.check([1, 2, 0])}\n2 3 1\n")
    assert solution_file(ROUTE, [0, 1, 2]) == (
        ".csv",
        "order,stop,x,y,cost to next\n1,Depot,0,0,3\n2,'=Mill,3,0,4\n3,Quay,3,4,5\n",
    )
    assert (
        solution_file(SHOP, [[0, 4], [0]])[1]
        == "job,step,machine,start,end\nGear,1,Saw,0,3\nGear,2,Mill,4,6\nHub,1,Mill,0,4\n"
    )


@pytest.mark.parametrize("permutation", ["2 3 1", "2,3,\n1,", "1 2 0", "3 1 2"])
def test_qaplib_solutions_count_from_either_number_and_may_be_inverted(saved, permutation):
    assert read_solution(saved(f" 3  {PLANT.check([1, 2, 0])}\n{permutation}\n"), PLANT).locations == [1, 2, 0]


@pytest.mark.parametrize(
    ("problem", "content", "objective"),
    [
        (ROUTE, "depot\nQuay\n=Mill\nDepot\n", 12),
        (ROUTE, "Name;Order\nQuay;3\nDepot;1\n=Mill;2\n", 12),
        (Tsp(points=ROUTE.points), "3\n0 2 1\n", 12),
        (MaxCut(3, [[0, 1, 2]]), "1\n-1\n1\n", 2),
        (MaxCut(3, [[0, 1, 2]]), "node,side\n3,0\n1,1\n2,0\n", 2),
        (SHOP, "Job,Start\nGear,0:04\nHub,0\nGear,0\n", 6),
        (
            SHOP,
            as_bytes(workbook(Plan=[["job", "operation", "start"], ["Gear", 20, 4], ["Gear", 10, 0], ["Hub", 10, 0]])),
            6,
        ),
    ],
    ids=range(7),
)
def test_other_peoples_solutions(saved, problem, content, objective):
    assert problem.check(read_solution(saved(content), problem)) == objective


@pytest.mark.parametrize(
    ("problem", "text", "message"),
    [
        (ROUTE, "stop\nDepot\nQuai\n", "row 3, column A ('stop'): 'Quai' does not name one stop"),
        (ROUTE, "stop\nDepot\nQuay\n", "stop '=Mill' is missing"),
        (ROUTE, "stop\nDepot\nQuay\nQuay\n", "stop 'Quay' is also in row 3"),
        (SHOP, "job,start\nGear,0\nHub,0\n", "job 'Gear' has 2 operations, but the table lists 1"),
        (
            SHOP,
            "job,start\nGear,0\nGear,3\nHub,0\n",
            "job 'Hub' step 1 and job 'Gear' step 2 overlap on machine 'Mill'",
        ),
        (SHOP, "job,start,end\nGear,0,2\nGear,4,6\nHub,0,4\n", "row 2, column C ('end'): the operation takes 3"),
        (
            SHOP,
            "job,machine,start\nGear,Saw,0\nGear,Mill,4\nHub,Saw,3\n",
            "job 'Hub' step 1 cannot run on machine 'Saw'",
        ),
        (PLANT, "3 10\n1 1 2\n", "have the same location"),
        (PLANT, "4 10\n1 2 3\n", "needs 6 numbers"),
        (None, "job,start\nGear,0\n", "a table is read only with its problem"),
    ],
)
def test_a_broken_rule_is_named(saved, problem, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        (problem or SHOP).check(read_solution(saved(text), problem))


def test_csv_keeps_text_as_text_and_numbers_as_numbers():
    row = ["=A1", " +1", "-x", "@a", "\r=1", "<b>", -2, np.float64(-0.5), None, 'a,"b']
    assert csv_text([row]) == '\'=A1,\' +1,\'-x,\'@a,"\'\n=1",<b>,-2,-0.5,,"a,""b"\n'
    assert csv_text([["Zoë"]]).encode() == b"\xef\xbb\xbfZo\xc3\xab\n"
