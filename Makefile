PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test stubs format benchmark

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

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.solver: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

$(VENV)/.dev $(VENV)/.peers: $(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[$*]'
	touch $@
