"""What every command shares: clean errors, guarded outputs, jobs, and reuse of finished work."""

import functools
import inspect
import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

import typer

from kcat.core.errors import KcatError

F = TypeVar("F", bound=Callable[..., None])


Group: TypeAlias = Mapping[str, Any]
"""Options that several commands take, by name: each a type annotated with its `typer.Option`."""

_JOBS: Group = {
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
_REUSE: Group = {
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
    *,
    reads: Sequence[str] = (),
    writes: Sequence[str] = (),
    parallel: bool = False,
    **groups: Group,
) -> Callable[[F], Callable[..., None]]:
    """Make a function a kcat command.

    `reads` and `writes` name the parameters that hold paths, or lists of paths. A command that
    writes gains `--reuse`, and refuses to overwrite what it reads. A parallel one gains `--jobs`.
    A parameter named in `groups` stands for that group's options, and gets a dict of those given.
    """

    def decorate(function: F) -> Callable[..., None]:
        @functools.wraps(function)
        def wrapper(**options: Any) -> None:
            from kcat.cli import terminal

            terminal.start()
            signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
            try:
                _run(function, options, reads, writes, groups)
                sys.stdout.flush()
            except BrokenPipeError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            except (KcatError, OSError) as error:
                terminal.fail(error)

        shared = *groups.values(), _JOBS if parallel else {}, _REUSE if writes else {}
        extra = {name: hint for group in shared for name, hint in group.items()}
        signature = inspect.signature(function)
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)
            for name, hint in extra.items()
        ]
        own = [p for p in signature.parameters.values() if p.name not in groups]
        wrapper.__annotations__ = {p.name: p.annotation for p in own} | extra
        wrapper.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
        return wrapper

    return decorate


def _run(
    function: Callable[..., None],
    options: dict[str, Any],
    reads: Sequence[str],
    writes: Sequence[str],
    groups: Mapping[str, Group],
) -> None:
    from kcat import jobs
    from kcat.io.provenance import Provenance

    jobs.use(options.pop("jobs", 1))
    reuse = options.pop("reuse", None)
    run = Provenance(function.__name__, options, _paths(options, reads), _paths(options, writes))
    run.protect_inputs()
    if reuse and run.is_current():
        return
    arguments = dict(options)
    for parameter, group in groups.items():
        values = {name: arguments.pop(name) for name in group}
        arguments[parameter] = {name: v for name, v in values.items() if v is not None}
    function(**arguments)
    if reuse:
        run.record()


def _paths(options: dict[str, Any], names: Sequence[str]) -> list[Path]:
    values = [options[name] for name in names if options[name] is not None]
    return [Path(p) for value in values for p in (value if isinstance(value, list) else [value])]
