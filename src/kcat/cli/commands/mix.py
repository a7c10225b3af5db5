from pathlib import Path
from typing import Annotated

import typer

from kcat.cli.command import command
from kcat.cli.options import Seed, SkipBad, Source
from kcat.core import limits


@command(reads=["source", "background", "rooms"], writes={"folder": "mixtures"}, parallel=True)
def mix(
    source: Source,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder for the mixtures.")],
    count: Annotated[
        int, typer.Option(min=1, max=1_000_000, metavar="N", help="Recordings to make.")
    ] = 4,
    seconds: Annotated[float, typer.Option(metavar="SECONDS", help="Length of each.")] = 60,
    overlap: Annotated[int, typer.Option(min=1, metavar="N", help="The most events at once.")] = 2,
    gap: Annotated[
        float,
        typer.Option(
            metavar="SECONDS", help="Mean seconds from an event to the one that takes its place."
        ),
    ] = 3,
    level: Annotated[
        float, typer.Option(metavar="DB", help="Mean RMS of an event, in dB of full scale.")
    ] = -26,
    spread: Annotated[
        float, typer.Option(metavar="DB", help="The most dB an event is above or below that.")
    ] = 6,
    snr: Annotated[
        float, typer.Option(metavar="DB", help="The dB by which the background is below it.")
    ] = 20,
    background: Annotated[
        Path | None,
        typer.Option(
            metavar="AUDIO",
            help="A file, folder or table of background sound.",
            show_default="the source's others, else noise",
        ),
    ] = None,
    rooms: Annotated[
        Path | None,
        typer.Option(metavar="AUDIO", help="Room impulse responses; each recording takes one."),
    ] = None,
    rate: Annotated[
        int | None,
        typer.Option(
            min=8_000,
            max=limits.SAMPLE_RATE,
            metavar="HZ",
            help="The sample rate.",
            show_default="the source's highest, up to 44100",
        ),
    ] = None,
    skip_bad: SkipBad = False,
    seed: Seed = 0,
) -> None:
    """Scatter clips over a background, to make long recordings with exact labels.

    Writes the simulated recordings and events.tsv.

    Example: kcat mix db/test.tsv mixes/ --count 8 --overlap 1 --snr 10
    """
    from kcat.corpora.mix import make_mixtures
    from kcat.corpora.mixer import Mixing

    make_mixtures(
        source,
        folder,
        Mixing(seconds, rate or Mixing.rate, overlap, gap, level, spread, snr),
        lower_rate=rate is None,
        count=count,
        background=background,
        rooms=rooms,
        skip_bad=skip_bad,
        seed=seed,
    )
