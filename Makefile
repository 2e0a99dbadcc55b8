PYTHON ?= python3
# pip follows your pip settings. uv is several times faster, and with UV_TORCH_BACKEND=cpu it leaves out CUDA.
INSTALLER ?= pip
# Relative, since the clone's path may hold a space.
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

install-with-pip = $(BIN)/python -m pip install --quiet --constraint constraints.txt
install-with-uv = $(install-with-pip) uv && UV_COMPILE_BYTECODE=$(or $(PIP_COMPILE),1) $(BIN)/uv pip install --quiet \
	--python $(BIN)/python --constraint constraints.txt $(addprefix --find-links=,$(PIP_FIND_LINKS))

# A folder of public data beside the clone is searched before any download.
ifneq ($(wildcard ../shared/data),)
export MODAUDIT_MIRROR ?= $(abspath ../shared/data)
endif

.PHONY: install repro dry-run lock-check test lint deps pins

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(or $(install-with-$(INSTALLER)),$(error INSTALLER is pip or uv)) --editable '.[pipeline,attack,ray,dev]'
	touch $@

# SIZE is quick, default or full, and MODEL is the generator. With either, the run is in runs/SIZE.
VARIANT = $(if $(SIZE),--size '$(SIZE)') $(if $(MODEL),--model '$(MODEL)')

repro: install
	$(BIN)/python scripts/repro.py $(VARIANT)

# The calls, dollars and hours of that run. No model is asked anything.
dry-run: install
	$(BIN)/python scripts/repro.py --dry-run $(VARIANT)

# Before a release. Any edit of a stage's code fails it until the next `make repro`, so .ci/run leaves it out.
lock-check: install
	$(BIN)/python scripts/lock_check.py

# Three workers of one thread each keep two cores busy while one waits for a server. tests/conftest.py orders their work.
test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadgroup --no-loadscope-reorder $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# After changing what a module imports: writes each stage's source files into dvc.yaml.
deps: install
	$(BIN)/python scripts/stage_deps.py

# After upgrading packages in .venv. Local labels such as +cpu go, since other platforms need other wheels.
pins:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt
