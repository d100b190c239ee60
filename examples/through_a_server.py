"""Start a server, solve a problem through it with the client, and stop it again."""

import subprocess
import sys
import tempfile
from pathlib import Path

from hopsolve_api import Client, read

problem = read(Path(__file__).parent / "problems" / "deliveries.tsp")
command = [sys.executable, "-m", "hopsolve", "serve", "--address", "127.0.0.1:0"]

with (
    tempfile.TemporaryDirectory() as jobs,
    subprocess.Popen([*command, "--data-dir", jobs], stderr=subprocess.PIPE, text=True) as server,
):
    try:
        for line in server.stderr:
            print(line, end="", flush=True)
            if line.startswith("Serving on "):
                break
        else:
            sys.exit("the server did not start")
        with Client(line.split()[-1]) as client:
            result = client.solve(problem, time_limit=1)
    finally:
        server.terminate()

print(problem.describe())
print(f"Hopsolve: {result.objective} (the network alone: {result.network.objective}; bound: {result.bound})")
print(f"OR-Tools: {result.baseline.objective}")
print(f"Hopsolve's lead: {result.comparison.advantage:.2%}")
