// The figures: systems side by side, which of them differ, and each class.

/** Scrolls sideways where it is too wide, and then says on which side there is more. */
function scroller(child) {
  const view = el("div.scroll", { onscroll: update }, child);
  const [left, right] = ["← more", "more →"].map((text, side) => {
    const onclick = () => view.scrollBy((side ? 0.6 : -0.6) * view.clientWidth, 0);
    return el("button", { onclick, tabIndex: -1 }, text);
  });
  const cues = el("div.cues", { ariaHidden: "true" }, left, right);

  function update() {
    left.disabled = view.scrollLeft < 1;
    right.disabled = view.scrollLeft + view.clientWidth > view.scrollWidth - 2;
    cues.hidden = left.disabled && right.disabled;
  }

  const observer = new ResizeObserver(() => requestAnimationFrame(update));
  for (const node of [view, child]) observer.observe(node);
  return el("div.scroller", {}, cues, view);
}

function table(selector, header, rows) {
  const head = el("thead", {}, el("tr", {}, header));
  const body = rows.map((row) => el("tr", {}, row));
  return scroller(el(`table${selector}`, {}, head, el("tbody", {}, body)));
}

const rowHeader = (name) => el("th", { scope: "row" }, el("span.whole", {}, name));
const columnHeader = (name) => el("th", { scope: "col" }, el("span.whole", {}, name));

function systemsPart({ systems, headline, meanings, verdict }) {
  const columns = systems[0].figures.map(([name]) => name).filter((name) => name !== headline);
  const heading = (name) =>
    el("th", { scope: "col", title: meanings[name] ?? "" }, name.replace(`${headline} `, ""));
  const rows = systems.map(({ name, score, interval, figures }) => {
    const texts = new Map(figures);
    const whisker =
      interval && el("span.interval", { vars: { low: interval[0], high: interval[1] } });
    return [
      rowHeader(name),
      el("td.headline", {}, texts.get(headline)),
      el("td.chart", {}, el("span.bar", { vars: { share: score } }, whisker)),
      columns.map((column) => el("td", {}, texts.get(column))),
    ];
  });
  const scale = el(
    "th.chart",
    { ariaHidden: "true" },
    el("span.scale", {}, el("i", {}, "0"), el("i", {}, "100%")),
  );
  const header = [columnHeader("System"), heading(headline), scale, columns.map(heading)];
  const glossary = Object.entries(meanings).map(([name, meaning]) => [
    el("dt", {}, name),
    el("dd", {}, meaning),
  ]);
  const help = [
    systems.length > 1 && `Ranked by ${headline}. `,
    systems[0].interval && "The 95% interval shows how far it could move on other data like this.",
  ];
  return part(
    "Systems",
    help,
    null,
    verdict && el("p.verdict", {}, verdict),
    table(".systems", header, rows),
    el("dl.glossary", {}, glossary),
  );
}

function significancePart({ systems, tests }) {
  if (!tests.length) return null;
  const triangle = ({ name, alpha, p }) => {
    const cell = (value, row, column) => {
      const verdict = value < alpha ? "beats" : "is not shown to beat";
      const title = `${systems[column].name} ${verdict} ${systems[row].name}: p = ${value.toPrecision(2)}`;
      const text = value < 0.001 ? "< 0.001" : value.toFixed(3);
      return el(value < alpha ? "td.significant" : "td", { title }, text);
    };
    const header = [el("td"), systems.slice(0, -1).map((system) => columnHeader(system.name))];
    const rows = p.map((values, row) => [
      rowHeader(systems[row].name),
      values.map((value, column) => cell(value, row, column)),
    ]);
    return el(
      "figure",
      {},
      el("figcaption", {}, name),
      table(".grid.tests", header, rows.slice(1)),
    );
  };
  const help =
    `In a marked cell the column's system is better than the row's, with p under ${tests[0].alpha}. ` +
    "The p-values are not corrected for the number of pairs.";
  const [trusted, byClip] = tests.map(triangle);
  const caution =
    "It takes clips to be independent, but those of one group are alike. " +
    "So it can mark a difference that is only chance: trust the test above.";
  const second =
    byClip &&
    el(
      "details",
      {},
      el("summary", {}, "A test that ignores the groups"),
      el("p.help", {}, caution),
      byClip,
    );
  const tooFew = tests[0].tooFew && el("p.too-few", {}, tests[0].tooFew);
  return part("Significance", help, null, tooFew, trusted, second);
}

function classesPart({ kind, systems, classes, byClass }) {
  if (!classes.length) return null;
  const measures = Object.keys(byClass);
  const holder = el("div");
  const view = { measure: measures[0], weakestFirst: true };

  function draw() {
    const values = byClass[view.measure];
    const order = classes.map((_, at) => at);
    if (view.weakestFirst) order.sort((a, b) => values[a][0] - values[b][0]);
    const header = [
      columnHeader("Class"),
      el("th.count", { scope: "col" }, kind),
      systems.map((system) => columnHeader(system.name)),
    ];
    const rows = order.map((at) => [
      rowHeader(classes[at][0]),
      el("td.count", {}, classes[at][1]),
      values[at].map((share) => el("td.meter", { vars: { share } }, percent(share))),
    ]);
    holder.replaceChildren(table(".grid.classes", header, rows));
  }

  const change = (update) => (at) => {
    Object.assign(view, update(at));
    draw();
  };
  const controls = [
    menu(
      "Measure",
      measures,
      change((at) => ({ measure: measures[at] })),
    ),
    menu(
      "Order",
      ["Weakest first", "By name"],
      change((at) => ({ weakestFirst: at === 0 })),
    ),
  ];
  draw();
  const help =
    kind === "clips"
      ? "Recall is the share of a class's clips that were recognised, and precision the share of its answers that were right."
      : "The same measures, for each class on its own.";
  return part("Classes", help, controls, holder);
}
