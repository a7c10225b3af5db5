// Requests to kcat, and the views that have been fetched ahead.

/** A GET with a query, or a POST of a body. A failure is thrown with a message for the reader. */
async function request(route, query, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`${route}?${new URLSearchParams(query)}`, options).catch(() => {
    throw new Error("kcat does not answer. Run kcat review again, and open the address it prints.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

const views = (() => {
  const KEPT = 24;
  const kept = new Map();
  let wanted = [];
  let fetching = false;

  /** A detection's first view. */
  function first({ number }) {
    const view = kept.get(number) ?? request("view", { detection: number });
    view.catch(() => kept.delete(number));
    kept.delete(number);
    kept.set(number, view);
    if (kept.size > KEPT) kept.delete(kept.keys().next().value);
    return view;
  }

  /** One at a time, so that what the reader asks for never waits behind many. */
  async function fetchAhead(detections) {
    wanted = detections;
    if (fetching) return;
    fetching = true;
    while (wanted.length) await first(wanted.shift()).catch(() => {});
    fetching = false;
  }

  const between = ({ number }, start, end) => request("view", { detection: number, start, end });
  return { first, between, fetchAhead };
})();
