PYTHON ?= python3.15
BIN := .venv/bin

.PHONY: demo test lint wheel bench

demo: .venv/.product
	$(BIN)/satvs learn --example enjoysport

test: lint
	$(BIN)/pytest -n auto

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: .venv/.test
	$(BIN)/python -m tests.installs

# make bench ONLY="count rules" runs some of them.
bench: .venv/.bench
	$(BIN)/python -m tests.benchmarks $(ONLY)

.venv/.product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.test .venv/.bench: .venv/.%: .venv/.product
	$(BIN)/pip install --quiet --editable ".[sklearn]" --group $*
	touch $@
