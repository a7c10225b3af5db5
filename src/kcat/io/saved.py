"""How `listen --save` names its files: `kettle/2027-01-06T07-12-33.250+0100_0.93.wav`."""

import re
from datetime import datetime
from pathlib import Path

from kcat.core.names import folder_of_class

_NAME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3}[+-]\d{4})_([01]\.\d\d)\.wav")


def name_of(label: str, time: datetime, confidence: float) -> Path:
    """Below the folder that is saved to. No file system minds its characters."""
    stamp = f"{time:%Y-%m-%dT%H-%M-%S}.{time.microsecond // 1000:03}{time:%z}"
    return Path(folder_of_class(label), f"{stamp}_{confidence:.2f}.wav")


def confidence_of(path: Path) -> float | None:
    """None for a file that is not named as a saved event."""
    return float(found[2]) if (found := _NAME.fullmatch(path.name)) else None
