PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench

# Streamlit's flags go in ARGS: make run ARGS="--server.port 8080"
run: .venv/.run
	$(BIN)/patchscope $(ARGS)

test: .venv/.dev .venv/.browser
	$(BIN)/pytest -n 2 $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# All benchmarks, or those named: make bench ARGS="explorer pages"
bench: .venv/.bench .venv/.browser
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/.run

.venv/.bench: .venv/.dev
	$(BIN)/pip install --quiet --editable ".[bench]"
	touch $@

# The system's Chromium, or else Playwright's own. Without either, the browser tests skip and say so.
.venv/.browser: | .venv/.dev
	command -v chromium || $(BIN)/playwright install chromium || echo "No Chromium: the browser tests will skip."
	touch $@
