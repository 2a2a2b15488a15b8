# Python 3.11 or newer and make are all that is needed. `make help` lists the targets.

PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

# The shell reads the path from its environment, so that spaces, quotes and dollars stay text.
override TREEBANK := $(value TREEBANK)
export TREEBANK
REPORT = $(BIN)/hw4 report $${TREEBANK:+"--treebank=$$TREEBANK"}

.PHONY: help report homework publish test lint lab bench requirements clean

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "  make %-13s %s\n", $$1, $$2}' Makefile
	@echo "report and homework take TREEBANK=ewt (the default), twt, wsj-sample or a folder."

report: $(INSTALLED) ## build the PDF and the HTML page in build/<treebank>/
	@$(REPORT)

homework: $(INSTALLED) ## the same for the assignment alone, in build/<treebank>/homework/
	@$(REPORT) --homework

publish: $(INSTALLED) ## refresh report/ and the notebooks' stored outputs, on EWT
	@$(REPORT) --publish

test: $(INSTALLED) ## run the tests
	$(BIN)/pytest

lint: $(INSTALLED) ## check style and types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# JupyterLab hides stored SVG pictures until their notebook is trusted.
lab: $(INSTALLED) ## open the notebooks in JupyterLab
	@$(BIN)/jupyter trust notebooks/*.ipynb >/dev/null
	$(BIN)/jupyter lab notebooks

bench: .venv-bench/.installed ## time this package beside its peers; options go in BENCH
	.venv-bench/bin/python benchmarks/run.py $(BENCH)

requirements: $(INSTALLED) ## pin what pyproject.toml asks for, keeping the pins that still fit
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --extra lab --extra test --extra lint --universal \
		--python-version 3.11 --no-header --no-annotate --quiet --output-file requirements.txt

clean: ## remove what was built; keep .venv and the treebanks
	rm -rf build dist .hypothesis .mypy_cache .pytest_cache .ruff_cache

define create_environment
	@test -x $(@D)/bin/pip || $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "hw4 needs Python 3.11 or newer. Name one, as in: make PYTHON=python3.12" >&2; exit 1; }
	@test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	@echo "Installing the pinned libraries in $(@D); this takes a few minutes the first time." >&2
endef

$(INSTALLED): requirements.txt
	$(create_environment)
	@$(BIN)/pip install --quiet --requirement requirements.txt
	@$(BIN)/pip install --quiet --no-deps --editable .
	@touch $@

# The peers get an environment of their own, so that nothing else comes to depend on them.
.venv-bench/.installed: requirements.txt pyproject.toml
	$(create_environment)
	@$(@D)/bin/pip install --quiet --constraint requirements.txt --editable '.[bench,test]'
	@touch $@
