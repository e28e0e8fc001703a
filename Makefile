# `make demo` and `make test` set up .venv on first use. PYTHON=... uses an environment of your own instead.
PYTHON ?= .venv/bin/python
SETUP := $(if $(filter .venv/%,$(PYTHON)),.venv/installed)

.PHONY: demo test build lint sanitize

demo: build
	$(PYTHON) -m mlmts_c cluster SyntheticData1 --metric qcd -k 4 --plot demo.png

test: build
	$(PYTHON) -m pytest -q -n 2

build: $(SETUP)
	@$(PYTHON) setup.py -q build_ext --inplace

lint: $(SETUP)
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy

.venv/installed: pyproject.toml
	python3 -m venv .venv
	.venv/bin/python -m pip install -q -e '.[dev]'
	touch $@
