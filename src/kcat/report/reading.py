"""Reading a reference and hypotheses so that they name classes and recordings alike."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from kcat.core.corpus import Corpus, relabelled
from kcat.core.dictionary import Dictionary
from kcat.core.errors import KcatError
from kcat.core.names import MICROPHONE, STANDARD_INPUT, respellings
from kcat.io.labels import read_listing
from kcat.io.labels.beside import stem_of
from kcat.io.source import read_source
from kcat.io.tables import dictionary_in, read_dictionary

log = logging.getLogger(__name__)


def read_alike(
    reference: Path, hypotheses: Sequence[Path], dictionary: Path | None, *, events: bool = False
) -> tuple[Corpus, list[Corpus]]:
    """The reference, and each hypothesis in its terms, with variants called by their classes.

    With `events`, an empty file is a list with no header, of no event.
    """
    merging = read_dictionary(dictionary) if dictionary else None
    truth = read_source(reference)
    if truth.is_recognised:
        log.warning(
            "%s: the reference is a recogniser's results; true labels come first", reference
        )
    found = [
        Corpus((), str(path), timed=True)
        if events and path.is_file() and not path.stat().st_size
        else _named_as(truth, read_source(path, purpose="results"), path)
        for path in hypotheses
    ]
    if merging := merging or _implied_dictionary(reference, truth, found):
        truth, found = merging.merge(truth), list(map(merging.merge, found))
    return truth, [_spelled_as(truth, corpus) for corpus in found]


def _implied_dictionary(reference: Path, truth: Corpus, found: list[Corpus]) -> Dictionary | None:
    """The reference folder's dictionary, if a hypothesis names a class that only it explains."""
    labels = {label for corpus in found for label in corpus.labels} - set(truth.labels)
    if labels and (path := dictionary_in(reference)):
        dictionary = read_dictionary(path)
        if not labels.isdisjoint(dictionary.classes):
            log.info("using the dictionary %s", path)
            return dictionary
    return None


def _spelled_as(truth: Corpus, found: Corpus) -> Corpus:
    if not (changed := respellings(found.labels, truth.labels)):
        return found
    for label, name in changed.items():
        log.warning("%s: '%s' is read as the reference's '%s'", found.origin, label, name)
    return found.with_spans(relabelled(found.spans, changed))


def _named_as(truth: Corpus, found: Corpus, path: Path) -> Corpus:
    """The hypothesis under the reference's names, where more than names shows which is which."""
    names = _by_file(truth, found, str)
    if not {r.name for r in found.recordings} <= {r.name for r in truth.recordings}:
        names = names or _by_file(truth, found, os.path.realpath) or _sole(truth, found, path)
    if all(old == new for old, new in names.items()):
        return found
    return found.with_spans(replace(span, name=names[span.name]) for span in found.spans)


def _by_file(truth: Corpus, found: Corpus, spell: Callable[[Path], str]) -> dict[str, str]:
    """Each name in the reference, if all the hypothesis's paths lead to different files of it."""
    known = {spell(recording.path): recording.name for recording in truth.recordings}
    names = {r.name: known.get(spell(r.path), "") for r in found.recordings}
    distinct = len(known) == len(truth.recordings) and len(set(names.values())) == len(names)
    return names if distinct and all(names.values()) else {}


def _sole(truth: Corpus, found: Corpus, path: Path) -> dict[str, str]:
    """Live results, and a track with no audio beside it, are of the reference's one recording."""
    if len(found.recordings) != 1 or found.spans[0].path.exists():
        return {}
    name = found.spans[0].name
    live = name in (STANDARD_INPUT, MICROPHONE)
    if len(truth.recordings) == 1:
        track = path.is_file() and stem_of(path.name) and read_listing(path).names is None
        return {name: truth.spans[0].name} if live or track else {}
    if live:
        raise KcatError(
            f"{path}: these live results do not say which recording of {truth.origin} they are "
            f"of; put its name in place of '{name}', as `kcat listen --filename NAME` does"
        )
    return {}
