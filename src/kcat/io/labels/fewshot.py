"""DCASE's few-shot tables: a column for each class, which says POS, NEG or UNK of each span."""

from dataclasses import replace

from kcat.core.corpus import UNSURE
from kcat.core.errors import KcatError
from kcat.io.labels.beside import Neighbours, stem_of
from kcat.io.labels.columns import Columns
from kcat.io.labels.listing import Listing
from kcat.io.labels.several import with_labels

_KEYS = ("audiofilename", "starttime", "endtime")
_ANSWERS = {"POS", "NEG", "UNK"}


def from_table(table: Columns) -> Listing | None:
    if not set(_KEYS) < set(table.keys):
        return None
    columns = (
        (heading, [cell.upper() for cell in table.column(index)])
        for index, heading in enumerate(table.header)
        if table.keys[index] not in _KEYS
    )
    classes = [(name, cells) for name, cells in columns if not _ANSWERS.isdisjoint(cells)]
    if table.lines and not classes:
        return None
    positive: list[list[str]] = [[] for _ in table.lines]
    unknown = set()
    for name, cells in classes:
        for row, cell in enumerate(cells):
            if cell == "POS":
                positive[row].append(name)
            elif cell == "UNK":
                unknown.add(row)
            elif cell not in ("NEG", ""):
                raise KcatError(
                    f"{table.path}:{table.lines[row]}: {cell!r} under '{name}' is not POS, NEG "
                    "or UNK"
                )
    names, onsets, offsets = (table.named([key]) or [] for key in _KEYS)
    listing = Listing(table.path, table.lines, names, None, onsets, offsets, events=True)
    labels = [found or [UNSURE if row in unknown else ""] for row, found in enumerate(positive)]
    listing = with_labels(listing, labels)
    listing.refuse_footer()
    listing = listing.without_events([""])
    return replace(listing, names=None) if _is_track(table, set(names)) else listing


def _is_track(table: Columns, names: set[str]) -> bool:
    """The set pairs a table with the audio of its name, whatever its first column says."""
    if len(names) != 1:
        return not names
    [name] = names
    if table.path.with_name(f"{stem_of(table.path.name)}.wav").is_file():
        return True
    return bool(Neighbours([name]).matching(table.path.name)) and (
        name.endswith(".wav") or (table.path.parent / name).is_file()
    )
