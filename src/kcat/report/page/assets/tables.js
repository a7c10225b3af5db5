// The figures: systems side by side, which of them differ, and each class.

function systemsPart({ systems, headline, meanings }) {
  const columns = systems[0].figures.map(([name]) => name).filter((name) => name !== headline);
  const heading = (name) => el("th", { scope: "col", title: meanings[name] ?? "" }, name);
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
  const glossary = Object.entries(meanings).map(([name, meaning]) =>
    el("span", {}, el("b", {}, name), ` ${meaning}`),
  );
  const help = [
    systems.length > 1 && `Ranked by ${headline}. `,
    systems[0].interval && "A whisker spans the 95% interval.",
  ];
  return part(
    "Systems",
    help,
    null,
    table(".systems", header, rows),
    el("p.glossary", {}, glossary),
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
  return part("Significance", help, null, el("div.figures", {}, tests.map(triangle)));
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
