"""Models and transforms on disk."""

from pathlib import Path

from kcat.features.transform import Transform
from kcat.io import hdf5
from kcat.model.base import Model
from kcat.model.hmm import HmmModel
from kcat.model.knn import KnnModel

MODELS: dict[str, type[Model]] = {"hmm": HmmModel, "knn": KnnModel}
"""By the `kind` that their files state."""
TRANSFORM = "transform"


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
