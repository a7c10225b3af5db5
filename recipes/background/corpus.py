"""The real audio that the background is learned from."""

import csv
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import soxr

from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.io.audio import read_audio

RATE = 44_100
HOUSEHOLD = "household"


class Source(NamedTuple):
    """One recording, or the utterances of one folder end to end."""

    family: str
    """What decides how often it is drawn."""
    kind: str
    """What a user is told that their sound is like."""
    samples: Floats


def read_sources(packages: Path, everyday: Path) -> list[Source]:
    """The files of `sources.tsv`, and the first half of each class of everyday sounds.

    The second half is left for the benchmarks.
    """
    rng, seen, sources = np.random.default_rng(0), set[bytes](), []

    def add(family: str, kind: str, files: list[Path], seconds: float) -> None:
        if parts := list(_parts(files, round(seconds * RATE), seen, rng)):
            sources.append(Source(family, kind, np.concatenate(parts, dtype=np.float16)))

    with Path(__file__).with_name("sources.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            found: dict[object, list[Path]] = {}
            for file in sorted((packages / row["package"]).glob(row["files"])):
                spoken_caption = "_desc" in file.name and row["kind"] != "speech"
                if file.is_file() and not spoken_caption:
                    source = {"package": None, "folder": file.parent, "file": file}[row["source"]]
                    found.setdefault(source, []).append(file)
            if not found:
                raise KcatError(f"{packages / row['package']}: no file matches {row['files']}")
            for files in found.values():
                add(row["kind"], row["kind"], files, float(row["seconds"]))
    for folder in sorted(everyday.iterdir()):
        kind, files = re.sub("(?<=.)(?=[A-Z])", " ", folder.name).lower(), sorted(folder.iterdir())
        for file in files[: len(files) // 2]:
            add("speech" if kind == "speech" else HOUSEHOLD, kind, [file], 20)
    return sources


def _parts(
    files: list[Path], most: int, seen: set[bytes], rng: np.random.Generator
) -> Iterator[Floats]:
    """Files in random order, up to about `most` samples. Copies and silent ones are passed over."""
    total = 0
    for at in rng.permutation(len(files)):
        if total >= most:
            return
        if (digest := hashlib.sha256(files[at].read_bytes()).digest()) in seen:
            continue
        seen.add(digest)
        samples = _read(files[at])
        if len(samples) >= RATE // 10 and np.abs(samples).max() > 1e-3:
            samples = samples[rng.integers(max(1, len(samples) - most)) :][:most]
            total += len(samples)
            yield samples / np.abs(samples).max().clip(1e-6)


def _read(path: Path) -> Floats:
    if path.suffix == ".g722":  # a bare stream, which only its name identifies
        with av.open(str(path), format="g722") as container:
            frames = [frame.to_ndarray().ravel() for frame in container.decode(audio=0)]
        return soxr.resample(np.concatenate(frames) / np.float32(32_768), 16_000, RATE)
    try:
        return read_audio(path, rate=RATE)
    except KcatError:  # packages keep other files among their sounds
        return np.zeros(0, np.float32)
