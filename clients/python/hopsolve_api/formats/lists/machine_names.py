"""The names of a shop's machines: in its operations, and in the sheets that say more about them."""

import re
from collections import Counter
from collections.abc import Sequence

from hopsolve_api.formats.cells import headings, shop_vocabulary
from hopsolve_api.formats.cells.names import Numbering, folded, folded_words
from hopsolve_api.formats.cells.texts import DITTO
from hopsolve_api.formats.errors import quoted
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.tables import interpret, schemas
from hopsolve_api.formats.tables.interpret import Parts, Verdict, Verdicts
from hopsolve_api.formats.tables.role_table import RoleTable

Named = tuple[int, ...] | None  # the machines that a row is about; `None` is all

_NO_MACHINE = re.compile(r"[-–—?]+|#?n[/.]?a\.?|none|null|tb[acd]|[\"'〃”„]+|ditt?o|idem", re.IGNORECASE)
_SEVERAL_MACHINES = re.compile(r"[,;/|+&\n]| or | and ", re.IGNORECASE)
_MACHINE_NUMBERING = re.compile(r"\d+|\b\w$")  # the 2 of `Mill 2`, and the B of `Mill B`
_NAME_PART = re.compile(r"\d+|[^\W\d_]+|\S")
# The search for misspelt machines compares every pair of names, so it is bounded.
_MOST_COMPARED_NAMES = 200
_LONGEST_COMPARED_NAME = 60
_MOST_USES_OF_MISSPELLING = 2  # a name in more rows is meant
_LEAST_SIMILARITY = 0.75  # by difflib's ratio: one wrong letter in four
_LEAST_SIMILARITY_OF_UNUSED = 0.66  # one in three, as a row that is passed over may hide a stop


def require_machines(table: RoleTable, machines: Numbering) -> None:
    """Any text makes a machine, so refuse what says that there is none."""
    for machine, name in enumerate(machines.labels):
        if _NO_MACHINE.fullmatch(name):
            fix = "name one, or give a step that needs none a machine of its own, such as `Drying 1`"
            raise table.error(machines.indices.index(machine), "machine", f"{quoted(name)} is no machine; {fix}")


def note_doubtful(table: RoleTable, machines: Numbering) -> None:
    """Point out a name that looks like several machines, or like a misspelling of another."""
    uses = Counter(machines.indices)
    names = machines.labels[:_MOST_COMPARED_NAMES]
    first_with: dict[tuple[str, ...], str] = {}
    for machine, name in enumerate(names):
        advice = None
        twin = first_with.setdefault(_letters_and_numbers(name), name)
        if _SEVERAL_MACHINES.search(name):
            advice = "for a choice, give each machine a row with the same step"
        elif twin != name:
            advice = f"correct it if it means {quoted(twin)}"
        elif uses[machine] <= _MOST_USES_OF_MISSPELLING:
            no_rarer = [other_name for other, other_name in enumerate(names) if uses[other] >= uses[machine]]
            # `Mill A` and `Mill B` are meant to differ.
            others = [other for other in no_rarer if _stem(other) != _stem(name)]
            if similar := _closest(name, others, _LEAST_SIMILARITY):
                advice = f"correct it if it means {quoted(similar)}"
        if advice is not None:
            row = table.row_number(machines.indices.index(machine))
            table.note(f"{quoted(name)} in row {row} is read as one machine of its own; {advice}.")


def _letters_and_numbers(name: str) -> tuple[str, ...]:
    """They are the same for `CNC-01` and `CNC 1`."""
    return tuple(part.lstrip("0") for part in _NAME_PART.findall(folded(name)) if part.isalnum())


def _closest(name: str, others: Sequence[str], least_similarity: float) -> str | None:
    from difflib import get_close_matches  # few tables need it

    name_of_stem = {_stem(other): other for other in others}
    close_stems = get_close_matches(_stem(name), name_of_stem, n=1, cutoff=least_similarity)
    return name_of_stem[close_stems[0]] if close_stems else None


def _stem(name: str) -> str:
    return _MACHINE_NUMBERING.sub("", folded_words(name[:_LONGEST_COMPARED_NAME])).strip(" -_")


def _numbering(name: str) -> list[str]:
    return sorted("".join(part.lstrip("0") for part in _MACHINE_NUMBERING.findall(folded_words(name))))


def settle(table: RoleTable, parts: Parts, reading: Reading) -> Verdicts:
    """A sheet with no column of machines holds for all, so no other column may name them."""
    table.dashes_are_empty.update(("start", "end", "duration"))
    if "machine" in table.columns:
        return {}
    machines = set(map(folded, set(parts.tables[schemas.OPERATIONS.name].texts("machine"))))
    verdicts = {}
    for column, heading in interpret.free_columns(table, reading).items():
        cells = table.column_cells(column)
        flag = interpret.column_flag(table, "machine", column)
        if not machines.isdisjoint(map(folded, cells)):
            cause = f"it names machines; if each row is for its machine, add {flag}"
            verdicts[column] = Verdict("refused", cause, flag)
        elif any(cells) and headings.mentions(heading, shop_vocabulary.OWNERS):
            cause = f"each row would hold for all machines; add a column Machine, or {flag}"
            verdicts[column] = Verdict("refused", cause)
    return verdicts


class MachineNames:
    """Finds the machines of the operations by what another sheet calls them."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = labels
        self._number_of = {folded(label): machine for machine, label in enumerate(labels)}

    def in_title(self, title: str) -> int | None:
        """The machine with the longest name that a title holds as whole words."""
        text = folded_words(title)
        found = []
        for name in self._number_of:
            spaced = " ?".join(map(re.escape, _NAME_PART.findall(name)))
            if re.search(rf"(?<![^\W_]){spaced}(?![^\W_])", text):
                found.append(name)
        return self._number_of[max(found, key=len)] if found else None

    def of_rows(self, table: RoleTable, *, empty_is_all: bool = False) -> list[Named]:
        """Unless `empty_is_all`, an empty cell below a name is refused, as it may repeat that name."""
        if "machine" not in table.columns:
            machine = self.in_title(table.sheet.title or "")
            whom = "all machines" if machine is None else f"the machine {quoted(self.labels[machine])} alone"
            table.note(f"Sheet {table.sheet.title!r} holds for {whom}.")
            return [None if machine is None else (machine,)] * len(table.rows)
        named_by: dict[str, Named] = {"": None}
        named: list[Named] = []
        for index, text in enumerate(table.texts("machine")):
            if text in DITTO or (not text and not empty_is_all and named and named[-1] is not None):
                cause = "the cell could mean the machine above, or all machines"
                raise table.error(index, "machine", f"{cause}; write the machine's name, or All")
            if text not in named_by:
                named_by[text] = self._in_cell(table, index, text)
            named.append(named_by[text])
        return named

    def _in_cell(self, table: RoleTable, index: int, text: str) -> Named:
        if folded(text) in self._number_of:
            return (self._number_of[folded(text)],)
        if folded(text) in shop_vocabulary.ALL:
            return None
        machines = []
        for name in filter(None, map(str.strip, _SEVERAL_MACHINES.split(text))):
            if folded(name) in self._number_of:
                machines.append(self._number_of[folded(name)])
            elif meant := self._likely_meant(name):
                fix = f"correct it if it means {quoted(meant)}, or else delete the row"
                raise table.error(index, "machine", f"no operation uses a machine called {quoted(name)}; {fix}")
            else:
                table.note(f"Sheet {table.sheet.title!r} names the machine {quoted(name)}, which no operation uses.")
        return tuple(machines)

    def _likely_meant(self, name: str) -> str | None:
        """`Lathe 3` beside `Lathe 1` is another machine, but `Lathe-01`, `Late 1` and `Lathe` are not."""
        numbering = _numbering(name)
        alike = [label for label in self.labels if not numbering or _numbering(label) in (numbering, [])]
        words = set(headings.letter_words(name))
        for label in alike:
            own_words = set(headings.letter_words(label))
            if words and own_words and (words <= own_words or own_words <= words):
                return label
        if not _stem(name):  # such as 0100 for 100
            alike = [label for label in alike if folded(label).lstrip("0") == folded(name).lstrip("0")]
        return _closest(name, alike, _LEAST_SIMILARITY_OF_UNUSED)
