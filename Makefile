PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test test-models lint constraints

demo: $(READY)
	$(BIN)/tidegauge demo $(if $(PORT),--port $(PORT))

# One worker more than two cores, since many tests wait for a real server.
test: .venv/.ready-dev
	$(BIN)/python -m compileall -q service
	$(BIN)/pytest --numprocesses 3 --dist worksteal $(ARGS)

test-models: .venv/.ready-dev
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[models]'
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
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e .
	touch $@

.venv/.ready-dev: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@ $(READY)
