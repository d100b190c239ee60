import re
import subprocess
import tomllib

import pytest

from tests.conftest import ROOT


def commands(*arguments):
    return subprocess.check_output(["make", "--dry-run", "--always-make", *arguments], cwd=ROOT, text=True)


@pytest.mark.parametrize("cuda", ["cuda12", "cuda13"])
def test_make_gpu_takes_its_compiler_from_the_chosen_cuda_alone(cuda):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    planned = commands("gpu", f"CUDA={cuda}", "VENV=venv")
    (installed,) = re.findall(r"'\.\[(.*)\]'", planned)
    others = set(installed.split(",")) - {cuda}
    assert not [package for extra in others for package in extras[extra] if "cuda" in package]
    assert "venv/bin" not in planned  # where `make test` has left its own
    assert "--require-gpu" in planned


def test_make_gpu_check_installs_nothing():
    assert "pip" not in commands("gpu-check")
