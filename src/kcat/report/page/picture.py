"""A spectrogram as the pages' scripts take it."""

from base64 import b64encode
from io import BytesIO
from typing import Any

from matplotlib.image import imsave

from kcat.report.plots.spectrogram import COLOURS, Spectrogram, hertz_ticks


def picture_of(spectrogram: Spectrogram, quality: int = 75) -> dict[str, Any]:
    """A JPEG in Base64, and the ticks of its frequency axis."""
    file, options = BytesIO(), {"quality": quality}
    imsave(file, spectrogram.brightness, 0, 1, COLOURS, "jpeg", "lower", pil_kwargs=options)
    return {"data": b64encode(file.getvalue()).decode(), "ticks": hertz_ticks(spectrogram.hertz)}
