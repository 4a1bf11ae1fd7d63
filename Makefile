# Each target first makes the environment that it needs in .venv, from the versions in constraints.txt.
PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
SOURCES := pyproject.toml constraints.txt $(wildcard analysis/page/c/*)

.PHONY: demo test check benchmarks constraints

demo: .venv/product
	$(BIN)/pagekin demo

test: .venv/development
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

check: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs the peers. docs/figures.md has the command for each figure.
benchmarks: .venv/development
	$(INSTALL) --editable '.[benchmarks]'

# Moves every pin to the newest version that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear .venv-pins
	.venv-pins/bin/python -m pip install --quiet '.[benchmarks,dev,parquet,pdf,postgres,semantic]'
	.venv-pins/bin/python -m pip list --format freeze --exclude pagekin --exclude pip --exclude setuptools > constraints.txt
	rm -r .venv-pins

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/product: $(SOURCES) | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/development: $(SOURCES) | $(BIN)/python
	$(INSTALL) --editable '.[dev,parquet,pdf,postgres,semantic]'
	touch $@ .venv/product
