"""A model trained on cooking/train.tsv under other microphones, on strangers and in quiet.

Usage: … DATA MODEL. The clips are those of Kitchen20 whose sources that table lacks.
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
data, model = Path(sys.argv[1]), kcat.load(sys.argv[2])
rng = np.random.default_rng(0)


def tilted(samples, decibels):
    """By so much an octave, about 1 kHz."""
    hertz = np.fft.rfftfreq(len(samples), 1 / RATE).clip(20)
    return np.fft.irfft(np.fft.rfft(samples) * (hertz / 1000) ** (decibels / 6.02), len(samples))


def microphones():
    trained = {span.group for span in read_source(data / "cooking/train.tsv").spans}
    spans = [s for s in read_source(data / "kitchen20").spans if s.group not in trained]
    clips, truth = [read_audio(s.path, rate=RATE) for s in spans], [s.label for s in spans]
    rooms = [read_audio(path, rate=RATE) for path in sorted((data / "rooms").iterdir())]
    changes = {
        "none": lambda x, at: (x, RATE),
        "gain −20 dB": lambda x, at: (x / 10, RATE),
        "gain −20 dB, then 16 bits": lambda x, at: (np.round(x * 3276.8) / 32768, RATE),
        "gain +20 dB": lambda x, at: (x * 10, RATE),
        "tilt +2 dB an octave": lambda x, at: (tilted(x, 2), RATE),
        "tilt −2 dB an octave": lambda x, at: (tilted(x, -2), RATE),
        "a measured room": lambda x, at: (fftconvolve(x, rooms[at % len(rooms)])[: len(x)], RATE),
        "16 kHz": lambda x, at: (soxr.resample(x, RATE, 16_000), 16_000),
    }
    print(f"| change ({len(clips)} clips) | accuracy | decisions changed |\n|---|---:|---:|")
    plain = None
    for name, change in changes.items():
        found = [model.classify(*change(clip, at))[0] for at, clip in enumerate(clips)]
        labels = np.array([label for label, _ in found])
        plain = plain or (labels, np.mean([confidence for _, confidence in found]))
        print(f"| {name} | {np.mean(labels == truth):.1%} | {np.mean(labels != plain[0]):.1%} |")
    print(f"\nMean confidence with no change: {plain[1]:.1%}")

    strangers = (read_audio(s.path, rate=RATE) for s in read_source(data / "esc10.tsv").spans)
    for name, sounds in ("ESC-10 clips", strangers), ("kitchen clips", clips):
        answers = [model.classify(x, RATE, reject=True)[0][0] for x in sounds]
        print(f"--reject answers others for {answers.count('others') / len(answers):.1%} of {name}")


def mixtures():
    found, recordings = {}, read_source(data / "cooking/test").recordings
    for recording in recordings:
        samples = read_audio(recording.path, rate=RATE)
        for name, changed, rate in [
            ("gain −20 dB", samples / 10, RATE),
            ("gain +20 dB", samples * 10, RATE),
            ("16 kHz", soxr.resample(samples, RATE, 16_000), 16_000),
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
            delays += [min(times) - span.onset] if times else []
        # The background alone: what lies at least half a second from every event.
        free = np.ones(len(samples), bool)
        for span in recording.spans:
            free[max(0, round((span.onset - 0.5) * RATE)) : round((span.offset + 0.5) * RATE)] = 0
        quiet += free.sum() / RATE
        alarms += len(model.detect(samples[free], RATE))
    print(f"\nA start is announced after {np.median(delays):.2f} s (median of {len(delays)})")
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


microphones()
mixtures()
streams()
