// One system's events over the reference's, in a lane for each class, with its mistakes marked.

const NEAR = 14; // pixels by which a tap may miss an event

const KINDS = {
  reference: "labelled",
  heard: "detected",
  miss: "missed",
  alarm: "false alarm",
  unjudged: "not judged",
};

/** Gives the lanes, their names, the legend, and the mistakes in time order. */
function lanesOf({ duration, tracks, mistakes }, system, systemName, unjudged) {
  const event = (kind, [onset, offset, label, confidence = null]) => ({
    kind: label === unjudged ? "unjudged" : kind,
    onset,
    offset,
    label,
    confidence,
  });
  const wrong = mistakes[system].map((row) => event(row[3] ? "miss" : "alarm", row.slice(0, 3)));
  const events = [
    ...tracks[0].map((mark) => event("reference", mark)),
    ...tracks[system + 1].map((mark) => event("heard", mark)),
    ...wrong,
  ];
  const labels = [...new Set(events.map(({ label }) => label))].sort();
  const byLabel = new Map(labels.map((label) => [label, []]));
  for (const one of events) byLabel.get(one.label).push(one);

  function bar(one) {
    const { kind, onset, offset, confidence } = one;
    const vars = { from: onset / duration, to: offset / duration, confidence: confidence ?? 0 };
    return el(`span.${kind}`, { title: `${one.label}: ${described(one)}`, vars });
  }

  const present = (kind) => events.some((one) => one.kind === kind);
  const keys = [
    ["reference", KINDS.reference],
    ["heard", systemName],
    events.some((one) => one.kind === "heard" && one.confidence !== null) && [
      "confidence",
      "its confidence",
    ],
    ...["miss", "alarm", "unjudged"].filter(present).map((kind) => [kind, KINDS[kind]]),
  ];
  return {
    lanes: labels.map((label) => el("div.lane", { label }, byLabel.get(label).map(bar))),
    names: labels.map((label) => el("div.lane.name", { title: label }, label)),
    legend: keys.filter(Boolean).map(([kind, text]) => el(`span.key.${kind}`, {}, text)),
    mistakes: wrong,

    /** The events of a class that are nearest to a time, if they are within `reach` seconds. */
    eventsAt(label, time, reach) {
      const distance = ({ onset, offset }) => Math.max(0, onset - time, time - offset);
      const near = byLabel.get(label).filter((one) => distance(one) <= reach);
      const least = Math.min(...near.map(distance));
      return near.filter((one) => distance(one) === least);
    },
  };
}

function described({ kind, onset, offset, confidence }) {
  const sure = confidence === null ? "" : `, confidence ${confidence.toFixed(2)}`;
  return `${KINDS[kind]} ${clock(onset, 2)} – ${clock(offset, 2)}${sure}`;
}
