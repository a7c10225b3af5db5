"""The command line: thin commands over the library, which they import only when they run."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.main import get_command_from_info, get_group
from typer.models import CommandInfo

from kcat import __version__
from kcat.cli.help import Command, CommandGroup

_COMMANDS = {
    "Train and recognise": ["record", "train", "decode", "listen", "info"],
    "Find and correct": ["search", "review", "embed"],
    "Evaluate": ["score", "sigtest", "compare", "crossval"],
    "See the results": ["plot", "report"],
    "Prepare data": ["make-db", "convert", "segment", "find-variants", "mix", "synth", "fetch"],
    "Train stage by stage": [
        "extract-feats",
        "estimate-ica",
        "estimate-lda",
        "kmeans-init",
        "train-hmm",
        "learn-filters",
        "train-texture",
        "estimate-grammar",
    ],
}
"""The commands under each heading of the help. `make-db` is `make_db` in `commands/make_db.py`."""

_HEADINGS = {name: heading for heading, names in _COMMANDS.items() for name in names}


class _LazyGroup(CommandGroup):
    """Builds only the command that runs."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_HEADINGS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _HEADINGS:
            from kcat.core.errors import unknown

            ctx.fail(str(unknown("command", cmd_name, _HEADINGS)))
        identifier = cmd_name.replace("-", "_")
        function = getattr(import_module(f"kcat.cli.commands.{identifier}"), identifier)
        if isinstance(function, typer.Typer):  # a command with kinds of its own
            function.info.name, function.info.rich_help_panel = cmd_name, _HEADINGS[cmd_name]
            function.info.cls = CommandGroup
            for kind in function.registered_commands:
                kind.cls = Command
            return get_group(function)
        info = CommandInfo(
            cmd_name, cls=Command, callback=function, rich_help_panel=_HEADINGS[cmd_name]
        )
        return get_command_from_info(info, pretty_exceptions_short=True, rich_markup_mode=None)


app = typer.Typer(
    cls=_LazyGroup,
    no_args_is_help=True,
    subcommand_metavar="COMMAND ...",
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"kcat {__version__}", flush=True)
        raise typer.Exit


@app.callback()
def kcat(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Learn to recognise everyday sounds from a few labelled examples."""
