"""The page's figures: systems side by side, their significance, and each class."""

from collections.abc import Sequence
from typing import Any

from kcat.core.corpus import UNSURE
from kcat.metrics.events import Count
from kcat.report.comparison import results_table
from kcat.report.page.experiment import Experiment
from kcat.report.pairwise import PairwiseTest, verdict
from kcat.report.results import ClipResult, EventResult, headline

_MEANINGS = {
    "ACC": "The share of all clips that were given the right class.",
    "ERR": "The share of a class's clips that were given another class, averaged over the classes.",
    "PREC": "The share of the answers for a class that were right, averaged over the classes.",
    "FOVERLAP": "The harmonic mean of CA1 and CAPTURE.",
    "CA1": "The share of detected time in which that class was really there.",
    "CAPTURE": "Like TIME_RECALL, but a miss is excused while another sound that is really there "
    "is detected. Where sounds overlap, it is higher than the share that was found.",
    "SEGMENT_F1": "F1 of the classes that are present in each second.",
    "SEGMENT_ER": "Wrong, missing and extra classes in each second, for each labelled one. "
    "Lower is better.",
    "TIME_RECALL": "The share of labelled time that was found.",
    "false alarms/h": "Detections that overlap no labelled event of their class, for each hour "
    "of audio and all classes together. Lower is better.",
}


def tables(experiment: Experiment) -> dict[str, Any]:
    results, first = experiment.results, experiment.results[0]
    table, measure = results_table(results), headline(first)
    leading = [measure, f"{measure} 95% interval", "TIME_RECALL", "false alarms/h"]
    columns = [
        name for name in dict.fromkeys([*leading, *table.header[1:]]) if name in table.header
    ]
    by_class = [_by_class(result) for result in results]
    sizes = _class_sizes(first)
    return {
        "kind": "clips" if isinstance(first, ClipResult) else "events",
        "summary": _summary(first, len(sizes)),
        "headline": measure,
        "meanings": _meanings(first, columns),
        "systems": [
            {
                "name": result.system,
                "score": result.counts.measures[measure],
                "interval": result.interval
                if isinstance(result, ClipResult)
                else result.intervals[measure],
                "figures": [(name, row[table.header.index(name)]) for name in columns],
            }
            for result, row in zip(results, table.rows, strict=True)
        ],
        "verdict": verdict(experiment.tests) if experiment.tests else None,
        "tests": [_test(test) for test in reversed(experiment.tests)],  # the one to trust first
        "classes": list(sizes.items()),
        "byClass": {
            name: [[measures[name][label] for measures in by_class] for label in sizes]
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
    summary = f"{events} of {kinds} in {counted(len(result.recordings), 'recording')}{length}."
    if any(event.label == UNSURE for labelled in result.references for event in labelled):
        summary += f" Time that the reference marks with {UNSURE} counts in no measure."
    return summary


def _meanings(result: ClipResult | EventResult, columns: Sequence[str]) -> dict[str, str]:
    meanings = dict(_MEANINGS)
    if isinstance(result, EventResult):
        end = "" if result.onset_only else ", and its end within that or half the event's length"
        meanings["EVENT_F1"] = (
            f"F1 of whole events. A detection's start must be within {result.collar:g} s{end}."
        )
    return {name: meanings[name] for name in columns if name in meanings}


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
            for name in ("FOVERLAP", "TIME_RECALL", "CAPTURE", "CA1", "SEGMENT_F1", "EVENT_F1")
        }
    classes = result.counts.classes.items()
    return {
        "Recall": {label: 1 - counts.err for label, counts in classes},
        "Precision": {label: counts.prec for label, counts in classes},
    }


def _test(test: PairwiseTest) -> dict[str, Any]:
    """Row i holds the p-values against each better system."""
    rows = [[test.p_values[a, b] for a in test.systems[:at]] for at, b in enumerate(test.systems)]
    too_few = f"With only {counted(test.units, test.unit)}, no difference can be significant."
    return {
        "name": test.name,
        "alpha": test.alpha,
        "p": rows,
        "tooFew": too_few if test.least_p >= test.alpha else None,
    }
