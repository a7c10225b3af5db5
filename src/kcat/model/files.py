"""Models, transforms and filters on disk."""

from pathlib import Path

from kcat.features.texture.filters import Filters
from kcat.features.transform import Transform
from kcat.io import hdf5
from kcat.model.base import Model
from kcat.model.hmm import HmmModel
from kcat.model.knn import KnnModel
from kcat.model.texture import TextureModel

MODELS: dict[str, type[Model]] = {"hmm": HmmModel, "knn": KnnModel, "texture": TextureModel}
"""By the `kind` that their files state."""
TRANSFORM, FILTERS = "transform", "filters"


def save_model(path: Path, model: Model) -> None:
    hdf5.save(path, next(kind for kind, cls in MODELS.items() if type(model) is cls), model)


def load_model(path: Path) -> Model:
    return hdf5.load(path, MODELS, "a model")


def load_hmms(path: Path) -> HmmModel:
    return hdf5.load(path, {"hmm": HmmModel}, "the HMMs that kmeans-init makes")


def save_transform(path: Path, transform: Transform) -> None:
    hdf5.save(path, TRANSFORM, transform)


def load_transform(path: Path) -> Transform:
    return hdf5.load(path, {TRANSFORM: Transform}, "a transform from estimate-ica or estimate-lda")


def save_filters(path: Path, filters: Filters) -> None:
    hdf5.save(path, FILTERS, filters)


def load_filters(path: Path) -> Filters:
    return hdf5.load(path, {FILTERS: Filters}, "the filters that learn-filters makes")
