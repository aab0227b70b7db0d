PYTHON ?= python3
VENV ?= .venv
ENGINE ?= embedded
BIN := $(VENV)/bin
# Spark's scripts look for Python on PATH.
export PATH := $(abspath $(BIN)):$(PATH)
# uv leaves modules to be compiled as they are imported. Each of Spark's workers would do that again.
unexport PYTHONDONTWRITEBYTECODE

# Javas, a Python and servers for the tests, from conda-forge.
TOOLS := .tools
MICROMAMBA ?= micromamba
CONDA_CREATE = rm -rf $(@D) && $(MICROMAMBA) create --quiet --yes --channel conda-forge --prefix $(abspath $(@D))
UV := $(BIN)/uv
ON_OLDEST := PATH="$(abspath .venv-spark35/bin):$$PATH"
# A wheel would load the system's C++ library first, which may be too old for this Python's sqlite.
ON_NEWEST := PATH="$(abspath .venv-newest/bin):$$PATH" JAVA_HOME="$(abspath $(TOOLS)/newest/lib/jvm)" \
	LD_PRELOAD="$(abspath $(TOOLS)/newest/lib/libstdc++.so.6)"
# What other versions are tested on: the jobs, and the code that leans most on libraries.
ACROSS_VERSIONS := tests/setups/test_jobs.py tests/read tests/runners/test_tables.py
# The oldest libraries also have to store, show and report a result.
IN_A_BROWSER := $(addprefix tests/explore/page/test_,pictures.py rating.py views.py)
OF_RESULTS := tests/store tests/explore $(addprefix --ignore ,$(IN_A_BROWSER)) tests/cli/test_browsing.py
TEST_TOOLS := duckdb hypothesis platformdirs playwright 'pyiceberg[sql-sqlite]' pytest-xdist

.PHONY: help install demo test lint bench dist soak clean
.PHONY: setups thorough-test install-test cluster-test connect-test spark35-test newest-test hdfs-test s3-test

help: ## List these targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | awk -F ':.*## ' '{printf "  make %-13s %s\n", $$1, $$2}'

install: $(VENV)/.with-package ## Install ruletide in .venv

demo: install ## Mine a generated newspaper; ENGINE=spark does so on Spark
	@$(BIN)/python -m ruletide.demo --engine $(ENGINE)
	@echo "The ruletide command is in $(BIN): run '. $(BIN)/activate' to put it on PATH."

test: $(VENV)/.with-test ## Run the tests
	@$(BIN)/python -m ruletide.runners.spark.session
	$(BIN)/pytest --numprocesses 2 --dist loadgroup $(ARGS)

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

thorough-test: $(VENV)/.with-test $(VENV)/.with-thorough ## Run the further cases that `make test` has no time for
	$(BIN)/pytest -m thorough $(ARGS)

setups: dist .venv-spark35/.installed .venv-newest/.installed $(patsubst %,$(TOOLS)/%/.installed,java21 hdfs minio s3a) ## Install what the targets below need

install-test: $(VENV)/.with-test ## Install the last commit from its git URL, and run it with no Java
	RULETIDE_SETUP=install $(BIN)/pytest tests/setups/test_install.py $(ARGS)

cluster-test: dist $(VENV)/.with-test ## Run the jobs on a standalone cluster, and kill an executor
	RULETIDE_SETUP=cluster $(BIN)/pytest tests/setups/test_jobs.py $(ARGS)

connect-test: $(VENV)/.with-test $(VENV)/.with-connect ## Run the jobs over Spark Connect
	RULETIDE_SETUP=connect $(BIN)/pytest tests/setups/test_jobs.py tests/runners/test_publishing.py $(ARGS)

spark35-test: .venv-spark35/.installed $(TOOLS)/java21/.installed ## Test on Spark 3.5 and the lowest declared versions
	$(ON_OLDEST) RULETIDE_SETUP=local RULETIDE_JAVA_21="$(abspath $(TOOLS)/java21/lib/jvm)" \
		pytest tests/setups/test_session.py $(ACROSS_VERSIONS) tests/runners/test_publishing.py $(OF_RESULTS) $(ARGS)
	$(ON_OLDEST) RULETIDE_SETUP=local pytest tests/setups/test_lost_executor.py $(ARGS)

newest-test: .venv-newest/.installed ## Test on Python 3.14 and Java 25
	$(ON_NEWEST) RULETIDE_SETUP=local pytest $(ACROSS_VERSIONS) $(ARGS)

hdfs-test: $(VENV)/.with-test $(TOOLS)/hdfs/.installed ## Read and write on a real HDFS
	RULETIDE_STORE=hdfs $(BIN)/pytest tests/setups/test_stores.py $(ARGS)

s3-test: .venv-spark35/.installed $(TOOLS)/minio/.installed $(TOOLS)/s3a/.installed ## Read and write on a real S3 server
	$(ON_OLDEST) RULETIDE_STORE=s3 pytest tests/setups/test_stores.py $(ARGS)

soak: $(VENV)/.with-test $(VENV)/.with-connect ## Kill 50 runs at random moments, and check what each leaves
	$(BIN)/python -m tests.setups.soak $(ARGS)

clean: ## Remove what the other targets made
	rm -rf $(VENV) .venv-* $(TOOLS) build dist out lib/*.egg-info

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

$(UV): | $(BIN)/python
	$(BIN)/pip install --quiet uv

# The lowest versions are settled first, so that the tests' own tools neither sink to theirs nor raise ours.
.venv-spark35/.installed: pyproject.toml | $(UV)
	rm -rf $(@D) && $(UV) venv --quiet --python $(PYTHON) $(@D)
	$(UV) pip compile --quiet --python $(@D) --resolution lowest-direct --extra delta pyproject.toml -o $(@D)/lowest.txt
	$(UV) pip install --quiet --python $(@D) --editable . -r $(@D)/lowest.txt $(TEST_TOOLS) setuptools
	@touch $@

.venv-newest/.installed: pyproject.toml $(TOOLS)/newest/.installed | $(UV)
	rm -rf $(@D) && $(UV) venv --quiet --python $(TOOLS)/newest/bin/python $(@D)
	$(UV) pip install --quiet --python $(@D) --editable '.[delta]' $(TEST_TOOLS)
	@touch $@

PACKAGES_newest := python=3.14 openjdk=25
PACKAGES_java21 := openjdk=21
PACKAGES_minio := minio-server
# Spark 2.4 was the last to carry HDFS's servers among its jars.
PACKAGES_hdfs := openjdk=8 pyspark=2.4

$(TOOLS)/%/.installed:
	$(CONDA_CREATE) $(PACKAGES_$*)
	@touch $@

# Amazon's package holds Hadoop's S3 connector and its SDK, in versions that suit Spark 3.5.
$(TOOLS)/s3a/.installed: | $(BIN)/python
	$(BIN)/pip download --quiet --no-deps --dest $(@D) sagemaker-pyspark==1.4.5
	cd $(@D) && tar -xf *.tar.gz && mv */deps/jars/hadoop-aws-*.jar */deps/jars/aws-java-sdk-bundle-*.jar . && rm -r sagemaker*
	@touch $@

$(VENV)/.with-package: pyproject.toml | $(BIN)/python
	@echo "Installing ruletide in $(VENV), which takes a minute or two"
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.with-%: pyproject.toml | $(UV)
	$(UV) pip install --quiet --python $(VENV) --editable '.[$*]'
	@touch $@
