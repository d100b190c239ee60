PYTHON ?= python3
VENV ?= .venv
CUDA ?= cuda13
BIN := $(VENV)/bin
INSTALL := python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
PIP := $(BIN)/$(INSTALL)
# One for each CUDA, apart from the dev extra, whose NVRTC is that of CUDA 13.
GPU_VENV := $(VENV)/$(CUDA)

.PHONY: run test stubs format benchmark gpu gpu-check

run: $(VENV)/.solver
	$(BIN)/python examples/through_a_server.py

test: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/buf lint protos
	$(BIN)/python scripts/stubs.py --check
	$(BIN)/hopsolve warmup
	$(BIN)/pytest

stubs: $(VENV)/.dev
	$(BIN)/python scripts/stubs.py

format: $(VENV)/.dev
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

# make benchmark DATA=folder [SUITES="max_cut tsp"]
benchmark: $(VENV)/.peers
	$(BIN)/python -m benchmarks $(DATA) $(SUITES)

# It installs nothing, so PYTHON must have CuPy, Numba, NumPy and SciPy.
gpu-check:
	$(PYTHON) scripts/check_gpu.py

# make gpu DATA=folder [CUDA=cuda12]
gpu: $(GPU_VENV)/.installed
	$(GPU_VENV)/bin/pytest --require-gpu tests/gpu tests/kinds tests/test_solve.py
	$(GPU_VENV)/bin/$(INSTALL) simulated-bifurcation
	$(GPU_VENV)/bin/python -m benchmarks $(DATA) gpu

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.solver: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

$(VENV)/.dev $(VENV)/.peers: $(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[$*]'
	touch $@

$(GPU_VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(GPU_VENV)
	$(GPU_VENV)/bin/$(INSTALL) --editable '.[$(CUDA),test]'
	touch $@
