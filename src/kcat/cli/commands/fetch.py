from pathlib import Path
from typing import Annotated

import typer

from kcat.cli.command import command


@command()
def fetch(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The corpus: kitchen20.")],
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="Where to put it.", show_default="in ~/.cache/kcat"),
    ] = None,
    url: Annotated[
        str | None,
        typer.Option(
            "--url",
            metavar="URL",
            envvar="KCAT_KITCHEN20_URL",
            help="A mirror of the commit's .tar.gz archive.",
        ),
    ] = None,
) -> None:
    """Download a public corpus, once, and print where it is.

    kitchen20 is a download of up to about 500 MB, of which about 350 MB are kept.

    Example: kcat make-db "$(kcat fetch kitchen20)" db
    """
    from kcat.core.errors import unknown
    from kcat.corpora.fetch import URL, fetch_kitchen20
    from kcat.io.atomic import write_text

    if name != "kitchen20":
        raise unknown("corpus", name, ["kitchen20"])
    write_text(None, f"{fetch_kitchen20(folder, url=url or URL)}\n")
