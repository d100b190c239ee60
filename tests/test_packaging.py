import subprocess
import sys
import zipfile

import pytest

from tests.conftest import ROOT


@pytest.mark.parametrize(
    ("source", "packages"), [(".", {"hopsolve", "hopsolve_api"}), ("clients/python", {"hopsolve_api"})]
)
def test_wheels_hold_their_packages(tmp_path, source, packages):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT / source, check=True
    )
    names = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == packages
    assert {"hopsolve_api/py.typed", "hopsolve_api/v1/service_pb2_grpc.py"} <= set(names)


def test_the_client_needs_nothing_of_the_solver(server):
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["hopsolve", "numba", "ortools", "scipy", "typer"]))
from hopsolve_api import Client, LinearAssignment
print(Client("{server.address}").solve(LinearAssignment([[1, 5], [4, 2]])).objective)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "3\n"
