"""The largest input that kcat accepts. Anything beyond is refused before work starts."""

from kcat.core.errors import KcatError

CLASSES = 2_000
STATES = 32
GAUSSIANS = 4_096
CONTEXT = 101
BANDS = 256
LINE_LENGTH = 65_536
SAMPLE_RATE = 768_000
SECONDS = 366 * 24 * 3600


def check(what: str, value: float, most: float) -> None:
    if value > most:
        raise KcatError(f"{what} is {value:,.10g}; the limit is {most:,.10g}")
