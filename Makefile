PYTHON ?= python3
VENV ?= .venv
CUDA ?= cuda13
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test stubs format benchmark gpu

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

# make gpu DATA=folder [CUDA=cuda12]
gpu: $(VENV)/.dev
	$(PIP) --editable '.[$(CUDA)]' simulated-bifurcation
	$(BIN)/pytest tests/gpu tests/kinds tests/test_solve.py
	$(BIN)/python -m benchmarks $(DATA) gpu

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.solver: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

$(VENV)/.dev $(VENV)/.peers: $(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[$*]'
	touch $@
