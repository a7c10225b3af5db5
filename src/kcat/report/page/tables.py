"""The page's figures: systems side by side, their significance, and each class."""

from typing import Any

from kcat.metrics.events import Count
from kcat.report.comparison import results_table
from kcat.report.page.experiment import Experiment, headline
from kcat.report.pairwise import PairwiseTest
from kcat.report.results import ClipResult, EventResult

_MEANINGS = {
    "ACC": "clips that were right",
    "ERR": "clips missed, mean over classes",
    "PREC": "answers that were right, mean over classes",
    "FOVERLAP": "harmonic mean of CA1 and CAPTURE",
    "CA1": "detected time that was right",
    "CAPTURE": "labelled time that was found, excusing a miss while another true class is found",
    "SEGMENT_F1": "F1 over 1 s segments",
    "SEGMENT_ER": "errors for each labelled segment",
    "EVENT_F1": "F1 over whole events",
    "TIME_RECALL": "labelled time that was found",
}


def tables(experiment: Experiment) -> dict[str, Any]:
    results, first = experiment.results, experiment.results[0]
    table, measure = results_table(results), headline(first)
    by_class = [_by_class(result) for result in results]
    sizes = _class_sizes(first)
    return {
        "kind": "clips" if isinstance(first, ClipResult) else "events",
        "summary": _summary(first, len(sizes)),
        "headline": measure,
        "meanings": {name: _MEANINGS[name] for name in first.counts.measures},
        "systems": [
            {
                "name": result.system,
                "score": result.counts.measures[measure],
                "interval": result.interval
                if isinstance(result, ClipResult)
                else result.intervals[measure],
                "figures": list(zip(table.header[1:], row[1:], strict=True)),
            }
            for result, row in zip(results, table.rows, strict=True)
        ],
        "tests": [_test(test) for test in experiment.tests],
        "classes": list(sizes.items()),
        "byClass": {
            name: [[round(measures[name][label], 3) for measures in by_class] for label in sizes]
            for name in by_class[0]
        },
    }


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _summary(result: ClipResult | EventResult, classes: int) -> str:
    kinds = counted(classes, "class", "classes")
    if isinstance(result, ClipResult):
        return f"{counted(len(result.clips), 'clip')} of {kinds}."
    events = counted(int(result.counts[Count.REFERENCE_EVENTS]), "event")
    length = f", {result.duration / 60:,.1f} minutes in all" if result.duration else ""
    ends = "its onset" if result.onset_only else "both ends"
    return (
        f"{events} of {kinds} in {counted(len(result.recordings), 'recording')}{length}. "
        f"An event must match at {ends}, with a collar of {result.collar:g} s."
    )


def _class_sizes(result: ClipResult | EventResult) -> dict[str, int]:
    """The reference's classes, and how many clips or events each has."""
    if isinstance(result, EventResult):
        sizes = {
            k: int(counts[Count.REFERENCE_EVENTS]) for k, counts in result.counts.classes.items()
        }
    else:
        sizes = {label: counts.references for label, counts in result.counts.classes.items()}
    return {label: size for label, size in sizes.items() if size}


def _by_class(result: ClipResult | EventResult) -> dict[str, dict[str, float]]:
    if isinstance(result, EventResult):
        measures = {label: counts.measures for label, counts in result.counts.classes.items()}
        return {
            name: {label: counts[name] for label, counts in measures.items()}
            for name in ("FOVERLAP", "CAPTURE", "CA1", "SEGMENT_F1", "EVENT_F1")
        }
    classes = result.counts.classes.items()
    return {
        "Recall": {label: 1 - counts.err for label, counts in classes},
        "Precision": {label: counts.prec for label, counts in classes},
    }


def _test(test: PairwiseTest) -> dict[str, Any]:
    """Row i holds the p-values against each better system."""
    rows = [[test.p_values[a, b] for a in test.systems[:at]] for at, b in enumerate(test.systems)]
    return {"name": test.name, "alpha": test.alpha, "p": rows}
