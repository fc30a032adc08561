# The Python package: its wheel, tests and linters.
PYTHON ?= python3
PYTHON_SOURCES = $(call sources,*.py)
# Calls a hook of the build backend, as pip would.
python_build = PYTHONPATH=python/backend $(PYTHON) -c 'import libtfgo_build; print("build/" + libtfgo_build.build_$1("build"))'

.PHONY: wheel sdist test-python lint-python
test: test-python
lint: lint-python

wheel:
	@rm -f build/libtfgo-*.whl
	@$(call python_build,wheel)

sdist:
	@mkdir -p build
	@$(call python_build,sdist)

test-python: all build/prefix-libtfgo.so.0
	@if $(PYTHON) -c 'import sys, numpy, pytest; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then $(PYTHON) -m pytest -q; else \
		echo "The Python tests were left out: they need Python 3.10 or later with NumPy and pytest. Set PYTHON if it is not $(PYTHON)."; fi

lint-python:
	@ruff check $(PYTHON_SOURCES)
	@mypy $(filter-out ./python/tests/%,$(PYTHON_SOURCES))
