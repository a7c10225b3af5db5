from pathlib import Path
from typing import Annotated

import typer

from kcat.cli.command import command


@command(reads=["inputs"])
def review(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...",
            help="Results of decode, search or segment, or folders of listen --save.",
        ),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="LABELS", help="The table of decisions, to start or resume."
        ),
    ],
    order: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="What comes first: doubtful, confident, or time for the earliest.",
            show_default="doubtful; confident for a search",
        ),
    ] = None,
    port: Annotated[
        int,
        typer.Option(
            min=0, max=65_535, metavar="N", help="The page's port.", show_default="a free one"
        ),
    ] = 0,
    no_open: Annotated[
        bool, typer.Option("--no-open", help="Only print the address; start no browser.")
    ] = False,
) -> None:
    """Accept, reject and correct detections on a local page, to train on them.

    Each decision is saved at once. Ctrl-C stops, and the same command resumes.

    Example: kcat review events.tsv -o corrections.tsv
    """
    import logging
    import shlex
    import socket
    import threading
    import webbrowser
    from contextlib import suppress

    from kcat.core import progress
    from kcat.io.atomic import write_text
    from kcat.report.review.server import LOOPBACK, ReviewServer
    from kcat.report.review.session import Review

    log = logging.getLogger("kcat")
    session = Review.open(inputs, output, order_by=order)
    progress.show_with(progress.silent)  # or each spectrogram would draw a bar

    def say_progress() -> None:
        counts = session.count_judged(), len(session.detections)
        log.info("%s: %s of %s detections judged", output, *(f"{count:,}" for count in counts))

    with ReviewServer(session, port) as server, suppress(KeyboardInterrupt):
        say_progress()
        log.info(
            "From another machine, first run: ssh -N -L %d:%s:%d %s",
            *(server.port, LOOPBACK, server.port, socket.gethostname()),
        )
        log.info("Open this address, and press Ctrl-C here when you have had enough:")
        write_text(None, f"{server.address}\n")
        if not no_open:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.serve_forever()
    say_progress()
    if len(session.decisions):
        log.info("To learn from them: kcat train SOURCE %s MODEL", shlex.quote(str(output)))
