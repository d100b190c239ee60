"""Reads what a column of statuses says about each row. A word that is not plain is never guessed."""

from hopsolve_api.formats.cells import headings
from hopsolve_api.formats.cells.names import folded
from hopsolve_api.formats.cells.vocabulary import words
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.shop_options import State
from hopsolve_api.formats.tables.role_table import RoleTable

_WORDS: dict[State, tuple[str, ...]] = {
    "open": words(
        "open planned released ready new waiting pending queued scheduled firm notstarted notbegun todo offen geplant "
        "notdone notfinished freigegeben neu ouvert planifie afaire abierto pendiente planificado gepland"
    ),
    "running": words(
        "running inprogress inprocess started wip ongoing lauft laufend inarbeit inbearbeitung begonnen gestartet "
        "encours encurso enproceso bezig gestart"
    ),
    "done": words(
        "done complete completed finished erledigt fertig abgeschlossen termine fini terminado completado gereed klaar"
    ),
}
_STATE_OF = {word: state for state, state_words in _WORDS.items() for word in state_words}
_SEEM_SKIPPED = words("cancelled canceled hold onhold blocked stopped deleted storniert gesperrt annule cancelado")
# What these mostly mean, though not in every shop
_LIKELY_STATE_OF: dict[str, State] = {
    **dict.fromkeys(("rel", "crtd", "created", "0%"), "open"),
    **dict.fromkeys(("closed", "cnf", "teco", "clsd", "shipped", "delivered", "invoiced", "100%"), "done"),
}


def _state_of(text: str, reading: Reading) -> State | None:
    if said := (reading.shop.status or {}).get(folded(text)):
        return said
    if not text:
        return "open"
    has_digits = any(map(str.isdecimal, text))  # as in `50% complete`
    return None if has_digits else _STATE_OF.get("".join(headings.letter_words(text)))


def unknown_words(table: RoleTable, reading: Reading) -> list[str]:
    spelling_of = {folded(text): text for text in dict.fromkeys(table.texts("status"))}
    return [text for text in spelling_of.values() if _state_of(text, reading) is None]


def likeliest(text: str) -> str:
    """What to offer for an unknown word. With no clue it is a placeholder, as a pasted guess may plan finished work."""
    if headings.mentions(text, _SEEM_SKIPPED):
        return "skip"
    return _LIKELY_STATE_OF.get(folded(text).replace(" ", ""), "MEANING")


def of_rows(table: RoleTable, reading: Reading) -> list[State]:
    """The caller has been asked about the `unknown_words` before."""
    if "status" not in table.columns:
        return ["open"] * len(table.rows)
    texts = table.texts("status")
    state_of: dict[str, State] = {text: _state_of(text, reading) or "open" for text in set(texts)}
    return [state_of[text] for text in texts]
