"""What training has to tell."""

from collections.abc import Sequence

from kcat.core.arrays import Floats
from kcat.report.table import Table, render


def likelihood_log(variants: Sequence[str], history: Floats) -> str:
    """A row for each variant, and a column for each round."""
    header = ["variant", *(str(number + 1) for number in range(history.shape[1]))]
    rows = [[name, *(f"{v:.3f}" for v in own)] for name, own in zip(variants, history, strict=True)]
    return render([Table(header, rows, "Log-likelihood a frame, before each round")])
