# Python 3.11 to 3.14 and make are all that is needed. `make help` lists the targets.

PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
ENCODER_INSTALLED := .venv/.installed-encoder

# The shell reads the paths from its environment, so that spaces, quotes and dollars stay text.
override TREEBANK := $(value TREEBANK)
override ENCODER := $(value ENCODER)
export TREEBANK ENCODER
REPORT = $(BIN)/hw4 report $${TREEBANK:+"--treebank=$$TREEBANK"}
WHOLE_REPORT = $(REPORT) $${ENCODER:+"--encoder=$$ENCODER"}
WHOLE_REPORT_NEEDS = $(INSTALLED) $(if $(ENCODER),$(ENCODER_INSTALLED))
COMPILE = $(BIN)/uv pip compile pyproject.toml --universal --python-version 3.11 \
	--no-python-downloads --no-header --no-annotate --quiet

.PHONY: help report homework publish encoder test lint lab bench requirements clean

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "  make %-13s %s\n", $$1, $$2}' Makefile
	@echo "report and homework take TREEBANK=ewt (the default), twt, wsj-sample, a folder or a file."
	@echo "report and publish take ENCODER=FacebookAI/roberta-base, or another name or folder."

report: $(WHOLE_REPORT_NEEDS) ## build the PDF and the HTML page in build/<treebank>/
	@$(WHOLE_REPORT)

homework: $(INSTALLED) ## the same for the assignment alone, in build/<treebank>/homework/
	@$(REPORT) --homework

publish: $(WHOLE_REPORT_NEEDS) ## refresh report/ and the notebooks' stored outputs, on EWT
	@$(WHOLE_REPORT) --publish

encoder: $(ENCODER_INSTALLED) ## install PyTorch and transformers, which only an encoder needs

test: $(INSTALLED) ## run the tests
	$(BIN)/python -X warn_default_encoding -m pytest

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
	$(COMPILE) --extra lab --extra test --extra lint --only-binary :all: -o requirements.txt
	$(COMPILE) --extra encoder --constraint requirements.txt -o requirements-encoder.txt
	@# Only what the extra adds. Each build of PyTorch chooses its own GPU libraries.
	awk -F == 'NR == FNR {pinned[$$1]; next} !($$1 in pinned || /^(cuda|nvidia|triton)/)' \
		requirements.txt requirements-encoder.txt > .venv/added.txt
	mv .venv/added.txt requirements-encoder.txt

clean: ## remove what was built; keep .venv and the treebanks
	rm -rf build dist .hypothesis .mypy_cache .pytest_cache .ruff_cache

define create_environment
	@test -x $(@D)/bin/pip || \
		$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' || \
		{ echo "hw4 needs Python 3.11 to 3.14. Name one, as in: make PYTHON=python3.12" >&2; exit 1; }
	@test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	@echo "Installing the pinned libraries in $(@D); this takes a few minutes the first time." >&2
endef

$(INSTALLED): requirements.txt
	$(create_environment)
	@$(BIN)/pip install --quiet --requirement requirements.txt
	@$(BIN)/pip install --quiet --no-deps --editable .
	@touch $@

$(ENCODER_INSTALLED): $(INSTALLED) requirements-encoder.txt
	@echo "Installing PyTorch and transformers; on Linux, GPU libraries make that several GB." >&2
	@$(BIN)/pip install --quiet --requirement requirements.txt --requirement requirements-encoder.txt
	@touch $@

# The peers get an environment of their own, so that nothing else comes to depend on them.
.venv-bench/.installed: requirements.txt requirements-encoder.txt pyproject.toml
	$(create_environment)
	@$(@D)/bin/pip install --quiet --editable '.[bench,encoder]' \
		--constraint requirements.txt --constraint requirements-encoder.txt
	@touch $@
