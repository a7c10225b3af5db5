"""A model trained on cooking/train.tsv in other rooms, on strangers, in quiet, and its delay.

Usage: … DATA MODEL. The clips are those of Kitchen20 whose sources that table lacks. Every other
file of responses/ and unknown/ is used, as settings were chosen with the rest.
"""

import sys
from pathlib import Path

import numpy as np
import soxr
from scipy.signal import fftconvolve

import kcat
from kcat.io.audio import read_audio
from kcat.io.source import read_source
from kcat.metrics.events import count_recordings

RATE = 44_100
IMPACTS = "book", "chopping", "cupboard", "cutlery", "drawer", "plates"
data, model = Path(sys.argv[1]), kcat.load(sys.argv[2])
rng = np.random.default_rng(0)


def tilted(samples, decibels):
    """By so much an octave, about 1 kHz."""
    hertz = np.fft.rfftfreq(len(samples), 1 / RATE).clip(20)
    return np.fft.irfft(np.fft.rfft(samples) * (hertz / 1000) ** (decibels / 6.02), len(samples))


def set_aside(folder):
    return [read_audio(path, rate=RATE) for path in sorted((data / folder).iterdir())[1::2]]


def through(responses):
    return lambda x, at: (fftconvolve(x, responses[at % len(responses)])[: len(x)], RATE)


def clips():
    trained = {span.group for span in read_source(data / "cooking/train.tsv").spans}
    spans = [s for s in read_source(data / "kitchen20").spans if s.group not in trained]
    sounds, truth = [read_audio(s.path, rate=RATE) for s in spans], [s.label for s in spans]
    changes = {
        "none": lambda x, at: (x, RATE),
        "gain −20 dB": lambda x, at: (x / 10, RATE),
        "gain −20 dB, then 16 bits": lambda x, at: (np.round(x * 3276.8) / 32768, RATE),
        "a measured room": through(set_aside("responses/rooms")),
        "a measured microphone": through(set_aside("responses/microphones")),
        "16 kHz": lambda x, at: (soxr.resample(x, RATE, 16_000), 16_000),
        "8 kHz": lambda x, at: (soxr.resample(x, RATE, 8_000), 8_000),
        "8 kHz, saved at 44.1": lambda x, at: (
            soxr.resample(soxr.resample(x, RATE, 8_000), 8_000, RATE),
            RATE,
        ),
    }
    print(f"| change ({len(sounds)} clips) | accuracy | mean confidence |\n|---|---:|---:|")
    for name, change in changes.items():
        found = (model.classify(*change(sound, at))[0] for at, sound in enumerate(sounds))
        labels, confidences = map(np.array, zip(*found, strict=True))
        print(f"| {name} | {np.mean(labels == truth):.1%} | {confidences.mean():.1%} |")

    length = 5 * RATE
    cuts = [
        samples[at : at + length]
        for samples in set_aside("unknown")
        for at in range(0, len(samples) - length + 1, length)
    ]
    strange, known = (
        np.array([model.classify(samples, RATE, reject=True)[0][0] for samples in part])
        for part in (cuts, sounds)
    )
    print(
        f"\n--reject turns away {np.mean(strange == 'others'):.1%} of {len(cuts)} cuts of unknown/ "
        f"and {np.mean(known == 'others'):.1%} of the clips; {np.mean(known == truth):.1%} right"
    )


def mixtures():
    found, recordings = {}, read_source(data / "cooking/test").recordings
    for recording in recordings:
        samples = read_audio(recording.path, rate=RATE)
        for name, changed, rate in [
            ("gain −20 dB", samples / 10, RATE),
            ("8 kHz", soxr.resample(samples, RATE, 8_000), 8_000),
        ]:
            found.setdefault(name, []).append(model.detect(changed, rate))
    truth = [[kcat.Event(s.onset, s.offset, s.label) for s in r.spans] for r in recordings]
    for name, events in found.items():
        print(f"FOVERLAP with {name}: {count_recordings(truth, events)[0].foverlap:.1%}")


def streams():
    delays, alarms, quiet = [], 0, 0.0
    for recording in read_source(data / "cooking/test").recordings:
        samples, listener = read_audio(recording.path, rate=RATE), model.listen(RATE)
        announced = {}
        for start in range(0, len(samples), RATE // 20):
            ended = listener.push(samples[start : start + RATE // 20])
            for event in ended + listener.sounding:
                announced.setdefault((event.label, event.onset), listener.time)
        for span in recording.spans:
            times = [
                time
                for (label, onset), time in announced.items()
                if label == span.label and span.onset - 1 < onset < span.offset
            ]
            delays += [(min(times) - span.onset, span.label in IMPACTS)] if times else []
        # The background alone: what lies at least half a second from every event.
        free = np.ones(len(samples), bool)
        for span in recording.spans:
            free[max(0, round((span.onset - 0.5) * RATE)) : round((span.offset + 0.5) * RATE)] = 0
        quiet += free.sum() / RATE
        alarms += len(model.detect(samples[free], RATE))
    impacts = [delay for delay, impact in delays if impact]
    for name, part in ("A sound", [delay for delay, _ in delays]), ("An impact", impacts):
        print(f"{name} is announced after {np.median(part):.2f} s (median of {len(part)})")
    print(f"Events in the {quiet:.0f} s of the test mixes' background, joined: {alarms}")

    seconds = np.arange(300 * RATE) / RATE
    white = 3e-4 * rng.standard_normal(len(seconds))
    floors = {
        "digital silence": 0 * white,
        "white noise": white,
        "pink noise": tilted(white, -3),
        "brown noise": tilted(white, -6) / 3,
        "noise and mains hum": white + 1e-3 * np.sin(100 * np.pi * seconds),
    }
    for name, samples in floors.items():
        print(f"Events in 300 s of synthetic {name}: {len(model.detect(samples, RATE))}")


clips()
mixtures()
streams()
