PYTHON ?= python3
BIN := .venv/bin

.PHONY: run demo test lint test-models bench wheels screenshots

run: .venv/base
	$(BIN)/lmem

demo: .venv/base
	$(BIN)/lmem demo

test: .venv/dev
	$(BIN)/pytest -q -n auto

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# In an environment of its own, so that the other tests show the base install to be enough.
# TORCH pins PyTorch, for example to a build without CUDA.
test-models:
	$(PYTHON) -m venv .venv-models
	.venv-models/bin/pip install -q $(TORCH) -e '.[models]' pytest pytest-asyncio hypothesis
	.venv-models/bin/python -c 'import sentence_transformers'
	.venv-models/bin/pytest -q tests/embeddings

bench: .venv/bench
	$(BIN)/python -m benchmarks.speed $(ARGS)

wheels: .venv/bench
	$(BIN)/python -m benchmarks.wheels

screenshots: .venv/dev
	$(BIN)/python screenshots/make.py

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/dev .venv/bench: .venv/%: .venv/base
	$(BIN)/pip install -q -e '.[$*]'
	touch $@
