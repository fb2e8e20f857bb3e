PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check

.PHONY: demo test collect test-models lint constraints

demo: $(READY)
	$(BIN)/tidegauge demo $(if $(PORT),--port $(PORT))

# Tests start many processes, which should neither compile a module again nor start idle threads.
PYTEST := PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 $(BIN)/pytest

# One worker more than two cores, since many tests wait for a real server.
test: .venv/.ready-dev
	$(PYTEST) --numprocesses 3 --dist worksteal $(ARGS)

# Imports every test, and so leaves the bytecode that each worker would otherwise make for itself.
collect: .venv/.ready-dev
	$(PYTEST) --collect-only -qq

# The scripted model answers in the formats of this release of DSPy.
test-models: .venv/.ready-dev
	$(INSTALL) -c constraints.txt -e '.[models]' 'dspy~=3.5.1'
	$(BIN)/pytest tests/models_extra

lint: .venv/.ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins the newest versions that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear .venv/pins
	.venv/pins/bin/pip install --quiet '.[dev]'
	.venv/pins/bin/pip freeze --exclude tidegauge > constraints.txt
	rm -r .venv/pins

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) -c constraints.txt -e .
	touch $@

.venv/.ready-dev: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) -c constraints.txt -e '.[dev]'
	touch $@ $(READY)
