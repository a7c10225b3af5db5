"""REF SCORES.npz: DCASE's two PSDS scenarios, as JSON."""

import csv
import json
import sys
from pathlib import Path

import numpy as np
from sed_scores_eval.base_modules.scores import create_score_dataframe
from sed_scores_eval.intersection_based import psds

saved = dict(np.load(sys.argv[2]))
names, classes = saved["names"].tolist(), saved["classes"].tolist()
times = np.arange(saved["scores"].shape[1] + 1) * saved["period"]
scores = {
    name: create_score_dataframe(clip, times, classes)
    for name, clip in zip(names, saved["scores"], strict=True)
}
truth = {name: [] for name in names}
with Path(sys.argv[1]).open() as file:
    for row in csv.DictReader(file, delimiter="\t"):
        event = float(row["onset"]), float(row["offset"]), row["event_label"]
        truth[row["filename"]].append(event)

given = scores, truth, dict.fromkeys(names, times[-1])
first = psds(*given, dtc_threshold=0.7, gtc_threshold=0.7, alpha_st=1)
second = psds(
    *given, dtc_threshold=0.1, gtc_threshold=0.1, cttc_threshold=0.3, alpha_ct=0.5, alpha_st=1
)
print(json.dumps({"PSDS1": first[0], "PSDS2": second[0]}))
