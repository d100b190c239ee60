"""The sheets that may stand beside a shop's operations and orders."""

from dataclasses import replace

from hopsolve_api.formats.cells import shop_vocabulary, vocabulary
from hopsolve_api.formats.tables import limits
from hopsolve_api.formats.tables.schema import Role, Table

_BUILDERS = "hopsolve_api.formats.lists"
_SETTLE = f"{_BUILDERS}.machine_names:settle"
_MACHINE = Role(
    "machine", shop_vocabulary.MACHINES, "A machine, several with commas, or All.", holds="names", title="Machine"
)
# One status for all rows may say that none of them holds.
_STATUS = replace(
    limits.STATUS,
    reason="every row would count, whatever its status; delete the rows that do not hold",
    neutral=vocabulary.words("planned scheduled confirmed approved active open released geplant aktiv"),
    matters_if_uniform=True,
)
_PERIOD_LIMITS = (limits.REPEATING, _STATUS, limits.MACHINE_COUNT)
_PERIOD_DESCRIPTIONS = vocabulary.words("weekday wochentag cost kosten year")

SHIFTS = Table(
    name="shifts",
    title="Shifts",
    meaning="When the machines work, week after week. Work pauses between shifts. "
    "Shifts and dates need a release date among the orders, or the flag --start.",
    roles=(
        _MACHINE,
        Role("days", shop_vocabulary.DAYS, "Such as Mon-Fri, or Mon, Wed.", required=True, title="Days"),
        Role("start", shop_vocabulary.START, "Such as 06:00.", required=True, title="Start"),
        Role("end", shop_vocabulary.END, "Such as 14:00. A night shift ends the next day.", required=True, title="End"),
    ),
    descriptions=vocabulary.words("shift schicht turno ploeg"),
    limits=(limits.PAUSE, *_PERIOD_LIMITS),
    unknown_numbers=limits.UNKNOWN_NUMBERS,
    settle=_SETTLE,
    title_words=shop_vocabulary.SHIFT_TITLES,
    other_title_words=shop_vocabulary.NOT_SHIFT_TITLES,
    is_known_by_title=True,
)

HOLIDAYS = Table(
    name="holidays",
    title="Holidays",
    meaning="Days on which work pauses.",
    roles=(
        Role("start", shop_vocabulary.HOLIDAY, "The day, or the first of several.", required=True, title="From"),
        Role("end", shop_vocabulary.END, "The last day. It may be empty.", title="To"),
        replace(_MACHINE, meaning="A machine, or several with commas. If it is empty, all rest."),
    ),
    descriptions=(*_PERIOD_DESCRIPTIONS, "day"),
    limits=_PERIOD_LIMITS,
    unknown_numbers=limits.UNKNOWN_NUMBERS,
    settle=_SETTLE,
    title_words=shop_vocabulary.HOLIDAY_TITLES,
    is_known_by_title=True,
)

DOWNTIME = Table(
    name="downtime",
    title="Downtime",
    meaning="When a machine is out of use. No operation is planned across that time.",
    roles=(
        _MACHINE,
        Role("start", shop_vocabulary.START, "Such as 2027-01-04 08:00.", title="From"),
        Role("end", shop_vocabulary.END, "Likewise. If it is empty, the machine is out for good.", title="To"),
        Role("date", vocabulary.DATE, "The day, if From and To are times of day."),
        Role("duration", shop_vocabulary.LENGTH, "How long it lasts, in place of To."),
    ),
    forms=(("date", "start"), ("start",), ("date",)),
    descriptions=_PERIOD_DESCRIPTIONS,
    limits=_PERIOD_LIMITS,
    unknown_numbers=limits.UNKNOWN_NUMBERS,
    settle=_SETTLE,
    title_words=shop_vocabulary.DOWNTIME_TITLES,
    is_known_by_title=True,
)

CHANGEOVERS = Table(
    name="changeovers",
    title="Changeovers",
    meaning="The time that a machine needs between two families, such as materials. The sheet may be a matrix instead.",
    roles=(
        _MACHINE,
        Role("from", shop_vocabulary.FROM, "The family before, or Any.", holds="names", required=True, title="From"),
        Role("to", shop_vocabulary.TO, "The family after, or Any.", holds="names", required=True, title="To"),
        Role("duration", shop_vocabulary.CHANGEOVER_TIME, "How long it takes.", required=True, title="Time (min)"),
    ),
    descriptions=vocabulary.words("cost kosten"),
    limits=(_STATUS, limits.SECOND_RESOURCE),
    unknown_numbers=limits.UNKNOWN_NUMBERS,
    settle=_SETTLE,
    title_words=shop_vocabulary.CHANGEOVER_TITLES,
    is_known_by_title=True,
)

CHANGEOVER_MATRIX = Table(
    name="matrix of changeovers",
    title="",
    meaning="The time from each family, down the side, to each family, across the top.",
    find_by_shape=f"{_BUILDERS}.changeovers:find_matrix",
    title_words=shop_vocabulary.CHANGEOVER_TITLES,
    is_known_by_title=True,
)

PARTS = Table(
    name="parts",
    title="",
    meaning="One row for each part, with its family.",
    roles=(
        Role("part", vocabulary.PART, "As the operations or the orders call it.", holds="names", required=True),
        Role("family", shop_vocabulary.FAMILY, "What its changeovers go by.", holds="labels", required=True),
    ),
    descriptions=(*shop_vocabulary.FAMILY, *vocabulary.words("cost price weight length width height diameter stock")),
    unknown_numbers=limits.UNKNOWN_NUMBERS,
    title_words=shop_vocabulary.PART_TITLES,
    is_known_by_title=True,
)

# Of two titles' words, the earlier table's count: `Holiday calendar` holds holidays.
ALL = (HOLIDAYS, DOWNTIME, CHANGEOVERS, CHANGEOVER_MATRIX, SHIFTS, PARTS)
