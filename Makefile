PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint install messages

demo: .venv/installed-cpu
	$(BIN)/pirboard demo

test: lint
	$(BIN)/python -m compileall -q dashboard runner  # for the many processes that tests start
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder
	$(BIN)/python -m tests.on_postgresql -n 3 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

messages: install
	$(BIN)/pirboard makemessages
	cd dashboard && ../$(BIN)/django-admin compilemessages

install: .venv/installed-cpu .venv/installed-dev

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[$*]'
	touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
