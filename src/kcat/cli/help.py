"""The layout of `--help`, for every command: plain text, as argparse and click write it."""

import inspect
import shutil
import textwrap
from collections.abc import Iterator
from typing import Any

from typer.core import TyperCommand, TyperGroup

_WIDEST, _NAMES = 100, 28
"""Columns: the most for a line, and for the names before their descriptions."""


class _PlainHelp:
    """Replaces two methods of typer's commands. Their contexts are of a private type."""

    help: str | None

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        parameters = ctx.command.get_params(ctx)
        required = [p for p in parameters if _is_option(p) and p.required]
        arguments = [p for p in parameters if not _is_option(p)]
        return [
            "[OPTIONS]",
            *(p.metavar if p.required else f"[{p.metavar}]" for p in arguments),
            *(f"{min(p.opts, key=len)} {p.metavar}" for p in required),
            *([ctx.command.subcommand_metavar] if isinstance(self, TyperGroup) else []),
        ]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        width = max(50, min(shutil.get_terminal_size().columns, _WIDEST))
        blocks = [ctx.get_usage()]
        for paragraph in inspect.cleandoc(self.help or "").split("\n\n"):
            if paragraph.startswith("Example"):  # left whole, to be copied
                blocks.append(paragraph)
            else:
                blocks.append("\n".join(_wrapped(paragraph, width)))
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for heading, name, text in _entries(ctx):
            sections.setdefault(heading, []).append((name, text))
        names = [name for rows in sections.values() for name, _ in rows]
        indent = 4 + max(len(name) for name in names if len(name) + 4 <= _NAMES)
        for heading, rows in sections.items():
            if lines := [line for row in rows for line in _row(*row, indent, width)]:
                blocks.append("\n".join([f"{heading}:", *lines]))
        formatter.write("\n\n".join(blocks))


class Command(_PlainHelp, TyperCommand):
    pass


class CommandGroup(_PlainHelp, TyperGroup):
    pass


def _is_option(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "option")


def _entries(ctx: Any) -> Iterator[tuple[str, str, str]]:
    """The heading, name and description of each argument, option and subcommand."""
    for parameter in ctx.command.get_params(ctx):
        if _is_option(parameter):
            heading, name = parameter.rich_help_panel or "Options", _spelled(parameter)
        else:
            heading, name = "Arguments", parameter.metavar
        yield heading, name, " ".join([parameter.help or "", *_remarks(parameter)])
    if isinstance(ctx.command, TyperGroup):
        for name in ctx.command.list_commands(ctx):
            command: Any = ctx.command.get_command(ctx, name)
            heading = command.rich_help_panel
            summary = inspect.cleandoc(command.help).partition("\n\n")[0]
            yield heading if isinstance(heading, str) else "Commands", name, summary


def _spelled(option: Any) -> str:
    flags = ", ".join([*sorted(option.opts, key=len), *option.secondary_opts])
    return flags if option.is_flag else f"{flags} {option.metavar}"


def _remarks(parameter: Any) -> Iterator[str]:
    default = parameter.default
    if isinstance(parameter.show_default, str):
        yield f"[default:\xa0{parameter.show_default}]"
    elif parameter.show_default and default not in (None, "") and not isinstance(default, bool):
        yield (
            f"[default:\xa0{default:g}]"
            if isinstance(default, float)
            else f"[default:\xa0{default}]"
        )
    if parameter.envvar:
        yield f"[env:\xa0{parameter.envvar}]"


def _row(name: str, text: str, indent: int, width: int) -> list[str]:
    """A name that is too long for its column gets a line of its own."""
    lines = [" " * indent + line for line in _wrapped(text, width - indent)]
    if len(name) + 4 > indent or not lines:
        return [f"  {name}", *lines]
    return [f"  {name}".ljust(indent) + lines[0].lstrip(), *lines[1:]]


def _wrapped(text: str, width: int) -> list[str]:
    """Never breaks at a no-break space, which becomes a plain one."""
    lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    return [line.replace("\xa0", " ") for line in lines]
