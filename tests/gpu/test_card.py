"""Opening the GPU, and telling its faults apart."""

import os
import sys
from functools import cache
from pathlib import Path
from unittest.mock import Mock, patch

import pytest

import hopsolve
from hopsolve.network.gpu import card as cards
from hopsolve.network.gpu import cupy_cache
from tests.gpu.simulator import LAUNCH_FAILURE, OUT_OF_MEMORY, CudaError, SimulatedCupy
from tests.gpu.test_solves import LARGE, solve


@pytest.fixture(autouse=True)
def unopened(monkeypatch, tmp_path):
    """As in a new process, with folders of its own."""
    monkeypatch.setattr(cards, "_open", cache(cards._open.__wrapped__))
    monkeypatch.delitem(sys.modules, "cupy", raising=False)
    with patch.dict(os.environ, HOME=str(tmp_path), TMPDIR=str(tmp_path)):
        for name in ("CUPY_CACHE_DIR", "CUPY_CACHE_IN_MEMORY", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
            os.environ.pop(name, None)
        yield


def assert_only_the_cpu_solves(message):
    with pytest.raises(hopsolve.InputError, match=message):
        solve(LARGE, steps=1)
    assert solve(LARGE, steps=1, device="auto").network.device == "cpu"


def test_without_cupy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert_only_the_cpu_solves("install the cuda12 or cuda13 extra")


@pytest.mark.parametrize("error", ["OSError", "ImportError", "RuntimeError"])
def test_cupy_may_fail_as_it_is_imported(monkeypatch, tmp_path, error):
    (tmp_path / "cupy.py").write_text(f"raise {error}('its own words')")
    monkeypatch.syspath_prepend(tmp_path)
    assert_only_the_cpu_solves("no usable GPU: its own words")


def test_cupy_keeps_its_own_folder_if_it_can(tmp_path):
    cupy_cache.choose()
    assert Path(os.environ["CUPY_CACHE_DIR"]) == tmp_path / ".cupy" / "kernel_cache"


def test_cupy_gets_another_folder_or_none_when_the_home_is_unusable(tmp_path):
    os.environ["HOME"] = os.devnull
    cupy_cache.choose()
    assert Path(os.environ.pop("CUPY_CACHE_DIR")).is_relative_to(tmp_path)
    assert "CUPY_CACHE_IN_MEMORY" not in os.environ
    os.environ["TMPDIR"] = os.devnull
    cupy_cache.choose()
    assert os.environ["CUPY_CACHE_IN_MEMORY"] == "1"
    assert Path(os.environ["CUPY_CACHE_DIR"]).is_dir()


def test_cupy_loads_nothing_from_a_folder_that_others_can_write_to(monkeypatch, tmp_path):
    (tmp_path / ".cupy").mkdir()
    (tmp_path / ".cupy").chmod(0o777)
    monkeypatch.setitem(sys.modules, "cupy", SimulatedCupy())  # too late for another folder
    cupy_cache.choose()
    assert os.environ["CUPY_CACHE_IN_MEMORY"] == "1"


@pytest.mark.parametrize(
    ("error", "message", "broken"),
    [
        (MemoryError(), "ran out of memory", False),
        (CudaError(OUT_OF_MEMORY), "ran out of memory", False),
        (CudaError(LAUNCH_FAILURE), "failed", True),
    ],
)
def test_a_lack_of_memory_does_not_break_the_gpu(simulate, error, message, broken):
    card = simulate()
    with patch.object(card.cupy.cuda, "Stream", Mock(side_effect=error)):
        assert_only_the_cpu_solves(message)
    assert card.broken == broken


def test_a_gpu_too_full_to_open_is_tried_again(simulate, monkeypatch):
    cupy = SimulatedCupy()
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    with patch.object(cupy, "RawModule", Mock(side_effect=CudaError(OUT_OF_MEMORY))):
        assert_only_the_cpu_solves("no memory free")
    assert solve(LARGE, steps=1, device="auto").network.device == "gpu"


def test_a_worker_opens_no_gpu_but_its_own(simulate, monkeypatch):
    monkeypatch.setattr(cards, "_worker_index", 1)
    cupy = simulate(gpus=2).cupy
    solve(LARGE, steps=1, threads=2)
    assert cupy.contexts == {1}


def test_the_caller_keeps_the_gpu_that_it_chose(simulate):
    card = simulate(gpus=2)
    card.cupy.cuda.runtime.setDevice(1)
    card.free_bytes()
    assert card.cupy.cuda.runtime.getDevice() == 1
