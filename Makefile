PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
MODELS := .venv-models
BODIES := $(VENV)/bodies
EXAMPLE := --config examples/hexdlt.yaml

export DAGSTER_DISABLE_TELEMETRY := 1

.PHONY: run dev test test-browser test-services test-bodies check lint format bench

run: $(INSTALLED) ## Trace the example company into the store
	@$(BIN)/hexdlt sync $(EXAMPLE)
	@echo
	@echo "Try next:"
	@echo "  $(BIN)/hexdlt trace examples $(EXAMPLE)   every column, and the findings"
	@echo "  $(BIN)/hexdlt export $(EXAMPLE)           the stored graph as JSON"
	@echo "  $(BIN)/hexdlt trace YOUR_FOLDER                               your own exports and pipelines"
	@echo "  make dev                                                         the Dagster UI"

dev: $(INSTALLED) ## Open the Dagster UI on the same state
	$(BIN)/hexdlt dev $(EXAMPLE)

test: $(INSTALLED) ## Everything that needs only Python
	@rm -rf $(BODIES) && mkdir $(BODIES)
	OPENMETADATA_BODIES=$(abspath $(BODIES)) $(BIN)/pytest --numprocesses auto --maxprocesses 4

test-browser: $(INSTALLED) ## The Dagster UI, in a Chromium that is on PATH
	$(BIN)/pytest -m browser

test-services: $(INSTALLED) ## The Dagster daemon, and a MariaDB that is on PATH
	$(BIN)/pytest -m services

test-bodies: $(MODELS)/.installed ## What the last `make test` sent to OpenMetadata, against its own models
	$(MODELS)/bin/python -P tests/support/validate_bodies.py $(BODIES)

bench: $(INSTALLED) ## Speed, as ratios within one run; see docs/performance.md
	$(BIN)/python -m benchmarks.sql_speed $(if $(TPCDS),--tpcds "$(TPCDS)")
	$(BIN)/python -m benchmarks.sync_speed
	$(BIN)/python -m benchmarks.publish_requests

check: lint test

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "hexdlt needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	@echo "Installing into $(VENV). This takes a minute or two, once."
	@$(PYTHON) -m venv $(VENV)
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	@touch $@

# Apart, since its requirements conflict with ours.
$(MODELS)/.installed: constraints-models.txt
	@$(PYTHON) -m venv $(MODELS)
	@$(MODELS)/bin/pip install --quiet --disable-pip-version-check --constraint $< openmetadata-ingestion 'dbt-core<1.12'
	@touch $@
