"""kcat inside another program: train or load a model, and run it on arrays of samples."""

from collections.abc import Iterable
from io import IOBase
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from kcat.core.corpus import Event
from kcat.core.errors import KcatError
from kcat.core.options import as_path, pop_fields, require_switches, require_whole
from kcat.core.stream import Chain, through
from kcat.data.arrays import Clip
from kcat.decode.clips import Classifier, Ranking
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
    source: File | Iterable[Clip | tuple[Any, ...]],
    system: str = DEFAULT,
    *,
    dictionary: File | None = None,
    held_out: File | None = None,
    force: bool = False,
    skip_bad: bool = False,
    jobs: int | None = None,
    **options: Any,
) -> "Recogniser":
    """Learn a model, as `kcat train` does.

    `source` is what that command takes, or else `Clip`s. `options` are the command's, such as
    `seed=1`, `gaussians=8` or `rate=16000`. `jobs` counts processes; by default all cores.
    `force` lets `held_out` overwrite a file that is not kcat's unchanged results.
    """
    import scipy.linalg  # noqa: F401 (it has a BLAS of its own, which is limited only once loaded)
    from threadpoolctl import threadpool_limits

    from kcat.jobs import using
    from kcat.report.training import summary_of
    from kcat.workflows.training import Training

    require_whole("jobs", jobs, 1)
    require_switches(force=force)
    classes, results = _path("dictionary", dictionary), _path("held_out", held_out)
    given: Path | Iterable[Any]
    if isinstance(source, Iterable) and not isinstance(source, str | bytes | IOBase):
        given = source
    else:
        given = as_path("source", source)
    inputs = [path for path in (given, classes) if isinstance(path, Path)]
    guard = guarded([(results, "results")] if results else [], inputs=inputs, force=force)
    # One BLAS thread in each job, as in the command, so that both give the same model.
    with guard, using(jobs), threadpool_limits(1):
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
        audio, rate, front_end = as_samples(samples), as_rate(rate), self.model.front_end
        if not len(audio):
            raise KcatError("there are no samples to classify")
        self.model.require_rate(rate)
        frames = Chain(to_front_end(rate, front_end), catalogue.stream(front_end))
        classifier = Classifier(self.model, best=len(self.classes), reject=reject)
        blocks, duration = through(frames, blocks_of(audio)), len(audio) / rate
        return classifier.classify(blocks, [(0.0, duration + 1)], duration)[0]

    def detect(self, samples: ArrayLike, rate: int, **options: Any) -> list[Event]:
        """The events in a whole recording, by onset. The options are those of `listen`."""
        listener = self.listen(rate, **options)
        return by_onset(listener.push(samples) + listener.flush())

    def listen(self, rate: int, **options: Any) -> Listener:
        """Start on an endless stream. The options are the fields of `Decoding` and `Rules`."""
        rules = Rules(**{k: v for k, v in pop_fields(options, Rules).items() if v is not None})
        return Listener(Decoder(self.model, decoding_from(**options)), rate, rules)


def _path(name: str, file: File | None) -> Path | None:
    return None if file is None else as_path(name, file)
