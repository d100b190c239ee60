"""What people call the columns and sheets that hold a shop's rules. The lists are read as those of `vocabulary`."""

from hopsolve_api.formats.cells.vocabulary import DATE, DURATION, MACHINE, SETUP, words

# Of operations and orders
DUE = words(
    "duedate due duetime dueby dueon dueat datedue promised promiseddate promisedate deliverydate delivery needby "
    "needbydate requireddate shipdate liefertermin lieferdatum falligkeit falligkeitsdatum fallig falligam termin "
    "echeance datedecheance datedelivraison fechadeentrega fechaentrega vencimiento leverdatum vervaldatum"
)
DEADLINE = words("deadline harddeadline latestend latestfinish spatestesende frist datelimite fechalimite")
PRIORITY = words("priority prio orderpriority jobpriority prioritat priorite prioridad prioriteit urgency")
WEIGHT = words("weight jobweight tardinessweight importance gewichtung")
MASS_UNITS = words("kg g t lb lbs")
PREDECESSOR = words(
    "predecessor predecessors predecessororder predecessororders predecessorjob after afterorder dependson "
    "vorganger predecesseur predecesor voorganger"
)
STATUS = words("status operationstatus opstatus orderstatus jobstatus state statut etat estado zustand")
REMAINING_TIME = words("remainingtime timeremaining timeleft remainingduration restzeit restdauer tempsrestant")
REMAINING = REMAINING_TIME + words("remaining")  # which may be a quantity
WAIT = words("wait waittime waitingtime waitafter waiting lag liegezeit wartezeit attente espera wachttijd")
COOLING = words("cooling coolingtime cooldown curing curingtime curetime drying dryingtime abkuhlzeit trockenzeit")
TRANSPORT = words("transport transporttime transfer transfertime movetime transportzeit tempsdetransport")
FIXED_START = words("fixedstart fixedstarttime fixedstartdate pinnedstart pinnedat lockedstart festerstart fixstart")
FAMILY = words(
    "family setupfamily setupgroup productfamily partfamily changeovergroup material colour color werkstoff farbe "
    "familie rustgruppe famille matiere couleur familia materiaal kleur"
)

# Of the sheets beside them
MACHINES = (*MACHINE, *words("machines resources workcenters workcentres maschinen"))
OWNERS = words(
    "employee worker operator person staff crew team mitarbeiter asset anlage line cell department area group plant "
    "site region country"
)  # under these, a row may hold for only a part of the shop
DAYS = words("days day weekdays weekday dayweek daysweek workdays tage tag wochentag wochentage jours jour dias dia")
DAYS += words("dagen dag time")  # `Days` alone is parsed as a time in days
START = words(
    "start from starttime startdate begin starts since shiftstart downfrom firstday von beginn ab debut de du desde "
    "inicio van"
)
END = words(
    "end to until till endtime enddate finish ends shiftend downuntil lastday bis ende fin a au hasta tot einde"
)
HOLIDAY = (*START, *DATE, *words("dates day holiday holidays feiertag feiertage tag jour dia dag"))
LENGTH = (*DURATION, "downtime")
FROM = ("from", *(f"from{word}" for word in (*FAMILY, "part", "product")), *words("previous von de van"))
TO = ("to", *(f"to{word}" for word in (*FAMILY, "part", "product")), *words("next nach a vers naar"))
CHANGEOVER_TIME = (*words("changeover changeovertime umrustzeit"), *SETUP, *DURATION, *words("min h"))

# Within the titles of those sheets
SHIFT_TITLES = words(
    "shift calendar hours workingtime availability schicht kalender arbeitszeit calendrier horaire equipes turno "
    "calendario horario ploegen rooster"
)
NOT_SHIFT_TITLES = words("break lunch pause pausen overtime uberstunden non nonworking off closed")
HOLIDAY_TITLES = words(
    "holiday closure closeddays daysoff feiertag betriebsferien betriebsurlaub ferie feries festivo feestdag"
)
DOWNTIME_TITLES = words(
    "downtime outage maintenance breakdown shutdown unavailable unavailability stillstand wartung ausfall arret panne "
    "mantenimiento onderhoud stilstand"
)
CHANGEOVER_TITLES = words("changeover setup rustzeit rustmatrix umrustzeit umrustung changement cambio omsteltijd")
PART_TITLES = words("part product item article teile artikel pieces piezas")

# The words of a cell that calls its row a break
BREAK = frozenset(
    words("break breaks lunch lunchbreak dinner meal coffee tea rest pause mittagspause fruhstuckspause pausa pauze")
)

# Whole cells, as `folded` gives them
ALL = {"*", "all", "any", "all machines", "default", "other", "others", "alle", "tous", "toutes", "todos", "todas"}
NOTHING = {"-", "--", "–", "—", "n/a", "none"}
CLOSED = {"", "closed", "off", "frei", "geschlossen", "fermé", "cerrado", "gesloten", *NOTHING}
