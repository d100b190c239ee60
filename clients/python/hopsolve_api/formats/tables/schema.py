"""What a kind's table may hold, as data. `schemas` declares the tables, and `kinds` names those of each kind."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Literal

from hopsolve_api.formats.cells import headings
from hopsolve_api.formats.cells.vocabulary import Roles, Words
from hopsolve_api.formats.reading import Reading

Example = str | float

_LONGEST_MATCHED = 80  # characters of a heading, so that a pattern stays quick


@dataclass(frozen=True, eq=False)
class Role:
    """What a column may stand for."""

    name: str  # as in `--column ROLE=HEADING`
    headings: Words  # as `headings.parse` gives their keys
    meaning: str
    required: bool = False
    title: str = ""  # its heading in a template, which leaves out a role that has none
    examples: Sequence[Example] = ()  # its cells in a template
    # Which says when a second column with such a heading matters: names tell rows apart, and labels only show them.
    holds: Literal["names", "labels", "values"] = "values"
    fits: Callable[[Sequence[str]], bool] | None = None  # whether the first cells bear out a heading that says little


@dataclass(frozen=True, eq=False)
class Limit:
    """A column or a sheet that could change the answer, and that the kind cannot honour yet."""

    name: str
    reason: str
    words: Words = ()  # any of these within a heading or a title shows it; see `headings.mentions`
    headings: Words = ()  # these show it only if they are the whole heading
    pattern: str = ""  # and so does a heading that matches this
    is_square: bool = False  # and so does a sheet whose rows and columns have the same names
    neutral: Words = ("0",)  # cells that limit nothing
    matters_if_uniform: bool = True  # one capacity for all rows is still a limit, but one priority is not
    needs: str | None = None  # the limit without which it limits nothing, as a demand needs a capacity
    unless_unit: Words = ()  # with one of these, a whole heading means something else, as `Weight (kg)` does
    role: str = ""  # that honours it, in a table that has this role

    def is_named_by(self, text: str) -> bool:
        if self.pattern and re.fullmatch(self.pattern, text[:_LONGEST_MATCHED]):
            return True
        heading = headings.parse(text)
        return (heading.key in self.headings and heading.unit not in self.unless_unit) or headings.mentions(
            text, self.words
        )


@dataclass(frozen=True, eq=False)
class Table:
    """A table with a role for each column, or a matrix, which has no roles."""

    name: str  # what it holds, such as `stops`
    title: str  # of its sheet in a template, which leaves out a sheet that has none
    meaning: str
    roles: Sequence[Role] = ()
    forms: Sequence[Sequence[str]] = ()  # the sets of roles that make it, if not just the required ones
    descriptions: Words = ()  # headings of numbers that cannot change its answer
    limits: Sequence[Limit] = ()  # among its columns; the first that a heading names counts
    unknown_numbers: Limit | None = None  # what amounts under an unknown heading are taken for
    sheets: Sequence["Table"] = ()  # that belong to the same problem
    sheet_limits: Sequence[Limit] = ()
    example_matrix: Sequence[Sequence[Example]] = ()  # with its labels

    # Functions as `module:name`, so that each is imported only when its table is met.
    build: str = ""  # `(Parts, Reading) -> Problem`, of a table of roles that is a problem
    settle: str = ""  # `(RoleTable, Parts, Reading) -> Verdicts`: what only the cells can decide about the columns
    ask: str = ""  # `(Parts, Reading) -> Iterable[Question]`: what the sheets leave open together, once all are settled
    find_by_shape: str = ""  # `(Sheet, Reading) -> Header | None`, for a sheet whose headings say nothing
    options: Words = ()  # of `matrix` and `start_at`, those that `build` honours

    # How a table with a `build` is recognised.
    is_looked_for: Callable[[Reading], bool] = lambda reading: True
    variants: Sequence["Table"] = ()  # other forms of it, each looked for only beside some option
    rank: int = 0  # of the tables that fit one header, the lowest counts
    is_distinctive: bool = False  # whether it is a problem even beside a sheet with the same names
    telling_roles: Words = ()  # a header with `fewest_telling` of these that lacks a role is a faulty one
    fewest_telling: int = 1

    # How a table among `sheets` is recognised. A matrix is joined by its labels.
    joined_by: str = ""  # the role whose names it shares with the main table
    title_words: Words = ()  # they speak for a matrix whose labels do not
    other_title_words: Words = ()  # any of these makes a title mean something else
    is_known_by_title: bool = False  # whether any sheet with one of those words and its header is one
    required: bool = False  # whether the problem needs it

    def role(self, name: str) -> Role:
        return next(role for role in self.roles if role.name == name)

    def role_called(self, name: str) -> Role | None:
        """The role of this name, or else with this heading: `--column cost=...` means the value."""
        key = headings.parse(name).key
        by_name = [role for role in self.roles if role.name == name.lower()]
        by_heading = [role for role in self.roles if key in role.headings]
        return next(iter(by_name + by_heading), None)

    def all_forms(self) -> Sequence[Sequence[str]]:
        return self.forms or [[role.name for role in self.roles if role.required]]

    def needs(self) -> str:
        return ", or ".join(" and ".join(form) for form in self.all_forms())

    def role_headings(self) -> Roles:
        return {role.name: role.headings for role in self.roles}

    @cached_property
    def _any_limit(self) -> Limit:
        """All its limits as one, which spares most headings the search."""
        words = tuple(word for limit in self.limits for word in limit.words)
        keys = tuple(key for limit in self.limits for key in limit.headings)
        pattern = "|".join(limit.pattern for limit in self.limits if limit.pattern)
        return Limit("any", "", words, keys, pattern)

    def column_limit(self, heading: str) -> Limit | None:
        if not self._any_limit.is_named_by(heading):
            return None
        return next((limit for limit in self.limits if limit.is_named_by(heading)), None)

    def sheet_limit(self, title: str) -> Limit | None:
        return next((limit for limit in self.sheet_limits if limit.is_named_by(title)), None)

    def example_rows(self) -> Sequence[Sequence[Example]]:
        """The header and some rows, for a template."""
        columns = [(role.title, *role.examples) for role in self.roles if role.title]
        return self.example_matrix or list(zip_longest(*columns, fillvalue=""))
