PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint install messages

demo: .venv/installed-cpu
	$(BIN)/pirboard demo

test: lint
	$(BIN)/python -m compileall -q dashboard runner  # for the many processes that tests start
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder
	$(BIN)/python -m tests.on_postgresql -n 3 --dist loadfile tests/dashboard  # e2e starts its own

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

# Prints why Paddle's wheel cannot be installed with this Python, if it cannot.
define UNSUPPORTED
import platform, sys; \
host = "%s %s" % (sys.platform, platform.machine()); \
print("Paddle has no wheel for %s. It needs Linux on x86-64, or a Mac with Apple silicon" % host \
if host not in ("linux x86_64", "darwin arm64") else "" if (3, 11) <= sys.version_info < (3, 14) \
else "pirboard with Paddle needs Python 3.11 to 3.13: make PYTHON=python3.13")
endef

$(BIN)/python: problem = $(shell $(PYTHON) -c '$(UNSUPPORTED)')
$(BIN)/python:
	$(if $(problem),$(error $(problem)))
	$(PYTHON) -m venv .venv
