"""The flags that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, NamedTuple, cast

from typer import Argument, Option

from hopsolve_api import InputError, Problem, read_solution
from hopsolve_api.formats import FORMATS
from hopsolve_api.options import OptionArguments, Options

Paths = Annotated[list[Path], Argument(metavar="FILE|DIR...", help="Problem files or folders. - is standard input.")]
Format = Annotated[str | None, Option(metavar="F", help=f"For an ambiguous file: {', '.join(FORMATS)}.")]
Name = Annotated[str | None, Option(help="One sheet or problem of a file that holds several.")]
Json = Annotated[bool, Option("--json", help="Print one line of JSON for each.")]
Insecure = Annotated[bool, Option("--insecure", help="Allow traffic beyond loopback without TLS.")]
ClusterAddress = Annotated[str | None, Option(metavar="ADDRESS", help="Solve on this Dask scheduler's workers.")]


class SolveFlags(NamedTuple):
    time_limit: Annotated[float | None, Option(help="Seconds for each side. The default follows the size.")] = None
    steps: Annotated[int | None, Option(help="A work budget instead of a clock, for repeatable answers.")] = None
    target: Annotated[float | None, Option(help="Stop at this objective or better.")] = None
    seed: Annotated[int, Option(help="The seed of both sides.")] = 0
    threads: Annotated[int | None, Option(help="Threads for each side.")] = None
    device: Annotated[str, Option(help="auto, cpu or gpu.")] = "auto"
    baseline: Annotated[bool, Option(help="Run OR-Tools beside the network.")] = True
    polish: Annotated[bool, Option(help="Improve the network's answer by local search.")] = True
    network: Annotated[bool, Option(help="Off is the control: the polish from a cheap construction.")] = True
    initial: Annotated[Path | None, Option(help="A solution file to start from.")] = None
    anneal: Annotated[
        str | None, Option(help="For researchers: replicas=N,steps=N,start_temperature=T,end_temperature=T,shape=S.")
    ] = None

    def as_text(self) -> str:
        """Those that differ from their defaults."""
        return " ".join(
            f"{name}={value}" for name, value in self._asdict().items() if value != self._field_defaults[name]
        )

    def options(self, problem: Problem[Any] | None = None) -> OptionArguments:
        """The names in an initial solution mean something only with its problem."""
        initial = read_solution(self.initial, problem) if self.initial and problem else None
        anneal = None if self.anneal is None else _anneal_settings(self.anneal)
        return cast(OptionArguments, self._asdict() | {"initial": initial, "anneal": anneal})


def with_solve_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `SolveFlags` in the place of the command's parameter `flags`."""

    @wraps(command)
    def gathered(**given: Any) -> None:
        flags = SolveFlags(*map(given.pop, SolveFlags._fields))
        Options.of(flags.options())  # a bad option is reported once, not for each file
        command(flags=flags, **given)

    parameters: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        parameters += inspect.signature(SolveFlags).parameters.values() if parameter.name == "flags" else [parameter]
    cast(Any, gathered).__signature__ = inspect.Signature(parameters)
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathered


def _anneal_settings(text: str) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for setting in text.split(","):
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"--anneal has {setting!r}; expected NAME=VALUE, separated by commas")
        try:
            settings[name] = float(value)
        except ValueError:
            settings[name] = value
    return settings
