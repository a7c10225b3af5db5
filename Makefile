VENV := .venv/bin

.PHONY: setup test test-pretrained slurm-test bench lint

setup:
	@bin/setup dev

test: setup
	$(VENV)/pytest -q -n 2 --dist loadfile

# Downloads whisper-tiny. transformers is the tests' oracle.
test-pretrained: setup
	@bin/setup pretrained
	$(VENV)/pip install --quiet transformers
	$(VENV)/pytest -q tests/systems/pretrained

# Starts a private Slurm, so it needs Debian's slurm-wlm and munge.
slurm-test: setup
	$(VENV)/pytest -v -rP tests/cluster/on_slurm.py

# kcat beside its peers: make bench [KALDI=DIR] [BENCH="mfcc gmm --scale 0.1"]. See docs/speed.md.
bench: setup
	$(VENV)/python benchmarks/peers.py $(BENCH)

lint: setup
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy
	$(VENV)/lint-imports
