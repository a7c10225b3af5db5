"""REF HYP: segment-based and event-based scores, as JSON."""

import csv
import json
import sys
from collections import defaultdict
from pathlib import Path

from sed_eval.sound_event import EventBasedMetrics, SegmentBasedMetrics


def read(path):
    """By recording. sed_eval's own reader and filter would scan all events for each."""
    events = defaultdict(list)
    with Path(path).open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            times = {"onset": float(row["onset"]), "offset": float(row["offset"])}
            events[row["filename"]].append(row | times)
    return events


reference, hypothesis = map(read, sys.argv[1:])
labels = sorted({event["event_label"] for truth in reference.values() for event in truth})
segments, events = SegmentBasedMetrics(labels), EventBasedMetrics(labels, t_collar=0.2)
for name, truth in reference.items():
    segments.evaluate(truth, hypothesis[name])
    events.evaluate(truth, hypothesis[name])
scores = {
    "SEGMENT_F1": segments.overall_f_measure()["f_measure"],
    "SEGMENT_ER": segments.overall_error_rate()["error_rate"],
    "EVENT_F1": events.overall_f_measure()["f_measure"],
}
print(json.dumps(scores))
