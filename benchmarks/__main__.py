"""Print the tables of docs/benchmarks.md."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Data
from hopsolve import kinds, machine

SUITES = ("overview", "service", "max_cut", "job_shop", "planning", "tsp", "assignment", "limits", "baselines")
ON_REQUEST = ("gpu",)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with index.csv, as docs/benchmarks.md describes")
    parser.add_argument(
        "tables", nargs="*", default=SUITES, help=f"SUITE or SUITE.TABLE; suites: {', '.join(SUITES + ON_REQUEST)}"
    )
    arguments = parser.parse_args()
    if not (arguments.data / "index.csv").exists():
        parser.error(f"{arguments.data} has no index.csv")
    chosen = []
    for name in arguments.tables:
        suite, _, table = name.partition(".")
        offered = import_module(f"benchmarks.suites.{suite}").TABLES if suite in SUITES + ON_REQUEST else []
        found = [function for function in offered if table in ("", function.__name__)]
        chosen += [(suite, function) for function in found] or parser.error(f"there is no table {name}")
    kinds.warm_up()
    print(f"{machine.processor()}, {machine.available_cores()} cores\n")
    for suite, function in chosen:
        print(f"`{suite}.{function.__name__}`\n")
        function(Data(arguments.data))
        print(flush=True)


if __name__ == "__main__":
    main()
