PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Spark's scripts look for Python on PATH.
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: help install demo test lint bench clean

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | awk -F ':.*## ' '{printf "  make %-13s %s\n", $$1, $$2}'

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

clean: ## Remove what the other targets made
	rm -rf $(VENV) .venv-* build dist out lib/*.egg-info

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("ruletide needs Python 3.11 or newer: name one with make PYTHON=..." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.with-package: pyproject.toml | $(BIN)/python
	@echo "Installing ruletide and Spark in $(VENV), which takes a minute or two"
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
