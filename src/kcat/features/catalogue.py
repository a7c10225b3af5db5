"""Every feature by name, and the stream that computes any combination of them.

A combination joins names with `+`, and a name may take prefixes: `bands+delta-bands+var-zcr`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.errors import unknown
from kcat.core.frontend import FrontEnd
from kcat.core.stream import Chain, Joined, Sliding, Stream, Windowed
from kcat.features import dynamics, lpc, mel, scene
from kcat.features.spectrum import Frames

_KRAFT: dict[str, Any] = {}
_PELTONEN = {"rate": 48_000, "frame": 0.030, "shift": 0.015, "window": "hann", "bands": 40}
_TEXTURE = {"frame": 1024 / 44_100, "window": "hann", "bands": 64}


@dataclass(frozen=True)
class _Feature:
    compute: Callable[[Frames], Floats]
    defaults: dict[str, Any]
    """How the front end differs from the thesis's, where this feature sets it."""
    level: Callable[[Floats, int], Floats] | None = None
    """Recovers each frame's level in dB from its values and the number of bands."""


def _level_of_bands(values: Floats, bands: int) -> Floats:
    return mel.level_of_bands(values)


_FEATURES = {
    "logmel": _Feature(mel.log_mel, _KRAFT, _level_of_bands),
    "cepstra": _Feature(mel.cepstra, _KRAFT, mel.level_of_cepstra),
    "shape": _Feature(mel.shape, _KRAFT),
    "texture": _Feature(mel.texture, _TEXTURE, _level_of_bands),
    "zcr": _Feature(scene.zero_crossings, _PELTONEN),
    "energy": _Feature(scene.energy, _PELTONEN),
    "bands": _Feature(partial(scene.band_ratios, count=10), _PELTONEN),
    "bands4": _Feature(partial(scene.band_ratios, count=4), _PELTONEN),
    "logbands": _Feature(partial(scene.log_band_ratios, count=10), _PELTONEN),
    "centroid": _Feature(scene.centroid, _PELTONEN),
    "bandwidth": _Feature(scene.bandwidth, _PELTONEN),
    "rolloff": _Feature(scene.roll_off, _PELTONEN),
    "flux": _Feature(scene.flux, _PELTONEN),
    "lpc": _Feature(lpc.lpc, _PELTONEN),
    "lpcc": _Feature(lpc.lp_cepstra, _PELTONEN),
    "mfcc": _Feature(lambda frames: mel.cepstra(frames)[:, 1:], _PELTONEN),
}
_PREFIXES: dict[str, tuple[Callable[[Floats, int], Floats], int]] = {
    "delta": (dynamics.delta, 2),
    "var": (dynamics.variance, 8),
    "dev": (dynamics.log_deviation, 50),
    "norm": (dynamics.less_mean, 100),
}
"""Each with the frames that it sees on either side."""
_COMBINATIONS = {
    "base": "cepstra+delta-cepstra+delta-delta-cepstra",
    "combined": "bands+flux+rolloff+centroid+zcr",
    "dynamics": "cepstra+norm-cepstra+dev-cepstra+dev-logmel+dev-delta-cepstra+dev-delta-logmel"
    "+dev-delta-delta-cepstra+dev-dev-cepstra",
}

_Term = tuple[str, ...]
"""Prefixes, then a feature."""


def front_end(features: str, **options: Any) -> FrontEnd:
    """The front end that is usual for some features, but for the options that are not None."""
    features = features.lower()
    given = {name: value for name, value in options.items() if value is not None}
    result = FrontEnd(features, **_defaults(features) | given)
    dimension(result)  # refuses settings that the features cannot work with
    return result


def stream(front_end: FrontEnd, *, batch: int = 1) -> Stream:
    """From mono samples at the front end's rate to frames, which wait until a `batch` is there."""
    return Chain(static_stream(front_end, batch), dynamic_stream(front_end))


def static_stream(front_end: FrontEnd, batch: int = 1) -> Sliding:
    """Its first part: from samples to each of the features that the combination names."""
    names, margin = _names(front_end), overhang(front_end)
    looks_back = int("flux" in names)

    def compute(audio: Floats, wanted: range) -> Floats:
        surplus = min(looks_back, wanted.start)
        frames = Frames(audio, front_end, range(wanted.start - surplus, wanted.stop))
        return np.concatenate([_FEATURES[name].compute(frames) for name in names], axis=1)[surplus:]

    return Joined(
        compute,
        before=margin + 2,
        after=margin,
        step=front_end.hop,
        block=max(8 * margin, 200_000 // front_end.length, 1),
        batch=batch,
    )


def dynamic_stream(front_end: FrontEnd) -> Stream:
    """Its second part, which applies the prefixes."""
    terms = _terms(front_end.features)
    if terms == tuple((name,) for name in _names(front_end)):
        return Chain()
    reach = max(sum(_PREFIXES[prefix][1] for prefix in term[:-1]) for term in terms)
    return Windowed(partial(_moving, front_end=front_end), before=reach, after=reach)


def overhang(front_end: FrontEnd) -> int:
    """The hops by which a frame reaches beyond its own, on either side."""
    return -(-(front_end.length - front_end.hop) // (2 * front_end.hop))


def holds(held: FrontEnd, features: str) -> bool:
    """Whether `derived` can make some features from another combination's frames."""
    return {term[-1:] for term in _terms(features)} <= set(_terms(held.features))


def derived(held: FrontEnd, wanted: FrontEnd) -> Stream:
    """From the frames of a combination to those of features that it `holds`."""
    owners = [term for term in _terms(held.features) for _ in range(_widths(held)[term[-1]])]
    columns = [
        owners.index((name,)) + at for name, width in _widths(wanted).items() for at in range(width)
    ]
    return Chain(Windowed(lambda frames: frames[:, columns]), dynamic_stream(wanted))


def dimension(front_end: FrontEnd) -> int:
    return sum(_widths(front_end)[term[-1]] for term in _terms(front_end.features))


def level_meter(front_end: FrontEnd) -> Callable[[Floats], Floats] | None:
    """A function from frames to their level in dB, if one of the features holds the level."""
    terms, widths = _terms(front_end.features), _widths(front_end)
    for name, feature in _FEATURES.items():
        if (level := feature.level) and (name,) in terms:
            start = sum(widths[term[-1]] for term in terms[: terms.index((name,))])
            columns = slice(start, start + widths[name])
            return lambda frames: level(frames[:, columns], front_end.bands)
    return None


def of_scene_paper(front_end: FrontEnd) -> bool:
    """Whether all the features are those of Peltonen et al."""
    return _defaults(front_end.features) is _PELTONEN


def _defaults(features: str) -> dict[str, Any]:
    """The front end for a combination, whatever its order: texture's, Kraft's, or Peltonen's."""
    wanted = [_FEATURES[term[-1]].defaults for term in _terms(features)]
    return next(defaults for defaults in (_TEXTURE, _KRAFT, _PELTONEN) if defaults in wanted)


@cache
def _terms(features: str) -> tuple[_Term, ...]:
    terms: list[_Term] = []
    for text in features.split("+"):
        *prefixes, name = text.split("-")
        for prefix in prefixes:
            if prefix not in _PREFIXES:
                raise unknown("feature prefix", prefix, _PREFIXES)
        if name in _COMBINATIONS:
            terms += [(*prefixes, *term) for term in _terms(_COMBINATIONS[name])]
        elif name in _FEATURES:
            terms.append((*prefixes, name))
        else:
            raise unknown("feature", name, [*_COMBINATIONS, *_FEATURES])
    return tuple(terms)


def _names(front_end: FrontEnd) -> list[str]:
    return list(dict.fromkeys(term[-1] for term in _terms(front_end.features)))


@cache
def _widths(front_end: FrontEnd) -> dict[str, int]:
    frames = Frames(np.zeros(1, np.float32), front_end)
    return {name: _FEATURES[name].compute(frames).shape[1] for name in _names(front_end)}


def _moving(static: Floats, front_end: FrontEnd) -> Floats:
    widths = _widths(front_end)
    parts = np.split(static, np.cumsum(list(widths.values()))[:-1], axis=1)
    known: dict[_Term, Floats] = {(name,): part for name, part in zip(widths, parts, strict=True)}
    terms = _terms(front_end.features)
    for term in terms:
        for at in reversed(range(len(term) - 1)):
            if term[at:] not in known:
                function, reach = _PREFIXES[term[at]]
                known[term[at:]] = function(known[term[at + 1 :]], reach)
    return np.hstack([known[term] for term in terms])
