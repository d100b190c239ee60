import json
import re
import shutil
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

import hopsolve
from hopsolve.network.gpu import card as cards
from hopsolve_api import Client
from tests.gpu import hardware
from tests.gpu.simulator import SimulatedCupy

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples" / "problems"
CASES = [json.loads(line) for line in (ROOT / "tests" / "cases.jsonl").read_text().splitlines()]
COMMAND = [sys.executable, "-m", "hopsolve"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--simulate-gpu", action="store_true", help="run the solver suite on the simulated GPU too")
    parser.addoption("--require-gpu", action="store_true", help="fail unless the tests run on a real GPU")


def pytest_sessionstart(session):
    if refusal := hardware.refusal(required=session.config.getoption("require_gpu")):
        raise pytest.UsageError(refusal)


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(hardware.summary())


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


class Server:
    """`hopsolve serve` on loopback, with its log. Use it as a context manager."""

    def __init__(self, data_dir, *flags, address="127.0.0.1:0", **popen):
        arguments = [*COMMAND, "serve", "--address", address, "--data-dir", data_dir, *map(str, flags)]
        self.process, self.log = subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, **popen), []
        self._reader = threading.Thread(target=lambda: [self.log.append(line) for line in self.process.stderr])
        self._reader.start()

    def logged_address(self, words):
        def found():
            assert self.process.poll() is None, "".join(self.log)
            return re.search(rf"{words} on ([\w.:]+)", "".join(self.log))

        return eventually(found)[1]

    def __enter__(self):
        try:
            self.address = self.logged_address("Serving")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._reader.join()
        self.process.stderr.close()


def eventually(condition, seconds=150):
    patience = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < patience, "it never happened"
        time.sleep(0.02)
    return value


def children(pid):
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return [int(child) for task in tasks for child in (task / "children").read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("jobs")) as started:
        yield started


@pytest.fixture
def client(server):
    with Client(server.address) as connected:
        yield connected
        for job in connected.jobs().jobs:  # one left by a failed test would hold up the others
            if not job.ended:
                connected.cancel(job.id)
