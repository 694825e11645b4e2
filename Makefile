PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check
PINNED := $(BIN)/python $(INSTALL) --constraint requirements.lock
# Tests that kill processes, run other programs or replay many histories.
LONG := tests/simulation tests/upgrade tests/haywain/test_interruptions.py tests/haywain/test_shared_hosts.py \
	tests/haywain/app/push/test_life.py tests/haywain/app/publish/test_harvesters.py \
	tests/nodes/sources/mets/test_histories.py tests/nodes/sources/mets/test_kills.py \
	tests/nodes/sources/escenic/test_relations.py

.PHONY: run browse notebook test test-long simulate test-installation test-fedora test-fedora3 test-histories test-handle test-solr test-opensearch test-airflow lint bench lock

run: .venv/installed
	@$(BIN)/haywain run

# Also after a run that was not complete, which the page of sources then shows.
browse: .venv/installed
	-@$(BIN)/haywain run
	$(BIN)/haywain browse --open

notebook: run
	@$(PINNED) --editable '.[notebook]'
	$(BIN)/haywain notebook

test: .venv/installed-for-tests
	$(BIN)/pytest -q -n auto $(addprefix --ignore=,$(LONG))

test-long: .venv/installed-for-tests
	$(BIN)/pytest -q -n auto $(LONG)

# Fewer histories, or others: make simulate HISTORIES=300 SEED=5000
simulate: .venv/installed-for-tests
	$(BIN)/python -m tests.simulation --histories $(or $(HISTORIES),2000) --seed $(or $(SEED),0)

test-installation: .venv/installed-for-tests
	$(BIN)/pytest -q -m installation

# Needs Maven, and Java 11 or 17.
test-fedora: .venv/installed-for-tests
	$(BIN)/pytest -q -m fedora

# Needs Maven, and Java 8 in JAVA8_HOME.
test-fedora3: .venv/installed-for-tests
	$(BIN)/pytest -q -m fedora3

# Needs Maven, and Java 11 or later.
test-handle: .venv/installed-for-tests
	$(BIN)/pytest -q -m handle

# Needs Maven, and Java 11 or later.
test-solr: .venv/installed-for-tests
	$(BIN)/pytest -q -m solr

# Needs micromamba.
test-opensearch: .venv/installed-for-tests
	$(BIN)/pytest -q -m opensearch

# Random histories of a repository, checked against a model. It needs what the two targets above need.
test-histories: .venv/installed-for-tests
	HISTORIES=500 $(BIN)/pytest -q -n auto tests/nodes/sources/mets/test_histories.py
	HISTORIES=20 $(BIN)/pytest -q -m 'fedora or fedora3' tests/nodes/sources/mets/test_histories.py

# The test with two workers also needs PostgreSQL's and Redis's programs, and is skipped without them.
test-airflow: .venv/installed-for-tests .venv-airflow/installed
	$(BIN)/pytest -q -rs -m airflow

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# One subject: make bench ONLY=oai
bench: .venv/installed-for-tests .venv-peers/installed
	$(BIN)/python -m benchmarks $(ONLY)

lock: .venv/installed
	$(BIN)/python $(INSTALL) uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.lock

.venv/installed: pyproject.toml requirements.lock
	@echo "Installing Haywain into .venv"
	@test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@$(PINNED) --editable .
	@$(BIN)/python -m compileall -q haywain nodes pipelines
	@touch $@

.venv/installed-for-tests: .venv/installed
	$(PINNED) --editable '.[test]'
	@touch $@

.venv-peers/installed: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python $(INSTALL) --requirement $<
	@touch $@

.venv-airflow/installed: deploy/airflow/requirements.txt
	$(PYTHON) -m venv .venv-airflow
	.venv-airflow/bin/python $(INSTALL) --requirement $<
	@touch $@
