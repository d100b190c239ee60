"""Which sheets of a workbook make which problem, and which places of a joined matrix are visited."""

from datetime import time

import pytest

from hopsolve_api import formats
from hopsolve_api.errors import InputError
from hopsolve_api.formats.inspection import inspect_file
from hopsolve_api.problems.tsp import Tour
from tests.api.conftest import as_bytes, workbook

PLACES = ["Mill", "Dock", "Farm", "Yard", "Inn", "School", "Bank", "Pier", "Zoo"]
TODAY = ["Farm", "Mill", "Inn"]
TODAYS_LEGS = [[0, 20, 24], [2, 0, 4], [42, 40, 0]]
CUSTOMERS = [["Customer", "Address"], *([name, f"1 {name} Lane"] for name in TODAY)]
LOCATED = [["Stop", "Lat", "Lon"], ["Farm", 52.1, 4.3], ["Mill", 52.3, 4.9], ["Inn", 51.9, 4.5]]
SHIFTS = [["Day", "From", "To"], ["Mon", time(7), time(16)], ["Tue", time(7), time(15)]]
MACHINES = [["Work centre", "Location", "Hourly rate"], ["Saw", "Bay 1", 45], ["Drill", "Bay 2", 60]]


def drive_times(places=PLACES, corner="Drive time (min)"):
    indices = range(len(places))
    rows = [[places[row], *(0 if row == column else 10 * row + column for column in indices)] for row in indices]
    return [[corner, *places], *rows]


def with_depot(*names):
    return drive_times([*PLACES[:5], *names])


def shop(job):
    header = [job, "Op no", "Work centre", "Run time per piece (min)"]
    return {
        "Orders": [[job, "Qty", "Value"], ["W1", 2, 1365], ["W2", 3, 3745]],
        "Routings": [header, ["W1", 10, "Saw", 4], ["W1", 20, "Drill", 5], ["W2", 10, "Saw", 6]],
        "Machines": MACHINES,
    }


@pytest.fixture
def book(saved):
    return lambda **sheets: saved(as_bytes(workbook(**sheets)))


@pytest.mark.parametrize(
    "stops",
    [
        CUSTOMERS,
        LOCATED,
        [[name] for name in TODAY],
        [["Customer", "Town", "Parcels"], *([name, "Leeds", 2] for name in TODAY), ["Total", None, 6]],
        [["Deliveries for Tuesday"], ["Customer"], *([name] for name in TODAY)],
        [["Outlet", "Parcels", "Weight (kg)"], ["Farm", 9, 3.5], ["Mill", 2, 1.5], ["Inn", 4, 2]],
    ],
)
@pytest.mark.parametrize("title", ["Customers", "Route"])
def test_a_list_of_places_of_a_matrix_is_the_list_of_stops(book, stops, title):
    notes = []
    tour = formats.read(book(Times=drive_times(), **{title: stops}), on_note=notes.append)
    assert list(tour.labels) == TODAY
    assert tour.to_dict()["matrix"] == TODAYS_LEGS
    assert any("not visited: 'Dock', 'Yard'" in note for note in notes)
    assert any("from the first, 'Farm'; --start-at" in note for note in notes)


def test_stops_may_be_listed_by_their_numbers(book):
    stops = [["Account no", "Customer"], [3, "Farm"], [1, "Mill"], [5, "Inn"]]
    tour = formats.read(book(Today=stops, Times=drive_times(list(range(1, 10)))))
    assert (list(tour.labels), tour.to_dict()["matrix"]) == (TODAY, TODAYS_LEGS)


@pytest.mark.parametrize(
    ("sheets", "refused"),
    [
        ({"Closed": CUSTOMERS, "Times": drive_times()}, "Closed"),
        ({"Remarks": CUSTOMERS, "Times": drive_times()}, "Remarks"),
        ({"Monday": CUSTOMERS, "Tuesday": [["Stop"], ["Zoo"], ["Pier"], ["Bank"]], "Times": drive_times()}, "Tuesday"),
        ({"Stops": LOCATED, "Today": [["Stop"], ["Farm"], ["Inn"]]}, "Today"),
        ({"Costs": [["Cost", "A", "B"], ["Ann", 1, 2], ["Bob", 3, 5]], "Present": [["Name"], ["Bob"]]}, "Present"),
    ],
)
def test_a_sheet_that_may_select_some_names_is_refused(book, sheets, refused):
    with pytest.raises(InputError, match=f"(?m)add --ignore {refused}$"):
        formats.read(book(**sheets))


def test_a_sheet_with_all_the_names_describes_them(book):
    notes = []
    formats.read(book(Stops=[*LOCATED, ["Depot", 52, 4]], Addresses=CUSTOMERS), on_note=notes.append)
    assert "Sheet 'Addresses' was not used: it only describes what sheet 'Stops' names." in notes


@pytest.mark.parametrize(
    ("others", "start_at"), [(["Depot"], None), (["Depot", "Home Depot"], None), (["Our shed", "Depot"], "our shed")]
)
def test_the_start_belongs_to_the_round_though_only_the_matrix_has_it(book, saved, others, start_at):
    tour = formats.read(book(Customers=CUSTOMERS, Times=with_depot(*others)), start_at=start_at)
    assert list(tour.labels) == [*TODAY, others[0]]
    assert tour.start == 3
    assert tour.to_dict()["matrix"][3] == [52, 50, 54, 0]
    _, text = formats.solution_file(tour, Tour([3, 0, 1, 2]))
    assert text.splitlines()[1:3] == [f"1,{others[0]},52,0,{others[0]},", "2,Farm,20,52,Farm,1 Farm Lane"]
    assert list(formats.read_solution(saved(text), tour).tour) == [3, 0, 1, 2]


def test_a_choice_of_depots_is_asked_for(book):
    path = book(Customers=CUSTOMERS, Times=with_depot("North depot", "South depot"))
    with pytest.raises(InputError, match="'North depot', 'South depot'; name the one to start from with --start-at"):
        formats.read(path)
    assert list(formats.read(path, start_at="Inn").labels) == TODAY


def test_works_orders_are_jobs_and_a_sheet_may_describe_the_machines(book):
    problem = formats.read(book(**shop("Works order")))
    assert [[step[0].duration for step in job] for job in problem.jobs] == [[8, 10], [18]]


@pytest.mark.parametrize("ignore", [[], ["Orders"], ["Orders", "Machines"]])
def test_nothing_is_solved_or_blamed_beside_an_unfinished_table(book, ignore):
    found = inspect_file(book(**shop("Ticket"), Shifts=SHIFTS, Hours=SHIFTS), ignore=ignore)
    assert not found.problems
    (error,) = found.errors
    assert "sheet 'Routings'" in str(error)
    assert "no column called job; add or rename that column, or name it with --column job=HEADING" in str(error)


def test_a_list_of_shifts_is_no_matrix(book):
    with pytest.raises(InputError, match="not recognised"):
        formats.read(book(Shifts=SHIFTS))


def test_a_grid_with_the_title_of_a_limit_needs_to_say_that_it_holds_costs(book):
    grid = [["Name", "Taken", "Left"], ["Ann", 12, 13], ["Bob", 14, 11]]
    with pytest.raises(InputError, match="--format assignment"):
        formats.read(book(Holidays=grid))
    assert formats.read(book(Shifts=[["Cost", "Early", "Late"], *grid[1:]])).kind == "linear_assignment"


def test_the_body_of_a_matrix_is_one_block(book):
    rows = [["Score", "Pump", "Tap", "Team", "Years here"], ["Ann", 4, 7, "A", 5], ["Bob", 6, 3, "B", 8]]
    path = book(Costs=rows)
    for ignore in ([], ["Team"]):
        with pytest.raises(InputError, match=r"--keep 'Years here'.*--ignore 'Years here'"):
            formats.read(path, ignore=ignore)
    assert list(formats.read(path, ignore=["Years here"]).column_labels) == ["Pump", "Tap"]
    assert list(formats.read(path, keep=["Years here"]).column_labels) == ["Pump", "Tap", "Years here"]


def test_a_hidden_sheet_that_is_titled_as_a_limit_is_refused(tmp_path):
    book = workbook(Operations=[["Job", "Machine", "Duration"], ["A", "Mill", 5]], Downtime=[["Mill", 0, 9]], Old=[[1]])
    book["Downtime"].sheet_state = "hidden"
    book["Old"].sheet_state = "hidden"
    path = tmp_path / "shop.xlsx"
    book.save(path)
    with pytest.raises(InputError, match=r"(?m)sheet 'Downtime': it is hidden, and downtime.*--ignore Downtime$"):
        formats.read(path)
    assert formats.read(path, ignore=["Downtime"]).check({"starts": [[0]], "machines": [[0]]}) == 5


def test_the_extensions_of_waypoints_are_columns(tmp_path):
    def gpx(extensions):
        points = "".join(
            f'<wpt lat="5{at}" lon="4"><name>S{at}</name><extensions>{extensions.format(at)}</extensions></wpt>'
            for at in range(1, 5)
        )
        path = tmp_path / "stops.gpx"
        path.write_text(f'<gpx version="1.1" xmlns:x="urn:x">{points}</gpx>')
        return path

    harmless = "<x:Look><x:DisplayMode>SymbolAndName</x:DisplayMode></x:Look>"
    created = "<x:CreationTime>2027-01-0{}T08:00:00Z</x:CreationTime>"
    assert formats.read(gpx(harmless + created)).node_count == 4
    with pytest.raises(InputError, match="window_end"):
        formats.read(gpx("<x:window_end>1{}:00</x:window_end>"))
