"""What every problem and solution offers."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Generic, Self, SupportsIndex, TypeVar, cast

import numpy as np
import xxhash

from hopsolve_api.errors import InputError
from hopsolve_api.objectives import ROUNDING
from hopsolve_api.origin import Clock, Origin, UserRows
from hopsolve_api.problems.fields import Labels, is_list

T = TypeVar("T")

_SHOWN_KEYS = 5  # in a message; a solution by label may have thousands


@dataclass(frozen=True)
class Solution(ABC):
    """An answer in indices, which is its first field. Its label fields repeat those of its problem."""

    @abstractmethod
    def by_label(self) -> Any:
        """Return the answer in the problem's labels, or in indices where it has none."""


S = TypeVar("S", bound=Solution)


def label(labels: Labels | None, index: int) -> Hashable:
    """Return the label of an index, or the index where there are no labels."""
    return index if labels is None else labels[index]


def named(labels: Labels | None, index: SupportsIndex) -> str:
    """How a message refers to a city, job or the like."""
    return repr(label(labels, operator.index(index)))


def positions(labels: Labels | None, names: Iterable[Any], what: str) -> list[Any]:
    """The inverse of `label`. Where there are no labels, the names are returned unchecked."""
    if labels is None:
        return list(names)
    index_of = {name: index for index, name in enumerate(labels)}
    found = []
    for name in names:
        if not isinstance(name, str | int | float) or name not in index_of:
            raise InputError(f"{name!r} is not a {what} of the problem")
        found.append(index_of[name])
    return found


def in_order(labels: Labels, values: Mapping[Any, T], what: str) -> list[T]:
    """Return the value of each label."""
    positions(labels, values, what)  # refuses a key that is no label
    for name in labels:
        if name not in values:
            raise InputError(f"{what} {name!r} is missing")
    return [values[name] for name in labels]


def counted(count: int, one: str, several: str | None = None) -> str:
    """Return "1 node" or "2,000 nodes". `several` is for an irregular plural."""
    if count == 1:
        return f"1 {one}"
    return f"{count:,} {several or one + 's'}"


def is_label_field(name: str) -> bool:
    return name.endswith("labels")


def _uses_labels(value: Any, labels: Labels, answer_field: str) -> bool:
    """Whether a solution is in the form of `by_label`. Only text is taken for a label: a number could be an index."""
    if not isinstance(value, Mapping):
        return is_list(value) and len(value) > 0 and all(isinstance(item, str) for item in value)
    # A node may be called "sides". The field of that name holds a list, and the node does not.
    if answer_field in value and (answer_field not in labels or is_list(value[answer_field])):
        return False
    return all(isinstance(key, str) for key in value) and not set(labels).isdisjoint(value)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Problem(ABC, Generic[S]):
    """An immutable problem, validated when it is made.

    A subclass's dataclass fields are those of its constructor, its `.json` file and its protobuf message.
    """

    kind: ClassVar[str]
    solution_type: ClassVar[type[Solution]]

    name: str | None

    def _set(self, **values: object) -> None:
        """Set attributes of the frozen object, while it is being made."""
        if not isinstance(values.get("name"), str | None):
            raise InputError(f"name is {values['name']!r}; expected text")
        self.__dict__.update(values)

    @property
    def maximizing(self) -> bool:
        return False

    @property
    def rounding(self) -> float:
        """The share by which rounding alone can set two equal fractional objectives apart."""
        return ROUNDING

    @abstractmethod
    def describe(self) -> str:
        """Say in a few words what the problem is."""

    @abstractmethod
    def _score(self, solution: S) -> float:
        """Return the objective, or raise `InputError` with the rule that the solution breaks."""

    def _from_labels(self, value: Any, labels: Labels) -> Any:
        """Turn what `by_label` returns into the solution, or into its first field."""
        return in_order(labels, value, "label") if isinstance(value, Mapping) else value

    def check(self, solution: S | Mapping[Any, Any] | Sequence[Any]) -> float:
        """Return the objective of a solution, or raise `InputError` with the rule that it breaks."""
        return self._score(self.as_solution(solution))

    def as_solution(self, value: Any) -> S:
        """Take a solution, a mapping of its fields, its first field or its `by_label`, and add the labels."""
        names = [field.name for field in fields(self.solution_type)]
        answer_field = names[0]
        labels = self.all_labels()["labels"]
        if labels and _uses_labels(value, labels, answer_field):
            value = self._from_labels(value, labels)
        if not isinstance(value, Solution):
            given = value if isinstance(value, Mapping) else {answer_field: value}
            if answer_field not in given or not set(given).issubset(names):
                raise InputError(f"a {self.kind} solution has `{answer_field}`; found {list(given)[:_SHOWN_KEYS]}")
            value = self.solution_type(**given)
        if not isinstance(value, self.solution_type):
            raise InputError(f"a {self.kind} solution has `{answer_field}`; this is a {type(value).__name__}")
        return cast(S, replace(value, **self.all_labels()))

    def bare_solution(self, value: Any) -> S:
        """Like `as_solution`, without the labels."""
        unlabelled: dict[str, Any] = dict.fromkeys(self.all_labels())
        return replace(self.as_solution(value), **unlabelled)

    def all_labels(self) -> dict[str, Labels | None]:
        """Return each label field by name."""
        return {field.name: getattr(self, field.name) for field in fields(self) if is_label_field(field.name)}

    def unlabelled(self) -> Self:
        """Return the same numbers without the labels, which may be objects that no other process can load."""
        bare = copy(self)
        bare._set(**dict.fromkeys(self.all_labels()))
        return bare

    def in_own_words(self, reason: str) -> str:
        """Put the labels into a reason that a worker gave for the `unlabelled` problem."""
        return reason

    def to_dict(self) -> dict[str, Any]:
        """Return the content of this problem's `.json` file."""
        content: dict[str, Any] = {"kind": self.kind}
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, np.ndarray):  # JSON has no infinity, so a forbidden entry is null
                value = np.where(value == np.inf, None, value).tolist()  # type: ignore[call-overload]
            if value is not None:
                content[field.name] = value
        return content

    def digest(self) -> str:
        """Return a hash of the numbers. Names and labels are left out: they do not change the answer.

        Results folders and job stores hold these hashes, so a problem's must stay the same from version to version.
        """
        hasher = xxhash.xxh3_128(self.kind.encode())
        for field in fields(self):
            if not self._is_hashed(field.name):
                continue
            value = getattr(self, field.name)
            if isinstance(value, np.ndarray):
                hasher.update(f"{field.name}{value.shape}".encode())
                hasher.update(value.reshape(-1).data)
            elif field.name != "name" and not is_label_field(field.name):
                hasher.update(f"{field.name}={value};".encode())
        return hasher.hexdigest()

    def _is_hashed(self, field: str) -> bool:
        return True

    @property
    def origin(self) -> Origin | None:
        """How its file was understood, if it was read from one. It is no field: it is not hashed, copied or sent."""
        origin: Origin | None = self.__dict__.get("_origin")
        return origin

    @property
    def user_rows(self) -> UserRows | None:
        return None if self.origin is None else self.origin.rows

    @property
    def clock(self) -> Clock | None:
        return None if self.origin is None else self.origin.clock

    def set_origin(self, origin: Origin) -> Self:
        """For readers."""
        self.__dict__["_origin"] = origin
        return self

    def __getstate__(self) -> dict[str, Any]:
        """A copy, as another thread may add a cached property while this one pickles. No worker needs the origin."""
        state = self.__dict__.copy()
        state.pop("_origin", None)
        return state

    def __repr__(self) -> str:
        return f"<{self.describe()}>"
