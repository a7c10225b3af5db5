"""The entry point of the `kcat` command."""

import atexit
import gc
import os
import sys


def main() -> None:
    # kcat runs its own jobs in parallel. One BLAS thread in each avoids oversubscription, and
    # keeps the rounding, and so the output, the same for any job count. It must precede numpy.
    for variable in ("OPENBLAS", "OMP", "MKL"):
        os.environ[f"{variable}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"

    # Once glibc has freed a block this large, it keeps smaller ones for reuse, and numpy's
    # temporaries no longer cost a page fault for every 4 kB.
    bytes(31 << 20)
    # Modules and tables are many objects and no garbage. Searching them for cycles as they load,
    # and again at exit, took a quarter of a short run.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]

    from kcat.cli import app

    app(prog_name="kcat")


if __name__ == "__main__":
    main()
