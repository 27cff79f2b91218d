PYTHON ?= python3
PORT ?= 8000
HOST ?= 127.0.0.1
BIN := .venv/bin

# The pinned versions have no wheels for Intel Macs or macOS before 15. There, pip picks the
# newest that have.
ifeq ($(shell uname),Darwin)
PACKAGES := --prefer-binary --editable .
DEV_PACKAGES := --prefer-binary --editable ".[dev]"
else
PACKAGES := -r requirements.txt
DEV_PACKAGES := -r requirements-dev.txt
endif

.PHONY: run install test test-postgres check-install lint bench lock

run: install
	@exec $(BIN)/python manage.py serve --host "$(HOST)" --port "$(PORT)" $(if $(CASES),--cases "$(CASES)")

install: .venv/installed

test: lint
	$(BIN)/pytest --numprocesses auto --dist worksteal

# The tests in tests/services start their own databases, so once is enough for them.
test-postgres: .venv/installed-dev
	$(BIN)/python -m tests.support.on_postgres --numprocesses auto --dist worksteal --ignore tests/services

check-install: .venv/installed-dev
	$(BIN)/pytest tests/installing/check_installs.py

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

bench: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks --cases "$(or $(CASES),../shared/cases)" $(ONLY)

lock: .venv/installed-dev
	$(BIN)/uv pip compile -q --universal --no-header --no-annotate pyproject.toml -o requirements.txt
	$(BIN)/uv pip compile -q --universal --no-header --no-annotate pyproject.toml --extra dev -c requirements.txt -o requirements-dev.txt

.venv/installed: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet $(PACKAGES)
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/python -m pip install --quiet $(DEV_PACKAGES)
	@touch $@

# The peers need PyTorch, which stays out of the product's environment.
.venv-bench/installed: pyproject.toml
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet --editable ".[dev,bench]"
	@touch $@
