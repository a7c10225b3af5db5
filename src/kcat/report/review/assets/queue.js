// The detections in their order, and the verdicts on them as the table on disk has them.

const queue = (() => {
  const all = content.detections.map(
    ([recording, times, label, confidence, cluster, saved], number) => ({
      number,
      recording: content.recordings[recording],
      times,
      label: label === content.unsure ? null : label,
      confidence,
      cluster,
      saved,
      verdict: null,
    }),
  );
  const groups = Map.groupBy(all, (one) => one.cluster ?? one.label ?? "unnamed");
  const classes = [...new Set(all.map((one) => one.label))].filter(isClass).sort();
  const history = [];
  let shown = all;
  let revision = -1;

  function isClass(label) {
    return label && label !== content.others && label !== content.unsure;
  }

  function takeIn(state) {
    if (state.revision < revision) return; // overtaken by a later answer
    revision = state.revision;
    for (const [number, verdict] of Object.entries(state.verdicts)) all[number].verdict = verdict;
    classes.push(...state.labels.filter((label) => isClass(label) && !classes.includes(label)));
  }

  /** Sends [number, before, after] for each change, and gives those that were made. */
  async function send(changes) {
    const state = await request("changes", {}, { changes, revision });
    takeIn(state);
    const made = new Set(state.made);
    return changes.filter(([number]) => made.has(number));
  }

  /** Saves pairs of a detection and its verdict, but for any judged elsewhere meanwhile. */
  async function decide(pairs) {
    const made = await send(pairs.map(([one, verdict]) => [one.number, one.verdict, verdict]));
    if (made.length) history.push(made.map(([at, before]) => [at, all[at].verdict, before]));
    return made.length;
  }

  /** Takes back this tab's last decision, and gives its detection and how many were restored. */
  async function undo() {
    const made = await send(history.at(-1));
    return [all[history.pop()[0][0]], made.length];
  }

  /** The detections after one that are not judged yet, going round to the start. */
  function* openAfter(detection) {
    const place = shown.indexOf(detection);
    for (let step = 1; step <= shown.length; step++) {
      const one = shown[(place + step) % shown.length];
      if (!one.verdict && one !== detection) yield one;
    }
  }

  /** What Enter would call it. In a cluster, that is the commonest name given so far. */
  function proposal({ verdict, label, cluster }) {
    if (verdict && verdict.label !== content.unsure) return verdict.label;
    if (!cluster) return label;
    const judged = groups.get(cluster).filter((one) => one.verdict);
    const votes = Map.groupBy(judged, (one) => one.verdict.label);
    votes.delete(content.unsure);
    const weight = ([name, members]) => members.length + (isClass(name) ? 0.5 : 0);
    return [...votes].sort((a, b) => weight(b) - weight(a))[0]?.[0] ?? null;
  }

  return {
    all,
    groups,
    classes,
    decide,
    undo,
    openAfter,
    proposal,
    canUndo: () => history.length > 0,
    shown: () => shown,
    showOnly: (group) => (shown = groups.get(group) ?? all),
    refresh: async () => takeIn(await request("state", { revision })),
  };
})();
