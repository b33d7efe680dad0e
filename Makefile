# Every target sets up .venv by itself. All it takes is Python 3.11 or later.
PYTHON ?= python3
JOBS ?= auto
BIN := .venv/bin
INSTALLED := .venv/.installed
READY := .venv/.ready
# pip would compile every file, on one core.
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile --constraint constraints.txt
UV := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt
# uv is several times faster, but reads none of pip's settings. So pip does the installing where
# those name an index or a proxy, and where uv fails.
install = if ! $(BIN)/pip config list | grep -Eq 'index|proxy' && $(PIP) uv; then \
		$(UV) --editable $(1) && exit; echo "Trying again with pip."; \
	fi; $(PIP) --editable $(1)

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

# restmeter as its users get it, without the development tools.
$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing restmeter into .venv."
	@$(call install,.)
	touch $@

# The tests start many interpreters, which may be told to write no bytecode of their own.
# Some packages hold files that are not meant to compile.
$(READY): pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing restmeter and the development tools into .venv."
	@$(call install,'.[dev]')
	$(BIN)/python -m compileall -qq -j 0 -x /tests/ .venv/lib || true
	touch $(INSTALLED) $@
