# The Python package: its wheel, tests and linters.
PYTHON ?= python3
# Whether Python has each of these modules.
python_has = $(PYTHON) -c 'import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))' $1 2>/dev/null
PYTHON_SOURCES = $(call sources,*.py)

.PHONY: wheel test-python lint-python
test: test-python
lint: lint-python

# Without hatchling, pip fetches it.
wheel:
	rm -f build/libtfgo-*.whl
	$(PYTHON) -m pip wheel --no-deps $$($(call python_has,hatchling) && echo --no-build-isolation) --wheel-dir build .

test-python: all build/prefix-libtfgo.so.0
	@if $(call python_has,numpy pytest); then $(PYTHON) -m pytest -q; else \
		echo "The Python tests were left out: they need $(PYTHON) with NumPy and pytest. PYTHON names another interpreter."; fi

lint-python:
	ruff check $(PYTHON_SOURCES)
	mypy $(filter-out ./python/tests/%,$(PYTHON_SOURCES))
