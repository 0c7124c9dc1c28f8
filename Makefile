# Each target does its own set-up. All that is needed is Python 3.11 or later.
PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --no-deps
PIN := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-annotate \
	--extra learn --extra cluster --custom-compile-command "make pins"
SPECS := tests/node_modules/.installed

.PHONY: demo test lint bench pins

demo: .venv/installed
	$(BIN)/countersign demo $(ARGS)

# The tests often wait for a server, so three processes are quicker than two even on two cores.
test: .venv/installed-dev $(SPECS)
	$(BIN)/pytest --numprocesses 3 --dist worksteal $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

# After a change to the dependencies in pyproject.toml. Versions that still fit are kept.
pins: .venv/installed-dev
	$(PIN) --output-file requirements.txt
	$(PIN) --extra dev --constraints requirements.txt --output-file requirements-dev.txt

# GitHub's own API descriptions. Without npm the tests still run, and end by saying what they could not check.
$(SPECS): tests/package.json
	@if command -v npm >/dev/null; then \
		echo "Installing GitHub's API descriptions."; \
		npm install --prefix tests --no-audit --no-fund --ignore-scripts --loglevel error && touch $@ \
			|| echo "That failed, so the tests run without them."; \
	fi

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv, which takes a minute or two the first time."
	@$(INSTALL) --requirement requirements.txt --editable .
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	@echo "Installing the test tools."
	@$(INSTALL) --requirement requirements-dev.txt
	@touch $@
