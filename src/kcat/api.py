"""kcat inside another program: train or load a model, and run it on arrays of samples."""

from collections.abc import Iterable, Sequence
from io import IOBase
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from kcat.core.arrays import Floats
from kcat.core.corpus import Event
from kcat.core.errors import KcatError
from kcat.core.options import as_path, pop_fields, require_switches, require_whole
from kcat.core.stream import Chain, through
from kcat.data.arrays import Clip
from kcat.decode.clips import Classifier, Ranking
from kcat.decode.embedding import embed_spans, windows_in
from kcat.decode.events import Decoder, by_onset
from kcat.decode.listener import Listener, Onset
from kcat.decode.options import decoding_from
from kcat.decode.rules import Change, Rules
from kcat.features import catalogue
from kcat.io.outputs import guarded
from kcat.io.samples import as_rate, as_samples, blocks_of, to_front_end
from kcat.systems.base import Model
from kcat.systems.registry import DEFAULT, load_model, save_model

__all__ = [
    "Change",
    "Clip",
    "Event",
    "KcatError",
    "Listener",
    "Onset",
    "Recogniser",
    "load",
    "train",
]

File: TypeAlias = str | PathLike[str]


def train(
    source: File | Sequence[File] | Iterable[Clip | tuple[Any, ...]],
    system: str = DEFAULT,
    *,
    dictionary: File | None = None,
    audio: File | None = None,
    held_out: File | None = None,
    force: bool = False,
    skip_bad: bool = False,
    jobs: int | None = None,
    **options: Any,
) -> "Recogniser":
    """Learn a model, as `kcat train` does.

    `source` is one of that command's sources, a list of them, or else `Clip`s. `audio` is the
    folder in which label files find their audio. The other `options` are the command's, such as
    `seed=1`, `gaussians=8` or `rate=16000`. `jobs` counts processes; by default all cores.
    `force` lets `held_out` overwrite a file that is not kcat's unchanged results.
    """
    import scipy.linalg  # noqa: F401 (it has a BLAS of its own, which is limited only once loaded)
    from threadpoolctl import threadpool_limits

    from kcat.io.locate import audio_in
    from kcat.jobs import using
    from kcat.report.training import summary_of
    from kcat.workflows.training import Source, Training, paths_in

    require_whole("jobs", jobs, 1)
    require_switches(force=force)
    classes, results = _path("dictionary", dictionary), _path("held_out", held_out)
    given: Source
    if isinstance(source, list | tuple) and all(isinstance(s, str | PathLike) for s in source):
        given = [as_path("source", path) for path in source]
    elif isinstance(source, Iterable) and not isinstance(source, str | bytes | IOBase):
        given = source
    else:
        given = as_path("source", source)
    inputs = [*paths_in(given), *filter(None, [classes])]
    guard = guarded([(results, "results")] if results else [], inputs=inputs, force=force)
    # One BLAS thread in each job, as in the command, so that both give the same model.
    with audio_in(_path("audio", audio)), guard, using(jobs), threadpool_limits(1):
        training = Training.of(system, classes, skip_bad=skip_bad, **options)  # a GPU takes one job
        examples, trained = training.run(given, held_out=results)
    return Recogniser(trained.model, summary_of(examples, trained))


def load(path: File, *, encoder: str | None = None, device: str | None = None) -> "Recogniser":
    """Open a model file. For the pretrained system, `encoder` and `device` are as in `train`."""
    return Recogniser(load_model(as_path("path", path)).load_encoder(encoder, device))


class Recogniser:
    """A model that takes arrays.

    Samples have shape (samples,) or (samples, channels), at a `rate` in Hz. They are floats with
    full scale at 1, or signed integers with full scale at their type's limit.
    """

    def __init__(self, model: Model, summary: str = "") -> None:
        self.model = model
        self.classes: tuple[str, ...] = model.dictionary.classes
        self.summary = summary
        """What `kcat train` prints of how good the model is. It is not saved with the model, and
        is empty for a system that holds out no examples as it trains."""

    def save(self, path: File, *, force: bool = False) -> None:
        """Write the model file. It replaces a model or an empty file, and with `force` any file."""
        require_switches(force=force)
        file = as_path("path", path)
        with guarded([(file, "model")], force=force):
            save_model(file, self.model)

    def classify(self, samples: ArrayLike, rate: int, *, reject: bool = False) -> Ranking:
        """Every class with its confidence, the best first, as `kcat decode` ranks them."""
        require_switches(reject=reject)
        frames, duration = self._frames(samples, rate)
        classifier = Classifier(self.model, best=len(self.classes), reject=reject)
        return classifier.classify(frames, [(0.0, duration + 1)], duration)[0]

    def embed(self, samples: ArrayLike, rate: int, *, window: float | None = None) -> Floats:
        """The audio as a vector, as `kcat embed` gives it; or a row for each `window` seconds."""
        frames, duration = self._frames(samples, rate)
        if window is None:
            return embed_spans(self.model, frames, [(0.0, duration + 1)])[0]
        return np.array(embed_spans(self.model, frames, windows_in(duration, window)))

    def detect(self, samples: ArrayLike, rate: int, **options: Any) -> list[Event]:
        """The events in a whole recording, by onset. The options are those of `listen`."""
        listener = self.listen(rate, **options)
        return by_onset(listener.push(samples) + listener.flush())

    def listen(self, rate: int, **options: Any) -> Listener:
        """Start on an endless stream. The options are the fields of `Decoding` and `Rules`."""
        rules = Rules(**{k: v for k, v in pop_fields(options, Rules).items() if v is not None})
        return Listener(Decoder(self.model, decoding_from(**options)), rate, rules)

    def _frames(self, samples: ArrayLike, rate: int) -> tuple[Iterable[Floats], float]:
        """The front end's frames, and the seconds of audio."""
        audio, rate, front_end = as_samples(samples), as_rate(rate), self.model.front_end
        if not len(audio):
            raise KcatError("there are no samples")
        self.model.require_rate(rate)
        stream = Chain(to_front_end(rate, front_end), catalogue.stream(front_end))
        return through(stream, blocks_of(audio)), len(audio) / rate


def _path(name: str, file: File | None) -> Path | None:
    return None if file is None else as_path(name, file)
