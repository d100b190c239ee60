"""Days of the week as people list them: `Mon-Fri`, `Mon, Wed, Fri` or `daily`. Monday is 0."""

import re

from hopsolve_api.formats.cells.headings import plain_text

DAYS_IN_WEEK = 7
EXPECTED = "write them as Mon-Fri, or as Mon, Wed, Fri"

# In English, German, French, Spanish and Dutch. Numbers are left out, as 1 is Sunday to some.
_NAMES = (
    "monday mon mo montag lundi lun lunes maandag ma",
    "tuesday tue tues tu dienstag di mardi mar martes dinsdag",
    "wednesday wed weds we mittwoch mi mercredi mer miercoles mie woensdag wo",
    "thursday thu thur thurs th donnerstag do jeudi jeu jueves jue donderdag",
    "friday fri fr freitag vendredi ven viernes vie vrijdag vr",
    "saturday sat sa samstag samedi sam sabado sab zaterdag za",
    "sunday sun su sonntag so dimanche dim domingo dom zondag zo",
)
_DAY_OF = {name: day for day, names in enumerate(_NAMES) for name in names.split()}
_RANGE_OF = {
    **dict.fromkeys(("daily", "everyday", "all", "alldays", "taglich", "touslesjours", "dagelijks"), "mon-sun"),
    **dict.fromkeys(("weekday", "weekdays", "workdays", "m-f"), "mon-fri"),
    **dict.fromkeys(("weekend", "weekends", "wochenende"), "sat-sun"),
}
_RANGE_GAP = re.compile(r"\s*(?:[-–—]|\b(?:to|through|thru|bis|tot|au|a)\b)\s*")
_LIST_GAP = re.compile(r"[\s,;/+&]+")
_AND = ("and", "und", "et", "y", "en")


def days_in(text: str) -> frozenset[int] | None:
    """`None` if the text is anything else. A range may run over the weekend, as `Sun-Thu` does."""
    plain = _RANGE_GAP.sub("-", plain_text(text).replace(".", " "))
    plain = _RANGE_OF.get(plain.replace(" ", ""), plain)
    days: set[int] = set()
    for item in _LIST_GAP.split(plain):
        if not item or item in _AND:
            continue
        first_name, _, last_name = _RANGE_OF.get(item, item).partition("-")
        first = _day_called(first_name)
        last = _day_called(last_name) if "-" in _RANGE_OF.get(item, item) else first
        if first is None or last is None:
            return None
        count = (last - first) % DAYS_IN_WEEK + 1
        days.update((first + later) % DAYS_IN_WEEK for later in range(count))
    return frozenset(days) or None


def _day_called(name: str) -> int | None:
    return _DAY_OF.get(name, _DAY_OF.get(name.removesuffix("s")))
