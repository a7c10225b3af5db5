"""Downloading Kitchen20: the benchmark's five folds, from one fixed commit."""

import gzip
import logging
import os
import re
import shutil
import tarfile
import zlib
from dataclasses import replace
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from kcat.core import limits, progress
from kcat.core.errors import KcatError, some
from kcat.corpora.folder import rewriting
from kcat.io.atomic import write_text
from kcat.io.source import read_source
from kcat.io.tables import write_labels

log = logging.getLogger(__name__)

COMMIT = "8bc9544507e8c3477eb8fcd3a6c841b661121220"
URL = f"https://github.com/marc-moreaux/kitchen20/archive/{COMMIT}.tar.gz"
_SIZE = "up to about 500 MB"
"""For a server that does not say. The archive holds 1,070 WAV files of 5 s, of 441 kB each."""
_FOLDS = {"1", "2", "3", "4", "5"}
_LARGEST = 4 * 2**30  # bytes, packed or unpacked
_TABLE = "kitchen20.tsv"
_CLIP = r"audio/[^/]+\.(wav|ogg)"
_CREDITS = (
    "Kitchen20 (Moreaux et al., 2019), folds 1 to 5. Apache-2.0; clips from Freesound and the\n"
    f"authors. github.com/marc-moreaux/kitchen20, commit {COMMIT}.\n"
)


def fetch_kitchen20(folder: Path | None = None, *, url: str = URL) -> Path:
    """The corpus's folder, by default in the user's cache. It is downloaded if not yet whole."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = folder or cache / "kcat" / f"kitchen20-{COMMIT[:7]}"
    table = folder / _TABLE
    if table.is_file() and all(span.path.is_file() for span in read_source(table).spans):
        return folder
    with rewriting(folder, "download") as staging, TemporaryDirectory(dir=staging) as temporary:
        write_text(staging / "KITCHEN20.md", _CREDITS)
        scratch = Path(temporary)
        _download(url, scratch / "archive")
        try:
            _unpack(scratch / "archive", scratch)
            _install(scratch, staging / _TABLE)
        except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, KcatError) as error:
            raise KcatError(f"{url}: not a whole archive of Kitchen20: {error}") from error
    return folder


def _download(url: str, path: Path) -> None:
    try:
        with urlopen(url, timeout=60) as response, path.open("wb") as file:
            size = int(response.headers.get("Content-Length", 0))
            log.info("downloading %s from %s", f"{size / 1e6:,.1f} MB" if size else _SIZE, url)
            with progress.task("Downloading", size or None) as advance:
                while block := response.read(2**18):
                    advance(file.write(block))
                    limits.check(f"{url}: the size in bytes", file.tell(), _LARGEST)
            if file.tell() < size:
                raise IncompleteRead(b"")
    except IncompleteRead as error:
        raise KcatError(f"{url}: cannot download it: the connection broke off") from error
    except (OSError, HTTPException, ValueError) as error:
        raise KcatError(f"{url}: cannot download it: {error}") from error


def _unpack(archive: Path, folder: Path) -> None:
    """Only plain files with the expected names are written: no link, and no path that climbs."""
    (folder / "audio").mkdir()
    with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as members:
        for member in members:
            limits.check("its unpacked size in bytes", member.offset_data + member.size, _LARGEST)
            name = member.name.partition("/")[2]
            wanted = member.isreg() and re.fullmatch(rf"{_CLIP}|kitchen20\.csv", name)
            if wanted and (content := members.extractfile(member)):
                with (folder / name).open("wb") as file:
                    shutil.copyfileobj(content, file)
        stream.read(2**20)  # gzip checks its sum at the end, past tar's padding


def _install(unpacked: Path, table: Path) -> None:
    if not (unpacked / "kitchen20.csv").is_file():
        raise KcatError("it has no kitchen20.csv")
    published = read_source(unpacked / "kitchen20.csv")
    corpus = published.with_spans(span for span in published.spans if span.fold in _FOLDS)
    present = {f"audio/{path.name}" for path in (unpacked / "audio").iterdir()}
    wanted = {span.name for span in corpus.spans}
    if not wanted or not wanted <= present:
        raise KcatError(f"it lacks {some(sorted(wanted - present)) or 'folds 1 to 5'}")
    folder = table.parent.resolve()
    (folder / "audio").mkdir(exist_ok=True)
    for name in wanted:
        (unpacked / name).replace(folder / name)
    write_labels(table, corpus.with_spans(replace(s, path=folder / s.name) for s in corpus.spans))
    log.info("%d clips of %d classes", len(wanted), len(corpus.labels))
