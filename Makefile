PYTHON ?= python$(shell cat .python-version)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := .venv/installed
export PATH := $(CURDIR)/.tools/seaweedfs/bin:$(PATH)

.PHONY: demo test lint data bench bench-scale validate findings

demo: $(INSTALLED)
	$(BIN)/equiplex demo

test: $(INSTALLED) .venv-elmo/installed
	$(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

data: $(INSTALLED)
	$(BIN)/python benchmarks/get_data.py

bench: $(INSTALLED) .venv-peers/installed
	for name in encoders measures prepare runs ntrex; do $(BIN)/python benchmarks/speed_$$name.py || exit; done

bench-scale: $(INSTALLED)
	tests/loopback-only $(BIN)/python benchmarks/scale.py

validate: $(INSTALLED)
	for name in senses pseudowords intervals sameness translation; do $(BIN)/python benchmarks/check_$$name.py || exit; done

findings: $(INSTALLED)
	PATH="$(CURDIR)/$(BIN):$$PATH" bash benchmarks/studies.sh
	$(BIN)/python benchmarks/findings.py
	$(BIN)/python benchmarks/findings_128.py

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet -e '.[dev]'
	touch $@

.venv-elmo/installed: tests/make_elmo_env.sh | $(INSTALLED)
	bash tests/make_elmo_env.sh $(BIN)/python .venv-elmo
	touch $@

.venv-peers/installed:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet 'sentence-transformers[onnx,openvino]'
	touch $@
