"""Settings for a process that is kcat's own: the command, or a spawned job."""

import atexit
import gc
import os


def tune() -> None:
    """It must precede the import of numpy."""
    # kcat runs its own jobs in parallel. One BLAS thread in each avoids oversubscription, and
    # keeps the rounding, and so the output, the same for any job count.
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
