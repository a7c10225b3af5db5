"""The entry point of the `kcat` command."""

import os


def main() -> None:
    # kcat runs its own jobs in parallel. One BLAS thread in each avoids oversubscription, and
    # keeps the rounding, and so the output, the same for any job count. It must precede numpy.
    for variable in ("OPENBLAS", "OMP", "MKL"):
        os.environ[f"{variable}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"

    from kcat.cli import app

    app(prog_name="kcat")


if __name__ == "__main__":
    main()
