"""One spelling for each class."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

from kcat.core import limits
from kcat.core.corpus import OTHERS
from kcat.core.errors import KcatError
from kcat.core.names import class_key, folded

log = logging.getLogger(__name__)

_CONTROL = re.compile("[\0-\x08\n-\x1f\x7f-\x9f]")
_INVISIBLE = re.compile("[\u200b\u2060\ufeff]")


def tidy(text: str) -> str:
    """Without the differences that no one can see: composed accents, single plain spaces."""
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", text)).split())


def spellings(labels: Sequence[str | None], where: Callable[[int], str]) -> dict[str, str]:
    """The class that each label means. `where` names a label's place by its index.

    Labels that differ only in case or spacing take their commonest spelling. Nothing visible is
    changed without a warning, and other near misses get one too.
    """
    counts = Counter(labels)
    classes: dict[str, str] = {}
    same, similar = {OTHERS: OTHERS}, dict[str, str]()

    def place(label: str) -> str:
        return where(labels.index(label))

    # Of spellings that are equally common, lower case comes first.
    for label in sorted(filter(None, counts), key=lambda text: (-counts[text], text.swapcase())):
        if _CONTROL.search(label):
            raise KcatError(f"{place(label)}: {label!r} holds a line break or control character")
        name = tidy(label)
        classes[label] = chosen = same.setdefault(class_key(name), name)
        if chosen != name:
            log.warning("%s: '%s' is read as '%s'", place(label), name, chosen)
        elif (twin := similar.setdefault(re.sub("[-_.]", "", folded(name)), name)) != name:
            log.warning("%s: '%s' and '%s' are two classes", place(label), name, twin)
        if len(same) > limits.CLASSES + 1:
            raise KcatError(f"{place(label)}: more classes than the limit of {limits.CLASSES:,}")
    return classes
