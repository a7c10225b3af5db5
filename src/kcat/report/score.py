"""One system's score, as text that diffs against another's, and as JSON."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from kcat.metrics.bootstrap import Interval
from kcat.metrics.clips import ClipCounts
from kcat.metrics.events import Count, EventCounts
from kcat.metrics.tags import CLASS_MEASURES, TagCounts
from kcat.report.results import ClipResult, EventResult, Result, TagResult
from kcat.report.table import Table, figure, interval_text, render, visible


def score_text(result: Result, *, confusion: str | None = None) -> str:
    """`confusion` adds the matrix of clips, in `counts` or in `percent` of each row."""
    if isinstance(result, EventResult):
        return "\n".join(_event_sections(result))
    if isinstance(result, TagResult):
        return "\n".join(_tag_sections(result))
    matrix = [render([confusion_table(result.counts, confusion == "percent")])] if confusion else []
    return "\n".join([*_clip_sections(result), *matrix])


def score_json(result: Result) -> str:
    if isinstance(result, ClipResult):
        details = _clip_details(result)
    else:
        details = {f"{name}_INTERVAL": ends for name, ends in result.intervals.items()}
        details |= _tag_details(result) if isinstance(result, TagResult) else _event_details(result)
    for label, measures in result.threshold_free.classes.items() if result.threshold_free else ():
        details["classes"][label] |= measures
    return json.dumps(_finite(_measures(result)) | details, indent=2, allow_nan=False) + "\n"


def confusion_table(counts: ClipCounts, percent: bool) -> Table:
    """References down, hypotheses across. Columns go by number, as names would be too wide."""
    labels = list(counts.classes)
    digits, rows = len(str(len(labels))), []
    for number, (label, of_class) in enumerate(counts.classes.items(), 1):
        scale = 100 / max(of_class.references, 1) if percent else 1
        cells = (counts.confusions[label, other] * scale for other in labels)
        name = f"{number:>{digits}} {label} ({of_class.references})"
        rows.append([name, *(f"{cell:3.0f}" if cell else "  ." for cell in cells)])
    unit = "percent of each row" if percent else "clips"
    header = ["", *(str(number) for number in range(1, len(labels) + 1))]
    return Table(header, rows, f"confusion matrix in {unit}: references down, hypotheses across")


def _measures(result: Result) -> dict[str, float]:
    return result.counts.measures | (
        result.threshold_free.measures if result.threshold_free else {}
    )


def _clip_sections(result: ClipResult) -> list[str]:
    counts, groups = result.counts, result.groups
    unit = "clip" if groups is None else "group"
    facts = {name: figure(name, value) for name, value in _measures(result).items()}
    facts["ACC interval"] = f"{interval_text('ACC', result.interval)} (95%, resampled by {unit})"
    facts["clips"] = str(len(result.clips))
    facts["correct"] = str(result.correct.sum())
    if groups is not None:
        facts["groups"] = str(groups.max() + 1)
    rows = {
        label: [n.references, n.hypotheses, n.hits, figure("ERR", n.err), figure("PREC", n.prec)]
        for label, n in counts.classes.items()
    }
    known = [label for label, of_class in counts.classes.items() if of_class.references]
    confusions = "".join(
        f"confused  {visible(label)} -> {visible(answer)}  {count}\n"
        for label, answer, count in _confusions(counts)
    )
    classes = _class_lines(["clips", "decoded", "correct", "ERR", "PREC"], rows, known)
    return [_fact_lines(facts), classes, *([confusions] if confusions else [])]


def _tag_sections(result: TagResult) -> list[str]:
    facts = {name: figure(name, value) for name, value in _measures(result).items()}
    facts["clips"] = str(len(result.counts.outcomes))
    if result.groups is not None:
        facts["groups"] = str(result.groups.max() + 1)
    classes = _tag_classes(result.counts)
    header = ["clips", "decoded", "correct", *CLASS_MEASURES]
    rows = {
        label: [figure(key, row[key]) if key in CLASS_MEASURES else row[key] for key in header]
        for label, row in classes.items()
    }
    known = [label for label, row in classes.items() if row["clips"]]
    ranges = _interval_lines(result.intervals, "clip" if result.groups is None else "group")
    return list(filter(None, [_fact_lines(facts), ranges, _class_lines(header, rows, known)]))


def _tag_classes(counts: TagCounts) -> dict[str, dict[str, float]]:
    classes = {}
    for label, of_class in zip(counts.labels, counts.by_class, strict=True):
        hits, hypotheses, references = map(int, of_class)
        row = {name: float(measure(of_class)) for name, measure in CLASS_MEASURES.items()}
        row["RECALL"] = row["RECALL"] if references else math.nan
        classes[label] = row | {"clips": references, "decoded": hypotheses, "correct": hits}
    return classes


def _event_sections(result: EventResult) -> list[str]:
    counts, rate = result.counts, result.false_alarms_an_hour
    unknown = "n/a" if result.duration else "unknown without the audio"
    facts = {name: figure(name, value) for name, value in _measures(result).items()}
    facts["false alarms"] = str(counts.false_alarms)
    facts["false alarms/h"] = unknown if rate is None else f"{rate:.1f}"
    facts["collar"] = f"{result.collar:g} s, {'onset only' if result.onset_only else 'both ends'}"
    facts["recordings"] = str(len(result.recordings))
    facts["duration"] = f"{result.duration:.1f} s" if result.duration else unknown
    if unjudged := _unjudged(result):
        facts["unjudged"] = f"{unjudged:.1f} s"
    facts |= {name: str(count) for name, count in _event_numbers(counts).items()}
    rows = {
        label: [
            *_event_numbers(of_class).values(),
            *(
                f"{share:.1%}"
                for share in (
                    of_class.ca1,
                    of_class.capture,
                    of_class.segment_f1,
                    of_class.event_f1,
                )
            ),
            of_class.false_alarms,
        ]
        for label, of_class in counts.classes.items()
    }
    header = [*_event_numbers(counts), "CA1", "CAP", "SEGMENT_F1", "EVENT_F1", "false alarms"]
    known = [
        label for label, of_class in counts.classes.items() if of_class[Count.REFERENCE_EVENTS]
    ]
    omitted = "".join(f"omitted  {visible(name)}\n" for name in result.omitted)
    ranges = _interval_lines(result.intervals, "recording" if result.groups is None else "group")
    sections = [_fact_lines(facts), ranges, _class_lines(header, rows, known), omitted]
    return list(filter(None, sections))


def _unjudged(result: EventResult) -> float | None:
    """The seconds that the reference marks with `?`."""
    return (
        None if result.judged is None else float((np.array(result.durations) - result.judged).sum())
    )


def _interval_lines(intervals: dict[str, Interval], unit: str) -> str:
    width = max(map(len, intervals))
    return "".join(
        f"interval  {name:<{width}}  {interval_text(name, ends)} (95%, resampled by {unit})\n"
        for name, ends in intervals.items()
        if ends
    )


def _fact_lines(facts: dict[str, str]) -> str:
    return "".join(f"{name:<16}{value}\n" for name, value in facts.items())


def _class_lines(header: list[str], rows: dict[str, list[Any]], known: Sequence[str]) -> str:
    """Widths depend on the reference's classes alone, so a row changes only with its figures."""
    width = max(len(visible(label)) for label in ("class", *known))

    def line(label: str, cells: Iterable[Any]) -> str:
        figures = (f"{cell:>{max(len(name), 7)}}" for name, cell in zip(header, cells, strict=True))
        return "  ".join([visible(label).ljust(width), *figures]) + "\n"

    return line("class", header) + "".join(line(label, cells) for label, cells in rows.items())


def _confusions(counts: ClipCounts) -> list[tuple[str, str, int]]:
    return sorted((*pair, count) for pair, count in counts.confusions.items() if pair[0] != pair[1])


def _event_numbers(counts: EventCounts) -> dict[str, int]:
    return {
        "events": int(counts[Count.REFERENCE_EVENTS]),
        "detected": int(counts[Count.HYPOTHESIS_EVENTS]),
        "matched": int(counts[Count.HIT_EVENTS]),
    }


def _clip_details(result: ClipResult) -> dict[str, Any]:
    return {
        "ACC_INTERVAL": result.interval,
        "mode": "clips",
        "clips": len(result.clips),
        "groups": None if result.groups is None else int(result.groups.max()) + 1,
        "classes": {
            label: _finite({"ERR": of_class.err, "PREC": of_class.prec})
            | {
                "clips": of_class.references,
                "decoded": of_class.hypotheses,
                "correct": of_class.hits,
            }
            for label, of_class in result.counts.classes.items()
        },
        "confusions": [
            {"reference": label, "hypothesis": answer, "clips": count}
            for label, answer, count in _confusions(result.counts)
        ],
    }


def _tag_details(result: TagResult) -> dict[str, Any]:
    return {
        "mode": "tags",
        "clips": len(result.counts.outcomes),
        "groups": None if result.groups is None else int(result.groups.max()) + 1,
        "classes": {label: _finite(row) for label, row in _tag_classes(result.counts).items()},
    }


def _event_details(result: EventResult) -> dict[str, Any]:
    return {
        "FALSE_ALARMS_PER_HOUR": result.false_alarms_an_hour,
        "mode": "events",
        "false_alarms": result.counts.false_alarms,
        "collar": result.collar,
        "onset_only": result.onset_only,
        "recordings": len(result.recordings),
        "duration": result.duration,
        "unjudged": _unjudged(result),
        **_event_numbers(result.counts),
        "omitted": result.omitted,
        "classes": {
            label: {
                "CAP" if name == "CAPTURE" else name: value
                for name, value in _finite(of_class.measures).items()
            }
            | _event_numbers(of_class)
            | {"false_alarms": of_class.false_alarms}
            for label, of_class in result.counts.classes.items()
        },
    }


def _finite(measures: dict[str, float]) -> dict[str, Any]:
    return {name: value if math.isfinite(value) else None for name, value in measures.items()}
