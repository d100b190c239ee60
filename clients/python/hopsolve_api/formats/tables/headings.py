"""What people call their columns. In each list an earlier word wins over a later one."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from hopsolve_api.errors import InputError

Words = Sequence[str]


def _words(text: str) -> Words:
    return tuple(text.split())


X, Y, Z = _words("x easting"), _words("y northing"), _words("z")
LATITUDE = _words("latitude lat breitengrad breite latitud breedtegraad lattitude latitute lattitute latitide")
LONGITUDE = _words(
    "longitude lon lng long langengrad lange longitud lengtegraad longtitude longitute longditude longtitute"
)
LAT_LON = _words("latlon latlng latlong latitudelongitude")
LON_LAT = _words("lonlat lnglat longlat longitudelatitude")
COORDINATES = (*LAT_LON, *LON_LAT, *_words("coordinates coords coordinate coord gps koordinaten geolocation location"))
STOP = _words("name stop city label place location customer client site town store node point ort address id")

JOB = _words("job workorder wo order auftrag lot batch part product item project task")
MACHINE = _words("machine resource workcenter workcentre workstation station maschine equipment")
DURATION = _words("duration processingtime proctime processtime runtime operationtime dur dauer duree time length")
STEP = _words("step sequence seq opseq operation op schritt arbeitsgang stage position order task")
RELEASE = _words("release releasetime releasedate released ready readytime earlieststart availablefrom arrival")

FROM = _words("from source origin src fromnode sourcenode fromcity node1 nodea vertex1 von u i")
TO = _words("to target destination dst dest tonode targetnode tocity node2 nodeb vertex2 nach v j")
ROW = _words("row worker agent employee person staff driver technician nurse student operator vehicle machine resource")
COLUMN = _words("column col task job shift project route order role slot customer")
WEIGHT = _words("weight edgeweight gewicht w strength")
DISTANCE = _words("distance dist km kilometres kilometers miles mi traveltime drivetime entfernung")
COST = (*_words("cost price kosten time duration length"), *DISTANCE)
GAIN = _words("profit score benefit gain revenue utility rating")
VALUE = (*WEIGHT, *COST, *GAIN, *_words("value coefficient q"))
MEASURES = (*COST, *GAIN, *_words("weight value capacity quantity qty demand speed amount"))

START = _words("start starttime begin starts")
END = _words("end endtime finish finishtime completion ends")
SIDE, BIT = _words("side partition group set part"), _words("bit value x")
VARIABLE, FACILITY = _words("variable var name"), _words("facility department name")
LOCATION = _words("location site place")
POSITION = _words("position order sequence seq step visit")
INSTANCE, FILE = _words("name instance problem"), _words("file filename path")
BEST = _words(
    "bestknown bestknownvalue bestknownsolution bks bkv best optimum optimal opt objective upperbound ub value"
)

_KNOWN = {
    *X, *Y, *LATITUDE, *LONGITUDE, *STOP, *JOB, *MACHINE, *DURATION, *STEP, *FROM, *TO, *ROW, *COLUMN, *VALUE,
    *START, *SIDE, *BIT, *VARIABLE, *FACILITY, *INSTANCE, *FILE, *BEST,
}  # fmt: skip
SECONDS_IN = {
    **dict.fromkeys(_words("s sec secs second seconds mmss mss"), 1),
    **dict.fromkeys(_words("m min mins minute minutes minuten"), 60),
    **dict.fromkeys(_words("h hr hrs hour hours std stunden"), 3600),
    **dict.fromkeys(_words("d day days"), 86400),
}
_UNITS = {*SECONDS_IN, *_words("km mi miles mm cm ft deg degrees eur usd gbp chf")}
_NUMBERING = {*_words("id no nr num number code")}
_FILLERS = {*_NUMBERING, *_words("name in of coord coords coordinate pos gps wgs84")}
_OWNERS = {*ROW, *_words("post postal zip personnel payroll badge")}
_ATTRIBUTES = {*_words("id no nr num number name rate wage salary age seniority fte postcode zip department dept")}
_BEST_IS = re.compile(r"\b(?:(high|more|larg|bigg|max)|low|less|small|min)\w*(?: is| are| ?=)? (?:better|best)")
_ANGLES = _words("latitude lat longitude lon lng")
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_WORD = re.compile(r"[a-z0-9]+|[^\W_a-z0-9]+")


class Heading(NamedTuple):
    key: str
    unit: str
    numbering: int  # 1 for `job id`, -1 for `job name`


def _plain(text: str) -> str:
    plain = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]|ID$)", " ", text[:80])
    return "".join(part for part in unicodedata.normalize("NFKD", plain.casefold()) if not unicodedata.combining(part))


@lru_cache(4096)
def parse(text: str) -> Heading:
    plain = _plain(text)
    unit = "".join(word for word in _WORD.findall(" ".join(_BRACKETS.findall(plain))) if word != "in")
    words = _WORD.findall(_BRACKETS.sub(" ", plain))
    if words and words[-1] in _UNITS and (len(words) > 1 or (words[0] in SECONDS_IN and len(words[0]) > 3)):
        unit, words = words[-1], words[:-1] or ["time"]
    numbering = any(word in _NUMBERING for word in words) - ("name" in words)
    words = [word for word in words if word in _ANGLES] or words  # as in stop_lat
    key = "".join(word for word in words if word not in _FILLERS)
    return Heading(key or ("id" if numbering > 0 else "".join(words)), unit, numbering)


def is_known(text: str) -> bool:
    return parse(text).key in _KNOWN


def is_attribute(text: str) -> bool:
    """Whether a column of a matrix describes its rows, as `Staff ID` and `Hourly rate` do."""
    *first, last = _WORD.findall(_plain(_BRACKETS.sub(" ", text[:80]).strip())) or [""]
    # `Code` alone may be a task.
    is_code = (last == "code" and not _OWNERS.isdisjoint(first)) or (last in _OWNERS and text.endswith("#"))
    return last in _ATTRIBUTES or is_code


def is_gain(text: str) -> bool | None:
    """Whether the corner of a matrix says that more is better. `None` where it leaves a doubt."""
    plain = _plain(text)
    if stated := _BEST_IS.search(plain):
        return bool(stated[1])
    words = {form for word in _WORD.findall(plain) for form in (word, word.removesuffix("s"))}
    if words.isdisjoint(GAIN):
        return None if words & {"preference", "satisfaction", "suitability", "priority"} else False
    return None if words & {"cost", "penalty", "risk", "loss", "lost", "rank", "best"} else True


def match(header: Sequence[str], roles: Mapping[str, Words]) -> dict[str, int]:
    """Give each role, in turn, the column with its best heading. A role that has none is left out."""
    columns: dict[str, list[int]] = {}
    for column, text in enumerate(header):
        columns.setdefault(parse(text).key, []).append(column)
    found = {}
    for role, words in roles.items():
        if (word := next((word for word in words if word in columns), None)) is not None:
            # People want to see a stop's name, whereas only the number surely tells two jobs apart.
            sign = 1 if role == "name" else -1
            ranked = sorted((sign * parse(header[column]).numbering, column) for column in columns.pop(word))
            found[role] = ranked[0][1]
            if len(ranked) > 1 and ranked[0][0] == ranked[1][0]:
                first, second = (header[column][:60] for _, column in ranked[:2])
                raise InputError(f"both {first!r} and {second!r} could be the {role} column; rename or delete one")
    return found
