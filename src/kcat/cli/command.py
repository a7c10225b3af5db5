"""What every command shares: clean errors, guarded outputs, jobs, and reuse of finished work."""

import functools
import inspect
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar

import typer

from kcat.core.errors import KcatError
from kcat.core.options import named_as_flags

if TYPE_CHECKING:
    from kcat.io.outputs import Kind
    from kcat.io.provenance import Provenance

F = TypeVar("F", bound=Callable[..., None])


Group: TypeAlias = Mapping[str, Any]
"""Options that several commands take, by name: each a type annotated with its `typer.Option`."""

_BROKEN_PIPE = 141
"""The status that a shell reports for a program whose reader has gone."""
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
_SLURM: Group = {
    "slurm": Annotated[
        str | None,
        typer.Option(
            "--slurm",
            envvar="KCAT_SLURM",
            metavar="OPTIONS",
            help="Run as Slurm arrays of at most --jobs tasks (64), with these options for sbatch, "
            'such as "-p cpu --mem 4G", or "" for none.',
        ),
    ],
}
_SOURCES = {"source", "inputs", "labels", "reference", "files"}
"""The parameters that may name a label file."""
_AUDIO: Group = {
    "audio_folder": Annotated[
        Path | None,
        typer.Option(
            "--audio",
            metavar="FOLDER",
            help="Look here, at any depth, for the audio that label files name.",
            show_default="at or near the label file",
        ),
    ],
}
_WRITING: Group = {
    "force": Annotated[
        bool | None,
        typer.Option(
            "--force",
            envvar="KCAT_FORCE",
            help="Overwrite files that kcat did not write, or that were changed. Never an input.",
        ),
    ],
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
    writes: Mapping[str, "Kind"] = {},
    parallel: bool = False,
    **groups: Group,
) -> Callable[[F], Callable[..., None]]:
    """Make a function a kcat command.

    `reads` names the parameters that hold paths, or lists of paths, and `writes` gives the kind of
    each output. A command that writes follows the rule of `io.outputs`, and gains `--force` and
    `--reuse`. A parallel one gains `--jobs`, and `--slurm` unless it writes a `folder`: jobs fill
    that themselves, which tasks may not. One that reads a source gains `--audio`.
    A parameter named in `groups` stands for that group's options, and gets a dict of those given.
    """

    finding = {} if _SOURCES.isdisjoint(reads) else _AUDIO

    def decorate(function: F) -> Callable[..., None]:
        @functools.wraps(function)
        def wrapper(**options: Any) -> None:
            from kcat.cli import terminal
            from kcat.io.atomic import write_text
            from kcat.io.locate import audio_in

            terminal.start()
            signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
            try:
                with named_as_flags(), audio_in(options.get("audio_folder")):
                    _run(function, options, [*reads, *finding], writes, groups)
                write_text(None, "")  # flushes what was printed in other ways
            except BrokenPipeError:
                if any(options[name] for name in writes):  # a file was asked for, and is not whole
                    sys.exit(_BROKEN_PIPE)
            except (KcatError, OSError) as error:
                terminal.fail(error)

        spread = _JOBS if "folder" in writes else {**_JOBS, **_SLURM}
        shared = *groups.values(), finding, spread if parallel else {}, _WRITING if writes else {}
        extra = {name: hint for group in shared for name, hint in group.items()}
        signature = inspect.signature(function)
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)
            for name, hint in extra.items()
        ]
        declared = [p for p in signature.parameters.values() if p.name not in groups]
        wrapper.__annotations__ = {p.name: p.annotation for p in declared} | extra
        wrapper.__signature__ = signature.replace(parameters=declared + added)  # type: ignore[attr-defined]
        return wrapper

    return decorate


def _run(
    function: Callable[..., None],
    options: dict[str, Any],
    reads: Sequence[str],
    writes: Mapping[str, "Kind"],
    groups: Mapping[str, Group],
) -> None:
    from kcat import jobs
    from kcat.io import upgrade
    from kcat.io.outputs import guarded
    from kcat.io.provenance import Provenance
    from kcat.jobs import steps

    count, slurm = options.pop("jobs", 1), options.pop("slurm", None)
    jobs.use(count)
    reuse, force = options.pop("reuse", None), options.pop("force", None)
    outputs = [(path, kind) for name, kind in writes.items() for path in _paths(options, [name])]
    run = Provenance(function.__name__, options, _paths(options, reads), [p for p, _ in outputs])
    if reuse and run.is_current():
        return
    arguments = {name: value for name, value in options.items() if name not in _AUDIO}
    for parameter, group in groups.items():
        values = {name: arguments.pop(name) for name in group}
        arguments[parameter] = {name: v for name, v in values.items() if v is not None}
    if slurm is not None and steps.TASK in os.environ:  # only the submitter writes the outputs
        outputs = []
    stamped = upgrade.stamped(outputs) if reuse else set()
    with guarded(outputs, inputs=run.inputs, force=bool(force), stamped=stamped):
        if slurm is None:
            function(**arguments)
        else:
            with _on_slurm(run, slurm, count, writes) as redirected:
                function(**arguments | redirected)
    if reuse:
        run.record()


@contextmanager
def _on_slurm(
    run: "Provenance", options: str, tasks: int | None, writes: Iterable[str]
) -> Iterator[dict[str, Path]]:
    """Submit the block's jobs, or be one of their tasks. Yields the outputs to use instead."""
    from tempfile import TemporaryDirectory

    from kcat.jobs import steps, submitter, task, work_folder

    for path in run.inputs:
        if path.is_fifo() or path.is_char_device():
            raise KcatError(f"{path}: Slurm's tasks cannot read a pipe or a device; give a file")
    if steps.TASK not in os.environ:
        folder = work_folder(run.outputs[0] if run.outputs else None, run.digest)
        with submitter.submitting(folder, options, tasks):
            yield {}
        return
    # An output that the command writes before the task's step is thrown away.
    with TemporaryDirectory() as waste, task.performing(Path(os.environ[steps.TASK]), run.digest):
        given = {name: run.options[name] for name in writes if run.options[name]}
        yield {name: Path(waste, name, path.name) for name, path in given.items()}


def _paths(options: dict[str, Any], names: Sequence[str]) -> list[Path]:
    values = [options[name] for name in names if options[name] is not None]
    return [Path(p) for value in values for p in (value if isinstance(value, list) else [value])]
