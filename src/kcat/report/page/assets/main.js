// The page from top to bottom.

function addSection(title, summary, ...parts) {
  const main = document.querySelector("main");
  const id = `section-${main.children.length + 1}`;
  main.append(el("section", { id }, el("h2", {}, title), el("p.summary", {}, summary), parts));
  document.querySelector("nav div").append(el("a", { href: `#${id}` }, title));
  return id;
}

for (const experiment of content.experiments) {
  const [title, listening] =
    experiment.kind === "clips" ? ["Clips", confusionPart] : ["Recordings", timelinePart];
  const parts = [systemsPart, significancePart, listening, classesPart];
  addSection(
    title,
    experiment.summary,
    parts.map((make) => make(experiment)),
  );
}

document.body.append(el("button.stop", { onclick: () => player.stop() }, "■ Stop"));
document
  .querySelector("footer")
  .append(
    ` The sound is mono MP3, up to ${content.cutoff / 1000} kHz; the figures come from the originals.`,
  );

if (content.suspects) {
  const summary =
    "Training clips that a model took for something else while they were held out. " +
    "Listen before you relabel: some are only hard.";
  addSection("Doubtful labels", summary, suspectsPart(content.suspects));
}

if (content.leftOut.length) {
  const list = el(
    "ul.left-out",
    {},
    content.leftOut.map((sentence) => el("li", {}, sentence)),
  );
  const id = addSection("Left out", "The figures count everything. This page does not hold:", list);
  const link = el("a", { href: `#${id}` }, "See what was left out.");
  document
    .querySelector("header")
    .append(el("p.help", {}, "Not everything can be played here. ", link));
}
