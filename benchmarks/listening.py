"""Sounds found against false alarms on sounds that were never taught: docs/results.md.

Usage: listening.py DATA OUT [--system NAME] [--development] [--quick] [TASK...]

Settings are chosen with --development, which uses every other file of unknown/ and esc50/, the
third quarter of each class of everyday/, and only the training parts of the other sets. The final
figures use the last quarter and the test parts. The built-in background has the first half.
"""

import argparse
import math
import os
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import soundfile
import soxr
from simulation import RATE, in_a_stream, overlaps

from kcat import jobs
from kcat.api import Recogniser
from kcat.core.corpus import Corpus, Event
from kcat.core.stream import whole
from kcat.corpora.mix import make_mixtures
from kcat.corpora.mixer import Mixing
from kcat.decode.events import Decoder, Search
from kcat.features import catalogue
from kcat.io.audio import read_audio
from kcat.io.source import read_source
from kcat.io.tables import write_labels
from kcat.metrics.events import count_recordings
from kcat.systems.base import Decoding
from kcat.systems.registry import load_model, save_model
from kcat.workflows.training import Training

FRONT_END = catalogue.front_end("texture")
SENSITIVITIES = 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99
SAME_SOUND = {
    "BabyCry": "cryingbaby",
    "Breathing": "breathing snoring",
    "Cough": "coughing sneezing",
    "DoorClapping": "doorknock",
    "FemaleCry": "cryingbaby",
    "GlassBreaking": "glassbreaking",
    "HairDryer": "vacuumcleaner",
    "HandsClapping": "clapping",
    "Keyboard": "keyboardtyping mouseclick",
    "Laugh": "laughing",
    "Sneeze": "sneezing coughing",
    "Water": "pouringwater toiletflush waterdrops",
    "water-flowing": "pouringwater toiletflush waterdrops",
    "dishwasher": "washingmachine",
}
"""The files of esc50/ that a class is meant to hear, which are no false alarms of it."""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("out", type=Path, help="Models are kept here, and used again.")
parser.add_argument("tasks", nargs="*")
parser.add_argument("--system", default="texture")
parser.add_argument("--development", action="store_true")
parser.add_argument("--classes", action="store_true", help="Also print a line for each class.")
parser.add_argument("--quick", action="store_true", help="Leave out esc50/, which is 3 hours long.")
options = parser.parse_intermixed_args()
DATA, OUT, DEVELOPMENT = options.data.resolve(), options.out, options.development
UNKNOWN = ["unknown"] if options.quick else ["unknown", "esc50"]


class Stream(NamedTuple):
    name: str
    frames: np.ndarray
    truth: list[Event]


class Trial(NamedTuple):
    """One model, and the labelled audio that it is tested on."""

    train: list
    tests: list[tuple[np.ndarray, list[Event]]]


def frames_of(samples, rate=RATE):
    if rate != RATE:
        samples = soxr.resample(soxr.resample(samples, RATE, rate), rate, RATE)
    return whole(catalogue.stream(FRONT_END), samples.astype(np.float32))


@cache
def unknown(folder):
    files = sorted((DATA / folder).iterdir())[:: 2 if DEVELOPMENT else 1]
    return [Stream(file.stem, frames_of(read_audio(file, rate=RATE)), []) for file in files]


def recordings_of(corpus):
    return [
        (read_audio(r.path, rate=RATE), [Event(s.onset, s.offset, s.label) for s in r.spans])
        for r in corpus.recordings
    ]


def everyday(groups):
    """Five examples a class. The classes are drawn at random from those with ten clips to spare."""
    rng, by_class = np.random.default_rng(int(DEVELOPMENT)), {}
    for span in read_source(DATA / "everyday").spans:
        by_class.setdefault(span.label, []).append(span)
    for label, spans in by_class.items():
        half, three_quarters = len(spans) // 2, len(spans) * 3 // 4
        part = spans[half:three_quarters] if DEVELOPMENT else spans[three_quarters:]
        by_class[label] = [part[n] for n in rng.permutation(len(part))]
    usable = [label for label, spans in by_class.items() if len(spans) >= 10 and label != "Speech"]
    drawn = rng.permutation(usable).tolist()
    for group in groups:
        labels = drawn[group]
        tested = [span for label in labels for span in by_class[label][5:]]
        yield Trial(
            [s for label in labels for s in by_class[label][:5]], [in_a_stream(tested, rng)]
        )


def telephone():
    """The first draw of five everyday sounds, with its examples saved at 8 kHz."""
    trial, spans = next(TASKS["five"]()), []
    for number, span in enumerate(trial.train):
        samples = read_audio(span.path, rate=8_000)
        soundfile.write(path := OUT.resolve() / f"telephone{number}.wav", samples, 8_000, "FLOAT")
        spans.append(replace(span, name=path.name, path=path))
    yield trial._replace(train=spans)


def kitchen():
    """The twenty classes in five draws of four, each with ten clips, tested on other sources."""
    rng, known = np.random.default_rng(int(DEVELOPMENT)), read_source(DATA / "cooking/train.tsv")
    clips = [span for span in known.spans if span.label != "others"]
    groups = {span.group for span in clips}
    unheard = [span for span in read_source(DATA / "kitchen20").spans if span.group not in groups]
    for labels in np.split(rng.permutation(sorted({span.label for span in clips})), 5):
        order = {group: rng.random() for group in sorted(groups)}
        ranked = sorted(clips, key=lambda span: order[span.group])
        train = [s for label in labels for s in [s for s in ranked if s.label == label][:10]]
        used = {span.group for span in train}
        pool = clips if DEVELOPMENT else unheard
        yield Trial(
            train,
            [in_a_stream([s for s in pool if s.label in labels and s.group not in used], rng)],
        )


def cooking():
    known = read_source(DATA / "cooking/train.tsv")
    if not DEVELOPMENT:
        yield Trial(known.spans, recordings_of(read_source(DATA / "cooking/test")))
        return
    from kcat.corpora.split import hold_out

    held = hold_out(known, 0.25, seed=0)
    if not (mixtures := OUT / "mixtures").exists():
        write_labels(OUT / "held.tsv", known.with_spans(s for s in known.spans if s.name in held))
        make_mixtures(
            OUT / "held.tsv", mixtures, Mixing(150, RATE, 2, 4, -26, 6, 20), count=12, seed=0
        )
    yield Trial(
        [s for s in known.spans if s.name not in held], recordings_of(read_source(mixtures))
    )


def birdsong():
    known, tested = (read_source(DATA / "birdsong" / part) for part in ("train", "test"))
    if DEVELOPMENT:
        held = {recording.name for recording in known.recordings[::4]}
        tested = known.with_spans(span for span in known.spans if span.name in held)
        known = known.with_spans(span for span in known.spans if span.name not in held)
    yield Trial(known.spans, recordings_of(tested))


TASKS = {
    "one": lambda: everyday([slice(at, at + 1) for at in range(0, 18, 3)]),
    "five": lambda: everyday([slice(8, 13), slice(13, 18)]),
    "ten": lambda: everyday([slice(10)]),
    "telephone": telephone,
    "kitchen": kitchen,
    "cooking": cooking,
    "birdsong": birdsong,
}


def model_for(spans, path):
    if not path.exists():
        corpus = Corpus(tuple(spans), timed=any(span.times for span in spans))
        write_labels(table := path.with_suffix(".tsv"), corpus)
        trained = Training.of(options.system).run(table)[1]
        save_model(path, trained.model)
        forecasts = [
            f"{label}\t{f.found}\t{f.false_alarms}\n" for label, f in trained.streams.items()
        ]
        path.with_suffix(".txt").write_text("".join(forecasts))
    rows = [line.split("\t") for line in path.with_suffix(".txt").read_text().splitlines()]
    shares = {label: float(found) for label, found, _ in rows}
    return load_model(path).load_encoder(), shares, sum(float(alarms) for *_, alarms in rows)


def decode(model, streams):
    """For each sensitivity, the events in each stream. It only sets the least confidence."""
    decoder = Decoder(model, Decoding(SENSITIVITIES[-1]))

    def events(stream):
        search = Search(decoder)
        return search.push(stream.frames) + search.flush(len(stream.frames) * FRONT_END.period)

    found = jobs.run(events, streams, "Decoding")
    floors = {s: model.min_confidences(Decoding(s)) for s in SENSITIVITIES}
    return {
        s: [[e for e in events if e.confidence >= floor[e.label]] for events in found]
        for s, floor in floors.items()
    }


def false_alarms(streams, found, label):
    """In each stream that is not of this sound. A long one counts again every 10 s."""
    return {
        stream.name: (
            sum(math.ceil((e.offset - e.onset) / 10) for e in events if e.label == label),
            len(stream.frames) * FRONT_END.period / 3600,
        )
        for stream, events in zip(streams, found, strict=True)
        if stream.name not in SAME_SOUND.get(label, "").split()
    }


def delays(model, samples, truth):
    """From each found sound's start to its announcement, in blocks of 50 ms; and its length."""
    listener, starts = Recogniser(model).listen(RATE), {}
    for block in np.split(samples.astype(np.float32), range(0, len(samples), RATE // 20)):
        listener.push(block)
        for change in listener.changes:
            starts.setdefault((change.label, change.onset), listener.time)
    for sound in truth:
        times = [
            time
            for (label, onset), time in starts.items()
            if label == sound.label
            and sound.onset - 1 < onset < sound.offset
            and time > sound.onset
        ]
        if times:
            yield min(times) - sound.onset, sound.offset - sound.onset


def measure(trial, path, totals):
    model, forecasts, alarms = model_for(trial.train, path)
    totals["forecast"] += sum(forecasts.values())
    totals["forecast alarms"] += alarms
    totals["classes"] += len(forecasts)
    notes = {label: [f"forecast {found:.0%}"] for label, found in forecasts.items()}
    for folder in UNKNOWN:
        streams = unknown(folder)
        for sensitivity, found in decode(model, streams).items():
            for label in forecasts:
                counts = false_alarms(streams, found, label)
                parts = {folder: counts.values(), f"{folder}, set aside": [*counts.values()][1::2]}
                for name, part in parts.items():
                    totals[name, sensitivity] += np.sum([*part], axis=0)
                if sensitivity == 0.5:
                    notes[label] += [
                        f"{name} {count}" for name, (count, _) in counts.items() if count
                    ]
                    rate = np.divide(*np.sum([*counts.values()], axis=0))
                    totals[folder, "worst"] = max(totals[folder, "worst"], rate)
    for rate in RATE, 16_000, 8_000:
        streams = [Stream("", frames_of(samples, rate), truth) for samples, truth in trial.tests]
        truths = [stream.truth for stream in streams]
        for sensitivity, found in decode(model, streams).items():
            for label in forecasts:
                pairs = list(zip(truths, found, strict=True))
                hits = [
                    any(overlaps(t, e) for e in events)
                    for truth, events in pairs
                    for t in truth
                    if t.label == label
                ]
                wrong = sum(
                    not any(overlaps(t, e) for t in truth)
                    for truth, events in pairs
                    for e in events
                    if e.label == label
                )
                totals["found", rate, sensitivity] += np.array(
                    [np.mean(hits), 1] if hits else [0, 0]
                )
                totals["wrong", rate, sensitivity] += np.array([wrong, len(hits)])
                if (rate, sensitivity) == (RATE, 0.5):
                    notes[label].insert(0, f"found {sum(hits)}/{len(hits)}, wrong {wrong}")
            short = np.median([t.offset - t.onset for t in truths[0]]) < 0.2
            matching = {"collar": 0.02, "onset_only": True} if short else {}
            counts = count_recordings(truths, found, **matching)[0]
            totals["foverlap", rate, sensitivity] += np.array([counts.foverlap, 1])
            totals["f1", rate, sensitivity] += np.array([counts.event_f1, 1])
    for label in notes if options.classes else ():
        print(f"  {label}: {', '.join(notes[label])}")
    waits = jobs.run(lambda test: list(delays(model, *test)), trial.tests, "Listening")
    return [pair for of_test in waits for pair in of_test]


def main():
    jobs.use(None)
    OUT.mkdir(parents=True, exist_ok=True)
    for task in options.tasks or TASKS:
        totals, waits = Counter(), []
        for number, trial in enumerate(TASKS[task]()):
            waits += measure(trial, OUT / f"{options.system}-{task}-{number}.h5", totals)

        def ratio(*key, totals=totals):
            return np.divide(*totals[key]) if key in totals else np.nan

        brief = [wait for wait, length in waits if length < 1]
        print(
            f"\n{task}: forecast {totals['forecast'] / totals['classes']:.1%} found and "
            f"{totals['forecast alarms'] / totals['classes']:.1f} false alarms; the worst "
            f"class raises {totals['unknown', 'worst']:.1f} an hour on unknown/\n"
            f"Median delay: {np.median([wait for wait, _ in waits]):.2f} s of {len(waits)} sounds; "
            f"{np.median(brief or [np.nan]):.2f} s of the {len(brief)} under a second\n\n"
            "| sensitivity | unknown/ | its files set aside | esc50/ | found | at 16 kHz | at 8 | "
            "wrong in ten clips | FOVERLAP | event F1 |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|"
        )
        for s in SENSITIVITIES:
            alarms = (ratio(name, s) for name in ("unknown", "unknown, set aside", "esc50"))
            found = (100 * ratio("found", rate, s) for rate in (RATE, 16_000, 8_000))
            wrong = 10 * max(ratio("wrong", rate, s) for rate in (RATE, 16_000))
            scores = (100 * ratio(name, RATE, s) for name in ("foverlap", "f1"))
            print(
                f"| {s} | "
                + " | ".join(f"{x:.1f}" for x in (*alarms, *found, wrong, *scores))
                + " |",
                flush=True,
            )


main()
