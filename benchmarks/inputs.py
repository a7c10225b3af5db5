"""The benchmarks' input, all cut from Kitchen20. Each piece is made when first needed, and kept.

Run this file to make them ahead of time.
"""

import csv
import os
import shutil
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from harness import ROOT, parse, run

from kcat.io.audio import read_audio
from kcat.io.source import read_source

KITCHEN20 = Path(os.environ.get("KITCHEN20", ROOT.parent / "shared/data/kitchen20")).resolve()
RATE, CLIP, CLIPS = 44_100, 5, 800
SYSTEMS = "erg3-base", "texture"


def cached(path, make):
    """`make` fills a file or folder, which takes the name `path` only when whole."""
    path = Path(path)
    if not path.exists():
        print(f"making {path}", file=sys.stderr)
        partial = path.with_name(f"partial-{path.name}")
        shutil.rmtree(partial, ignore_errors=True)
        make(partial)
        partial.rename(path)
    return path


def made(path, command):
    """The output of a command, which has `{}` in its place."""
    return cached(path, lambda partial: run(command.format(partial)))


def write_table(path, header, rows):
    with Path(path).open("w", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows([header, *rows])


def read_table(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def write_wav(path, blocks):
    with soundfile.SoundFile(path, "w", RATE, 1, "PCM_16", format="WAV") as file:
        for block in blocks:
            file.write(block)


def count(scale):
    """The clips in Kitchen20 at this scale: at least two of each class."""
    return max(40, round(CLIPS * scale))


def clip(index):
    """Samples, label and group. Past the 800th, clips come again, each rotated in time."""
    spans, samples = _kitchen20()
    copy, at = divmod(index, CLIPS)
    return np.roll(samples[at], 10_007 * copy), spans[at].label, f"{spans[at].group}-{copy}"


def clips(name, number, *, seconds=CLIP, classes=None):
    """A folder of WAV files with a label table. With `classes`, each class is split to so many."""

    def make(folder):
        folder.mkdir(parents=True)
        rows = []
        for index in range(number):
            samples, label, group = clip(index)
            write_wav(folder / f"{index:06}.wav", [samples[: round(seconds * RATE)]])
            part = f"-{index % classes // 20}" if classes else ""
            rows.append((f"{index:06}.wav", label + part, group))
        write_table(folder / "labels.tsv", ("filename", "label", "group"), rows)

    return cached(name, make)


def recordings(name, number, *, each):
    """The same clips end to end, `each` to a file, with timed labels."""

    def make(folder):
        folder.mkdir(parents=True)
        rows = []
        for first in range(0, number, each):
            indices, file = range(first, min(first + each, number)), f"{first:06}.wav"
            write_wav(folder / file, (clip(index)[0] for index in indices))
            rows += [(file, CLIP * n, CLIP * (n + 1), clip(at)[1]) for n, at in enumerate(indices)]
        write_table(folder / "labels.tsv", ("filename", "onset", "offset", "label"), rows)

    return cached(name, make)


def kitchen(scale):
    return clips("kitchen", count(scale))


def few(classes):
    """A table with five clips of each of so many classes."""
    source = clips("hundred", 100)
    rows = read_table(source / "labels.tsv")
    labels = sorted({row["label"] for row in rows})[:classes]
    kept = [(source / row["filename"], row["label"]) for row in rows if row["label"] in labels]
    write_table(path := Path(f"few-{classes}.tsv"), ("filename", "label"), kept)
    return path


def minutes(scale):
    return recordings("minutes", round(7200 * scale), each=12)


def many(scale):
    return clips("many", 10 * count(scale))


def long(scale):
    return recordings("long", 10 * count(scale), each=10 * count(scale))


def short(scale):
    return clips("short", round(100_000 * scale), seconds=0.25)


def varied(scale):
    classes = 20 * max(1, round(25 * scale))
    return clips("varied", 4 * classes, seconds=1, classes=classes)


def repeated(scale):
    """As many clips as `many`, but only of the `train` part, so that the rest can test a model."""

    def make(folder):
        folder.mkdir()
        known, rows = read_table(part(scale, "train")), []
        for number in range(10 * count(scale)):
            copy, at = divmod(number, len(known))
            samples = clip(int(Path(known[at]["filename"]).stem) + copy * CLIPS)[0]
            write_wav(folder / f"{number:06}.wav", [samples])
            rows.append((f"{number:06}.wav", known[at]["label"], known[at]["group"]))
        write_table(folder / "labels.tsv", ("filename", "label", "group"), rows)

    return cached("repeated", make)


def individuals(scale):
    """Clips as classes of their own, each with its first four seconds as four examples.

    `stream.wav` has the last second of every fifth, each after a second of faint noise.
    """

    def make(folder):
        (folder / "clips").mkdir(parents=True)
        seconds = (clip(index)[0].reshape(CLIP, RATE) for index in range(CLIPS))
        # Those with the most sound in their quietest second.
        ranked = sorted(seconds, key=lambda parts: -parts.std(axis=1).min())
        kept = ranked[: max(20, round(500 * scale))]
        rows = [(f"{n}-{at}.wav", f"sound{n}") for n in range(len(kept)) for at in range(4)]
        for (name, _), samples in zip(rows, (p for parts in kept for p in parts[:4]), strict=True):
            write_wav(folder / "clips" / name, [samples])
        write_table(folder / "clips/labels.tsv", ("filename", "label"), rows)
        pause = np.random.default_rng(0).integers(-30, 30, RATE, np.int16)
        write_wav(folder / "stream.wav", (p for parts in kept[::5] for p in (pause, parts[4])))

    return cached("individuals", make)


def archive(source, features):
    return made(f"{source}-{features}.h5", f"kcat extract-feats {source} {{}} --type {features}")


def part(scale, name):
    """The table of Kitchen20's `train` or `test` clips."""
    return made("db", f"kcat make-db {kitchen(scale)} {{}}") / f"{name}.tsv"


def mixture(scale, name, seconds):
    """One simulated recording of events over noise, from the clips of that part."""
    options = f"--count 1 --overlap 1 --seconds {seconds}"
    return made(f"{name}-mix", f"kcat mix {part(scale, name)} {{}} {options}")


def hour(scale):
    """Of sounds that the models have not heard."""
    return mixture(scale, "test", 3600 * scale)


def hour_file(scale):
    [audio] = hour(scale).glob("*.wav")
    return audio


def tenfold(scale):
    """That hour ten times over."""
    once = hour_file(scale)
    blocks = (b for _ in range(10) for b in soundfile.blocks(once, 1 << 20, dtype="int16"))
    return cached("tenfold.wav", lambda path: write_wav(path, blocks))


def models(scale):
    return [model(scale, system) for system in SYSTEMS]


def model(scale, system):
    """Of Kitchen20's 20 classes and `others`."""
    source = mixture(scale, "train", max(600, 2400 * scale))
    return made(f"{system}.h5", f"kcat train {source} {{}} --system {system} --jobs 2")


@cache
def _kitchen20():
    """Its spans and their samples, with the classes in turn, so that any first few are balanced."""
    if not KITCHEN20.exists():
        sys.exit('Kitchen20 is missing: export KITCHEN20="$(kcat fetch kitchen20)"')
    seen, ranked = Counter(), {}
    for span in read_source(KITCHEN20).spans:
        ranked[seen[span.label] * 7 % 40, span.label] = span  # neighbours share a source
        seen[span.label] += 1
    spans = [ranked[key] for key in sorted(ranked)]

    def make(path):
        rng, samples = np.random.default_rng(0), np.empty((CLIPS, CLIP * RATE), np.int16)
        for slot, span in zip(samples, spans, strict=True):
            audio = np.resize(read_audio(span.path, rate=RATE), len(slot))
            # Dithered, since on digital silence each tool's own floors would decide the checks.
            slot[:] = 32_000 * audio.clip(-1, 1) + rng.integers(-4, 5, len(slot), np.int8)
        np.save(path, samples)

    return spans, np.load(cached("../kitchen20.npy", make), mmap_mode="r")


if __name__ == "__main__":
    pieces = {make.__name__: make for make in (models, minutes, tenfold, many, long, short, varied)}
    options = parse(__doc__, pieces, runs=1)
    for name in options.rows:
        pieces[name](options.scale)
