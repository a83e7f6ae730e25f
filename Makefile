BIN := .venv/bin
export PIP_DISABLE_PIP_VERSION_CHECK := 1

.PHONY: up link shell down doctor test lint bench messages lock

up: .venv/.lab
	@sh scripts/need.sh compose
	@$(BIN)/lab up

link shell down doctor: .venv/.lab
	@$(BIN)/lab $@

test: lint
	@sh scripts/need.sh compose
	@sh scripts/need.sh node
	@sh scripts/need.sh chromium
	@sh scripts/need.sh postgresql
	$(BIN)/pytest -n 2 --dist loadgroup

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy mock-ai/stoplab_ai grader/stoplab_grader lab/stoplab bench
	for file in exercises/*/checks.py; do \
		$(BIN)/mypy $${file%/*}/*.py $${file%/*}/solution/*.py || exit; \
	done
	$(BIN)/lint-imports

# Needs wrk. The peer gets an environment of its own, so that neither side changes the other's.
bench: .venv/.lab
	$(BIN)/python -m venv .venv/peer
	.venv/peer/bin/pip install --quiet llmock==0.2.2
	$(BIN)/python bench/mock_rate.py .venv/peer/bin/llmock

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

.venv/.lab .venv/.dev: .venv/.%: requirements/%.txt pyproject.toml | $(BIN)/pip
	@echo "Installing Python packages into .venv / Instalando paquetes de Python en .venv"
	@$(BIN)/pip install --quiet --retries 10 -r $<
	@$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@
