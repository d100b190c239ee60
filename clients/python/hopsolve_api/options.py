"""The options of a solve, the same in the library, the client and the command line."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, TypedDict

from hopsolve_api.errors import InputError
from hopsolve_api.problems.fields import flag, integer, number

DEVICES = ("auto", "cpu", "gpu")
SHAPES = ("linear", "geometric")
MAX_TIME_LIMIT = 7 * 24 * 3600
MAX_STEPS = 10**12
MAX_THREADS = 256


def _require_choice(value: object, name: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} is {value!r}; expected one of {', '.join(choices)}")


def _positive(value: object, name: str, highest: float) -> float:
    checked = number(value, name)
    if isinstance(value, bool) or not 0 < checked <= highest:
        raise InputError(f"{name} is {value}; expected a number above 0 and at most {highest:g}")
    return checked


@dataclass(frozen=True)
class Anneal:
    """Overrides for researchers. What is left as `None` is chosen by the solver."""

    replicas: int | None = None
    steps: int | None = None
    start_temperature: float | None = None
    end_temperature: float | None = None
    shape: str | None = None

    def __post_init__(self) -> None:
        for name, highest in (("replicas", 65_536), ("steps", MAX_STEPS)):
            if (value := getattr(self, name)) is not None:
                self.__dict__[name] = integer(value, f"anneal.{name}", 1, highest)
        for name in ("start_temperature", "end_temperature"):
            if (value := getattr(self, name)) is not None:
                self.__dict__[name] = _positive(value, f"anneal.{name}", 1e6)
                if value < 1e-6:
                    raise InputError(f"anneal.{name} is {value}; the lowest is 1e-06")
        if self.shape is not None:
            _require_choice(self.shape, "anneal.shape", SHAPES)


class OptionArguments(TypedDict, total=False):
    """`Options` as keyword arguments."""

    time_limit: float | None
    steps: int | None
    target: float | None
    seed: int
    threads: int | None
    device: str
    baseline: bool
    polish: bool
    network: bool
    initial: Any
    anneal: Anneal | Mapping[str, Any] | None


@dataclass(frozen=True)
class Options:
    time_limit: float | None = None
    steps: int | None = None
    target: float | None = None
    seed: int = 0
    threads: int | None = None
    device: str = "auto"
    baseline: bool = True
    polish: bool = True
    network: bool = True
    initial: Any = None
    anneal: Anneal = Anneal()

    def __post_init__(self) -> None:
        checked = self.__dict__
        if self.time_limit is not None:
            checked["time_limit"] = _positive(self.time_limit, "time_limit", MAX_TIME_LIMIT)
        if self.steps is not None:
            checked["steps"] = integer(self.steps, "steps", 1, MAX_STEPS)
        if self.target is not None:
            checked["target"] = number(self.target, "target")
        if self.threads is not None:
            checked["threads"] = integer(self.threads, "threads", 1, MAX_THREADS)
        checked["seed"] = integer(self.seed, "seed", 0, 2**63 - 1)
        _require_choice(self.device, "device", DEVICES)
        for name in ("baseline", "polish", "network"):
            checked[name] = flag(checked[name], name)
        if not isinstance(self.anneal, Anneal):
            checked["anneal"] = Anneal(**_known(checked["anneal"] or {}, Anneal, "anneal setting"))
        if not self.network and self.anneal != Anneal():
            raise InputError("anneal has no effect with the network off")

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "Options":
        return cls(**_known(arguments, cls, "option"))


def _known(given: Any, holder: type[Anneal | Options], what: str) -> Mapping[str, Any]:
    names = [field.name for field in fields(holder)]
    if not isinstance(given, Mapping):
        raise InputError(f"expected a mapping of {what}s, not {given!r}")
    for name in given:
        if name not in names:
            raise InputError(f"unknown {what} {name!r}; expected one of {', '.join(names)}")
    return given
