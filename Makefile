PYTHON ?= python3
BIN := .venv/bin
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal

.PHONY: demo serve test test-all lint prepare

demo: .venv/.demo
	$(BIN)/pcrobot climb paper-multistep --sim

serve: .venv/.serve
	$(BIN)/pcrobot serve paper-multistep --sim --pace fast

test: prepare
	$(PYTEST) -m 'not thorough'

test-all: prepare
	$(PYTEST)

prepare: .venv/.test
	sh tests/get-micropython.sh
	$(BIN)/pcrobot plan free-climb > /dev/null  # compiles the planner once, not in each test process

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.demo: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[sim]'
	touch $@

.venv/.serve: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[sim,serve]'
	touch $@ .venv/.demo

.venv/.test: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[gym,serve,dev]'
	touch $@ .venv/.demo .venv/.serve
