"""What people add to their tables that could change the answer. `schemas` says which table may have which.

The words are English, German, French, Spanish and Dutch, in lower case and without accents.
"""

from dataclasses import replace

from hopsolve_api.formats.cells import shop_vocabulary
from hopsolve_api.formats.cells.vocabulary import words
from hopsolve_api.formats.tables.schema import Limit

# Of any table
STATUS = Limit(
    "status",
    "every row would be planned, whatever its status",
    words("status statut etat estado zustand done completed finished cancelled canceled active erledigt aktiv actif")
    + words("activo actief skip include exclude optional mandatory required enabled available")
    + words("deleted geloscht supprime eliminado delivered geliefert entregado"),
    headings=words("hold onhold complete"),
    neutral=(),
    matters_if_uniform=False,
    role="status",
)
PRIORITY = Limit(
    "priority",
    "priorities cannot be honoured yet",
    words("priority prio prioritat priorite prioridad prioriteit urgent urgency rush dringend eilig urgente spoed"),
    neutral=(),
    matters_if_uniform=False,
)
PREDECESSOR = Limit(
    "predecessor",
    "an order among the rows cannot be honoured yet",
    words("predecessor successor precedence precedes depends dependency dependencies prerequisite after before follows")
    + words("pred preds vorganger nachfolger predecesseur predecesor voorganger"),
)
CAPACITY = Limit(
    "capacity",
    "capacities cannot be honoured yet",
    words("capacity capacities payload maxload maxweight kapazitat nutzlast capacite capacidad capaciteit"),
    neutral=(),
)
UNKNOWN_TIMES = Limit("unknown times", "its times of day may be limits, and its heading is not known")
UNKNOWN_DATES = Limit(
    "unknown dates", "its dates may be limits, and its heading is not known", matters_if_uniform=False
)
UNKNOWN_NUMBERS = Limit("unknown numbers", "its numbers may be limits, and its heading is not known")

# Beside a matrix. `Max Weber` and `Capacity planning` are names.
IN_ANY_WORDS = Limit(
    "limit",
    "a limit or a requirement cannot be honoured yet",
    pattern=r"""(?x:
      (?i:max|min)(\.\ ?\w|\ [a-z\#]|_|imum\b|imal).*
    | (?i:max|min)\ (?i:task|job|ticket|shift|hour|visit|order|load|worker|staff|people|no|num|per|auf|stund).*
    | (?i:.*(capacity|kapazität|bedarf|limit|quota|required|requirements?|needed|available|\bmax))(\ ?\(.*\))?
    | (?i:angebot|nachfrage|offre|demande|besoins?|oferta|demanda|aanbod|vraag|budget|positions|vacancies)
    | (?i:(no\.?|number|\#|anzahl)\ (of\ )?\w+[sn]|\w+\ (per|pro)\ \w+)
    )""",
    neutral=(),
)
UNKNOWN_MARKS = Limit("unknown marks", "it marks some of the rows, and its heading is not known", neutral=())
UNKNOWN_DAYS = Limit("unknown days", "its days or parts of the day may be limits, and its heading is not known")

# Of stops
WINDOW = Limit(
    "window",
    "time windows cannot be honoured yet",
    words("window tw timeslot earliest latest opens closes opening closing due deadline appointment readytime")
    + words("fenster offnungszeit fruhest spatest termin fenetre creneau horaire ouverture fermeture")
    + words("deliverytime deliveryslot deliverby lieferzeit levertijd")
    + words("ventana horario franja apertura cierre venster tijdvak openingstijd"),
    headings=words("open close ready slot from to until start end von bis desde hasta tot"),
)
SERVICE_TIME = Limit(
    "service time",
    "times at the stops matter only with time windows, which cannot be honoured yet",
    words("servicetime serviceduration stoptime dwell unloading standzeit servicezeit tempsdeservice servicetijd"),
    headings=words("service duration dauer duree duracion duur tiempodeservicio"),
    needs=WINDOW.name,
)
DEMAND = Limit(
    "demand",
    "loads cannot be held against a capacity yet",
    words("demand load weight volume quantity qty parcels packages pallets bedarf menge gewicht paletten pakete")
    + words("poids colis quantite peso cantidad bultos vraag aantal"),
    needs=CAPACITY.name,
)
VEHICLE = Limit(
    "vehicle",
    "a tour has one vehicle",
    words("vehicle truck driver fahrzeug fahrer lkw vehicule camion chauffeur vehiculo conductor voertuig")
    + words("numberplate licenseplate licenceplate zusteller livreur immatriculation repartidor"),
    headings=words("van route tour trip tournee ruta rit courier technician kennzeichen kenteken"),
    neutral=(),
    matters_if_uniform=False,
)
PICKUP = Limit(
    "pickup",
    "pickups cannot be put before their deliveries yet",
    headings=words("pickupdelivery deliverypickup pickupordelivery pickupdropoff abholunglieferung"),
    neutral=(),
    matters_if_uniform=False,
)
DAY = Limit(
    "day",
    "a tour has one day",
    words("weekday deliveryday visitday wochentag liefertag"),
    headings=words("day tag jour dia dag"),
    neutral=(),
    matters_if_uniform=False,
)

# Of operations
DUE_DATE = Limit(
    "due date",
    "it may hold due dates",
    words("due duedate deadline latest promised deliverydate needby fallig termin frist echeance livraison delai")
    + words("entrega vencimiento plazo leverdatum vervaldatum"),
    headings=words("delivery"),
    role="due",
)
FIXED_TIME = Limit(
    "fixed time",
    "its times may be fixed, or only those of an earlier plan",
    words("pinned fixed frozen locked"),
    headings=words("start starttime startdate end endtime enddate finish beginn ende debut fin inicio einde"),
    role="fixed-start",
)
WAIT = Limit(
    "wait",
    "it may hold waits between steps",
    words("wait waiting lag delay queue cooling curing drying transport transfer movetime teardown overlap")
    + words("wartezeit liegezeit attente espera wachttijd"),
    role="wait",
)
JOB_ORDER = replace(PREDECESSOR, reason="it may put the jobs in an order", role="predecessor")
REMAINDER = Limit("remainder", "it may say how much work is left", words("remaining rest restzeit"), role="remaining")
SECOND_RESOURCE = Limit(
    "second resource",
    "an operation can need only its machine",
    words("alternative alternate alt"),
    headings=words("operator worker tool fixture mould mold bediener werkzeug operateur outil operario herramienta")
    + words("tooling werker vorrichtung outillage utillaje"),
)
SHIFT = Limit(
    "shift",
    "operations cannot be held to shifts yet",
    headings=words("shift schicht turno ploeg"),
    matters_if_uniform=False,
)
SUBSTEP = Limit(
    "substep",
    "a step has no parts; give each row a step of its own",
    words("suboperation subop substep untervorgang sousoperation suboperacion"),
    matters_if_uniform=False,
)
# Such as a base quantity, or the cavities of a mould.
FACTOR = Limit(
    "factor",
    "its number may scale the time per piece or the quantity",
    words("quantity qty menge quantite cantidad"),
    neutral=("0", "1"),
)
MACHINE_COUNT = replace(CAPACITY, reason="a machine does one operation at a time", neutral=("1",))
JOB_WEIGHT = replace(
    PRIORITY,
    reason="it may hold priorities",
    headings=words("weight importance penalty gewicht poids peso"),
    unless_unit=shop_vocabulary.MASS_UNITS,
    role="priority",
)

# Of shifts, holidays and downtime
REPEATING = Limit(
    "repeating",
    "shifts hold for every week, and any other row holds once",
    words("repeat repeating recurring recurrence every frequency interval rotation valid week weekly yearly annual")
    + words("wiederholung intervall gultig kw"),
    neutral=("no", "once"),
)
PAUSE = Limit(
    "pause",
    "a break cannot be part of a shift's row; give the hours before it and after it a row each",
    words("break lunch pause"),
)

# Of edges
DIRECTION = Limit(
    "direction",
    "a column cannot say which rows are one-way; give each direction a row",
    words("oneway twoway bidirectional directed einbahn"),
    neutral=(),
    matters_if_uniform=False,
)

# Of assignments
TASK_LIMIT = Limit(
    "limit on tasks",
    "each row gets one task; a capacity or a limit on tasks cannot be honoured yet",
    words("maxtasks mintasks maxjobs minjobs maxshifts maxtickets maxassignments maximumtasks tasklimit maxaufgaben")
    + words("maxtaches maxtareas maxtaken maxload"),
    headings=words("max maximum limit quota slots seats places supply demand needed headcount qty quantity anzahl")
    + words("capacity cap kapazitat capacite capacidad capaciteit"),
    neutral=("1",),
)
HOURS = Limit(
    "hours",
    "hours cannot be held against a limit yet",
    words("maxhours hoursavailable availablehours weeklyhours hoursperweek contracthours wochenstunden"),
    headings=words("availability workload effort size heures horas uren"),
)
PINNED_PAIR = Limit(
    "fixed pair",
    "pairs cannot be fixed or forbidden by a column yet",
    words("fixed pinned locked forbidden allowed eligible qualified must"),
    neutral=(),
    matters_if_uniform=False,
)

# Sheets
DOWNTIME = Limit(
    "downtime",
    "downtime is read only beside a list of operations, from the columns Machine, From and To",
    shop_vocabulary.DOWNTIME_TITLES,
)
CALENDAR = Limit(
    "calendar",
    "shifts and holidays cannot be honoured yet",
    words("shift calendar holiday break availability absence schicht kalender feiertag urlaub calendrier horaire")
    + words("turno calendario festivo ploegen rooster"),
)
SHOP_CALENDAR = replace(
    CALENDAR,
    reason="a calendar is read only beside a list of operations, from a sheet Shifts with the columns Machine, Days, "
    "Start and End, and a sheet Holidays with the column Date",
    words=CALENDAR.words + shop_vocabulary.HOLIDAY_TITLES,
)
CHANGEOVERS = Limit(
    "changeovers",
    "changeovers are read only beside a list of operations, from a matrix or from the columns From, To and Time",
    shop_vocabulary.CHANGEOVER_TITLES + words("umrust omstel"),
    is_square=True,
)
PRECEDENCES = replace(PREDECESSOR, reason="an order among jobs is read only from a column Predecessor of theirs")
FLEET = replace(
    VEHICLE,
    words=VEHICLE.words + words("van fleet flotte fuhrpark flota wagens"),
    headings=words("courier technician"),  # a sheet called Route may hold the stops
    reason="vehicles, with their capacities and shifts, cannot be honoured yet",
)
LEFT_OUT = Limit(
    "left out",
    "a sheet cannot take stops out of a tour; delete them from the list of stops",
    words("skip skipped exclude excluded closed cancelled canceled inactive not geschlossen storniert"),
)
DEPOTS = Limit(
    "depots",
    "a depot must be a row among the stops, called Depot",
    headings=words("depot depots warehouse warehouses lager"),
)
