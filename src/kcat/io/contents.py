"""The files below a folder, sorted into audio, label files and the rest."""

from dataclasses import dataclass, field
from pathlib import Path

from kcat.core.errors import KcatError, some
from kcat.io.audio import duration_of, is_audio
from kcat.io.labels.beside import stem_of
from kcat.io.labels.label_studio import is_export
from kcat.io.tree import walk

_NEVER_AUDIO = {
    *(".md", ".rst", ".pdf", ".html", ".log", ".png", ".jpg", ".jpeg", ".svg", ".db", ".ini"),
    *(".py", ".sh", ".ipynb", ".yaml", ".yml", ".toml", ".h5", ".npy", ".npz", ".pt", ".pkl"),
    *(".asd", ".reapeaks", ".pk", ".pkf", ".sfk"),  # the waveforms that editors keep beside audio
}
_NOTES = {"readme", "license", "licence", "copying", "makefile"}


@dataclass
class Contents:
    """Names are paths below the folder, with forward slashes, in sorted order."""

    audio: list[str] = field(default_factory=list)
    """Files with an ending of audio, and files with an unknown ending that decode."""
    texts: list[str] = field(default_factory=list)
    """Files with an ending of labels."""
    unknown: list[str] = field(default_factory=list)
    """Files that may have been meant as audio or labels, but are neither."""
    subfolders: list[str] = field(default_factory=list)
    """Those at the top."""

    @classmethod
    def of(cls, folder: Path) -> "Contents":
        contents = cls()
        for name in sorted(walk(folder)):
            file = Path(name.rpartition("/")[2])
            if name.endswith("/"):
                contents.subfolders += [name[:-1]] if name.count("/") == 1 else []
            elif is_audio(file):
                contents.audio.append(name)
            elif (stem_of(name) and (folder / name).is_file()) or is_export(folder / name):
                contents.texts.append(name)
            elif file.suffix.lower() not in _NEVER_AUDIO and file.name.lower() not in _NOTES:
                decodes = not _is_backup(file.name) and duration_of(folder / name) is not None
                (contents.audio if decodes else contents.unknown).append(name)
        if bad := [n for n in contents.audio if n.encode(errors="ignore").decode() != n]:
            raise KcatError(f"{folder}: rename {some(map(ascii, bad))}: not valid UTF-8")
        return contents


def _is_backup(name: str) -> bool:
    """As `take.wav~`, `take.wav.bak` and `take.wav.part` are, though they would decode."""
    return name.endswith("~") or is_audio(Path(Path(name).stem))
