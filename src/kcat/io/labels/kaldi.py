"""Kaldi's data directories, read through their `wav.scp`."""

import logging
import os
from pathlib import Path

from kcat.core.errors import KcatError, some
from kcat.io.audio import probe
from kcat.io.labels.listing import Listing
from kcat.io.labels.text import Text

log = logging.getLogger(__name__)

INDEX = "wav.scp"
PARTS = ("segments", "utt2label", "text", "utt2spk")


def read(text: Text) -> Listing | None:
    """Each utterance is a span, with its `utt2label` or `text`; its speaker is its group."""
    if text.path.name != INDEX:
        return None
    audio = _entries(text)
    for line, name in audio.values():
        if name.endswith("|"):
            raise KcatError(
                f"{text.path}:{line}: '{name}' is a command, and kcat never runs one; "
                "give the audio file's path"
            )
    folder = text.path.parent
    parts = {name: _entries(Text(folder / name)) for name in PARTS if (folder / name).is_file()}
    utterances = parts.get("segments", audio)
    listing = Listing(
        folder / "segments" if "segments" in parts else text.path,
        [line for line, _ in utterances.values()],
        names=[name for _, name in audio.values()],
        root=_root(folder, [name for _, name in audio.values()]),
    )
    if "segments" in parts:
        _cut(listing, utterances, audio)
    if source := next((name for name in ("utt2label", "text") if name in parts), None):
        for key, (line, _) in parts[source].items():
            if key not in utterances:
                raise KcatError(f"{folder / source}:{line}: '{key}' is not in {listing.path.name}")
        listing.labels = [parts[source].get(key, (0, ""))[1] for key in utterances]
    # Kaldi's way to say that speakers are unknown is to make each utterance its own.
    speakers = {key: name for key, (_, name) in parts.get("utt2spk", {}).items() if name != key}
    listing.groups = [speakers.get(key, "") for key in utterances]
    return listing


def _entries(text: Text) -> dict[str, tuple[int, str]]:
    """The line number and the rest of the line, for each key."""
    entries: dict[str, tuple[int, str]] = {}
    for number, line in text.numbered():
        key, *rest = line.split(maxsplit=1)
        if key in entries:
            raise KcatError(f"{text.path}:{number}: '{key}' is on line {entries[key][0]} too")
        entries[key] = number, "".join(rest)
    return entries


def _root(folder: Path, names: list[str]) -> Path:
    """Kaldi's paths start from the recipe's folder, which holds `data/train`."""
    first = next((name for name in names if not name.startswith("/")), "")
    places = folder, *folder.resolve().parents[:2], Path()
    return next((place for place in places if os.path.lexists(place / first)), folder)


def _cut(
    listing: Listing, segments: dict[str, tuple[int, str]], audio: dict[str, tuple[int, str]]
) -> None:
    names, onsets, offsets = [], [], []
    for line, rest in segments.values():
        if len(cells := rest.split()) < 3:
            raise KcatError(f"{listing.path}:{line}: expected utterance, recording, start and end")
        recording, onset, offset = cells[:3]
        if recording not in audio:
            raise KcatError(f"{listing.path}:{line}: '{recording}' is not in {INDEX}")
        name = audio[recording][1]
        if offset in ("-1", "-1.0"):  # to the end
            offset = repr(probe((listing.root or Path()) / name).duration)
        names.append(name)
        onsets.append(onset)
        offsets.append(offset)
    if unused := sorted({name for _, name in audio.values()} - set(names)):
        log.warning("%s: no segment, and so no use, of %s", listing.path, some(unused))
    listing.names, listing.onsets, listing.offsets = names, onsets, offsets
