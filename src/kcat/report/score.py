"""One system's score, as text that diffs against another's, and as JSON."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

from kcat.metrics.clips import ClipCounts
from kcat.metrics.events import Count, EventCounts
from kcat.report.results import ClipResult, EventResult, Result
from kcat.report.table import Table, figure, render, visible


def score_text(result: Result, *, confusion: str | None = None) -> str:
    """`confusion` adds the matrix of clips, in `counts` or in `percent` of each row."""
    if isinstance(result, EventResult):
        return "\n".join(_event_sections(result))
    matrix = [render([confusion_table(result.counts, confusion == "percent")])] if confusion else []
    return "\n".join([*_clip_sections(result), *matrix])


def score_json(result: Result) -> str:
    details = _clip_details(result) if isinstance(result, ClipResult) else _event_details(result)
    return json.dumps(_finite(result.counts.measures) | details, indent=2, allow_nan=False) + "\n"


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


def interval_text(result: ClipResult) -> str:
    return " to ".join(f"{end:.1%}" for end in result.interval) if result.interval else "n/a"


def _clip_sections(result: ClipResult) -> list[str]:
    counts, groups = result.counts, result.groups
    unit = "clip" if groups is None else "group"
    facts = {name: figure(name, value) for name, value in counts.measures.items()}
    facts["ACC interval"] = f"{interval_text(result)} (95%, resampled by {unit})"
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


def _event_sections(result: EventResult) -> list[str]:
    counts, rate = result.counts, result.false_alarms_an_hour
    unknown = "unknown without the audio"
    facts = {name: figure(name, value) for name, value in counts.measures.items()}
    facts["false alarms"] = str(counts.false_alarms)
    facts["false alarms/h"] = unknown if rate is None else f"{rate:.1f}"
    facts["collar"] = f"{result.collar:g} s, {'onset only' if result.onset_only else 'both ends'}"
    facts["recordings"] = str(len(result.recordings))
    facts["duration"] = f"{result.duration:.1f} s" if result.duration else unknown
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
    return [_fact_lines(facts), _class_lines(header, rows, known), *([omitted] if omitted else [])]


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


def _event_details(result: EventResult) -> dict[str, Any]:
    return {
        "FALSE_ALARMS_PER_HOUR": result.false_alarms_an_hour,
        "mode": "events",
        "false_alarms": result.counts.false_alarms,
        "collar": result.collar,
        "onset_only": result.onset_only,
        "recordings": len(result.recordings),
        "duration": result.duration,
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
