PYTHON ?= python3
REPO ?= .

# The tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint test-full benchmark docs

run: .venv/installed
	@PATH="$(CURDIR)/.venv/bin:$$PATH" vectr start "$(REPO)"
	@echo
	@echo 'To get the vectr command in this shell: . "$(CURDIR)/.venv/bin/activate"'

test: .venv/installed-dev
	.venv/bin/pytest -n 2

lint: .venv/installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/lint-imports --no-cache --no-logo
	.venv/bin/pyright

test-full: lint test .venv-full/installed
	.venv-full/bin/pytest -m full

benchmark: .venv-full/installed
	.venv-full/bin/python -m benchmarks $(ARGS)

docs: .venv/installed
	.venv/bin/python -m vectr.api.editors > pipeline/workspace/editor_files.py
	.venv/bin/python docs/make_reference.py > docs/reference.md
	.venv/bin/python docs/make_limits.py > docs/limits.md

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	.venv/bin/pip install --quiet --editable '.[dev]'
	@touch $@

# optimum holds other libraries back, so it gets an environment of its own.
# Set TORCH to choose its build, as in TORCH='torch --index-url ...' for one without CUDA.
TORCH ?= torch==2.13.0
.venv-full/installed: pyproject.toml
	$(PYTHON) -m venv .venv-full
	.venv-full/bin/pip install --quiet $(TORCH)
	.venv-full/bin/pip install --quiet --editable '.[dev,export]'
	@touch $@
