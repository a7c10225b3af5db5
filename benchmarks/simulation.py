"""Real clips in a simulated stream, and how its events are matched."""

import numpy as np

from kcat.core.corpus import Event
from kcat.corpora.signals import at_level, pink_noise
from kcat.io.audio import read_audio
from kcat.segment.activity import active_part

RATE = 44_100


def in_a_stream(spans, rng):
    """Clips 3 s apart, at −26 ± 6 dB of full scale, over pink noise at −56: simulated."""
    parts, truth, at = [], [], 0
    for span in (spans[n] for n in rng.permutation(len(spans))):
        samples = read_audio(span.path, rate=RATE)
        sound = at_level(samples[slice(*active_part(samples, RATE))], rng.uniform(-32, -20))
        parts += [np.zeros(3 * RATE), sound]
        truth.append(Event(at / RATE + 3, (at + len(sound)) / RATE + 3, span.label))
        at += 3 * RATE + len(sound)
    samples = np.concatenate([*parts, np.zeros(3 * RATE)])
    return samples + at_level(pink_noise(rng, len(samples), RATE), -56), truth


def overlaps(first, second):
    return (
        first.label == second.label and first.onset < second.offset and second.onset < first.offset
    )
