"""What training has to tell."""

import logging
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import get_close_matches

from kcat.core.arrays import Floats
from kcat.core.corpus import OTHERS, Span
from kcat.core.errors import some
from kcat.core.options import option
from kcat.data.example import Example
from kcat.data.examples import Examples
from kcat.metrics.clips import ClipCounts
from kcat.metrics.tags import TagCounts
from kcat.report.table import Table, render, visible
from kcat.systems.base import StreamForecast, Trained

log = logging.getLogger(__name__)

_GOOD = 0.8
"""A class that is found or told apart less often than this is pointed out."""
_SHOWN = 8
"""The most classes in the table of confusions, and in a piece of advice."""
_FEW = 10
_ALIKE = 0.85
"""Names that share this much may differ by a slip, as `cutlry` does from `cutlery`."""
_WIDTH = 79


def likelihood_log(variants: Sequence[str], history: Floats) -> str:
    """A row for each variant, and a column for each round."""
    header = ["variant", *(str(number + 1) for number in range(history.shape[1]))]
    rows = [
        [name, *(f"{v:.3f}" for v in rounds)]
        for name, rounds in zip(variants, history, strict=True)
    ]
    return render([Table(header, rows, "Log-likelihood a frame, before each round")])


def summary_of(examples: Examples, trained: Trained) -> str:
    """How good a new model is, as far as its system finds that out, and how to do better."""
    if trained.held_out is None:
        return ""
    if examples.by_passage:
        log.info("Passages of the same recordings are held out, so expect less on new ones")
    labelled = [item for item in examples.items if item.span]
    label_of, streams = examples.dictionary.label_of, trained.streams or {}
    sizes = Counter(label_of(item.variant) for item in labelled)
    parts, advice = list[str](), list[str]()
    if streams:
        parts += [_forecasts(streams, sizes)]
        advice += _stream_advice(streams, sizes)
    if examples.tagging:
        parts += _tags(labelled, trained.held_out, label_of)
    elif len(streams or trained.model.dictionary.classes) > 1:  # one class is always the answer
        alone = _alone(labelled)
        labels = {(i.span.name, i.span.times): label_of(i.variant) for i in alone if i.span}
        parts += _clips(labels, trained.held_out, overlap=len(alone) < len(labelled))
    elif streams and OTHERS not in sizes:
        advice += [
            f"To label clips, give {option('reject', True)}; else every clip gets the label."
        ]
    tested = {(guess.name, guess.times) for guess in trained.held_out}
    known = {
        label_of(i.variant) for i in labelled if i.span and (i.span.name, i.span.times) in tested
    }
    if not streams and (untested := sorted(set(sizes) - known - {OTHERS})):
        advice += [f"Not cross-validated, as all examples are of one group: {some(untested, 20)}."]
    few = sorted(label for label, size in sizes.items() if size < _FEW and label != OTHERS)
    if few := [label for label in few if label not in streams or streams[label].found is not None]:
        advice += [f"More examples would help (under {_FEW}): {some(few, _SHOWN)}."]
    if advice:
        parts += ["To do better\n" + "".join(_wrapped(line, "- ") for line in advice)]
    return "\n".join(parts)


def _forecasts(streams: Mapping[str, StreamForecast], sizes: Counter[str]) -> str:
    rows = [
        [
            label,
            str(sizes[label]),
            "n/a" if forecast.found is None else f"{forecast.found:.0%}",
            _rate(forecast.false_alarms),
            forecast.nearest,
        ]
        for label, forecast in streams.items()
    ]
    header = ["class", "examples", "found", "false alarms/h", "nearest sound"]
    return render([Table(header, rows, "In a stream")]) + _wrapped(
        "Found: of held-out examples, each set in several quiet, simulated streams; expect less "
        "in noise or another room. False alarms: to expect in "
        "busy, unknown sound, of which the nearest kind is named."
        + (" Classes that are taken for each other raise more." if len(streams) > 1 else "")
        + f" If some sound sets a class off, record it as '{OTHERS}' and train again."
    )


def _rate(false_alarms: float) -> str:
    if false_alarms < 0.01:
        return "under 0.01"
    return f"{false_alarms:.2g}" if false_alarms < 10 else f"{false_alarms:.0f}"


def _stream_advice(streams: Mapping[str, StreamForecast], sizes: Counter[str]) -> Iterator[str]:
    for kind in dict.fromkeys(f.includes for f in streams.values() if f.includes):
        labels = some((label for label, f in streams.items() if f.includes == kind), _SHOWN)
        yield (
            f"Any sound of the kind '{kind}' counts as {labels}, as the examples cannot be told "
            f"from it. Record what should not count as '{OTHERS}'."
        )
    untested = [label for label, forecast in streams.items() if forecast.found is None]
    for cause, single in ("only one example", True), ("examples of only one source", False):
        if names := some((k for k in untested if (sizes[k] == 1) == single), _SHOWN):
            yield f"Not tested, with {cause}: {names}. Record more takes, each in its own file."
    usual = [label for label in streams if sizes[label] > 1]
    for label in (label for label in streams if sizes[label] == 1):
        for meant in get_close_matches(label.lower(), usual, n=1, cutoff=_ALIKE):
            yield f"If '{label}' is a slip for '{meant}', mend it and train again."
    found = {label: f.found for label, f in streams.items() if f.found is not None}
    weak = sorted((k for k in found if round(found[k], 2) < _GOOD), key=found.__getitem__)
    if weak:
        yield f"Record more takes of what is often missed: {some(weak, _SHOWN)}."
        yield f"Or raise a class's {option('sensitivity')}, at the cost of more false alarms."


def _alone(items: Sequence[Example]) -> list[Example]:
    """Those that no other overlaps. As a clip, any other has more than one right answer."""
    shared = Counter(item.whole for item in items)
    return [
        item
        for item in items
        if shared[item.whole] == 1
        and sum(frames.length for frames in item.parts + item.pauses) >= item.whole.length
    ]


def _clips(
    labels: Mapping[tuple[str, tuple[float, float] | None], str],
    guesses: Sequence[Span],
    *,
    overlap: bool,
) -> Iterator[str]:
    """How well the examples with these labels are told apart, each with its group left out."""
    answers = ((labels.get((guess.name, guess.times)), str(guess.label)) for guess in guesses)
    if not (pairs := Counter((label, answer) for label, answer in answers if label)):
        return
    counts = ClipCounts(pairs)
    yield "As clips\n" + _wrapped(
        f"Cross-validated accuracy: {counts.measures['ACC']:.1%} of {pairs.total()} examples"
        + (" that overlap no other" if overlap else "")
    )
    right = {k: 1 - of_class.err for k, of_class in counts.classes.items() if of_class.references}
    rows = []
    for label in sorted((k for k in right if right[k] < _GOOD), key=right.__getitem__)[:_SHOWN]:
        wrong = Counter({b: n for (a, b), n in pairs.items() if a == label != b})
        taken = ", ".join(f"{name} ({n})" for name, n in wrong.most_common(2))
        rows.append([label, str(counts.classes[label].references), f"{right[label]:.0%}", taken])
    if rows:
        yield render([Table(["class", "examples", "right", "taken for"], rows, "Confused most")])


def _tags(
    items: Sequence[Example], guesses: Sequence[Span], label_of: Callable[[str], str]
) -> Iterator[str]:
    """How well clips get all their labels and no others, each with its group left out."""
    truth, answers = defaultdict[object, set[str]](set), defaultdict[object, set[str]](set)
    for item in items:
        assert item.span
        truth[item.span.name, item.span.times].add(label_of(item.variant))
    for guess in guesses:
        answers[guess.name, guess.times].add(str(guess.label))
    if answers:
        f1 = TagCounts.of([truth[clip] for clip in answers], list(answers.values())).measures
        yield "As tagged clips\n" + _wrapped(
            f"Cross-validated F1: {f1['MICRO_F1']:.1%} over labels and {f1['MACRO_F1']:.1%} over "
            f"classes, of {len(answers)} clips"
        )


def _wrapped(text: str, bullet: str = "") -> str:
    lines = textwrap.wrap(
        visible(text),
        _WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "".join(f"{line}\n" for line in lines)
