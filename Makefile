PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint wheel

demo: .venv/.core
	$(BIN)/nfvopt solve abilene-30

test: .venv/.extras
	$(BIN)/pytest -q -n 2

lint: .venv/.extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel:
	PYTHON=$(PYTHON) bash .ci/wheel

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/.extras: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[learn,cluster,dev]"
	touch $@ .venv/.core
