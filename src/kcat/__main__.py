"""The entry point of the `kcat` command."""

import atexit
import gc
import os
import sys
from contextlib import suppress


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
    # A closed standard stream is None, and its descriptor would go to the next file opened.
    # The stand-in for standard output is read-only, so that results are not lost in silence.
    sys.stdin = sys.stdin or os.fdopen(os.open(os.devnull, os.O_RDONLY))
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]

    from kcat.cli import app
    from kcat.core.errors import CannotWrite

    try:
        app(prog_name="kcat")
    except OSError as error:  # commands report theirs, so this befell the help or the version
        sys.exit(f"error: {CannotWrite('standard output', error)}")
    finally:
        with suppress(OSError):  # text that could not be written would fail again at exit
            sys.stdout.close()


if __name__ == "__main__":
    main()
