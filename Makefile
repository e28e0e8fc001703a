# `make demo` and `make test` set up .venv on first use. PYTHON=... uses an environment of your own instead.
PYTHON ?= .venv/bin/python
LOCK ?= requirements-lock.txt
OWN_VENV := $(filter .venv/%,$(PYTHON))
SETUP := $(if $(OWN_VENV),.venv/installed)
INSTALL = $(PYTHON) -m pip install -q $(if $(LOCK),--constraint $(LOCK))
COMPILE = $(PYTHON) setup.py -q build_ext --inplace

.PHONY: demo test build docs lint sanitize bench lock test-newest

demo: build
	$(PYTHON) -m mlmts_c cluster SyntheticData1 --metric qcd -k 4 --plot demo.png

test: build
	$(PYTHON) -m pytest -q -n 2 $(TESTS)

build: $(SETUP)
	@$(if $(SETUP),$(MAKE) -s .venv/built,$(COMPILE))

bench: build
	FORCE_NO_CUDA=1 $(INSTALL) pytest-benchmark dtaidistance kmedoids stumpy pyscamp ruptures
	$(PYTHON) -m pytest -q tests/benchmarks --benchmark-quiet --write-docs

# The site, in build/site. Any warning is an error.
docs: build
	rm -rf build/pages build/site
	mkdir -p build/pages
	cp -r docs CHANGELOG.md CONTRIBUTING.md LICENSE NOTICE CITATION.cff build/pages
	cp README.md build/pages/index.md
	$(PYTHON) -m sphinx -q --fail-on-warning -j 2 -c docs/site -d build/pages/.doctrees build/pages build/site

lint: $(SETUP)
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy

# The tests again, on a copy of the kernels built under AddressSanitizer and UBSan (GCC on Linux).
sanitize: $(SETUP)
	MLMTS_SANITIZE=1 $(PYTHON) setup.py -q build --build-base build/sanitize --build-lib build/sanitize/lib
	cp -r pyproject.toml tests validation docs *.md LICENSE NOTICE build/sanitize/lib
	python=$$($(PYTHON) -c 'import sys; print(sys.executable)') && cd build/sanitize/lib && \
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	$$python -m pytest -q -n 2 $(TESTS)

# Pin the newest releases, for every platform and Python version. UPGRADE= keeps the pins that still fit.
UPGRADE ?= --upgrade
lock: | $(if $(OWN_VENV),.venv/pyvenv.cfg)
	$(PYTHON) -m pip install -q uv
	$(PYTHON) -m uv pip compile -q pyproject.toml --extra dev --extra bench --universal --python-version 3.11 \
	--no-annotate --custom-compile-command 'make lock' $(UPGRADE) -o $(LOCK)

# The tests without the lock, on a copy of the sources that has its own .venv and kernels.
test-newest:
	rm -rf build/newest
	mkdir -p build/newest
	git ls-files -z --cached --others --exclude-standard | tar -c --null -T - -f - | tar -x -C build/newest -f -
	$(MAKE) -C build/newest test LOCK= PYTHON=.venv/bin/python

.venv/pyvenv.cfg:
	python3 -m venv .venv

# setup.py holds the compiler's flags, so a change to it discards what was compiled.
build/flags: setup.py
	rm -rf build/cython build/temp.* build/lib.*
	mkdir -p build
	touch $@

# The build runs in .venv, so that it has the locked Cython and setuptools. It compiles only what is out of date.
.venv/installed: pyproject.toml $(LOCK) | .venv/pyvenv.cfg build/flags
	$(INSTALL) --upgrade setuptools Cython
	$(INSTALL) --no-build-isolation -e '.[dev]'
	touch $@

.venv/built: build/flags $(wildcard csrc/*.[ch] csrc/*/*.[ch] mlmts_c/_kernels/*.pyx mlmts_c/_kernels/*.pxd)
	$(COMPILE)
	touch $@
