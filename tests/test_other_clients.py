"""The grpcurl and Node clients, against real servers."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from tests.conftest import ROOT, Server, eventually
from tests.service.test_security import certificates

GRPCURL, NODE = ROOT / "clients" / "grpcurl", ROOT / "clients" / "node"
ASSIGNMENT, SHOP, TOUR = ((GRPCURL / f"{name}.json").read_text() for name in ("assignment", "shop", "tour"))
NOT_LISTED_AS_LOOPBACK = {"HOPSOLVE_SERVER": "127.1:1", "HOPSOLVE_TOKEN": "x" * 16}

needs_grpcurl = pytest.mark.skipif(not shutil.which("grpcurl"), reason="needs grpcurl")
needs_node = pytest.mark.skipif(
    not (shutil.which("node") and (NODE / "node_modules").exists()), reason="needs npm install in clients/node"
)


@pytest.fixture
def plain(server):
    return {"HOPSOLVE_SERVER": server.address}


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """A server with the secrets that a deployment makes, which also wants a client's certificate."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    folder = tmp_path_factory.mktemp("secured")
    subprocess.run([ROOT / "deploy" / "make-secrets.sh", folder / "secrets"], check=True)
    api, callers = folder / "secrets" / "api", certificates(folder)
    flags = "--tls-cert", api / "tls.crt", "--tls-key", api / "tls.key", "--tokens", api / "tokens"
    with Server(folder / "jobs", "--workers", 1, *flags, "--tls-client-ca", callers.ca) as started:
        yield {
            "HOPSOLVE_SERVER": started.address.replace("127.0.0.1", "localhost"),
            "HOPSOLVE_CA_FILE": str(api / "tls.crt"),
            "HOPSOLVE_TOKEN": (api / "tokens").read_text().split()[1],
        } | {f"HOPSOLVE_{name.upper()}": str(file) for name, file in callers.north.items()}


@pytest.fixture(params=["plain", "secured"])
def variables(request):
    return request.getfixturevalue(request.param)


def run(arguments, variables, text=""):
    done = subprocess.run(
        arguments, input=text, env=os.environ | variables, cwd=NODE, capture_output=True, text=True, timeout=120
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def call(method, request, variables):
    printed = run([GRPCURL / "call.sh", method], variables, request)
    return json.loads("[" + printed.replace("\n}\n{", "\n},{") + "]")


def node(code, variables):
    opening = 'import { Client, matrix } from "./client.js"; const client = new Client();'
    return run(["node", "--input-type=module"], variables, f"{opening}\n{code}\nclient.close();")


@needs_grpcurl
def test_grpcurl_solves_streams_and_runs_a_job(variables):
    assert call("Solve", ASSIGNMENT, variables)[0]["result"]["objective"] == 3
    *improvements, last = call("StreamSolve", TOUR, variables)
    assert {name for event in improvements for name in event} == {"improvement"}
    assert last["result"]["objective"] == 14
    job = call("SubmitJob", TOUR, variables)[0]["job"]
    assert call("GetJob", json.dumps({"id": job["id"], "wait": True}), variables)[0]["job"]["objective"] == 14


@needs_grpcurl
def test_grpcurl_sends_a_shop_with_rules(plain):
    assert call("Solve", SHOP, plain)[0]["result"]["best"]["objective"] == 1


@needs_node
def test_the_node_example(variables):
    lines = run(["node", "example.js"], variables).splitlines()
    assert (lines[0], lines[-2][:9], lines[-1]) == ("assignment: 3", "tour: 14 ", "job: 14")
    assert " found " in lines[1]


@pytest.mark.parametrize(
    "ask",
    [
        pytest.param(lambda variables: call("Solve", "{}", variables), id="grpcurl", marks=needs_grpcurl),
        pytest.param(lambda variables: node("await client.solve();", variables), id="node", marks=needs_node),
        pytest.param(
            lambda variables: node("await client.stream().next();", variables), id="node-stream", marks=needs_node
        ),
    ],
)
def test_refusals_reach_the_caller(ask, secured):
    for variables, words in (
        (secured, "invalid_?argument"),
        (secured | {"HOPSOLVE_TOKEN": "x" * 16}, "unauthenticated"),
        (NOT_LISTED_AS_LOOPBACK, "a token needs TLS"),
    ):
        with pytest.raises(RuntimeError, match=f"(?i){words}"):
            ask(variables)


@needs_node
def test_node_sends_a_large_matrix(plain):
    code = """
        const row = (_, i) => Float64Array.from({ length: 1100 }, (_, j) => ((i + 3) * (j * j + 7)) % 1009);
        const costs = matrix(Array.from({ length: 900 }, row));
        const result = await client.solve({ linearAssignment: { costs } }, { baseline: false, timeLimit: 30 });
        console.log(result.objective);
    """
    costs = np.outer(np.arange(900) + 3, np.arange(1100) ** 2 + 7) % 1009
    assert float(node(code, plain)) == costs[linear_sum_assignment(costs)].sum()
    with pytest.raises(RuntimeError, match="row 1 has 1 values; expected 2"):
        node("matrix([[1, 2], [3]]);", plain)


@needs_node
def test_leaving_a_node_stream_stops_its_solve(server, plain):
    code = """
        const points = matrix(Array.from({ length: 2000 }, (_, i) => [Math.sin(i * i), Math.cos(i * i * i)]));
        for await (const _ of client.stream({ tsp: { points } }, { timeLimit: 600, baseline: false })) break;
    """
    seen = len(server.log)
    node(code, plain)
    eventually(lambda: any("StreamSolve" in line and "CANCELLED" in line for line in server.log[seen:]), seconds=20)
