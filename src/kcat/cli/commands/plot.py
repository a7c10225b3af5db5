from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from kcat.cli import groups
from kcat.cli.command import command
from kcat.cli.options import Channel, DictFile, ModelFile, Note
from kcat.cli.scoring import MATCHING, Hypotheses, Hypothesis, Reference

if TYPE_CHECKING:
    from kcat.report.plots.canvas import Canvas
    from kcat.report.results import ClipResult

plot = typer.Typer(
    no_args_is_help=True,
    subcommand_metavar="KIND ...",
    help="""Draw a figure, as PNG, SVG or PDF.

    Example: kcat plot confusion db/test.tsv hyp.tsv -o confusion.png
    """,
)

Picture: TypeAlias = Annotated[
    Path, typer.Option("--output", "-o", metavar="FILE", help="A .png, .svg or .pdf file.")
]


@plot.command()
@command(reads=["reference", "hypothesis", "dictionary"], writes={"output": "figure"})
def confusion(
    reference: Reference,
    hypothesis: Hypothesis,
    output: Picture,
    dictionary: DictFile = None,
    percent: Annotated[
        bool, typer.Option("--percent", help="Print percent of each row, not clips.")
    ] = False,
    note: Note = "",
) -> None:
    """Which class is taken for which.

    Example: kcat plot confusion db/test.tsv hyp.tsv -o confusion.png
    """
    from kcat.report.plots.canvas import drawing
    from kcat.report.plots.confusion import draw_confusion

    with drawing(output, note) as figure:
        [result] = _clip_results(figure, reference, [hypothesis], dictionary)
        draw_confusion(figure, result, percent=percent)


@plot.command()
@command(
    reads=["audio", "reference", "hypotheses", "scores", "dictionary"], writes={"output": "figure"}
)
def timeline(
    audio: Annotated[Path, typer.Argument(metavar="AUDIO", help="One recording, of any length.")],
    output: Picture,
    reference: Annotated[
        Path | None,
        typer.Option(
            "--ref", metavar="REF", help="The true labels.", show_default="any beside the audio"
        ),
    ] = None,
    hypotheses: Annotated[
        list[Path] | None,
        typer.Option("--hyp", metavar="HYP", help="A system's events. Repeat for more."),
    ] = None,
    scores: Annotated[
        Path | None, typer.Option(metavar="FILE.h5", help="What decode --scores saved.")
    ] = None,
    dictionary: DictFile = None,
    start: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="Draw from here.")] = 0,
    end: Annotated[float | None, typer.Option(metavar="SECONDS", help="Draw up to here.")] = None,
    note: Note = "",
) -> None:
    """A spectrogram, over the reference, hypotheses and confidence of each class.

    Example: kcat plot timeline breakfast.wav --ref labels.tsv --hyp events.tsv -o breakfast.png
    """
    from kcat.cli.inputs import dictionary_from
    from kcat.report.artificial import cautions
    from kcat.report.plots.canvas import drawing
    from kcat.report.plots.lanes import Timeline
    from kcat.report.plots.timeline import draw_timeline

    with drawing(output, note) as figure:
        known = Timeline.read(
            audio,
            reference=reference,
            hypotheses=hypotheses or [],
            scores=scores,
            dictionary=dictionary_from(dictionary),
            start=start,
            end=end,
        )
        figure.cautions = cautions([audio.absolute()])
        draw_timeline(figure, known)


@plot.command()
@command(
    reads=["model", "reference", "grammar"],
    writes={"output": "figure"},
    parallel=True,
    matching=MATCHING,
    encoding=groups.ENCODER,
    decoding={name: option for name, option in groups.DECODING.items() if name != "sensitivity"},
)
def sensitivity(
    model: ModelFile,
    reference: Reference,
    output: Picture,
    channel: Channel = None,
    note: Note = "",
    *,
    matching: groups.Given,
    decoding: groups.Given,
    encoding: groups.Given,
) -> None:
    """Each class's misses against its false alarms an hour, over the range of --sensitivity.

    Example: kcat plot sensitivity model.h5 recordings/ -o sensitivity.png
    """
    from kcat.cli.inputs import model_from
    from kcat.data.source import FeatureSource
    from kcat.decode.options import decoding_from
    from kcat.report.artificial import cautions
    from kcat.report.plots.canvas import drawing
    from kcat.report.plots.sensitivity import draw_sensitivity
    from kcat.report.sweep import sweep

    with drawing(output, note) as figure:
        loaded = model_from(model, channel, **encoding)
        source = FeatureSource.open([reference], loaded.front_end)
        swept = sweep(loaded, source, decoding_from(**decoding), **matching)
        figure.cautions = cautions(recording.path for recording in source.corpus.recordings)
        draw_sensitivity(figure, loaded.system, swept)


@plot.command()
@command(reads=["file"], writes={"output": "figure"})
def filters(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE.h5", help="A transform, learned filters, or their model."),
    ],
    output: Picture,
    note: Note = "",
) -> None:
    """The mixing and unmixing filters of ICA or LDA, or the filters of texture.

    Example: kcat plot filters ica7.h5 -o ica7.pdf
    """
    from kcat.report.plots.canvas import drawing
    from kcat.report.plots.filters import banks_of, draw_filters

    with drawing(output, note) as figure:
        draw_filters(figure, file.name, banks_of(file))


@plot.command()
@command(reads=["reference", "hypotheses", "dictionary"], writes={"output": "figure"})
def bars(
    reference: Reference,
    hypotheses: Hypotheses,
    output: Picture,
    dictionary: DictFile = None,
    note: Note = "",
) -> None:
    """Recognition rate by feature, of systems named CLASSIFIER-FEATURE.

    Example: kcat plot bars scenes.tsv knn-bands.tsv gmm-bands.tsv gmm-mfcc.tsv -o features.svg
    """
    from kcat.report.plots.canvas import drawing
    from kcat.report.plots.scenes import draw_bars

    with drawing(output, note) as figure:
        draw_bars(figure, _clip_results(figure, reference, hypotheses, dictionary))


@plot.command()
@command(reads=["reference", "hypotheses", "dictionary"], writes={"output": "figure"})
def lengths(
    reference: Reference,
    hypotheses: Hypotheses,
    output: Picture,
    dictionary: DictFile = None,
    note: Note = "",
) -> None:
    """Recognition rate by test length, of hypotheses named SYSTEM@SECONDS.

    Example: kcat plot lengths scenes.tsv gmm-mfcc@5.tsv gmm-mfcc@30.tsv -o lengths.svg
    """
    from kcat.report.plots.canvas import drawing
    from kcat.report.plots.scenes import draw_lengths

    with drawing(output, note) as figure:
        draw_lengths(figure, _clip_results(figure, reference, hypotheses, dictionary))


def _clip_results(
    figure: "Canvas", reference: Path, hypotheses: list[Path], dictionary: Path | None
) -> list["ClipResult"]:
    """Also gives the figure its cautions."""
    from kcat.core.errors import KcatError
    from kcat.report.artificial import audio_of, cautions
    from kcat.report.evaluate import evaluate
    from kcat.report.results import ClipResult

    results = evaluate(reference, hypotheses, dictionary=dictionary)
    if clips := [result for result in results if isinstance(result, ClipResult)]:
        figure.cautions = cautions(audio_of(clips[0]))
        return clips
    raise KcatError(
        f"{hypotheses[0]}: this figure needs labels of clips, one each, and no events or tags"
    )
