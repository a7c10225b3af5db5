"""Training any system in one step, through the stages' own functions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from kcat import jobs
from kcat.core.corpus import Span
from kcat.core.dictionary import Dictionary
from kcat.features import catalogue
from kcat.features.pretrained.encoder import DEFAULT, Encoder
from kcat.io import hdf5
from kcat.io.archive import Archive
from kcat.model.base import Model
from kcat.recognize.encoding import start
from kcat.recognize.extract import archived
from kcat.recognize.feed import Feed
from kcat.train.examples import Examples, require_examples
from kcat.train.hmm import train_hmms
from kcat.train.knn import train_knn
from kcat.train.penalty import with_fitted_penalty
from kcat.train.settings import NAMED, Settings, System
from kcat.train.texture.stages import learn_filters, train_texture
from kcat.train.transforms import ESTIMATORS


@dataclass(frozen=True)
class Trainer:
    system: System
    settings: Settings
    known: dict[Any, Any] = field(default_factory=dict)
    """Parts of earlier models, which a later one reuses where its examples are the same."""
    encoder: Encoder | None = None

    @classmethod
    def of(cls, name: str, **options: Any) -> "Trainer":
        system = System.named(name)
        settings = system.settings(**options)
        if system.classifier != "pretrained":
            return cls(system, settings)
        encoder = Encoder.named(settings.encoder or DEFAULT)
        return cls(system, settings, encoder=start(encoder, settings.device))

    @contextmanager
    def features(
        self,
        source: Path,
        options: dict[str, Any],
        dictionary: Dictionary | None = None,
        *,
        beside: Path | None,
        skip_bad: bool,
    ) -> Iterator[Feed]:
        """A source as an archive of this system's features. `options` are the front end's.

        An archive may hold further features, so that one extraction serves many systems. Labels
        that do not fit `dictionary` are refused first, as extraction can take long.
        """
        features = stored = self.system.features
        if hdf5.is_hdf5(source):
            held = Archive(source).front_end
            options = vars(held) | options
            del options["features"]
            stored = held.features if catalogue.holds(held, features) else features
        feed = Feed.open([source], catalogue.front_end(stored, **options), skip_bad=skip_bad)
        feed.front_end = replace(feed.front_end, features=features)
        require_examples(feed.corpus, dictionary or Dictionary.identity(feed.listed))
        with archived(feed, beside) as narrowed:
            yield replace(narrowed, listed=feed.listed)

    def train(
        self, examples: Examples, *, continuous: bool = True
    ) -> tuple[Model, list[Span] | None]:
        """The model and, if the system finds that out, its guess at each example unheard.

        Without `continuous`, what only a stream needs may be left out.
        """
        system, settings = self.system, self.settings
        if system.classifier in NAMED:
            filters = learn_filters(
                examples, settings.seed, continuous=continuous, encoder=self.encoder
            )
            return train_texture(examples, filters, settings.seed)
        examples.require_solo()
        if system.transform:
            estimate = partial(ESTIMATORS[system.transform], examples, system.context, settings)
            examples = examples.through(jobs.once(estimate))
        if system.classifier == "knn":
            return train_knn(examples, system.name, settings, self.known), None
        model = train_hmms(examples, system.classifier, settings, self.known)
        return with_fitted_penalty(model, examples, settings.seed) if continuous else model, None
