PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
MODELS := .venv-models
DBT := .venv-dbt
BODIES := $(VENV)/bodies
OPENLINEAGE := 1.53.0
LISTENER := $(VENV)/openlineage-spark_2.13-$(OPENLINEAGE).jar
AXE_VERSION := 4.14.1
AXE := $(VENV)/axe-$(AXE_VERSION)/node_modules/axe-core/axe.min.js
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable
ACTIONLINT := $(VENV)/actionlint-1.7.12
PARALLEL := --numprocesses auto --maxprocesses 4
EXAMPLE := --config examples/hexdlt.yaml

export DAGSTER_DISABLE_TELEMETRY := 1

.PHONY: run dev test test-browser test-services test-faults test-installed test-upgrade test-bodies test-client test-dbt oracle check lint lint-action format bench

run: $(INSTALLED) ## Trace the example company into the store, and write its report
	@$(BIN)/hexdlt sync $(EXAMPLE)
	@$(BIN)/hexdlt report $(EXAMPLE) -o lineage.html
	@echo
	@echo "Try next:"
	@echo "  $(BIN)/hexdlt impact rides.fare $(EXAMPLE)"
	@echo "  $(BIN)/hexdlt origin 'Revenue against plan' $(EXAMPLE)"
	@echo "  $(BIN)/hexdlt findings $(EXAMPLE)"
	@echo "  $(BIN)/hexdlt trace YOUR_FOLDER"
	@echo "  make dev"

dev: $(INSTALLED) ## Open the Dagster UI on the same state
	$(BIN)/hexdlt dev $(EXAMPLE)

test: $(INSTALLED) ## Everything that needs only Python
	@rm -rf $(BODIES) && mkdir $(BODIES)
	OPENMETADATA_BODIES=$(abspath $(BODIES)) $(BIN)/pytest $(PARALLEL)

test-browser: $(INSTALLED) $(AXE) ## The report and the Dagster UI, in a Chromium that is on PATH, with npm for axe-core
	AXE_CORE=$(abspath $(AXE)) $(BIN)/pytest -m browser $(PARALLEL)

test-services: $(INSTALLED) ## The Dagster daemon and Celery, with a MariaDB, PostgreSQL and Redis that are installed
	@$(INSTALL) '.[cluster]'
	$(BIN)/pytest -m services

test-faults: $(INSTALLED) ## Syncs that are killed, that overlap, and that run out of disk
	$(BIN)/pytest -m faults $(PARALLEL)

test-installed: $(INSTALLED) ## A wheel with the newest dependencies, and the last commit with the pinned ones
	$(BIN)/pytest -m installed $(PARALLEL)

test-upgrade: $(INSTALLED) ## What earlier releases stored, published and offered, with this one
	$(BIN)/pytest -m upgrade $(PARALLEL)

test-client: $(INSTALLED) $(MODELS)/.installed ## The main job, read back by OpenMetadata's own client
	$(BIN)/pytest -m client $(PARALLEL)

test-bodies: $(MODELS)/.installed ## What the last `make test` sent to OpenMetadata, against its own models
	$(MODELS)/bin/python -P tests/support/openmetadata/validate_bodies.py $(BODIES)

test-dbt: $(INSTALLED) $(DBT)/.installed ## Our reading of a manifest that real dbt writes, against the tables that it builds
	DBT_BIN=$(abspath $(DBT))/bin $(BIN)/pytest -m dbt

oracle: $(INSTALLED) $(LISTENER) ## Our reading of PySpark against Spark and OpenLineage's listener, with Java 17 and Maven
	@$(INSTALL) '.[oracle]'
	OPENLINEAGE_JAR=$(abspath $(LISTENER)) $(BIN)/pytest -m oracle

bench: $(INSTALLED) ## Speed, as ratios within one run; see docs/performance.md
	$(BIN)/python -m benchmarks.sql_speed $(if $(TPCDS),--tpcds "$(TPCDS)")
	$(BIN)/python -m benchmarks.growth
	$(BIN)/python -m benchmarks.python_speed
	$(BIN)/python -m benchmarks.sync_speed
	$(BIN)/python -m benchmarks.publish_requests
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.dagster_costs

check: lint test

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-action: $(INSTALLED) $(ACTIONLINT)/bin/actionlint ## The GitHub Action and the workflows that use it, with micromamba on PATH
	PATH="$(abspath $(ACTIONLINT))/bin:$$PATH" $(BIN)/pytest -m actionlint

format: $(INSTALLED)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "hexdlt needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	@echo "Installing into $(VENV). This takes a minute or two, once."
	@$(PYTHON) -m venv $(VENV)
	@$(INSTALL) '.[dev]'
	@touch $@

$(AXE): | $(INSTALLED)
	npm install --silent --no-save --no-audit --no-fund --ignore-scripts --prefix $(VENV)/axe-$(AXE_VERSION) axe-core@$(AXE_VERSION)

$(LISTENER): | $(INSTALLED)
	mvn --quiet --batch-mode dependency:copy -Dartifact=io.openlineage:openlineage-spark_2.13:$(OPENLINEAGE) -DoutputDirectory=$(VENV)

$(ACTIONLINT)/bin/actionlint: | $(INSTALLED)
	micromamba create --yes --quiet --prefix $(abspath $(ACTIONLINT)) --channel conda-forge actionlint=1.7.12 shellcheck=0.11.0

# Apart, since its requirements conflict with ours.
$(MODELS)/.installed: constraints-models.txt
	@$(PYTHON) -m venv $(MODELS)
	@$(MODELS)/bin/pip install --quiet --disable-pip-version-check --constraint $< openmetadata-ingestion 'dbt-core<1.12'
	@touch $@

$(DBT)/.installed: constraints-dbt.txt
	@$(PYTHON) -m venv $(DBT)
	@$(DBT)/bin/pip install --quiet --disable-pip-version-check --constraint $< dbt-core dbt-duckdb
	@touch $@
