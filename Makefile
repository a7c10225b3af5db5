VENV := .venv/bin

.PHONY: setup test lint

setup:
	@bin/setup dev

test: setup
	$(VENV)/pytest -q -n 2

lint: setup
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy
	$(VENV)/lint-imports
