"""What every command shares: clean errors, guarded outputs, jobs, and reuse of finished work."""

import functools
import inspect
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from kcat.core.errors import KcatError

F = TypeVar("F", bound=Callable[..., None])


_JOBS = {
    "jobs": Annotated[
        int | None,
        typer.Option(
            "--jobs",
            "-j",
            min=1,
            envvar="KCAT_JOBS",
            metavar="N",
            help="Processes to use. The output is the same for any number.",
            show_default="all cores",
        ),
    ],
}
_REUSE = {
    "reuse": Annotated[
        bool | None,
        typer.Option(
            "--reuse",
            envvar="KCAT_REUSE",
            help="Keep an output that was made from the same data and options.",
        ),
    ],
}


def command(
    *, reads: Sequence[str] = (), writes: Sequence[str] = (), parallel: bool = False
) -> Callable[[F], Callable[..., None]]:
    """Make a function a kcat command.

    `reads` and `writes` name the parameters that hold paths, or lists of paths. A command that
    writes gains `--reuse`, and refuses to overwrite what it reads. A parallel one gains `--jobs`.
    """

    def decorate(function: F) -> Callable[..., None]:
        @functools.wraps(function)
        def wrapper(**options: Any) -> None:
            from kcat.cli import terminal

            terminal.start()
            signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
            try:
                _run(function, options, reads, writes)
                sys.stdout.flush()
            except BrokenPipeError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            except (KcatError, OSError) as error:
                terminal.fail(error)

        extra = (_JOBS if parallel else {}) | (_REUSE if writes else {})
        signature = inspect.signature(function)
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)
            for name, hint in extra.items()
        ]
        wrapper.__annotations__ = function.__annotations__ | extra
        wrapper.__signature__ = signature.replace(  # type: ignore[attr-defined]
            parameters=[*signature.parameters.values(), *added]
        )
        return wrapper

    return decorate


def _run(
    function: Callable[..., None],
    options: dict[str, Any],
    reads: Sequence[str],
    writes: Sequence[str],
) -> None:
    from kcat import jobs
    from kcat.io.provenance import Provenance

    jobs.use(options.pop("jobs", 1))
    reuse = options.pop("reuse", None)
    run = Provenance(function.__name__, options, _paths(options, reads), _paths(options, writes))
    run.protect_inputs()
    if reuse and run.is_current():
        return
    function(**options)
    if reuse:
        run.record()


def _paths(options: dict[str, Any], names: Sequence[str]) -> list[Path]:
    values = [options[name] for name in names if options[name] is not None]
    return [Path(p) for value in values for p in (value if isinstance(value, list) else [value])]
