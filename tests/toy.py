"""Three synthetic sounds that any system can tell apart, and ways to read kcat's output."""

import h5py
import numpy as np
import soundfile

RATE = 8000
CLASSES = ("beep", "hiss", "hum")
SMALL = ("--rate", RATE, "--gaussians", 4, "--rounds", 3)
"""Options that make an HMM system quick to train."""


def sound(label, seconds, rng):
    time = np.arange(round(seconds * RATE)) / RATE
    pitch, gain = rng.uniform(0.97, 1.03), rng.uniform(0.15, 0.25)
    if label == "beep":
        return gain * np.sin(2 * np.pi * 1200 * pitch * time)
    if label == "hum":
        return gain * sum(np.sin(2 * np.pi * 130 * k * pitch * time) / k for k in (1, 2, 3))
    return gain * np.diff(rng.standard_normal(len(time) + 1)) / 3


def recording(events, seconds, seed):
    """Faint noise, with a sound for each onset, offset and label."""
    rng = np.random.default_rng(seed)
    samples = 0.002 * rng.standard_normal(round(seconds * RATE))
    for onset, offset, label in events:
        added = sound(label, offset - onset, rng)
        samples[round(onset * RATE) :][: len(added)] += added
    return samples.astype(np.float32)


def clip(label, seed, seconds=0.8):
    return recording([(0.15, seconds - 0.15, label)], seconds, [seed, CLASSES.index(label)])


def write(path, samples, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def write_clips(folder, seeds, seconds=0.8):
    for label in CLASSES:
        for seed in seeds:
            write(folder / label / f"{label}{seed}.wav", clip(label, seed, seconds))
    return folder


def write_table(path, header, rows):
    lines = ("\t".join(map(str, row)) + "\n" for row in (header.split(), *rows))
    path.write_text("".join(lines), "utf-8")
    return path


def rows(text):
    header, *lines = (line.split("\t") for line in text.splitlines())
    return [dict(zip(header, line, strict=False)) for line in lines]


def labels(text):
    return [row["label"] for row in rows(text)]


def events(text):
    return [(float(row["onset"]), float(row["offset"]), row["event_label"]) for row in rows(text)]


def assert_near(found, expected, within=0.04):
    assert [label for *_, label in found] == [label for *_, label in expected]
    np.testing.assert_allclose([e[:2] for e in found], [e[:2] for e in expected], atol=within)


def contents(path):
    """Every dataset and attribute of an HDF5 file, by name."""
    with h5py.File(path) as file:
        found = dict(file.attrs)

        def add(name, node):
            found.update({f"{name}/{key}": value for key, value in node.attrs.items()})
            if isinstance(node, h5py.Dataset):
                found[name] = node[()]

        file.visititems(add)
    return found


def files(folder):
    """The bytes of every file below a folder, hidden ones too, by its path from there."""
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def cut(rows, rng, pieces):
    """Blocks of random sizes, some of them empty."""
    return np.split(rows, np.sort(rng.integers(0, len(rows) + 1, pieces)))
