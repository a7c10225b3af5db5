"""The default system's speed, beside that of version 0.1.0, and on large input."""

import json
import sys
from pathlib import Path

import harness  # before numpy, which then takes one thread

# isort: split
import inputs
import numpy as np
import soundfile

from kcat.io.source import read_source

RELEASE = "2dd8257"
RATE = inputs.RATE
LISTEN = """
import sys, time, kcat, soundfile
model, (samples, rate) = kcat.load(sys.argv[1]), soundfile.read(sys.argv[2], dtype="int16")
listener, size, events = model.listen(rate), rate // 20, 0
for start in range(0, len(samples), size):
    if start == 20 * rate:  # all is loaded by then
        began = time.process_time()
    events += len(listener.push(samples[start : start + size]))
print((listener.time - 20) / (time.process_time() - began), events)
"""


def versions():
    """How to run Python on this checkout, and on the release."""
    unpack = f"mkdir {{0}} && git -C {harness.ROOT} archive {RELEASE} src | tar -xC {{0}}"
    released = inputs.made("../release", unpack).resolve()
    homes = {"now": harness.ROOT, "release": released}
    return {name: f"PYTHONPATH={home}/src {sys.executable}" for name, home in homes.items()}


def train(title, source, options):
    """Returns the model of each version."""
    models = {name: f"{name}-{Path(source).stem}.h5" for name in versions()}
    commands = [
        f"{python} -m kcat train {source} {models[name]} --jobs 2"
        for name, python in versions().items()
    ]
    now, released = harness.alternate(commands, options)
    harness.row(f"`train`, {title}", now, released, f"{released.seconds / now.seconds:.2f}×")
    return models


def listen(title, models, audio):
    """In blocks of 50 ms: to sounds that follow each other closely, and to a quiet room."""
    busy = soundfile.read(audio, 600 * RATE, dtype="int16")[0]
    quiet = np.random.default_rng(0).integers(-30, 30, len(busy), np.int16)
    Path("listen.py").write_text(LISTEN)
    for kind, samples in ("busy", busy), ("quiet", quiet):
        soundfile.write("heard.wav", samples, RATE)
        speeds, cells = [], []
        for name, python in versions().items():
            speed, events = harness.run(f"{python} listen.py {models[name]} heard.wav").split()
            speeds.append(float(speed))
            cells.append(f"{speeds[-1]:.0f}× real time, {events} events")
        harness.row(f"`listen`, {title}, {kind}", *cells, f"{speeds[0] / speeds[1]:.2f}×")


def five(options):
    models = train("5 classes of 5 clips", inputs.few(5), options)
    listen("5 classes", models, inputs.hour_file(options.scale))
    train("6 classes of 5 clips", inputs.few(6), options)


def kitchen(options):
    models = train("Kitchen20", inputs.kitchen(options.scale), options)
    listen("20 classes", models, inputs.hour_file(options.scale))


def classes(options):
    folder = inputs.individuals(options.scale)
    models = train("500 classes of 4 clips", folder / "clips", options)
    listen("500 classes", models, folder / "stream.wav")


def hour(options):
    """One file of an hour, on one core and on two."""
    audio = inputs.hour_file(options.scale)
    example = inputs.clips("hundred", 100) / "000000.wav"
    harness.run(f"kcat train {inputs.few(5)} five.h5 --jobs 2")
    for title, command, output in [
        ("extract-feats", f"extract-feats {audio} hour.h5 --type texture", "hour.h5"),
        (
            "extract-feats, ten hours",
            f"extract-feats {inputs.tenfold(options.scale)} ten.h5 --type texture",
            "ten.h5",
        ),
        ("decode --continuous", f"decode five.h5 {audio} --continuous -o hour.tsv", "hour.tsv"),
        ("search", f"search {example} {audio} -o found.tsv", "found.tsv"),
        ("search, in the archive", f"search {example} hour.h5 -o found.tsv", "found.tsv"),
        ("embed --window 1", "embed five.h5 hour.h5 --window 1 -o hour.npy", "hour.npy"),
    ]:
        costs, outputs = [], set()
        for jobs in 2, 1:
            costs += harness.alternate([f"kcat {command} --jobs {jobs}"], options)
            outputs.add(Path(output).read_bytes())
        speed_up = harness.check(len(outputs) == 1, f"{costs[1].seconds / costs[0].seconds:.2f}×")
        harness.row(f"{title}: two cores, one core", *costs, speed_up)


def tenfold(options):
    """Both models are tested on clips of other sources, alone and in a simulated hour."""
    clips, stream = inputs.part(options.scale, "test"), inputs.hour(options.scale)
    for source in inputs.part(options.scale, "train"), inputs.repeated(options.scale):
        [cost] = harness.alternate([f"kcat train {source} many.h5 -j 2"], options)
        scores = []
        for reference, flags in (clips, ""), (stream, "--continuous"):
            harness.run(f"kcat decode many.h5 {reference} {flags} -o many.tsv -j 2")
            scores.append(json.loads(harness.run(f"kcat score {reference} many.tsv --json")))
        alone, events = scores
        quality = (
            f"accuracy {100 * alone['ACC']:.1f}, FOVERLAP {100 * events['FOVERLAP']:.1f}, event F1 "
            f"{100 * events['EVENT_F1']:.1f}, {events['false_alarms']} false alarms"
        )
        count = len(read_source(source).spans)
        harness.row(f"`train`, {count:,} clips", f"{cost}; {quality}", "–", "–")


def tagged(options):
    """Synthetic clips of 1 s at 16 kHz, as many as FSD50K has, each with two of 200 tags."""

    def make(folder):
        folder.mkdir()
        rng, time, rows = np.random.default_rng(0), np.arange(8_000) / 16_000, []
        for number in range(round(41_000 * options.scale)):
            tags, sounds = rng.choice(200, 2, replace=False), []
            for pitch, beat in (divmod(tag, 10) for tag in tags):
                tone = np.sin(2 * np.pi * 300 * 1.16**pitch * rng.uniform(0.98, 1.02) * time)
                sounds.append(0.1 * tone * (1 + np.sin(2 * np.pi * 4 * 1.35**beat * time)))
            samples = np.concatenate(sounds) + 0.002 * rng.standard_normal(16_000)
            soundfile.write(folder / f"{number}.wav", samples, 16_000)
            rows.append((f"{number}.wav", ",".join(f"tag{tag}" for tag in tags)))
        inputs.write_table(folder / "labels.tsv", ("filename", "labels"), rows)

    command = f"kcat train {inputs.cached('tagged', make)} tagged.h5 -j 2 > tagged.txt 2>&1"
    [cost] = harness.alternate([command], options)
    harness.row("`train`, 41,000 synthetic clips with 200 tags", cost, "–", "–")


if __name__ == "__main__":
    rows = five, kitchen, classes, hour, tenfold, tagged
    harness.table(__doc__, rows, "job", "kcat", "0.1.0", "ratio")
