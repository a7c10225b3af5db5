VENV := .venv/bin

.PHONY: setup test slurm-test bench lint

setup:
	@bin/setup dev

# Downloads whisper-tiny, 151 MB, the first time.
test: setup
	$(VENV)/pytest -q -n 2 --dist loadfile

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
