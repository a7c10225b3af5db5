"""Finding recordings that hold identical audio, so that no split separates them."""

import hashlib
import logging
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from kcat.core.arrays import Floats
from kcat.core.corpus import Corpus, Recording
from kcat.core.errors import BadAudio, some
from kcat.io.archive import Archive
from kcat.io.audio import probe, read_blocks
from kcat.io.files import native_name

log = logging.getLogger(__name__)

_SAMPLES, _FRAMES = 1024, 4
"""How much of a recording is compared first."""


def group_copied_audio(corpus: Corpus, durations: Mapping[str, float]) -> Corpus:
    """The corpus with one group for files that have the same samples, whatever their tags."""
    return _grouped(corpus, lambda recording: durations[recording.name], _first_sound, _all_samples)


def group_copied_frames(corpus: Corpus, archive: Archive) -> Corpus:
    """The corpus with one group for recordings that have the same frames in an archive."""

    def middle(recording: Recording) -> bytes:
        start = int(archive.lengths[index := archive.find(recording)]) // 2
        return _digest(archive.read(index, start, start + _FRAMES))

    return _grouped(
        corpus,
        lambda recording: archive.lengths[archive.find(recording)],
        middle,
        lambda recording: _content(archive.blocks(archive.find(recording))) or recording.name,
    )


def _grouped(corpus: Corpus, *keys: Callable[[Recording], Hashable]) -> Corpus:
    """Copies agree in all `keys`. Each is asked only of those that the cheaper ones left alike."""
    alike: list[Sequence[Recording]] = [corpus.recordings]
    for key in keys:
        parts: dict[tuple[int, Hashable], list[Recording]] = {}
        for number, recordings in enumerate(alike):
            for recording in recordings:
                parts.setdefault((number, key(recording)), []).append(recording)
        alike = [part for part in parts.values() if len({r.group for r in part}) > 1]
    if alike:
        copies = (" = ".join(recording.name for recording in part[:3]) for part in alike)
        log.warning("%s: identical audio counts as one group: %s", corpus.origin, some(copies))
    return corpus.with_joined_groups(alike)


def _first_sound(recording: Recording) -> Hashable:
    """The first samples that are not silence, if libsndfile can fetch them without the rest."""
    import soundfile

    try:
        with soundfile.SoundFile(native_name(recording.path)) as file:
            while len(block := file.read(_SAMPLES, "float32", always_2d=True)):
                if block.any():
                    return _digest(block[:, 0])
            return None
    except soundfile.LibsndfileError:
        return recording.path.stat().st_size


def _all_samples(recording: Recording) -> Hashable:
    try:
        blocks = read_blocks(recording.path, rate=probe(recording.path).rate)
        return _content(blocks) or recording.name
    except BadAudio:  # damage is for the command that uses the samples to report
        return recording.name


def _content(blocks: Iterable[Floats]) -> bytes | None:
    """A digest of samples or frames. None if they never change: silence is a copy of nothing."""
    digest, changes = hashlib.sha256(), False
    for block in blocks:
        digest.update(block.tobytes())
        changes = changes or bool((block != block[:1]).any())
    return digest.digest() if changes else None


def _digest(values: Floats) -> bytes:
    return hashlib.sha256(values.tobytes()).digest()
