import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

import hopsolve
from hopsolve.network.gpu import card as cards
from hopsolve_api import Client
from tests.gpu.simulator import SimulatedCupy

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples" / "problems"
CASES = [json.loads(line) for line in (ROOT / "tests" / "cases.jsonl").read_text().splitlines()]
COMMAND = [sys.executable, "-m", "hopsolve"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--simulate-gpu", action="store_true", help="run the solver suite on the simulated GPU too (slow)")


def pytest_generate_tests(metafunc):
    if "each_device" in metafunc.fixturenames:
        has_gpu = metafunc.config.getoption("simulate_gpu") or isinstance(cards.find(), cards.Card)
        metafunc.parametrize("each_device", ["cpu", "gpu"][: 1 + has_gpu], indirect=True)


@pytest.fixture
def each_device(request, monkeypatch):
    """Make it the default of `hopsolve.solve`."""
    if request.param == "gpu":
        request.getfixturevalue("card")
    monkeypatch.setattr(hopsolve, "solve", partial(hopsolve.solve, device=request.param))


@pytest.fixture
def simulate(monkeypatch):
    """Return a function that puts a simulated GPU in the place of any real one."""
    if not shutil.which("g++"):
        pytest.skip("the simulated GPU needs g++")

    def install(**properties):
        card = cards.Card(SimulatedCupy(**properties))
        monkeypatch.setattr(cards, "find", lambda: card)
        return card

    return install


@pytest.fixture
def card(request):
    """The real GPU if there is one."""
    found = cards.find()
    return found if isinstance(found, cards.Card) else request.getfixturevalue("simulate")()


@contextmanager
def running_server():
    with subprocess.Popen(
        [*COMMAND, "serve", "--address", "127.0.0.1:0"], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            ready = next(line for line in process.stderr if line.startswith("Serving on "))
            yield SimpleNamespace(address=ready.split()[-1], process=process)
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def server():
    with running_server() as started:
        yield started


@pytest.fixture
def client(server):
    with Client(server.address) as connected:
        yield connected
