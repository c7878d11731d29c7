# Every target sets up .venv from the lock first, and needs only Python 3.11+, pip and make.
PYTHON ?= python3
BIN := .venv/bin
# All of the lock, for the tests and tools.
READY := .venv/.ready
# Only what the product needs, unless the rest is there already.
PRODUCT := $(or $(wildcard $(READY)),.venv/.product)
# The TypeScript client, and what builds and tests the web client.
NODE_PACKAGES := clients/js/dist/index.js clients/web/node_modules/.package-lock.json

.PHONY: demo serve test lint generate lock loadtest bench

demo: $(PRODUCT)
	$(BIN)/arbiter demo

serve: export ARBITER_METRICS ?= 127.0.0.1:9464
serve: export ARBITER_WEB ?= 127.0.0.1:8080
serve: export ARBITER_UI ?= true
serve: $(PRODUCT)
	$(BIN)/arbiter serve $(ARGS)

# Many tests wait on clocks, so four at a time keep two cores busy. They start hundreds of
# interpreters, and without the cache of bytecode each would compile all that it imports.
test: $(READY) $(NODE_PACKAGES)
	env -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest -n 4 --dist worksteal $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	for release in tests/released/*/contract.binpb; do $(BIN)/buf breaking --against $$release || exit 1; done
	$(BIN)/python scripts/generate.py --check
	$(BIN)/python scripts/reference.py --check

generate: $(READY)
	$(BIN)/python scripts/generate.py
	$(BIN)/python scripts/reference.py

loadtest: $(READY)
	$(BIN)/python loadtests/run.py $(ARGS)

# Also needs a C compiler and Node.js. It installs our wheel and the peers under out/bench.
bench: $(READY)
	$(BIN)/python loadtests/benchmarks/bench.py $(ARGS)

# These three need Node. The built web client is committed, so that serving it does not.
.PHONY: package web web-check
package: clients/js/dist/index.js
	mkdir -p out && cd clients/js && npm pack --silent --ignore-scripts --pack-destination ../../out

web: $(NODE_PACKAGES)
	cd clients/web && npm run --silent build

web-check: $(NODE_PACKAGES)
	cd clients/js && npm run --silent check
	cd clients/web && npm run --silent check

clients/js/dist/index.js: clients/js/node_modules/.package-lock.json $(wildcard clients/js/src/*.ts protos/*/*/*)
	cd clients/js && npm run --silent prepare

clients/%/node_modules/.package-lock.json: clients/%/package-lock.json
	cd clients/$* && npm ci --ignore-scripts --no-audit --no-fund

# Needs uv, which nothing else here does.
lock:
	uv pip compile pyproject.toml --quiet --all-extras --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.lock

# Without build isolation, since that would fetch mypy, which only a compiled wheel needs.
.venv/.product: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock setuptools
	$(BIN)/pip install --quiet --constraint requirements.lock --no-build-isolation --editable .
	touch $@

$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --no-deps --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
