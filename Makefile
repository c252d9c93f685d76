# Needs only Python 3.11 or later, and make.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
WINDOWS_BUILD ?= build/windows
IN_PARALLEL := --numprocesses auto --maxprocesses 4 --dist loadfile

# With it set, each process that a test starts would compile the whole package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint pytest test-windows pictures system

run: system $(VENV)/.run
	@if [ -n "$$DISPLAY$$WAYLAND_DISPLAY" ] || [ "$$(uname)" = Darwin ]; then \
		$(BIN)/milviewer --demo; \
	else \
		echo "There is no display, so the demo is evaluated here, and each page saved as a picture."; \
		$(BIN)/milviewer demo build/demo >/dev/null && \
		$(BIN)/milviewer evaluate build/demo --features classic && \
		$(BIN)/python -m assets.make_pictures --pages-only build/pages; \
	fi

# The linters use one core, so they run beside the tests.
test: system $(VENV)/.test
	@$(MAKE) --no-print-directory --jobs 2 lint pytest

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: $(VENV)/.test
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest $(IN_PARALLEL)

# ARGS go to pytest: make test-windows ARGS="tests/cli -x"
test-windows:
	@PYTHON="$(PYTHON)" WINDOWS_BUILD="$(WINDOWS_BUILD)" OPENBLAS_NUM_THREADS=1 \
		exec .ci/windows/python -m pytest $(IN_PARALLEL) $(ARGS)

pictures: system $(VENV)/.run
	$(BIN)/python -m assets.make_pictures assets

system:
	@sh .ci/system-packages $(PYTHON)

$(BIN)/pip: | system
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.test: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	@touch $@ $(VENV)/.run
