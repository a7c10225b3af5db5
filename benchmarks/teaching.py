"""Partial labels, search, a played review, and tags in place of times: docs/results.md.

Usage: teaching.py DATA OUT [--development] [marked | review | tags]...

With --development, the review is tested on the training parts of the sets, and tags on mixtures of
clips that are held out of cooking/train.tsv.
"""

import argparse
import logging
import os
from collections import defaultdict
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import soundfile
from simulation import RATE, in_a_stream, overlaps

import kcat
from kcat import jobs
from kcat.core.corpus import OTHERS, Corpus, Event, Span
from kcat.corpora.mix import make_mixtures
from kcat.corpora.mixer import Mixing
from kcat.corpora.split import hold_out
from kcat.io.audio import read_audio
from kcat.io.source import read_source
from kcat.io.tables import write_labels
from kcat.metrics.events import count_recordings
from kcat.report.review.decisions import Decisions
from kcat.report.review.order import most_useful_first
from kcat.systems.texture.similarity.search import search

DECISIONS, SENSITIVITY = 50, 0.9
"""The reviewer is shown what the model finds at this sensitivity, so misses can be accepted."""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("out", type=Path)
parser.add_argument("parts", nargs="*")
parser.add_argument("--development", action="store_true")
options = parser.parse_intermixed_args()
DATA, OUT = options.data.resolve(), options.out.resolve()


def table(name, spans):
    write_labels(OUT / name, Corpus(tuple(spans), timed=any(span.times for span in spans)))
    return OUT / name


def events_of(recording, shift=0.0):
    return [Event(s.onset + shift, s.offset + shift, s.label) for s in recording.spans if s.times]


def joined(recordings):
    parts, events, seconds = [], [], 0.0
    for recording in recordings:
        parts.append(read_audio(recording.path, rate=RATE))
        events += events_of(recording, seconds)
        seconds += len(parts[-1]) / RATE
    return np.concatenate(parts), events


def saved(name, samples):
    soundfile.write(OUT / name, samples, RATE, "FLOAT")
    return OUT / name


def rows(path, events):
    return [
        Span(path.name, path, e.label, e.onset, e.offset, confidence=e.confidence) for e in events
    ]


def marked():
    """The first five notes of one class are marked in a whole joined part of birdsong/."""
    for part in ["train"] if options.development else ["train", "test"]:
        samples, notes = joined(read_source(DATA / "birdsong" / part).recordings)
        audio = saved(f"{part}.wav", samples)
        print(f"\n| {part}: class | notes | search finds, % | event F1 |\n|---|--:|--:|--:|")
        for label in sorted({note.label for note in notes}):
            own = [note for note in notes if note.label == label]
            five = table("five.tsv", rows(audio, own[:5]))
            middles = np.array([sum(match.times) / 2 for match in search(five, [audio], len(own))])
            hits = [((note.onset < middles) & (middles < note.offset)).any() for note in own]
            found = [e for e in kcat.train(five).detect(samples, RATE) if e.onset > own[4].offset]
            f1 = count_recordings([own[5:]], [found], collar=0.02, onset_only=True)[0].event_f1
            print(
                f"| {label} | {len(own)} | {100 * np.mean(hits):.0f} | {100 * f1:.0f} |", flush=True
            )


def clip_trials(examples, pools, tests, rng):
    """Five classes at a time. Half of unknown/ joins the audio under review, and half the test."""
    unknown = [read_audio(path, rate=RATE) for path in sorted((DATA / "unknown").iterdir())]
    halves = (unknown[::4], unknown[2::4]) if options.development else (unknown[::2], unknown[1::2])
    labels = rng.permutation(sorted(examples)).tolist()
    for group in (labels[at : at + 5] for at in range(0, len(labels) - 4, 5)):
        streams = [in_a_stream([s for k in group for s in p[k]], rng) for p in (pools, tests)]
        heard = [
            (np.concatenate([x, *half]), e) for (x, e), half in zip(streams, halves, strict=True)
        ]
        yield [span for label in group for span in examples[label]], *heard


def by_class(spans):
    classes = defaultdict(list)
    for span in spans:
        classes[span.label].append(span)
    return classes


def everyday(rng):
    """The first half of each class is in the built-in background, and is not used."""
    examples, pools, tests = {}, {}, {}
    for label, spans in by_class(read_source(DATA / "everyday").spans).items():
        third, last = spans[len(spans) // 2 : len(spans) * 3 // 4], spans[len(spans) * 3 // 4 :]
        if len(third) >= 10 and label != "Speech":
            third = [third[at] for at in rng.permutation(len(third))]
            examples[label], pools[label], tests[label] = third[:5], third[5:], last
            if options.development:
                pools[label], tests[label] = third[5::2], third[6::2]
    return clip_trials(examples, pools, tests, rng)


def kitchen(rng):
    """Examples, review and test have different sources."""
    known = read_source(DATA / "cooking/train.tsv")
    groups = {span.group for span in known.spans}
    tests = [span for span in read_source(DATA / "kitchen20").spans if span.group not in groups]
    clips = [span for span in known.spans if span.label != OTHERS]
    if options.development:
        held = hold_out(known, 0.3, seed=0)
        clips, tests = ([s for s in clips if (s.name in held) == side] for side in (False, True))
    order = {group: rng.random() for group in sorted(groups)}
    ranked = by_class(sorted(clips, key=lambda span: order[span.group]))
    examples = {label: spans[:5] for label, spans in ranked.items()}
    used = {span.group for spans in examples.values() for span in spans}
    return clip_trials(
        examples, by_class(s for s in clips if s.group not in used), by_class(tests), rng
    )


def birdsong(rng):
    """The examples are five notes of each class, cut out of the first bouts."""
    bouts = read_source(DATA / "birdsong/train").recordings
    examples = []
    for label, notes in by_class(span for bout in bouts[:15] for span in bout.spans).items():
        for number, note in enumerate(notes[:5]):
            cut = read_audio(note.path, rate=RATE)[
                round(note.onset * RATE) : round(note.offset * RATE)
            ]
            path = saved(f"{label}-{number}.wav", cut)
            examples.append(Span(path.name, path, label))
    tests = bouts[55:] if options.development else read_source(DATA / "birdsong/test").recordings
    yield examples, joined(bouts[15:55]), joined(tests)


def errors(model, samples, truth):
    """The sounds that are missed, and the events that overlap no sound of their class."""
    found = model.detect(samples, RATE)
    return [
        sum(not any(overlaps(a, b) for b in others) for a in events)
        for events, others in ((truth, found), (found, truth))
    ]


def play_reviewer(detections, truth, path):
    """A detection gets the class that overlaps it most, or else `others`.

    Where less than half of it is that sound, its borders are dragged in to the sound's.
    """
    path.unlink(missing_ok=True)
    decisions = Decisions(path)
    for span in most_useful_first(detections)[:DECISIONS]:
        shared = [(max(e.onset, span.onset), min(e.offset, span.offset), e) for e in truth]
        onset, offset, sound = max(shared, key=lambda part: part[1] - part[0])
        if offset <= onset:
            decisions.decide(span, OTHERS)
        elif 2 * (offset - onset) < span.offset - span.onset:
            decisions.decide(span, sound.label, (sound.onset, sound.offset))
        else:
            decisions.decide(span, sound.label)
    return path


def review():
    print(
        "\n| | sounds | missed, false alarms | after the review | errors left |\n"
        + "|---" * 5
        + "|"
    )
    for task in everyday, kitchen, birdsong:
        total, sounds = np.zeros(4, int), 0
        for examples, (pool, truth), test in task(np.random.default_rng(int(options.development))):
            first = kcat.train(source := table("examples.tsv", examples))
            shown = rows(saved("pool.wav", pool), first.detect(pool, RATE, sensitivity=SENSITIVITY))
            second = kcat.train([source, play_reviewer(shown, truth, OUT / "corrections.tsv")])
            total += [*errors(first, *test), *errors(second, *test)]
            sounds += len(test[1])
        before, after = (", ".join(map(str, pair)) for pair in total.reshape(2, 2))
        left = total[2:].sum() / total[:2].sum()
        print(f"| {task.__name__} | {sounds} | {before} | {after} | {left:.0%} |", flush=True)


def tags():
    """400 simulated mixtures of 10 s, with their times and with only their classes."""
    known, tests = read_source(DATA / "cooking/train.tsv"), DATA / "cooking/test"
    held = hold_out(known, 0.25, seed=0) if options.development else set()
    clips = table("clips.tsv", [span for span in known.spans if span.name not in held])
    make_mixtures(clips, OUT / "mixtures", Mixing(10, RATE, 2, 4, -26, 6, 20), count=400, seed=0)
    if held:
        clips, tests = table("held.tsv", [s for s in known.spans if s.name in held]), OUT / "tests"
        make_mixtures(clips, tests, Mixing(150, RATE, 2, 4, -26, 6, 20), count=12, seed=0)
    timed, tested = read_source(OUT / "mixtures"), read_source(tests).recordings
    weak = {Span(span.name, span.path, span.label or OTHERS) for span in timed.spans}
    print("\n| labels | FOVERLAP | event F1 |\n|---|--:|--:|")
    for name, source in ("timed", OUT / "mixtures"), ("tags", table("tags.tsv", weak)):
        model = kcat.train(source)
        found = [model.detect(read_audio(r.path, rate=RATE), RATE) for r in tested]
        counts = count_recordings(list(map(events_of, tested)), found)[0]
        print(f"| {name} | {100 * counts.foverlap:.1f} | {100 * counts.event_f1:.1f} |", flush=True)


logging.disable(logging.WARNING)
jobs.use(None)
OUT.mkdir(parents=True, exist_ok=True)
PARTS = {part.__name__: part for part in (marked, review, tags)}
for name in options.parts or PARTS:
    PARTS[name]()
