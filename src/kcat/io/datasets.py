"""The top folders of published data sets, each of which stands for the part to train on."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from kcat.core.corpus import Span
from kcat.core.errors import some
from kcat.io.labels import companions, read_listing, try_listing
from kcat.io.labels.listing import Listing

log = logging.getLogger(__name__)

_LAYOUTS: dict[str, tuple[list[str], list[str]]] = {
    "ESC-50": (["meta/esc50.csv"], []),
    "UrbanSound8K": (["metadata/UrbanSound8K.csv"], []),
    "FSD50K": (["FSD50K.ground_truth/dev.csv"], ["FSD50K.ground_truth/eval.csv"]),
    "DESED": (
        ["metadata/train/**/*.tsv", "dcase_synth/metadata/train/**/*.tsv"],
        ["metadata/validation/**/*.tsv", "metadata/eval/**/*.tsv"],
    ),
    "DCASE's few-shot set": (["Training_Set"], ["Validation_Set", "Evaluation_Set"]),
}
"""For each set, patterns for what it trains on, and for what it evaluates on."""


@dataclass(frozen=True)
class DataSet:
    name: str
    training: Sequence[Path]
    """Tables, or one folder."""
    evaluation: Sequence[Path]

    @classmethod
    def at(cls, top: Path) -> "DataSet | None":
        for name, (training, evaluation) in _LAYOUTS.items():
            if found := _matching(top, training):
                return cls(name, found, _matching(top, evaluation))
        if len(folds := companions.fold_lists(top, "train")) == 1:
            tests = companions.fold_lists(top, "evaluate")
            return cls("a TAU scene set", list(folds.values()), list(tests.values()))
        return None

    def announce(self, top: Path) -> None:
        used = f"{top}: laid out as {self.name}, so using {some(map(str, self.training))}"
        left = some(map(str, self.evaluation))
        log.info("%s", f"{used}. Left for evaluation: {left}" if left else used)

    def of_downloads(self, spans: Sequence[Span]) -> list[Span]:
        """The spans, less those of YouTube clips that are gone or that the set evaluates on."""
        clips = {span.path for span in spans if companions.YOUTUBE_CLIP.fullmatch(span.path.name)}
        if not clips:
            return list(spans)
        tables = filter(Path.is_file, self.evaluation)
        held = {name for table in tables for name in read_listing(table).names or ()}
        leaked = {clip for clip in clips if clip.name in held}
        gone = {clip for clip in clips - leaked if not clip.exists()}
        if len(gone) == len({span.path for span in spans}):  # the labels alone were fetched
            gone = set()
        for left, cause in (leaked, "also in an evaluation table"), (gone, "not downloaded"):
            if left:
                names = some(sorted(clip.name for clip in left))
                log.warning("%s: left out, as %s: %s", self.name, cause, names)
        dropped = leaked | gone
        return [span for span in spans if span.path not in dropped]


def _matching(top: Path, patterns: Iterable[str]) -> list[Path]:
    """What fits the patterns. A wildcard means label tables only, and not lists of durations."""
    return [
        path
        for pattern in patterns
        for path in sorted(top.glob(pattern))
        if "*" not in pattern or _is_label_table(path)
    ]


def _is_label_table(path: Path) -> bool:
    listing = None if path.name.startswith(".") else try_listing(path)
    return isinstance(listing, Listing) and bool(listing.names and listing.labels)
