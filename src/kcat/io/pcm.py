"""Uncompressed samples, from bytes to floats. The formats have FFmpeg's and PulseAudio's names."""

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.errors import unknown

WIDTHS = {
    "u8": 1,
    "s8": 1,
    **{
        name + order: width
        for name, width in {"s16": 2, "s24": 3, "s24-32": 4, "s32": 4, "f32": 4, "f64": 8}.items()
        for order in ("le", "be")
    },
}
"""Bytes in a sample of each format. `s24-32` has its 24 bits at the low end of 32."""

_ALSA_NAMES = {
    alsa + order: name + order
    for alsa, name in {
        "s16_": "s16",
        "s24_3": "s24",
        "s24_": "s24-32",
        "s32_": "s32",
        "float_": "f32",
        "float64_": "f64",
    }.items()
    for order in ("le", "be")
}


def format_named(name: str) -> str:
    """The key of `WIDTHS` for a user's name, which may also be ALSA's, such as `S24_LE`."""
    key = _ALSA_NAMES.get(name.lower(), name.lower())
    if key not in WIDTHS:
        raise unknown("sample format", name, WIDTHS)
    return key


def to_float(data: bytes, encoding: str) -> Floats:
    """Whole samples, with full scale at 1. Floats keep their width, and may be NaN or infinite."""
    width, order = WIDTHS[encoding], ">" if encoding.endswith("be") else "<"
    if encoding.startswith("f"):
        return np.frombuffer(data, f"{order}f{width}").astype(f"f{width}")
    if encoding == "u8":
        values = np.frombuffer(data, np.uint8).astype(np.float32) - 128
    elif width == 3:  # as overlapping 32-bit words, each with one stray byte to shift out
        padded = b"\0" + data if order == "<" else data + b"\0"
        words = np.ndarray(len(data) // 3, f"{order}i4", padded, 0, (3,))
        values = (words >> 8).astype(np.float32)
    elif encoding.startswith("s24-32"):  # not every device extends the sign into the top byte
        values = (np.frombuffer(data, f"{order}i4") << 8).astype(np.float32)
    else:
        values = np.frombuffer(data, f"{order}i{width}").astype(np.float32)
    values *= 2.0 ** (1 - 8 * width)
    return values
