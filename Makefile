PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)
VENV ?= .venv
# bin, or Scripts on Windows.
BIN := $(VENV)/$(shell $(PYTHON) -c "import os, sysconfig; print(os.path.basename(sysconfig.get_path('scripts', 'venv')))")
# constraints.txt holds the tested version of every package, for each supported Python.
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
LISTS := requirements.txt pyproject.toml constraints.txt

.PHONY: run test lint bench lock

# Streamlit's flags go in ARGS: make run ARGS="--server.port 8080"
run: $(VENV)/.run
	$(BIN)/patchscope $(ARGS)

test: $(VENV)/.dev $(VENV)/.browser
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# All benchmarks, or those named: make bench ARGS="explorer pages"
bench: $(VENV)/.bench $(VENV)/.browser
	$(BIN)/python -m benchmarks $(ARGS)

# Renews constraints.txt with the newest versions that the requirements allow. Run `make test` before committing it.
lock: | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --quiet --upgrade --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --output-file constraints.txt

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('Patchscope needs Python 3.11 or later. Name one, as in: make run PYTHON=python3.13')"
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: $(LISTS) | $(VENV)/pyvenv.cfg
	$(INSTALL) ".[microscopy]"
	touch $@

$(VENV)/.dev: $(LISTS) | $(VENV)/pyvenv.cfg
	$(INSTALL) ".[dev,microscopy,cluster]"
	touch $@ $(VENV)/.run

$(VENV)/.bench: $(VENV)/.dev
	$(INSTALL) ".[bench]"
	touch $@

# The system's Chromium, or else Playwright's own. Without either, the browser tests skip and say so.
$(VENV)/.browser: | $(VENV)/.dev
	command -v chromium || $(BIN)/playwright install chromium || echo "No Chromium: the browser tests will skip."
	touch $@
