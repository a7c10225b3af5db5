"""The largest input that kcat accepts. Anything beyond is refused before work starts."""

from kcat.core.errors import KcatError

CLASSES = 2_000
STATES = 32
GAUSSIANS = 4_096
CONTEXT = 101
BANDS = 256
LINE_LENGTH = 65_536
SAMPLE_RATE = 768_000
LOWEST_SAMPLE_RATE = 1_000
SECONDS = 366 * 24 * 3600
GAP_SECONDS = 6 * 3600
"""The silence that one file's time stamps may call for, in all."""
AUDIOMOTH_PAUSE_SECONDS = 24 * 3600


def check(what: str, value: float, most: float) -> None:
    if value > most:
        raise KcatError(f"{what} is {value:,.10g}; the limit is {most:,.10g}")


def check_gaps(samples: int, rate: int) -> None:
    """Refuse a file that calls for too much silence in place of missing audio."""
    check("the length of its gaps in seconds", samples // rate, GAP_SECONDS)


def check_sample_rate(rate: float) -> None:
    """Refuse audio at a rate out of range. At a very low one, a few bytes would last for hours."""
    check("the sample rate", rate, SAMPLE_RATE)
    if rate < LOWEST_SAMPLE_RATE:
        raise KcatError(f"the sample rate is {rate:g} Hz; the lowest is {LOWEST_SAMPLE_RATE:,}")
