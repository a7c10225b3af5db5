"""How training ends: with the model saved, and a word on how good it is."""

import logging
from pathlib import Path

from kcat.core.corpus import OTHERS, Corpus, Span
from kcat.io.atomic import write_text
from kcat.io.results import write_results
from kcat.model.base import Model
from kcat.model.files import save_model
from kcat.report.training import held_out_summary
from kcat.train.examples import Examples

log = logging.getLogger(__name__)


def finish(
    examples: Examples, model: Model, guesses: list[Span] | None, path: Path, held_out: Path | None
) -> None:
    """`guesses` are for the examples with their groups left out, where the system makes any."""
    save_model(path, model)
    if alone := len(model.dictionary.classes) == 1:
        log.warning("with one class, every clip is given that label; add examples of '%s'", OTHERS)
    if guesses is None:
        return
    if held_out:
        write_results(held_out, guesses, timed=any(own.times for own in guesses), events=False)
    reference = Corpus(tuple(item.span for item in examples.items if item.span))
    if any(i.span and i.group != (i.span.group or i.span.name) for i in examples.items):
        log.info("Passages of the same recordings are held out, so expect less on new ones")
    if not alone:  # it would always be right
        write_text(None, held_out_summary(examples.dictionary.merge(reference), guesses))
