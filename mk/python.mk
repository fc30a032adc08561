# The Python package: its wheel, tests and linters.
.PHONY: lint-python
lint: lint-python

PYTHON_TESTS = $(foreach file,$(call sources,*.py),$(if $(findstring /tests/,$(file)),$(file)))

lint-python:
	ruff check $(call sources,*.py)
	mypy $(filter-out $(PYTHON_TESTS),$(call sources,*.py))
