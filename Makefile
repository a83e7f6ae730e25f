BIN := .venv/bin
export PIP_DISABLE_PIP_VERSION_CHECK := 1

.PHONY: up link shell status logs down doctor test quick images programs lint verify mutants seeds bench messages lock

up: .venv/.lab
	@sh scripts/need.sh compose
	@$(BIN)/lab up

link shell status logs down doctor: .venv/.lab
	@$(BIN)/lab $@

# The images are built while lint runs. Tests mostly wait, so there are more of them than cores.
# They start `lab` hundreds of times, so its source is compiled even where Python keeps no bytecode.
test:
	@$(MAKE) --no-print-directory -j3 lint images
	$(BIN)/python -m compileall -q mock-ai grader lab
	$(BIN)/pytest -n 3 --dist loadgroup

# Needs no Docker and no other program.
quick: .venv/.dev
	$(BIN)/pytest -n 2 -q -m "not (docker or chromium or postgresql or node or slow)"

images: programs .venv/.lab
	@$(BIN)/python scripts/images.py

programs: | $(BIN)/pip
	@for name in compose node chromium postgresql; do sh scripts/need.sh $$name; done

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy mock-ai/stoplab_ai grader/stoplab_grader lab/stoplab bench
	for file in exercises/*/checks.py; do $(BIN)/mypy $${file%/*}/*.py || exit; done
	$(BIN)/lint-imports

# Runs every proof of the built-in modules. Needs Node, and no Docker.
verify: .venv/.lab
	@sh scripts/need.sh node
	$(BIN)/lab verify --sandbox process

# Runs every mutant of the built-in solutions. Needs Node, and no Docker.
mutants: .venv/.lab
	@sh scripts/need.sh node
	$(BIN)/lab verify --mutants --sandbox process

# Marks every catalogued mistake with five seeds. Needs Node, and no Docker.
seeds: .venv/.lab
	@sh scripts/need.sh node
	$(BIN)/lab verify --seeds 5 --sandbox process

# Needs Docker, Node, PostgreSQL and wrk. Each peer gets an environment of its own, so that it changes no other.
bench: .venv/.lab .venv/check50 .venv/llmock
	$(BIN)/python -m bench.check_speed .venv/check50/bin/check50
	for name in lesson javascript footprint faults unruly gradebook live slips year; do $(BIN)/python -m bench.$$name || exit; done
	$(BIN)/python -m bench.lesson --machines alone class faults
	$(BIN)/python -m bench.mock_rate .venv/llmock/bin/llmock

.venv/check50: PEER := check50==3.5.0
.venv/llmock: PEER := llmock==0.2.2
.venv/check50 .venv/llmock: | $(BIN)/pip
	$(BIN)/python -m venv $@ && $@/bin/pip install --quiet $(PEER) || { rm -rf $@; exit 1; }

# After changing a sentence in the code: updates the Spanish catalogues and compiles them.
messages: .venv/.dev
	$(BIN)/python scripts/messages.py

# After changing dependencies. Needs uv. The locks hold for every platform and name no address.
LOCK := uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
lock:
	$(LOCK) --group build -o requirements/lab.txt
	$(LOCK) --group build --group dev --group frameworks -c requirements/lab.txt -o requirements/dev.txt

$(BIN)/pip:
	@sh scripts/need.sh python
	$$(sh scripts/need.sh which-python) -m venv .venv

.venv/.dev: .venv/.lab
.venv/.lab .venv/.dev: .venv/.%: requirements/%.txt pyproject.toml | $(BIN)/pip
	@echo "Installing Python packages into .venv / Instalando paquetes de Python en .venv"
	@$(BIN)/pip install --quiet --retries 10 -r $<
	@$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@
