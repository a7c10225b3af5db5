"""The entry point of the `kcat` command."""

import os
import sys
from contextlib import suppress

from kcat.core import process


def main() -> None:
    process.tune()
    # A closed standard stream is None, and its descriptor would go to the next file opened.
    # The stand-in for standard output is read-only, so that results are not lost in silence.
    sys.stdin = sys.stdin or os.fdopen(os.open(os.devnull, os.O_RDONLY))
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # type: ignore[union-attr]

    from kcat.core.errors import CannotWrite

    try:
        from kcat.cli import app

        app(prog_name="kcat")
    except KeyboardInterrupt:  # as it loads
        sys.exit(130)
    except OSError as error:  # commands report theirs, so this befell the help or the version
        sys.exit(f"error: {CannotWrite('standard output', error)}")
    except ModuleNotFoundError as error:  # as where only what `listen` needs is installed
        package = str(error.name).partition(".")[0]
        sys.exit(f"error: this needs {package}; in kcat's folder, run: pip install .")
    finally:
        with suppress(OSError):  # text that could not be written would fail again at exit
            sys.stdout.close()


if __name__ == "__main__":
    main()
