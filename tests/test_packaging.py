import subprocess
import sys
import tomllib
import zipfile

import pytest

from hopsolve_api import plots
from hopsolve_api.plots.chart.markup import SCRIPTS
from tests.conftest import EXAMPLES, ROOT

SOLVER_ONLY = ["hopsolve", "numba", "llvmlite", "ortools", "typer", "rich", "platformdirs", "threadpoolctl"]


@pytest.mark.parametrize(
    ("source", "packages"), [(".", {"hopsolve", "hopsolve_api"}), ("clients/python", {"hopsolve_api"})]
)
def test_wheels_hold_their_packages(tmp_path, source, packages):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT / source, check=True
    )
    names = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == packages
    needed = {"hopsolve_api/py.typed", "hopsolve_api/v1/service_pb2_grpc.py", "hopsolve_api/plots/report.css"}
    needed |= {f"hopsolve_api/plots/chart/{name}" for name in (*SCRIPTS, "chart.css", "chart.html")}
    assert needed <= set(names)


def test_the_client_needs_nothing_of_the_solver(server):
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["hopsolve", "numba", "ortools", "scipy", "typer"]))
from hopsolve_api import Client, LinearAssignment
print(Client("{server.address}").solve(LinearAssignment([[1, 5], [4, 2]])).objective)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "3\n"


def run_without(packages, script):
    """Return what the script prints in a Python that cannot import these."""
    hide = f"import sys; sys.modules.update(dict.fromkeys({packages!r}))\n"
    run = subprocess.run([sys.executable, "-c", hide + script], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout


def test_every_module_of_the_client_imports_and_every_kind_is_drawn_without_the_solver(server):
    script = f"""
import importlib, pathlib, pkgutil
import hopsolve_api
from hopsolve_api.kinds import KINDS

for module in pkgutil.walk_packages(hopsolve_api.__path__, "hopsolve_api."):
    importlib.import_module(module.name)
drawn = set()
with hopsolve_api.Client("{server.address}") as client:
    for file in pathlib.Path({str(EXAMPLES)!r}).iterdir():
        result = client.solve(hopsolve_api.read(file), steps=20, baseline=False)
        if result.plot().axes[0].has_data():
            drawn.add(result.run.kind)
print("not drawn:", *set(KINDS) - drawn)
"""
    assert run_without(SOLVER_ONLY, script) == "not drawn:\n"


def test_a_picture_without_matplotlib_names_the_extra(server):
    script = f"""
from hopsolve_api import Client, LinearAssignment
try:
    Client("{server.address}").solve(LinearAssignment([[1]]), baseline=False).plot()
except ImportError as error:
    print(error)
"""
    message = run_without([*SOLVER_ONLY, "matplotlib"], script)
    assert "pictures need matplotlib" in message
    assert "hopsolve-api[plots]" in message


def test_the_plots_extra_and_the_root_package_hold_what_pictures_need():
    client, root = (tomllib.loads((ROOT / folder / "pyproject.toml").read_text()) for folder in ("clients/python", "."))
    extra = client["project"]["optional-dependencies"]["plots"]
    assert [requirement.partition(">=")[0] for requirement in extra] == list(plots.LIBRARIES)
    assert set(extra) <= set(root["project"]["dependencies"])
