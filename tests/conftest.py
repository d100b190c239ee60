import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from hopsolve_api import Client

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples" / "problems"
CASES = [json.loads(line) for line in (ROOT / "tests" / "cases.jsonl").read_text().splitlines()]
COMMAND = [sys.executable, "-m", "hopsolve"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
