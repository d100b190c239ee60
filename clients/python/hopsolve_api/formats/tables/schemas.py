"""The tables of each kind. A new column, sheet or table is declared here, and used in the builder that it names."""

from collections.abc import Sequence
from dataclasses import replace

from hopsolve_api.formats.cells import angles, dates, shop_vocabulary, vocabulary
from hopsolve_api.formats.reading import ASSIGNMENTS, Reading
from hopsolve_api.formats.tables import limits, shop_sheets
from hopsolve_api.formats.tables.schema import Role, Table

# What a sheet that is not recognised is told.
EXPECTED = (
    "expected a matrix of costs, or a header with `x, y`, `latitude, longitude`, `from, to` or `job, machine, duration`"
    "; --column ROLE=HEADING says what another heading means"
)

_BUILDERS = "hopsolve_api.formats.lists"


def _is_for_assignment(reading: Reading) -> bool:
    """Then tasks may be called X and Y, and `job, machine, time` may list their costs."""
    return reading.wanted in ASSIGNMENTS


def _has_coordinates(cells: Sequence[str]) -> bool:
    """`Location` may be an address."""
    return any(angles.COORDINATE_PAIR.fullmatch(text) or angles.WKT_POINT.fullmatch(text) for text in cells)


def _are_no_times(cells: Sequence[str]) -> bool:
    """`From` may be the start of a period."""
    return not cells or not all(dates.is_date(text) or dates.is_clock_time(text) for text in cells)


TRAVEL_COSTS = Table(
    name="costs between the stops",
    title="Distances",
    meaning="The cost from each stop, down the side, to each stop, across the top.",
    example_matrix=(("From/To", "Depot", "Mill", "Dock"), ("Depot", 0, 4, 7), ("Mill", 5, 0, 2), ("Dock", 7, 3, 0)),
    title_words=vocabulary.TRAVEL,
)

_STOPS = Table(
    name="stops",
    title="Stops",
    meaning="One row for each stop, with its latitude and longitude, or its x and y.",
    roles=(
        Role(
            "name",
            vocabulary.STOP,
            "What the stop is called. The tour starts at the one called Depot.",
            holds="labels",
            title="Stop",
            examples=("Depot", "Bakery", "Cafe", "School"),
        ),
        Role(
            "latitude",
            vocabulary.LATITUDE,
            "Degrees north.",
            title="Latitude",
            examples=(53.5527, 53.5741, 53.5446, 53.5869),
        ),
        Role(
            "longitude",
            vocabulary.LONGITUDE,
            "Degrees east.",
            title="Longitude",
            examples=(9.9352, 9.9586, 9.9061, 10.0153),
        ),
        Role("x", vocabulary.X, "The first coordinate on a plane."),
        Role("y", vocabulary.Y, "The second coordinate on a plane."),
        Role("z", vocabulary.Z, "The height above that plane."),
        Role(
            "coordinates",
            (*vocabulary.COORDINATES, *vocabulary.GEOMETRY),
            "Latitude and longitude in one cell, as in 51.5, -0.1.",
            fits=_has_coordinates,
        ),
        Role("type", vocabulary.STOP_TYPE, "The tour starts at the stop whose type is Depot.", holds="labels"),
        Role("depot", vocabulary.DEPOT_MARK, "The tour starts at the stop that has a yes here.", holds="labels"),
        Role("north-south", vocabulary.NORTH_SOUTH, "N or S, for a latitude without a sign."),
        Role("east-west", vocabulary.EAST_WEST, "E or W, for a longitude without a sign."),
    ),
    forms=(("latitude", "longitude"), ("x", "y"), ("coordinates",)),
    descriptions=vocabulary.words("length width height depth hohe longueur largeur hauteur largo ancho alto"),
    limits=(
        limits.SERVICE_TIME,
        limits.WINDOW,
        limits.CAPACITY,
        limits.VEHICLE,
        limits.DAY,
        limits.PICKUP,
        limits.PRIORITY,
        limits.STATUS,
        limits.PREDECESSOR,
        limits.DEMAND,
    ),
    # With no capacity, an amount at each stop cannot change the order of the stops.
    unknown_numbers=limits.DEMAND,
    sheets=(TRAVEL_COSTS,),
    sheet_limits=(limits.FLEET, limits.CAPACITY, limits.WINDOW, limits.CALENDAR, limits.DEPOTS, limits.LEFT_OUT),
    build=f"{_BUILDERS}.stops:build",
    settle=f"{_BUILDERS}.stops:settle",
    options=("matrix", "start_at"),
    is_looked_for=lambda reading: not _is_for_assignment(reading),
    rank=2,
    is_distinctive=True,
    telling_roles=("latitude", "longitude"),
)
# Degrees are no costs, whatever the format says.
_STOPS_ON_GLOBE = replace(_STOPS, forms=_STOPS.forms[:1], is_looked_for=_is_for_assignment, rank=5)
# Beside a matrix, stops need no coordinates.
NAMED_STOPS = replace(
    _STOPS,
    roles=(_STOPS.role("name"), _STOPS.role("type"), _STOPS.role("depot")),
    forms=(("name",),),
    is_looked_for=lambda reading: reading.matrix is not None and not _is_for_assignment(reading),
    rank=5,
)
STOPS = replace(_STOPS, variants=(_STOPS_ON_GLOBE, NAMED_STOPS))

_JOB = Role(
    "job",
    vocabulary.JOB,
    "The order or part that the operation belongs to.",
    holds="names",
    required=True,
    title="Job",
    examples=("Shaft", "Shaft", "Shaft", "Housing", "Housing"),
)
_RELEASE = Role(
    "release",
    vocabulary.RELEASE,
    "The earliest start of the job: a length of time, a time of day or a date. It may be empty.",
)
_RULES_OF_JOBS = (
    Role("due", shop_vocabulary.DUE, "When the job should be finished. A date with no time means the end of that day."),
    Role("deadline", shop_vocabulary.DEADLINE, "When the job must be finished."),
    Role("priority", shop_vocabulary.PRIORITY, "Low, Normal, High or Urgent. Numbers need the flag --priority-1."),
    Role("weight", shop_vocabulary.WEIGHT, "What the job's delay costs, in place of a priority."),
    Role("predecessor", shop_vocabulary.PREDECESSOR, "The jobs that must end before this one starts, with commas."),
    Role("family", shop_vocabulary.FAMILY, "What the changeovers go by, such as a material.", holds="labels"),
)
_STATUS = Role("status", shop_vocabulary.STATUS, "Open, Running or Done. An empty cell is open.")
_TITLES_OF_ORDERS = {"release": "Release date", "due": "Due date", "priority": "Priority", "family": "Material"}
_QUANTITY = Role("quantity", vocabulary.QUANTITY, "The number of pieces, by which the time per piece is multiplied.")
_OPERATION_LIMITS = (
    limits.DUE_DATE,
    limits.JOB_WEIGHT,
    limits.STATUS,
    limits.JOB_ORDER,
    limits.REMAINDER,
    limits.WAIT,
    limits.FIXED_TIME,
    limits.MACHINE_COUNT,
    limits.SECOND_RESOURCE,
    limits.SHIFT,
    limits.SUBSTEP,
)
# One number for all operations, such as a plant's, tells them apart in nothing.
_UNKNOWN_OF_SHOP = replace(limits.UNKNOWN_NUMBERS, matters_if_uniform=False)
_SHOP_DESCRIPTIONS = (
    *vocabulary.PLANT,
    *shop_vocabulary.FAMILY,
    *vocabulary.words("cost price value revenue customer client kosten preis kunde prix weightkg weightlb gewichtkg"),
    *vocabulary.words("poidskg pesokg"),
    *vocabulary.words("hourlyrate labourrate laborrate chargerate stundensatz tauxhoraire tarifa uurtarief"),
)

ORDERS = Table(
    name="orders",
    title="Orders",
    meaning="One row for each job, with what holds for all its operations.",
    roles=(
        replace(_JOB, meaning="As the operations call it.", examples=()),
        *(replace(role, title=_TITLES_OF_ORDERS.get(role.name, "")) for role in (_RELEASE, *_RULES_OF_JOBS)),
        _QUANTITY,
        replace(_STATUS, meaning="Done leaves out all the job's operations."),
    ),
    descriptions=_SHOP_DESCRIPTIONS,
    limits=_OPERATION_LIMITS,
    unknown_numbers=_UNKNOWN_OF_SHOP,
    settle=f"{_BUILDERS}.operations:settle_orders",
    joined_by="job",
    title_words=vocabulary.words("order job auftrage commande pedido"),
)

OPERATIONS = Table(
    name="operations",
    title="Operations",
    meaning="One row for each operation. Rows with the same job and step are machines to choose from.",
    roles=(
        _JOB,
        Role(
            "step",
            vocabulary.STEP,
            "A job's operations run in the order of these numbers.",
            title="Step",
            examples=(10, 20, 20, 10, 20),
        ),
        Role(
            "machine",
            vocabulary.MACHINE,
            "The machine that does it, one operation at a time.",
            holds="names",
            required=True,
            title="Machine",
            examples=("Saw", "Lathe 1", "Lathe 2", "Saw", "Lathe 1"),
        ),
        Role(
            "duration",
            vocabulary.DURATION,
            "How long it takes, in the unit that the heading names.",
            required=True,
            title="Duration (min)",
            examples=(20, 60, 75, 15, 40),
        ),
        _RELEASE,
        Role("line", vocabulary.ORDER_LINE, "The line of an order. Each line is a job of its own."),
        Role("setup", vocabulary.SETUP, "A time that is added to the duration."),
        Role("per-piece", vocabulary.PER_PIECE, "The time for one piece, in place of a duration."),
        _QUANTITY,
        Role("unit", vocabulary.UNIT, "The unit of the row's times: s, min, h or d."),
        Role("setup-unit", vocabulary.SETUP_UNIT, "The unit of the setup, if it has its own."),
        *_RULES_OF_JOBS,
        replace(_STATUS, title="Status"),
        Role("remaining", shop_vocabulary.REMAINING, "The time that is left of an operation that has begun."),
        Role("fixed-start", shop_vocabulary.FIXED_START, "The operation starts then, on the machine of its row."),
        Role("wait", shop_vocabulary.WAIT, "The least time from its end to the job's next step."),
        Role("cooling", shop_vocabulary.COOLING, "A time that is added to the wait."),
        Role("transport", shop_vocabulary.TRANSPORT, "Another time that is added to the wait."),
    ),
    forms=(("job", "machine", "duration"), ("job", "machine", "per-piece")),
    descriptions=_SHOP_DESCRIPTIONS,
    limits=_OPERATION_LIMITS,
    unknown_numbers=_UNKNOWN_OF_SHOP,
    sheets=(ORDERS, *shop_sheets.ALL),
    sheet_limits=(limits.DOWNTIME, limits.SHOP_CALENDAR, limits.CHANGEOVERS, limits.PRECEDENCES, limits.CAPACITY),
    build=f"{_BUILDERS}.shop_builder:build",
    ask=f"{_BUILDERS}.shop_questions:ask",
    settle=f"{_BUILDERS}.operations:settle",
    is_looked_for=lambda reading: not _is_for_assignment(reading),
    rank=1,
    is_distinctive=True,
    telling_roles=("job", "machine", "duration", "per-piece", "step"),
    fewest_telling=2,
)

EDGES = Table(
    name="edges",
    title="Edges",
    meaning="One row for each pair of nodes that are joined.",
    roles=(
        Role(
            "from",
            vocabulary.FROM,
            "One node.",
            holds="names",
            required=True,
            title="From",
            examples=("A", "A", "B", "C"),
            fits=_are_no_times,
        ),
        Role(
            "to",
            vocabulary.TO,
            "The other node.",
            holds="names",
            required=True,
            title="To",
            examples=("B", "C", "C", "D"),
        ),
        Role("value", vocabulary.VALUE, "The weight or cost of the pair.", title="Weight", examples=(7, 4, 6, 2)),
    ),
    descriptions=vocabulary.words("year timestamp"),
    limits=(limits.CAPACITY, limits.STATUS, limits.PINNED_PAIR, limits.DIRECTION),
    unknown_numbers=limits.UNKNOWN_NUMBERS,
    sheet_limits=(limits.FLEET, limits.CAPACITY),
    build=f"{_BUILDERS}.pairs:build_edges",
    settle=f"{_BUILDERS}.pairs:settle_edges",
    find_by_shape=f"{_BUILDERS}.pairs:by_position",
    rank=3,
)

TERMS = replace(
    EDGES,
    name="terms",
    title="QUBO",
    meaning="One row for each term. Its value counts when both variables are 1. The title says that it is a QUBO.",
    roles=(
        replace(EDGES.role("from"), meaning="One variable.", examples=("A", "B", "C", "A", "B")),
        replace(EDGES.role("to"), meaning="The other variable, or the same.", examples=("A", "B", "C", "B", "C")),
        replace(EDGES.role("value"), meaning="The coefficient.", title="Coefficient", examples=(-3, -4, -2, 5, 1)),
    ),
    build="",  # it is only a template, and is read as edges
)

_HOURS_OF_PAIRS = replace(limits.HOURS, words=limits.HOURS.words + vocabulary.words("hours hrs stunden"))
_ASSIGNMENT_SHEET_LIMITS = (limits.CAPACITY, limits.TASK_LIMIT, _HOURS_OF_PAIRS, limits.CALENDAR, limits.PINNED_PAIR)

PAIRS = Table(
    name="pairs",
    title="Pairs",
    meaning="One row for each pair that may be made.",
    roles=(
        Role(
            "row",
            vocabulary.ROW,
            "Who or what gets a task.",
            holds="names",
            required=True,
            title="Worker",
            examples=("Ann", "Ann", "Bob", "Bob"),
        ),
        Role(
            "column",
            vocabulary.COLUMN,
            "The task.",
            holds="names",
            required=True,
            title="Task",
            examples=("Boiler", "Pump", "Boiler", "Pump"),
        ),
        Role(
            "value",
            vocabulary.VALUE,
            "What the pair costs. Under a heading such as Profit or Score, the total is maximised.",
            required=True,
            title="Cost",
            examples=(50, 60, 55, 45),
        ),
    ),
    descriptions=vocabulary.words("age seniority rate wage salary"),
    limits=(
        _HOURS_OF_PAIRS,
        replace(limits.TASK_LIMIT, words=limits.TASK_LIMIT.words + limits.TASK_LIMIT.headings),
        limits.PRIORITY,
        limits.STATUS,
        limits.PINNED_PAIR,
        limits.PREDECESSOR,
    ),
    unknown_numbers=limits.UNKNOWN_NUMBERS,
    sheet_limits=_ASSIGNMENT_SHEET_LIMITS,
    build=f"{_BUILDERS}.pairs:build_pairs",
    settle=f"{_BUILDERS}.pairs:settle_pairs",
    rank=4,
)


# Any heading of a matrix may be a task, such as `Status report`, so its limits are known only by unmistakable names.
COST_MATRIX = Table(
    name="matrix of costs",
    title="Costs",
    meaning="A row for each worker and a column for each task. An empty cell forbids the pair.",
    limits=(
        limits.TASK_LIMIT,
        replace(limits.HOURS, headings=(*limits.HOURS.headings, "time")),
        replace(limits.PRIORITY, words=(), headings=limits.PRIORITY.words),
        replace(limits.STATUS, words=(), headings=limits.STATUS.words),
    ),
    sheet_limits=_ASSIGNMENT_SHEET_LIMITS,
    example_matrix=(("Cost", "Boiler", "Pump", "Valve"), ("Ann", 50, 60, 70), ("Bob", 55, 45, ""), ("Cy", 65, 40, 55)),
)

DISTANCES = Table(
    name="distances between locations",
    title="Distance",
    meaning="The distance between each two locations. There may be more locations than facilities.",
    required=True,
    example_matrix=(("Distance", "L1", "L2", "L3"), ("L1", 0, 10, 25), ("L2", 10, 0, 15), ("L3", 25, 15, 0)),
)

FLOWS = Table(
    name="flows between facilities",
    title="Flow",
    meaning="How much moves from each facility, down the side, to each facility, across the top.",
    sheets=(DISTANCES,),
    sheet_limits=(limits.PINNED_PAIR, limits.CAPACITY),
    example_matrix=(("Flow", "Saw", "Mill", "Paint"), ("Saw", 0, 8, 1), ("Mill", 2, 0, 5), ("Paint", 0, 0, 0)),
)
