from pathlib import Path
from typing import Annotated

import typer

from kcat.cli.command import command
from kcat.cli.options import Output


@command(reads=["files"], writes={"output": "report"})
def info(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Models, archives, transforms, audio or sources."),
    ],
    output: Output = None,
) -> None:
    """Describe any kcat file or data source.

    Example: kcat info model.h5
    """
    from kcat.io.atomic import write_text
    from kcat.report.info import describe

    write_text(output, "\n".join(map(describe, files)))
