PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet
TORCH := torch==2.13.0

.PHONY: demo test lint

demo: .venv/plain.installed
	$(BIN)/chartsift demo --serve

test: lint
	$(BIN)/pytest

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/plain.installed: pyproject.toml | $(BIN)/python
	$(PIP) --editable .
	touch $@

# Torch is pinned so that pip takes a CPU build wherever it is offered one: see docs/development.md.
.venv/dev.installed: pyproject.toml | $(BIN)/python
	$(PIP) $(TORCH)
	$(PIP) --editable '.[dev,train,spacy,sql,pandas]'
	touch $@
