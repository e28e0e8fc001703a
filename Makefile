# `make demo` and `make test` set up .venv on first use. PYTHON=... uses an environment of your own instead.
PYTHON ?= .venv/bin/python
SETUP := $(if $(filter .venv/%,$(PYTHON)),.venv/installed)
COMPILE = $(PYTHON) setup.py -q build_ext --inplace

.PHONY: demo test build lint sanitize bench

demo: build
	$(PYTHON) -m mlmts_c cluster SyntheticData1 --metric qcd -k 4 --plot demo.png

test: build
	$(PYTHON) -m pytest -q -n 2

build: $(SETUP)
	@$(if $(SETUP),$(MAKE) -s .venv/built,$(COMPILE))

bench: build
	$(PYTHON) -m pip install -q pytest-benchmark dtaidistance kmedoids
	$(PYTHON) -m pytest -q tests/benchmarks --benchmark-quiet --write-docs

lint: $(SETUP)
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy

# The tests again, on a copy of the kernels built under AddressSanitizer and UBSan (GCC on Linux).
sanitize: $(SETUP)
	MLMTS_SANITIZE=1 $(PYTHON) setup.py -q build --build-base build/sanitize --build-lib build/sanitize/lib
	cp -r pyproject.toml tests validation docs *.md LICENSE build/sanitize/lib
	python=$$($(PYTHON) -c 'import sys; print(sys.executable)') && cd build/sanitize/lib && \
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	$$python -m pytest -q -n 2 $(TESTS)

.venv/installed: pyproject.toml
	python3 -m venv .venv
	.venv/bin/python -m pip install -q -e '.[dev]'
	touch $@ .venv/built

# Installing has compiled the kernels, so they are compiled again only after a change.
.venv/built: setup.py $(wildcard csrc/*.[ch] csrc/*/*.[ch] mlmts_c/_kernels/*.pyx mlmts_c/_kernels/*.pxd)
	$(COMPILE)
	touch $@
