"""Label Studio's exports of audio projects: JSON, JSON-MIN, CSV and TSV."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from kcat.core.errors import KcatError, some
from kcat.io.audio import is_audio_name
from kcat.io.labels.columns import Columns, key
from kcat.io.labels.listing import Listing
from kcat.io.labels.table import COLUMNS
from kcat.io.labels.text import Text
from kcat.io.locate import local_names

_EXPORT = re.compile(rb'(?:\xef\xbb\xbf)?\s*\[\s*\{.*?"(?:annotations|annotation_id)"', re.DOTALL)
_SNIFFED = 2**20
_BOOKKEEPING = {
    *("id", "annotationid", "annotator", "createdat", "updatedat", "leadtime"),
    *("agreement", "wascancelled"),
}
_UPLOAD = re.compile(r"^[0-9a-f]{8}-")
"""What Label Studio puts before the name of a file that is uploaded."""


class _Label(NamedTuple):
    name: str
    onset: str = ""
    offset: str = ""


@dataclass(frozen=True)
class _Annotation:
    place: int | str
    url: str
    fields: Mapping[str, list[_Label]] | None
    """The labels under the name of each control. None if the task was skipped or never done."""
    rank: tuple[bool, str] = (False, "")
    """Whether it is marked as the ground truth, and when it was last changed."""


def is_export(path: Path) -> bool:
    """Whether a file starts as a JSON export does. One line holds all of that, however long."""
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_EXPORT.match(file.read(_SNIFFED)))


def read(text: Text) -> Listing | None:
    if not is_export(text.path):
        return None
    try:
        tasks = json.loads(text.path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise KcatError(f"{text.path}: not JSON: {error}") from None
    annotations: list[_Annotation] = []
    for number, task in enumerate(tasks, 1):
        place = f"task {number}"
        try:
            annotations += _of_task(place, task) if "data" in task else [_of_row(place, task)]
        except (AttributeError, KeyError, TypeError):
            raise KcatError(f"{text.path}:{place}: not as Label Studio writes a task") from None
    return _listing(text.path, annotations)


def from_table(table: Columns) -> Listing | None:
    keys = set(table.keys)
    if not {"annotationid", "annotator"} <= keys or table.first_of(COLUMNS["onset"]):
        return None
    columns = [table.column(index) for index in range(len(table.header))]
    if table.first_of(COLUMNS["label"]) and not any(
        cell.startswith(("[{", '{"', "/data/")) or "://" in cell for c in columns for cell in c
    ):
        return None  # an ordinary table, with notes on who made it
    annotations = []
    for line, *cells in zip(table.lines, *columns, strict=True):
        try:
            row = {h: _parsed(cell) for h, cell in zip(table.header, cells, strict=True)}
            annotations.append(_of_row(line, row))
        except (ValueError, RecursionError, KeyError, TypeError):
            raise KcatError(f"{table.path}:{line}: not as Label Studio writes labels") from None
    return _listing(table.path, annotations)


def _parsed(cell: str) -> Any:
    return json.loads(cell) if cell.startswith(("[{", '["', '{"', "[]")) else cell


def _of_task(place: str, task: Mapping[str, Any]) -> Iterator[_Annotation]:
    url = _url_in(task["data"])
    yield _Annotation(place, url, None)
    for annotation in task.get("annotations") or ():
        if not annotation.get("was_cancelled"):
            fields: dict[str, list[_Label]] = {}
            for result in annotation["result"]:
                labels = _labels_in(result.get("value"))
                fields.setdefault(result.get("from_name", ""), []).extend(labels)
            rank = bool(annotation.get("ground_truth")), str(annotation.get("updated_at", ""))
            yield _Annotation(place, url, fields, rank)


def _of_row(place: int | str, row: Mapping[str, Any]) -> _Annotation:
    """From a flat export, where a control's one choice is plain text, as the task's data are."""
    url, own = _url_in(row), {key(name): value for name, value in row.items()}
    if own.get("annotationid") in (None, "") or str(own.get("wascancelled")).lower() == "true":
        return _Annotation(place, url, None)
    fields = {
        name: list(_labels_in(value))
        for name, value in row.items()
        if key(name) not in _BOOKKEEPING and value != url
    }
    return _Annotation(place, url, fields, (False, str(own.get("updatedat", ""))))


def _labels_in(value: Any) -> Iterator[_Label]:
    if isinstance(value, list):
        for item in value:
            yield from _labels_in(item)
    elif isinstance(value, dict) and "start" in value:
        for name in _names(value.get("labels")):
            yield _Label(name, _seconds(value["start"]), _seconds(value["end"]))
    elif isinstance(value, dict):
        yield from map(_Label, _names(value.get("choices")))
    elif isinstance(value, str) and value:
        yield _Label(value)


def _names(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else list(map(str, value or ()))


def _seconds(value: Any) -> str:
    """A region that is dragged to the very start can begin a hair before it."""
    return "0" if isinstance(value, float) and -0.01 < value < 0 else str(value)


def _url_in(data: Mapping[str, Any]) -> str:
    texts = (value for value in data.values() if isinstance(value, str))
    return next((text for text in texts if is_audio_name(_path_of(text))), "")


def _path_of(url: str) -> str:
    """The file's path on the server or in the bucket. Nothing is ever fetched."""
    if "://" in url or url.startswith("/data/"):
        with suppress(ValueError):
            parts = urlsplit(url)
            return parse_qs(parts.query).get("d", [unquote(parts.path)])[0]
    return url


def _listing(path: Path, annotations: Sequence[_Annotation]) -> Listing:
    if nameless := next((a for a in annotations if not a.url), None):
        raise KcatError(f"{path}:{nameless.place}: the task names no audio file")
    done = [a for a in annotations if a.fields is not None]
    chosen = {a.url: a for a in sorted(done, key=lambda a: a.rank)}
    timed = _has_regions(path, list(chosen.values()))
    control = None if timed else _control(path, done)
    rows = []
    for annotation in chosen.values():
        labels = [x for x in _labels_of(annotation, control) if bool(x.onset) == timed]
        rows += [(annotation, label) for label in labels or ([_Label("")] if timed else [])]
    names = _recordings({annotation.url for annotation, _ in rows}, path.parent)
    plain = {name: name for name in names.values()}
    listing = Listing(
        path,
        [annotation.place for annotation, _ in rows],
        [names[annotation.url] for annotation, _ in rows],
        [label.name for _, label in rows],
        [label.onset for _, label in rows] if timed else None,
        [label.offset for _, label in rows] if timed else None,
        events=timed,
        alias=lambda file: plain.get(_UPLOAD.sub("", file).replace(" ", "_")),
    )
    if left := sorted({_path_of(a.url) for a in annotations if a.url not in names}):
        listing = listing.noting(f"{path}: not annotated, and so not used: {some(left)}")
    if again := [_path_of(url) for url, n in Counter(a.url for a in done).items() if n > 1]:
        listing = listing.noting(
            f"{path}: of several annotations, the ground truth or else the latest is used: "
            f"{some(again)}"
        )
    return listing


def _has_regions(path: Path, annotations: Sequence[_Annotation]) -> bool:
    """Text in place of a control's regions is damage, which must not pass for no event."""
    fields = [(a, name, x) for a in annotations for name, x in (a.fields or {}).items()]
    controls = {name for _, name, labels in fields if any(label.onset for label in labels)}
    for annotation, name, labels in fields:
        if name in controls and not all(label.onset for label in labels):
            raise KcatError(f"{path}:{annotation.place}: '{name}' does not hold regions here")
    return bool(controls)


def _labels_of(annotation: _Annotation, control: str | None) -> Iterator[_Label]:
    """Those of one control, or of all."""
    for name, labels in (annotation.fields or {}).items():
        yield from labels if control in (None, name) else ()


def _control(path: Path, annotations: Sequence[_Annotation]) -> str | None:
    """The choice that labels whole clips: the only one, or the one with a label's usual name."""
    used = sorted({name for a in annotations for name, x in (a.fields or {}).items() if x})
    usual = [name for name in used if key(name) in (*COLUMNS["label"], "topic", "choice")]
    if len(fitting := usual or used) > 1:
        raise KcatError(f"{path}: the labels could be {some(fitting)}; call the right one 'label'")
    return fitting[0] if fitting else None


def _recordings(urls: set[str], folder: Path) -> dict[str, str]:
    """The name for each URL. An upload gets its own name back, unless two would share it."""
    paths = {url: _path_of(url) for url in urls}
    local = local_names(set(paths.values()), folder)
    names = {url: local[path] for url, path in paths.items()}
    originals = {
        url: _UPLOAD.sub("", name) if "upload/" in paths[url] else name
        for url, name in names.items()
    }
    sharing = Counter(originals.values())
    return {url: name if sharing[name] == 1 else names[url] for url, name in originals.items()}
