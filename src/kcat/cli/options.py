"""Arguments and options that several commands take, so that all name them alike."""

import os
from pathlib import Path
from typing import Annotated, TypeAlias

import typer


def _output(text: str) -> Path | None:
    """`-` is standard output. A final slash asks for a folder, which a `Path` would forget."""
    if text.endswith(("/", os.sep)):
        try:
            Path(text).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise typer.BadParameter(f"{text}: {error.strerror}") from error
    return None if text == "-" else Path(text)


Source: TypeAlias = Annotated[
    Path,
    typer.Argument(metavar="SOURCE", help="Class folders, a label table, or audio with labels."),
]
Inputs: TypeAlias = Annotated[
    list[Path],
    typer.Argument(metavar="INPUT...", help="Audio files, folders, tables or a feature archive."),
]
ModelFile: TypeAlias = Annotated[Path, typer.Argument(metavar="MODEL", help="The model file.")]
Feats: TypeAlias = Annotated[Path, typer.Argument(metavar="FEATS.h5", help="The feature archive.")]
Labels: TypeAlias = Annotated[
    Path, typer.Argument(metavar="LABELS", help="The source that picks and labels the examples.")
]
Output: TypeAlias = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="FILE", parser=_output, help="Write here, not to standard output."
    ),
]
DictFile: TypeAlias = Annotated[
    Path | None,
    typer.Option("--dict", metavar="DICT", help="A table that maps variants to classes."),
]
Seed: TypeAlias = Annotated[
    int, typer.Option(min=0, metavar="N", help="Seeds every random choice.")
]
Channel: TypeAlias = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="Use this channel alone; the first is 0.")
]
SkipBad: TypeAlias = Annotated[
    bool, typer.Option("--skip-bad", help="Leave out unreadable audio files, and name them.")
]
ResultFormat: TypeAlias = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help="tsv, csv, jsonl, audacity, raven or textgrid.",
        show_default="by the output's name, else tsv",
    ),
]
SystemName: TypeAlias = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="texture, pretrained, or CLASSIFIER-FEATURES such as gmm-base, erg3-ica7, knn-bands "
        "or perclass-ica7.",
    ),
]
PickedLabels: TypeAlias = Annotated[
    Path | None,
    typer.Option("--labels", metavar="LABELS", help="Use only this part of the archive."),
]
Context: TypeAlias = Annotated[int, typer.Option(min=1, metavar="N", help="Frames to stack.")]
Variants: TypeAlias = Annotated[
    bool, typer.Option("--variants", help="Name the acoustic variant, not its class.")
]
Continuous: TypeAlias = Annotated[
    bool, typer.Option("--continuous", help="Find the events in each recording, heard whole.")
]
FiltersFile: TypeAlias = Annotated[
    Path, typer.Argument(metavar="FILTERS.h5", help="The texture system's filters.")
]
HeldOut: TypeAlias = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write what each example is taken for without its group."),
]
Note: TypeAlias = Annotated[
    str, typer.Option(metavar="TEXT", help="Show this as a warning at the top.")
]
