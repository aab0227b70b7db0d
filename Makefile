PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Spark's scripts look for Python on PATH.
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: help install demo test lint bench dist cluster-test connect-test spark35-test soak clean

help: ## List these targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | awk -F ':.*## ' '{printf "  make %-13s %s\n", $$1, $$2}'

install: $(VENV)/.with-package ## Install ruletide in .venv

demo: install ## Mine a generated newspaper
	@$(BIN)/python -m ruletide.demo
	@echo "The ruletide command is in $(BIN): run '. $(BIN)/activate' to put it on PATH."

test: $(VENV)/.with-test ## Run the tests
	@$(BIN)/python -m ruletide.session
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.with-lint ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(VENV)/.with-bench ## Time ruletide beside its peers; ARGS=--list names the benchmarks
	$(BIN)/python -m tests.benchmarks $(ARGS)

dist: dist/environment.tar.gz ## Build what spark-submit needs in dist/
	rm -rf dist/jobs && mkdir dist/jobs && cp jobs/*.py dist/jobs
	cp conf/spark-cluster.conf dist

cluster-test: dist $(VENV)/.with-test ## Run the jobs on a standalone cluster, and kill an executor
	RULETIDE_SETUP=cluster $(BIN)/pytest tests/setups/test_jobs.py $(ARGS)

connect-test: $(VENV)/.with-test $(VENV)/.with-connect ## Run the jobs over Spark Connect
	RULETIDE_SETUP=connect $(BIN)/pytest tests/setups/test_jobs.py $(ARGS)

spark35-test: .venv-spark35/.with-spark35 ## Run the jobs on Spark 3.5
	PATH="$(abspath .venv-spark35/bin):$$PATH" RULETIDE_SETUP=local pytest tests/setups/test_jobs.py $(ARGS)

soak: $(VENV)/.with-test $(VENV)/.with-connect ## Kill 50 runs at random moments, and check what each leaves
	$(BIN)/python -m tests.setups.soak $(ARGS)

clean: ## Remove what the other targets made
	rm -rf $(VENV) .venv-* build dist out lib/*.egg-info

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("ruletide needs Python 3.11 or newer: name one with make PYTHON=..." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)

# The cluster brings its own PySpark, so the environment has every other dependency. It is a plain folder of
# packages: unlike a virtual environment, that names no path of the machine that built it.
dist/environment.tar.gz: pyproject.toml $(shell find lib/ruletide -type f -not -path '*/__pycache__/*') | $(BIN)/python
	rm -rf build dist && mkdir build
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' \
		| grep -v '^pyspark' > build/requirements.txt
	$(BIN)/pip install --quiet --no-compile --no-warn-conflicts --target build/environment -r build/requirements.txt
	$(BIN)/pip install --quiet --no-compile --no-deps --upgrade --target build/environment dist/*.whl
	tar -C build/environment --exclude=./bin --exclude=./pyarrow/include --exclude=tests -cf build/environment.tar .
	gzip -1 build/environment.tar && mv build/environment.tar.gz $@
	rm -rf build

.venv-spark35/.with-spark35: pyproject.toml
	$(PYTHON) -m venv .venv-spark35
	.venv-spark35/bin/pip install --quiet --editable . hypothesis pytest 'pyspark==3.5.*' setuptools
	@touch $@

$(VENV)/.with-package: pyproject.toml | $(BIN)/python
	@echo "Installing ruletide and Spark in $(VENV), which takes a minute or two"
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
