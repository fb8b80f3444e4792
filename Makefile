PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet
TORCH := torch==2.13.0

.PHONY: demo test lint browser

demo: .venv/plain.installed
	$(BIN)/chartsift demo --serve

test: lint browser
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m tests.conda_forge typescript==5.9.3 tsc

# The browser tests use the Chromium on PATH. Without one, root installs Debian's, and anyone else gets Playwright's.
browser: .venv/dev.installed
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium; } \
		|| $(BIN)/playwright install chromium

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/plain.installed: pyproject.toml | $(BIN)/python
	$(PIP) --editable .
	touch $@

# Torch is pinned so that pip takes a CPU build wherever it is offered one: see docs/development.md.
.venv/dev.installed: pyproject.toml | $(BIN)/python
	$(PIP) $(TORCH)
	$(PIP) --editable '.[dev,train,cluster,parquet,spacy,sql,pandas]'
	touch $@
