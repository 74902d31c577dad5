PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo play test lint bench publish install

demo: install
	$(BIN)/snakemake all --config scale=demo
	@echo "Open figures/demo/index.html"

play: install
	$(BIN)/gmulab play $(ARGS)

test: lint
	$(BIN)/pytest -n 2 --dist loadgroup

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/lint-imports
	$(BIN)/mypy

bench: install
	$(BIN)/python -m benchmarks.networks $(ARGS)

publish: install
	$(BIN)/snakemake figures/recorded/index.html
	$(BIN)/python scripts/publish.py

install: .venv/installed

.venv/installed: pyproject.toml envs/constraints.txt
	$(PYTHON) -c 'import sys; sys.exit("gmulab needs Python 3.11 or later: set PYTHON" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint envs/constraints.txt --editable '.[dev]'
	touch $@
