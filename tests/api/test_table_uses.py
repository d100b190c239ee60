"""Every column and sheet of a table of roles is used, carried, ignored on request, or refused."""

import json
import shlex
from datetime import datetime, time

import pytest

from hopsolve_api import formats
from hopsolve_api.errors import InputError
from hopsolve_api.formats.inspection import inspect_file
from hopsolve_api.kinds import KINDS
from hopsolve_api.origin import Clock
from tests.api.conftest import as_bytes, workbook

STOPS = [["Stop", "Lat", "Lon"], ["Mill", 52.1, 4.3], ["Dock", 52.3, 4.9], ["Farm", 51.9, 4.5]]
SHOP = [["Job", "Step", "Machine", "Duration (min)"], ["A", 1, "Saw", 5], ["A", 2, "Drill", 7], ["B", 1, "Saw", 4]]
PAIRS = [["Worker", "Task", "Cost"], ["Ann", "Pump", 5], ["Ann", "Tap", 7], ["Bob", "Pump", 4]]
EDGES = [["From", "To", "Weight"], ["a", "b", 5], ["b", "c", 7], ["a", "c", 4]]
LEGS = [["From/To", "Farm", "Mill", "Dock"], ["Farm", 0, 1, 2], ["Mill", 3, 0, 4], ["Dock", 5, 6, 0]]
LEGS_BY_STOP = [[0, 4, 3], [6, 0, 5], [1, 2, 0]]


def text_of(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def with_column(rows, *cells):
    return [[*row, cell] for row, cell in zip(rows, cells, strict=True)]


def durations(shop):
    return [[[duration for _, duration in step] for step in job] for job in shop.jobs]


def uses_of(problem):
    return {column.heading: column.use for sheet in problem.origin.interpretation.sheets for column in sheet.columns}


def flags_of(error):
    """The names that a refusal says to ignore."""
    return shlex.split(str(error).rpartition(", add ")[2])[1::2]


@pytest.fixture
def read(saved):
    def read_table(content, format=None, **arguments):
        if isinstance(content, list):
            content = text_of(content)
        return formats.read(saved(content if isinstance(content, str) else as_bytes(content)), format, **arguments)

    return read_table


@pytest.mark.parametrize(
    ("rows", "column"),
    [
        (STOPS, ["Zeitfenster von", 8, 9, 10]),
        (STOPS, ["Godziny", "8:00-10:00", "9:00-12:00", "8:00-10:00"]),
        (STOPS, ["Otwarte", "Mo-Fr 8:00-10:00", "Mo 9:00-12:00", ""]),
        (STOPS, ["Kiedy", "2027-01-04", "2027-01-05", "2027-01-04"]),
        (STOPS, ["Okno", "8-12", "12-16", "8-12"]),
        (STOPS, ["Truck", "Red", "Blue", "Red"]),
        (STOPS, ["Capacity", 10, 10, 10]),
        (SHOP, ["Termin Kunde", 20, 20, 30]),
        (SHOP, ["Estado", "hecho", "abierto", "abierto"]),
        (SHOP, ["Successors", "", "", "A"]),
        (SHOP, ["Qty", 10, 10, 20]),
        (SHOP, ["Ilosc", 10, 10, 20]),
        (SHOP, ["Kiedy", 46391, 46391, 46395]),
        (SHOP, ["Unit", "ore", "minuti", "ore"]),
        (SHOP, ["Time", 50, 70, 40]),
        (SHOP, ["Enhet", "min", "h", "min"]),
        (PAIRS, ["Max tasks per day", 2, 2, 2]),
        (PAIRS, ["Hours", 2, 3, 2]),
        (PAIRS, ["Distance", 9, 1, 2]),
        (EDGES, ["Capacity", 2, 3, 2]),
    ],
)
def test_a_column_that_could_change_the_answer_is_refused_until_it_is_ignored(read, rows, column):
    table = with_column(rows, *column)
    with pytest.raises(InputError, match=column[0]) as refusal:
        read(table)
    problem = read(table, ignore=flags_of(refusal.value))
    assert problem.to_dict() == read(rows).to_dict()
    assert uses_of(problem)[column[0]] == "ignored"


@pytest.mark.parametrize(
    ("rows", "column"),
    [
        (STOPS, ["Parcels", 1, 4, 2]),
        (STOPS, ["Population", 1200, 45000, 310]),
        (STOPS, ["Service time", 5, 10, 5]),
        (STOPS, ["Window start", "", "", ""]),
        (STOPS, ["Delivery notes", "after 8:00", "", "ring twice"]),
        (STOPS, ["Vehicle", "Van 1", "Van 1", "Van 1"]),
        (SHOP, ["Enabled", "Yes", "yes", "Yes"]),
        (SHOP, ["Customer priority", 2, 2, 2]),
        (SHOP, ["Part", "Shaft", "Shaft", "Gear"]),
        (SHOP, ["Operation", "Cut", "Bore", "Cut"]),
        (SHOP, ["Work centre", "Hall 1", "Hall 1", "Hall 1"]),
        (SHOP, ["Indeks", 100234, 100234, 100871]),
        (SHOP, ["Customer no", 12, 12, 7]),
        (SHOP, ["Unit", "kg", "kg", "pcs"]),
        (SHOP, ["Qty", 1, 1, 1]),
        (PAIRS, ["Capacity", 1, 1, 1]),
        (PAIRS, ["Team", "North", "North", "South"]),
    ],
)
def test_a_column_that_cannot_matter_is_carried(read, rows, column):
    problem = read(with_column(rows, *column))
    assert problem.to_dict() == read(rows).to_dict()
    assert uses_of(problem)[column[0]] == "carried"
    assert [row[-1] for row in problem.origin.rows.rows] == list(map(str, column[1:]))


def test_one_message_names_all_that_is_refused(saved):
    stops = with_column(with_column(STOPS, "Load (kg)", 5, 6, 7), "Driver's\nwindow", time(8), time(9), time(8))
    book = workbook(Info=[["Made by Sam"]], Stops=stops, Blatt3=[["Name", "Nutzlast"], ["Rot", 12]], Times=LEGS)
    path = saved(as_bytes(book))
    inspection = inspect_file(path)
    assert flags_of(inspection.errors[0]) == ["Load (kg)", "Driver's window", "Blatt3"]
    uses = {sheet.title: sheet.use for sheet in inspection.interpretation.sheets}
    assert (uses["Info"], uses["Stops"], uses["Blatt3"]) == ("carried", "used", "refused")
    assert formats.read(path, ignore=["Driver's window", "blatt3"]).matrix.tolist() == LEGS_BY_STOP


@pytest.mark.parametrize(
    ("title", "rows"),
    [
        ("Stillstand", [["Maschine", "Von", "Bis"], ["Saw", datetime(2027, 1, 4, 6), datetime(2027, 1, 4, 8)]]),
        ("Sheet2", [["Machine", "From", "To"], ["Saw", 60, 120], ["Drill", 0, 30]]),
        ("Sheet2", [["Kto", "Od", "Do"], ["Jan", time(6), time(14)]]),
        ("Sheet2", [["Saw", "A", "B"], ["A", 0, 5], ["B", 7, 0]]),
        ("Sheet2", [["First", "Then"], ["A", "B"]]),
        ("Sheet2", [["From/To", "Red", "Blue"], ["Red", 0, 5], ["Blue", 7, 0]]),
        ("Sheet2", [["Maszyna", "Od"], ["Saw", datetime(2027, 1, 4, 6)]]),
        ("Sheet2", [["Dzien"], [datetime(2027, 1, 1)], [datetime(2027, 1, 6)]]),
        ("Changeovers", [["From/To", "Red", "Blue"], ["Red", 0, 5], ["Blue", 7, 0]]),
        ("Maintenance", [["Job", "Machine", "Duration"], ["Oil", "Saw", 30]]),
    ],
)
def test_a_sheet_that_limits_a_shop_is_no_problem_of_its_own(read, title, rows):
    book = workbook(Plan=SHOP, **{title: rows})
    with pytest.raises(InputError, match=f"--ignore {title}"):
        read(book)
    assert durations(read(book, ignore=[title])) == [[[5], [7]], [[4]]]


def test_a_sheet_that_only_describes_is_carried(read):
    machines = [["Machine", "Maker"], ["Saw", "Kasto"], ["Drill", "Alzmetall"]]
    problem = read(workbook(Plan=SHOP, Machines=machines, Sales=[["Year", "Turnover"], [2025, 17], [2026, 19]]))
    assert [sheet.use for sheet in problem.origin.interpretation.sheets] == ["used", "carried", "carried"]


def test_orders_add_releases_and_quantities(read):
    operations = [["Order", "Machine", "Setup (min)", "Time per piece (s)"], [71, "Saw", 5, 30], [72, "Saw", None, 60]]
    orders = [["Order", "Customer", "Qty", "Release"], [72, "Bo", 3, datetime(2027, 1, 4, 8)]]
    orders.append([71, "Al", 10, datetime(2027, 1, 4, 9)])
    shop = read(workbook(Orders=orders, Routing=operations))
    assert durations(shop) == [[[600]], [[180]]]
    assert shop.release_times.tolist() == [3600, 0]
    assert shop.origin.clock == Clock(1, datetime(2027, 1, 4, 8))
    with pytest.raises(InputError, match=r"sheet 'Orders', row 2, column E \('Due'\): '5' is no date"):
        read(workbook(Orders=with_column(orders, "Due", 5, 6), Routing=operations))


@pytest.mark.parametrize("rows", [STOPS, LEGS])
def test_hidden_rows_are_refused_or_left_out(read, rows):
    book = workbook(Data=[*rows[:2], ["Old", *rows[1][1:]], *rows[2:]] if rows is STOPS else rows)
    book["Data"].row_dimensions[3].hidden = True
    with pytest.raises(InputError, match=r"row 3 is hidden.*--ignore 'hidden rows'"):
        read(book)
    if rows is STOPS:
        assert read(book, ignore=["hidden rows"]).labels == ("Mill", "Dock", "Farm")


def test_a_hidden_column_is_used_only_on_request(read):
    book = workbook(Plan=with_column(SHOP, "Release", 0, 0, 9))
    book["Plan"].column_dimensions["E"].hidden = True
    with pytest.raises(InputError, match="hidden"):
        read(book)
    assert read(book, ignore=["Release"]).release_times is None
    assert read(book, columns={"release": "E"}).release_times.tolist() == [0, 9]


def test_a_merged_cell_holds_for_each_row(read):
    book = workbook(Plan=[*SHOP, [], ["Checked by Sam"]])
    book["Plan"].merge_cells("D3:D4")
    book["Plan"].merge_cells("A6:D6")
    assert durations(read(book)) == [[[5], [7]], [[7]]]


def test_columns_can_be_given_their_roles(read):
    rows = [["Zlecenie", "Maszyna", "Czas"], ["A", "Saw", 5], ["A", "Drill", 7], ["B", "Saw", 4]]
    by_heading = read(rows, columns={"job": "zlecenie", "machine": "Maszyna", "duration": "C"})
    by_letter = read(rows[1:], columns={"job": "A", "machine": "B", "duration": "C"})
    assert durations(by_heading) == durations(by_letter) == [[[5], [7]], [[4]]]
    two_times = with_column(SHOP, "Time", 50, 70, 40)
    assert durations(read(two_times, columns={"duration": "Time"})) == [[[50], [70]], [[40]]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"columns": {"flavour": "Job"}}, "unknown role 'flavour'"),
        ({"columns": {"release": "Nowhere"}}, "'Nowhere'"),
        ({"ignore": ["Nowhere"]}, "no column or sheet called 'Nowhere'"),
        ({"start_at": "A"}, "only to a tour"),
        ({"matrix": "costs.csv"}, "only to a table of stops"),
    ],
)
def test_an_option_is_never_dropped(read, arguments, message):
    with pytest.raises(InputError, match=message):
        read(SHOP, **arguments)


def test_each_line_of_an_order_is_a_job(read):
    header = "Auftrag,Artikel,Vorgang,Maschine,Dauer\n"
    shop = read(header + "7,Welle,10,Saw,1\n7,Welle,20,Mill,2\n7,Rad,10,Mill,3\n8,Rad,10,Saw,4\n")
    assert shop.labels == ("7 / Welle", "7 / Rad", "8 / Rad")
    doubtful = header + "7,Welle,10,Saw,1\n7,Rad,20,Mill,2\n"
    with pytest.raises(InputError, match="--column line=Artikel"):
        read(doubtful)
    assert durations(read(doubtful, columns={"line": "Artikel"})) == [[[1]], [[2]]]
    assert durations(read(doubtful, columns={"job": "Auftrag"})) == [[[1], [2]]]


def test_routings_of_several_parts_do_not_pass_for_alternatives(read):
    text = "Order,Assembly,Step,Machine,Duration\n7,a,1,Saw,1\n7,a,2,Mill,2\n7,b,1,Drill,3\n7,b,2,Oven,4\n"
    with pytest.raises(InputError, match="--column line=Assembly"):
        read(text)
    assert durations(read(text, columns={"line": "Assembly"})) == [[[1], [2]], [[3], [4]]]
    assert durations(read(text, ignore=["Assembly"])) == [[[1, 3], [2, 4]]]


def test_two_unknown_numbers_that_rise_may_be_a_window(read):
    with pytest.raises(InputError, match="--ignore Od --ignore Do"):
        read(with_column(with_column(STOPS, "Od", 8, 9, 13), "Do", 12, 10, 17))


def test_the_step_is_the_column_that_differs_within_a_job(read):
    header = "Order,Sequence,Operation,Machine,Duration\n"
    shop = read(header + "A,0,20,Saw,1\nA,0,10,Mill,2\n")
    assert durations(shop) == [[[2], [1]]]
    assert [row[2] for row in shop.origin.rows.rows] == ["10", "20"]
    with pytest.raises(InputError, match="--column step=Sequence or --column step=Operation"):
        read(header + "A,1,20,Saw,1\nA,2,10,Mill,2\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dauer,Einheit\nA,Saw,90,SEK\nA,Mill,1.5,Std.", [1.5, 90]),
        ("Duration,Unit\nA,Saw,2,h\nA,Mill,1.5,H", [2, 1.5]),
        ("Rüstzeit,Stückzeit,Menge\nA,Saw,10,2,5\nA,Mill,,3,", [20, 15]),
        ("Run (min/pc),Lot size,Setup (h)\nA,Saw,2,5,1\nA,Mill,3,5,0.5", [70, 45]),
        ("Setup,Run time\nA,Saw,10,2\nA,Mill,0,3", [12, 3]),
        ("Setup,Qty,Total time\nA,Saw,10,5,20\nA,Mill,0,5,15", [20, 15]),
    ],
)
def test_the_time_of_an_operation(read, text, expected):
    assert durations(read(f"Job,Machine,{text}\n")) == [[[duration] for duration in expected]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Duration (min),Unit\nA,Saw,2,h", "contradicts the heading"),
        ("Duration,Unit\nA,Saw,2,h\nA,Mill,2,weeks", "'weeks' is no unit of time"),
        ("Cycle time\nA,Saw,2", "no quantity"),
        ("Duration,Release\nA,Saw,2,2027-01-04\nB,Saw,2,2027-01-05", "the durations need a unit"),
        ("Duration (h),Release\nA,Saw,2,46391", "could be a spreadsheet's date"),
        ("Step\nA,Saw,1", "no column called duration"),
    ],
)
def test_doubtful_times_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(f"Job,Machine,{text}\n")


@pytest.mark.parametrize(
    ("heading", "cells", "hours"),
    [
        ("Ready", ["05.01.2027 06:00", "", "04.01.2027"], [30, 0]),
        ("Release", [20270201, 20270201, 20270131], [24, 0]),
        ("Freigabedatum", [46391, "", 46391.5], [0, 12]),
        ("Release time", ["8:00", "", "1:30 pm"], [0, 5.5]),
        ("Release", ["1:30", "", "2:00"], [1.5, 2]),
        ("Release date", [3, 3, 5], [3, 5]),
    ],
)
def test_releases(read, heading, cells, hours):
    rows = [["Job", "Machine", "Duration (h)"], ["A", "Saw", 1], ["A", "Mill", 1], ["B", "Saw", 1]]
    assert read(with_column(rows, heading, *cells)).release_times.tolist() == hours


def test_where_a_tour_starts(read):
    assert read(STOPS).start is None
    assert read([*STOPS, ["Dépôt Nord", 52, 4]]).start == 3
    assert read(with_column(STOPS, "Type", "Shop", "depot", "Shop")).start == 1
    assert read([*STOPS, ["Depot", 52, 4]], start_at="dock").start == 1
    assert read(text_of(LEGS).replace("Dock", "Depot")).start == 2
    assert read(EDGES, "tsp", start_at="c").start == 2
    with pytest.raises(InputError, match="--start-at"):
        read(with_column(STOPS, "Type", "Depot", "Depot", "Shop"))


def test_a_matrix_is_joined_by_name_or_else_by_order(read, saved):
    assert read(STOPS, matrix=saved(text_of(LEGS), "legs.csv")).matrix.tolist() == LEGS_BY_STOP
    assert read(STOPS[:3], matrix=saved(text_of(LEGS), "legs.csv")).matrix.tolist() == [[0, 4], [6, 0]]
    assert read(STOPS, matrix=saved(text_of(LEGS_BY_STOP), "bare.csv")).matrix.tolist() == LEGS_BY_STOP
    reply = saved(json.dumps({"code": "Ok", "durations": LEGS_BY_STOP}), "osrm.json")
    addresses = [["Customer", "Street"], ["Mill", "High St"], ["Dock", "Quay"], ["Farm", "Lane"]]
    tour = read(addresses, matrix=reply)
    assert (tour.labels, tour.matrix.tolist()) == (("Mill", "Dock", "Farm"), LEGS_BY_STOP)
    with pytest.raises(InputError, match="3 places and the table 2 stops"):
        read(STOPS[:3], matrix=reply)
    with pytest.raises(InputError, match="no row for 'Yard'"):
        read([*STOPS, ["Yard", 52, 4]], matrix=saved(text_of(LEGS), "legs.csv"))


def test_a_reply_for_stops_in_another_order_is_refused(read, saved):
    places = [{"location": [lon, lat]} for _, lat, lon in reversed(STOPS[1:])]
    reply = {"code": "Ok", "durations": LEGS_BY_STOP, "sources": places, "destinations": places}
    with pytest.raises(InputError, match="row 2 is place 2 of the reply"):
        read(STOPS, matrix=saved(json.dumps(reply), "osrm.json"))


def test_a_sheet_of_bare_costs_joins_the_stops(read):
    assert read(workbook(Stops=STOPS, Sheet2=LEGS_BY_STOP)).matrix.tolist() == LEGS_BY_STOP


def test_a_role_of_another_form_is_refused(read):
    with pytest.raises(InputError, match="can be the latitude"):
        read([["x", "y", "Height"], [1, 2, 3], [4, 5, 6]], columns={"latitude": "Height"})


def test_of_two_matrices_one_must_be_chosen(read):
    book = workbook(Stops=STOPS, Minutes=LEGS, Km=LEGS)
    with pytest.raises(InputError, match="several matrices"):
        read(book)
    assert read(book, ignore=["Km"]).matrix.tolist() == LEGS_BY_STOP


@pytest.mark.parametrize("kind", ["tsp", "max_cut", "qubo", "job_shop", "linear_assignment"])
def test_the_example_of_each_table_is_its_kind(read, kind):
    for table in KINDS[kind].load_tables():
        assert read(text_of(table.example_rows()), KINDS[kind].formats[0]).kind == kind
