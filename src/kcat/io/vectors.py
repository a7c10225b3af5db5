"""The output of `embed`: a vector for each span, in the format that the file's name asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.corpus import Span
from kcat.core.errors import KcatError
from kcat.io import hdf5
from kcat.io.atomic import replacing
from kcat.io.labels import FORMATS
from kcat.io.labels.layout import Layout, Number
from kcat.io.results import format_for, write_table
from kcat.io.tables import found_from


@dataclass(frozen=True)
class Embeddings:
    """Each field has a row for each span. A label that is absent is empty."""

    vectors: Floats
    filenames: tuple[str, ...]
    onsets: Floats
    offsets: Floats
    labels: tuple[str, ...]


KIND = hdf5.Kind("embeddings", Embeddings)


def require_format(path: Path | None) -> None:
    if FORMATS[format_for(path, None)].track:
        raise KcatError(f"{path}: vectors go to .h5, .npz, .npy, .tsv, .csv or .jsonl")


def write_vectors(path: Path | None, spans: Sequence[Span], vectors: Floats) -> None:
    spans = list(found_from(path, spans)) if path else spans
    if path is None or (ending := path.suffix.lower()) not in (".h5", ".hdf5", ".npz", ".npy"):
        layout = Layout(True, False, extra=[f"v{at}" for at in range(vectors.shape[1])])
        cells = (tuple(Number(f"{value:.5g}") for value in row.tolist()) for row in vectors)
        write_table(path, (replace(s, extra=c) for s, c in zip(spans, cells, strict=True)), layout)
        return
    embeddings = Embeddings(
        vectors,
        tuple(span.name for span in spans),
        np.array([span.onset for span in spans]),
        np.array([span.offset for span in spans]),
        tuple(span.label or "" for span in spans),
    )
    if ending in (".h5", ".hdf5"):
        hdf5.save(path, KIND, embeddings)
        return
    with replacing(path) as partial, partial.open("wb") as file:
        if ending == ".npy":
            np.save(file, vectors)
        else:
            np.savez(file, **vars(embeddings))
