"""The flags that several commands share."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Self, cast, get_args

from typer import Argument, Context, Option

from hopsolve.cli.inputs import ReadRequest
from hopsolve_api import InputError, Problem, read_solution
from hopsolve_api.formats import FORMATS
from hopsolve_api.options import MEANINGS, OPTION_NAMES, Anneal, OptionArguments, Options
from hopsolve_api.problems.shop_fields import Goal

Paths = Annotated[list[Path], Argument(metavar="FILE|DIR...", help="Problem files or folders. - is standard input.")]
Name = Annotated[str | None, Option(help="One sheet or problem of a file that holds several.")]
Json = Annotated[bool, Option("--json", help="Print one line of JSON for each.")]
Insecure = Annotated[bool, Option("--insecure", help="Allow traffic beyond loopback without TLS.")]
ClusterAddress = Annotated[str | None, Option(metavar="ADDRESS", help="Solve on this Dask scheduler's workers.")]

# How a problem file is read.
Format = Annotated[str | None, Option(metavar="F", help=f"For an ambiguous file: {', '.join(FORMATS)}.")]
Columns = Annotated[list[str] | None, Option(metavar="ROLE=HEADING", help="What a column means. May be repeated.")]
Ignore = Annotated[list[str] | None, Option(metavar="NAME", help="Leave out a column or a sheet. May be repeated.")]
Keep = Annotated[
    list[str] | None, Option(metavar="NAME", help="Use a matrix's doubtful column, row or number. May be repeated.")
]
MatrixFile = Annotated[Path | None, Option(metavar="FILE", help="The costs between the stops of a table.")]
StartAt = Annotated[str | None, Option(metavar="NAME", help="The stop at which a tour starts.")]
Start = Annotated[str | None, Option(metavar="DATE", help='When a shop\'s plan starts, as in "2027-01-04 06:00".')]
Timezone = Annotated[str | None, Option(metavar="ZONE", help="The zone of a shop's clocks, such as Europe/Berlin.")]
Minimize = Annotated[str | None, Option(metavar="GOAL", help=f"A shop's goal: {', '.join(get_args(Goal))}.")]
Priority1 = Annotated[str | None, Option(metavar="high|low", help="What priority 1 means in a shop's table.")]
TimePer = Annotated[str | None, Option(metavar="piece|lot", help="What a run time beside a quantity is for.")]
Statuses = Annotated[
    list[str] | None,
    Option(metavar="WORD=MEANING", help="What a status means: open, running, done or skip. May be repeated."),
]
Previous = Annotated[Path | None, Option(metavar="FILE", help="A shop's earlier plan, to change as little as pays.")]
Now = Annotated[str | None, Option(metavar="DATE", help="Nothing starts before it, but what the earlier plan began.")]
MoveCost = Annotated[float | None, Option(min=0, help="What moving one operation of the earlier plan costs.")]

# A flag for each field of `Options`, which holds its meaning, its default and its check.
TimeLimit = Annotated[float | None, Option(help=MEANINGS["time_limit"])]
Steps = Annotated[int | None, Option(help=MEANINGS["steps"])]
Target = Annotated[float | None, Option(help=MEANINGS["target"])]
Seed = Annotated[int, Option(help=MEANINGS["seed"])]
Threads = Annotated[int | None, Option(help=MEANINGS["threads"])]
Device = Annotated[str, Option(help=MEANINGS["device"])]
Baseline = Annotated[bool, Option(help=MEANINGS["baseline"])]
Polish = Annotated[bool, Option(help=MEANINGS["polish"])]
Network = Annotated[bool, Option(help=MEANINGS["network"])]
InitialFile = Annotated[Path | None, Option(metavar="FILE", help=MEANINGS["initial"])]
_ANNEAL_NAMES = ", ".join(setting.name for setting in fields(Anneal))
AnnealText = Annotated[
    str | None, Option(metavar="NAME=VALUE,...", help=f"{MEANINGS['anneal']} The names are {_ANNEAL_NAMES}.")
]


def read_request(context: Context) -> ReadRequest:
    """Gather the flags for reading from a command's parameters."""
    given = context.params
    columns: dict[str, str] = {}
    for text in given["column"] or ():
        role, _, heading = (part.strip() for part in text.partition("="))
        if not role or not heading:
            raise InputError(f"--column has {text!r}; expected ROLE=HEADING, as in --column 'duration=Run time'")
        if columns.setdefault(role, heading) != heading:
            raise InputError(f"--column gives the role {role!r} to both {columns[role]!r} and {heading!r}")
    status = {}
    for text in given["status"] or ():
        word, _, meaning = (part.strip() for part in text.rpartition("="))
        if not word:
            raise InputError(f"--status has {text!r}; expected WORD=MEANING, as in --status 'On hold=skip'")
        status[word] = meaning
    ignore = list(given["ignore"] or ())
    keep = list(given["keep"] or ())
    return ReadRequest(
        format=given["format"],
        columns=columns,
        ignore=ignore,
        keep=keep,
        matrix=given["matrix"],
        start_at=given["start_at"],
        start=given["start"],
        now=given["now"],
        timezone=given["timezone"],
        minimize=given["minimize"],
        priority_1=given["priority_1"],
        time_per=given["time_per"],
        status=status or None,
        previous=given["previous"],
        move_cost=given["move_cost"],
    )


@dataclass(frozen=True)
class OptionFlags:
    """The options as they were typed: `initial` is still a file, and `anneal` still text."""

    changed: dict[str, Any]  # those that differ from their defaults

    @classmethod
    def of(cls, context: Context) -> Self:
        """Gather them from a command's parameters. A bad one is reported here, and so not again for each file."""
        changed = {}
        for name in OPTION_NAMES:
            value = context.params[name]
            if value is not None and value != getattr(Options, name):
                changed[name] = value
        flags = cls(changed)
        Options.of(flags._without_initial())
        return flags

    def as_text(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.changed.items())

    @property
    def initial_file(self) -> Path | None:
        return Path(self.changed["initial"]) if "initial" in self.changed else None

    def arguments(self, problem: Problem[Any]) -> OptionArguments:
        """The names in an initial solution mean something only with its problem."""
        arguments = self._without_initial()
        if self.initial_file:
            arguments["initial"] = read_solution(self.initial_file, problem)
        return arguments

    def _without_initial(self) -> OptionArguments:
        arguments = dict(self.changed)
        arguments.pop("initial", None)
        if "anneal" in arguments:
            arguments["anneal"] = _anneal_settings(arguments["anneal"])
        return cast(OptionArguments, arguments)


def _anneal_settings(text: str) -> dict[str, float | str]:
    settings: dict[str, float | str] = {}
    for setting in text.split(","):
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"--anneal has {setting!r}; expected NAME=VALUE, separated by commas")
        try:
            settings[name] = float(value)
        except ValueError:
            settings[name] = value
    return settings
