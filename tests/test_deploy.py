"""Keeps deploy/ in step with the program. No container is started."""

import json
import re
import shutil
import subprocess
import tomllib

import pytest
import typer
import yaml
from distributed.cli import dask_scheduler, dask_worker

from hopsolve.cli.main import app
from hopsolve.service.server import DRAIN_SECONDS, LIVENESS
from tests.conftest import ROOT

DEPLOY = ROOT / "deploy"
DOCKERFILE = (DEPLOY / "Dockerfile").read_text().replace("\\\n", "")
COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())
DASK_TLS = yaml.safe_load((DEPLOY / "dask.yaml").read_text())["distributed"]["comm"]["tls"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
OBJECTS = {
    (found["kind"], found["metadata"]["name"]): found
    for file in yaml.safe_load((DEPLOY / "kubernetes" / "kustomization.yaml").read_text())["resources"]
    for found in yaml.safe_load_all((DEPLOY / "kubernetes" / file).read_text())
}
PODS = {name: found["spec"]["template"]["spec"] for (kind, name), found in OBJECTS.items() if kind == "Deployment"}
COMMAND_LINES = {
    "image": json.loads(re.search(r"^CMD (.*)", DOCKERFILE, re.MULTILINE)[1]),
    **{f"compose-{name}": service["command"] for name, service in COMPOSE["services"].items()},
    **{name: pod["containers"][0]["args"] for name, pod in PODS.items()},
}
COMMANDS = {
    ("hopsolve", "serve"): typer.main.get_command(app).commands["serve"],
    ("dask", "scheduler"): dask_scheduler.main,
    ("dask", "worker"): dask_worker.main,
}
LONGEST_DRAIN = DRAIN_SECONDS + 3


def parsed(words):
    context = COMMANDS[tuple(words[:2])].make_context(words[1], words[2:])
    assert not context.params.get("preload_argv")  # where Dask puts the flags that it does not know
    return context.params


def port(address):
    return int(address.rpartition(":")[2])


def secret_files(words):
    own = [value for flag, value in parsed(words).items() if value and flag in ("tls_cert", "tls_key", "tokens")]
    return {*map(str, own), DASK_TLS["ca-file"], *DASK_TLS[words[1].replace("serve", "client")].values()}


@pytest.mark.parametrize("name", COMMAND_LINES)
def test_command_lines_parse_and_are_secure(name):
    flags = parsed(words := COMMAND_LINES[name])
    if words[0] == "hopsolve":
        assert all(flags[flag] for flag in ("tls_cert", "tls_key", "tokens"))
        assert (flags["insecure"], flags["log_format"]) == (False, "json")
    else:
        assert (flags["dashboard"], flags["dashboard_address"]) == (False, "127.0.0.1:0")
        assert flags.get("resources") == ("GPU=1" if "gpu" in name else None)
    if scheduler := flags.get("cluster") or flags.get("scheduler"):
        assert scheduler == f"tls://hopsolve-scheduler:{parsed(COMMAND_LINES['hopsolve-scheduler'])['port']}"


def test_the_image():
    assert re.findall(r"^USER (.*)", DOCKERFILE, re.MULTILINE) == ["10001:10001"]
    settings = DOCKERFILE[: DOCKERFILE.index("hopsolve warmup")]
    assert 'NUMBA_CPU_NAME=$CPU NUMBA_CPU_FEATURES=""' in settings
    extras = COMPOSE["services"]["gpu-worker"]["build"]["args"]["EXTRAS"].split(",")
    assert set(extras) <= set(PROJECT["project"]["optional-dependencies"])
    context = {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")}
    assert context >= {*PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]}
    assert context >= {*re.findall(r"^COPY (deploy\S+)", DOCKERFILE, re.MULTILINE)}
    assert all((ROOT / path).exists() for path in context)


def test_compose():
    for service in COMPOSE["services"].values():
        assert {secret["target"] for secret in service["secrets"]} == secret_files(service["command"])
        assert service["read_only"]
        assert "user" not in service
    server = COMPOSE["services"]["server"]
    flags = parsed(server["command"])
    assert list(map(port, server["ports"])) == [port(flags["address"]), port(flags["metrics_address"])]
    assert server["volumes"] == [f"jobs:{flags['data_dir']}"]
    assert flags["health_address"] in server["healthcheck"]["test"][-1]
    assert int(server["stop_grace_period"].removesuffix("s")) > LONGEST_DRAIN


def test_the_kubernetes_server():
    pod, deployment = PODS["hopsolve-server"], OBJECTS["Deployment", "hopsolve-server"]["spec"]
    flags = parsed((container := pod["containers"][0])["args"])
    ports = {entry["name"]: entry["containerPort"] for entry in container["ports"]}
    assert ports == {
        "grpc": port(flags["address"]),
        "health": port(flags["health_address"]),
        "metrics": port(flags["metrics_address"]),
    }
    assert all(ports[entry["targetPort"]] == entry["port"] for entry in OBJECTS["Service", "hopsolve"]["spec"]["ports"])
    assert container["readinessProbe"]["grpc"] == {"port": ports["health"]}
    for probe in ("startupProbe", "livenessProbe"):
        assert container[probe]["grpc"] == {"port": ports["health"], "service": LIVENESS}
    assert {"name": "jobs", "mountPath": str(flags["data_dir"])} in container["volumeMounts"]
    assert (deployment["replicas"], deployment["strategy"]["type"]) == (1, "Recreate")
    assert pod["terminationGracePeriodSeconds"] > LONGEST_DRAIN


@pytest.mark.skipif(not shutil.which("kubectl"), reason="needs kubectl")
def test_kustomize_confines_every_pod_and_mounts_its_secrets():
    built = yaml.safe_load_all(subprocess.check_output(["kubectl", "kustomize", DEPLOY / "kubernetes"]))
    pods = [found["spec"]["template"]["spec"] for found in built if found["kind"] == "Deployment"]
    assert len(pods) == len(PODS)
    for pod in pods:
        (container,) = pod["containers"]
        assert pod["securityContext"]["runAsNonRoot"]
        assert f"USER {pod['securityContext']['runAsUser']}:" in DOCKERFILE
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert "command" not in container  # it would replace the entry point, which reaps orphans
        mounted = {mount["mountPath"] for mount in container["volumeMounts"]}
        assert mounted >= {"/tmp", *(file.rpartition("/")[0] for file in secret_files(container["args"]))}


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_secrets_are_private_and_never_replaced(tmp_path):
    script, folder = DEPLOY / "make-secrets.sh", tmp_path / "secrets"
    assert subprocess.run([script, folder, "no-such-type"]).returncode
    subprocess.run([script, folder, "DNS:solver.example"], check=True)
    assert subprocess.run([script, folder]).returncode
    assert folder.stat().st_mode & 0o777 == 0o700
    assert all((tmp_path / secret["file"]).exists() for secret in COMPOSE["secrets"].values())
    assert b"solver.example" in subprocess.check_output(["openssl", "x509", "-text", "-in", folder / "api" / "tls.crt"])
