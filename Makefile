# Every target sets up .venv by itself. All it takes is Python 3.11 or later.
PYTHON ?= python3
JOBS ?= auto
BIN := .venv/bin
INSTALLED := .venv/.installed
READY := .venv/.ready
# pip does the installing because it heeds a site's own index and certificate settings.
# It would compile every file, on one core.
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile --constraint constraints.txt

.PHONY: demo test test-slow bench lint docs constraints

demo: $(INSTALLED)
	$(BIN)/restmeter demo

test: $(READY)
	@$(BIN)/python -m compileall -q restmeter
	$(BIN)/pytest -n $(JOBS) --maxprocesses 4 --dist loadscope -m "not slow" $(ARGS)

# The tests that need Java, Maven, a container engine or Chromium. Each skips without its tool.
test-slow: $(READY)
	$(BIN)/pytest -n 2 --dist loadscope -m slow $(ARGS)

# `make bench RESTGYM=checkout` also runs RESTgym, side by side. ARGS names single benchmarks.
# BASELINE names a git revision to compare with, in place of the latest release.
bench: $(READY)
	RESTGYM="$(RESTGYM)" BASELINE="$(BASELINE)" $(BIN)/python benchmarks/run.py $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

docs: $(READY)
	$(BIN)/python docs/generate.py

# Pins what pyproject.toml leaves open. `make constraints ARGS=--upgrade` moves the pins forward.
constraints: | $(BIN)/pip
	test -x $(BIN)/uv || $(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "restmeter needs Python 3.11 or later. Try: make PYTHON=python3.12" >&2; exit 2; }
	$(PYTHON) -m venv .venv

# restmeter alone, as its users get it.
$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing restmeter into .venv."
	$(INSTALL) --editable .
	touch $@

# The tests start many interpreters, which may be told to write no bytecode of their own.
# Some packages hold files that are not meant to compile.
$(READY): pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing restmeter and the development tools into .venv; the first time takes a minute or two."
	$(INSTALL) --editable '.[dev]'
	$(BIN)/python -m compileall -qq -j 0 -x /tests/ .venv/lib || true
	touch $(INSTALLED) $@
