import re

from typer.core import TyperGroup
from typer.main import get_command

from kcat.cli import app


def commands(command, path=()):
    yield path
    for name in command.list_commands(None) if isinstance(command, TyperGroup) else ():
        yield from commands(command.get_command(None, name), (*path, name))


def test_no_help_shows_types_ranges_or_doubled_brackets(kcat):
    for path in commands(get_command(app)):
        text = kcat(*path, "--help").stdout
        assert text.startswith("Usage: ")
        assert not re.search(r"[<>{}]|\[\[|default: \(|\bNone\b", text), path


def test_arguments_flags_and_defaults_read_as_usual(kcat):
    lines = [" ".join(line.split()) for line in kcat("listen", "-h").stdout.splitlines()]
    assert lines[0].endswith("listen [OPTIONS] MODEL [-]")
    assert "--raw-channels N Channels in raw input. [default: 1]" in lines
    assert "--variants Name the acoustic variant, not its class." in lines
    assert "REF HYP... -o PAGE.html\n" in kcat("report", fails=True).stderr
