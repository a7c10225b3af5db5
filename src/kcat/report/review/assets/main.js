// The page from top to bottom, and what each key does.

const AHEAD = 3; // detections to fetch before their turn
let current = null;
let busy; // while a decision is on its way to the disk

function setBusy(now) {
  document.querySelector("main").ariaBusy = busy = now;
}
setBusy(true);

const heading = el("h1.name");
const badge = el("span.badge");
const facts = el("p.facts");
const alarm = el("p.alarm", { role: "alert" });
const outcome = el("span.name", { role: "status" });
const tally = el("span.tally");
const picker = classPicker(decide);

function action(kind, key, text, onclick) {
  return el(`button.action.${kind}`, { onclick }, el("kbd", {}, key), el("span.name", {}, text));
}

const buttons = {
  accept: action("accept", "Enter", "Accept", accept),
  reject: action("reject", "X", "Reject", () => decide(content.others)),
  unsure: action("unsure", "U", "Unsure", () => decide(content.unsure)),
  back: action("back", "←", "Back", () => step(-1)),
  skip: action("skip", "→", "Skip", () => step(1)),
  undo: action("undo", "Z", "Undo", undo),
  rest: action("rest", "R", "", nameRest),
  leave: action("leave", "N", "Next cluster", leaveCluster),
};
const retitle = (button, text) => (button.lastChild.textContent = text);
const clusterBar = el("div.actions.cluster", {}, buttons.rest, buttons.leave);

const card = el(
  "section.part.card",
  {},
  el("div.title", {}, heading, badge),
  facts,
  stage.node,
  el("div.actions", {}, buttons.accept, buttons.reject, buttons.unsure, buttons.back, buttons.skip),
  clusterBar,
  picker.node,
);
const ending = el("section.part.ending", { hidden: true });

const KEYS = [
  ["Space", "play"],
  ["P", "play with context"],
  ["I O", "take onset or offset"],
  ["← →", "then move it"],
  ["− +", "zoom"],
  [", .", "look earlier or later"],
];
const legend = KEYS.map(([keys, meaning]) =>
  el(
    "span",
    {},
    keys.split(" ").map((key) => el("kbd", {}, key)),
    meaning,
  ),
);

const groups = [...queue.groups.keys()].sort();
const filter = menu("Show", groups.length > 1 ? ["All", ...groups] : [], (at) => {
  queue.showOnly(groups[at - 1]);
  advance(null);
});
// A choice by the mouse gives the keys back. One by the arrows takes several keys, and then Enter.
filter?.addEventListener("pointerdown", () => (filter.onchange = leave));
filter?.addEventListener("keydown", () => (filter.onchange = null));

document
  .querySelector("nav div")
  .append(el("span.name", { title: content.table }, content.table), tally);
document
  .querySelector("main")
  .append(
    el("div.bar", {}, buttons.undo, outcome, el("div.controls", {}, filter)),
    alarm,
    card,
    ending,
    el("p.keys.help", {}, legend),
  );

function leave() {
  document.activeElement.blur();
}

const openInCluster = () => queue.groups.get(current.cluster).filter((one) => !one.verdict);

function draw() {
  const shown = queue.shown();
  const judged = shown.filter((one) => one.verdict).length;
  const counts = [judged, shown.length].map((count) => count.toLocaleString("en"));
  tally.textContent = `${counts.join(" of ")} judged`;
  document.querySelector("nav").style.setProperty("--share", judged / shown.length);
  buttons.undo.disabled = !queue.canUndo();
  [card.hidden, ending.hidden] = [!current, !!current];
  if (current) drawCard(shown);
  else drawEnding(shown);
}

function drawCard(shown) {
  const { label, cluster, confidence, recording, verdict } = current;
  const proposal = queue.proposal(current);
  const guess = cluster && proposal && !verdict ? `${proposal}?` : null;
  heading.textContent = heading.title = label ?? guess ?? cluster ?? "Unnamed sound";
  badge.textContent = verdict ? describe(current) : "";
  badge.classList.toggle("no", verdict?.label === content.others);
  facts.replaceChildren(
    el("span", {}, `No. ${(shown.indexOf(current) + 1).toLocaleString("en")}`),
    ...(guess ? [el("span", {}, cluster)] : []),
    ...(confidence === null ? [] : [el("span", {}, `confidence ${confidence.toFixed(2)}`)]),
    el("span.name", { title: recording }, recording.split("/").slice(-2).join("/")),
  );
  const renamed = verdict && proposal !== label;
  retitle(buttons.accept, !proposal ? "Name it" : renamed ? "Keep" : "Accept");
  buttons.back.disabled = current === shown[0];
  clusterBar.hidden = !cluster;
  if (cluster) {
    const open = openInCluster().length;
    buttons.rest.disabled = !proposal || !open;
    const offer = `Call the remaining ${open} “${proposal}”`;
    retitle(buttons.rest, proposal ? offer : "Name one, then the rest");
  }
  picker.draw();
}

function drawEnding(shown) {
  const counts = [...Map.groupBy(shown, (one) => one.verdict?.label)].filter(([label]) => label);
  const items = counts
    .sort((a, b) => b[1].length - a[1].length)
    .map(([label, members]) => el("li", {}, el("b", {}, members.length), ` ${word(label)}`));
  ending.replaceChildren(
    el("h1", {}, shown === queue.all ? "All judged" : "All of these are judged"),
    el("ul", {}, items),
    el("p", {}, "Stop kcat with Ctrl-C, and train on your sounds together with this table:"),
    el("p", {}, el("code", {}, content.table)),
    action("back", "←", "Look again", () => step(-1)),
  );
}

function word(label) {
  return label === content.others ? "rejected" : label === content.unsure ? "unsure" : label;
}

/** A verdict in a word or two. */
function describe({ label, verdict }) {
  if (verdict.label === label) return "accepted";
  return queue.classes.includes(verdict.label) ? `named ${verdict.label}` : word(verdict.label);
}

async function show(detection) {
  current = detection ?? null;
  draw();
  scrollTo(0, 0);
  if (!current) return stage.hide();
  await stage.show(current);
  const coming = [];
  for (const one of queue.openAfter(current)) if (coming.push(one) === AHEAD) break;
  views.fetchAhead(coming);
}

/** To the next detection that is not judged. */
function advance(from) {
  show(queue.openAfter(from).next().value);
}

/** To the neighbour in the order, whether it is judged or not. */
function step(direction) {
  const shown = queue.shown();
  const neighbour = current ? shown[shown.indexOf(current) + direction] : shown.at(-1);
  if (busy || (!current && direction > 0)) return;
  if (neighbour) show(neighbour);
  else if (direction > 0) advance(null);
}

/** Nothing moves on until the table on disk has the change. */
async function saving(work) {
  if (busy) return;
  setBusy(true);
  try {
    alarm.textContent = "";
    await work();
  } catch (error) {
    alarm.textContent = `Not saved: ${error.message}`;
  } finally {
    setBusy(false);
  }
}

function overtaken(detection) {
  alarm.textContent =
    "Not saved: this one was changed meanwhile, in another tab or in the table. " +
    "Decide again to overrule that.";
  show(detection);
}

function decide(label) {
  const one = current;
  if (!one) return;
  saving(async () => {
    const verdict = { label, times: stage.times() };
    await views.first(one); // a row with no audio behind it would stop the training
    if (!(await queue.decide([[one, verdict]]))) return overtaken(one);
    outcome.textContent = `Saved: ${one.label ?? one.cluster ?? "sound"} ${describe(one)}`;
    advance(one);
  });
}

function accept() {
  const label = current && queue.proposal(current);
  if (label) decide(label);
  else picker.open();
}

function nameRest() {
  const one = current;
  if (!one?.cluster || buttons.rest.disabled) return;
  const label = queue.proposal(one);
  const verdict = (member) => ({ label, times: member === one ? stage.times() : member.times });
  saving(async () => {
    const members = openInCluster().sort((a, b) => (b === one) - (a === one)); // for undo to show
    const count = await queue.decide(members.map((member) => [member, verdict(member)]));
    outcome.textContent = `Saved: ${count} of ${one.cluster} ${describe({ verdict: { label } })}`;
    advance(one);
  });
}

function leaveCluster() {
  if (busy || !current?.cluster) return;
  for (const one of queue.openAfter(current)) if (one.cluster !== current.cluster) return show(one);
}

function undo() {
  if (!queue.canUndo()) return;
  saving(async () => {
    const [one, count] = await queue.undo();
    if (!queue.shown().includes(one)) {
      queue.showOnly(null);
      filter.control.selectedIndex = 0;
    }
    if (!count) return overtaken(one);
    outcome.textContent = `Undone: ${counted(count, "decision")}`;
    show(one);
  });
}

const ACTIONS = new Map([
  ["enter", accept],
  ["a", accept],
  ...["x", "delete"].map((key) => [key, () => decide(content.others)]),
  ["u", () => decide(content.unsure)],
  ["z", undo],
  ["c", picker.open],
  ["r", nameRest],
  ["n", leaveCluster],
  [" ", stage.playOrStop],
  ["p", stage.playAll],
  ["i", ({ shiftKey }) => stage.takeBorder(0, shiftKey)],
  ["o", ({ shiftKey }) => stage.takeBorder(1, shiftKey)],
  ...[...DIGITS].map((key, at) => [key, () => queue.classes[at] && decide(queue.classes[at])]),
  ["arrowleft", () => step(-1)],
  ["arrowright", () => step(1)],
  ["-", () => stage.zoom(2)],
  ...["+", "="].map((key) => [key, () => stage.zoom(0.5)]),
  [",", () => stage.pan(-1)],
  [".", () => stage.pan(1)],
]);

addEventListener("keydown", (event) => {
  const [key, { target }] = [event.key.toLowerCase(), event];
  if (event.defaultPrevented || target.matches("input")) return;
  if (key === "z" && event.shiftKey) return; // elsewhere that is redo
  if (target.matches("select")) return void (["enter", "escape"].includes(key) && leave());
  if (target.matches("button") && ["enter", " "].includes(key)) {
    return void (event.repeat && event.preventDefault());
  }
  if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z") || !ACTIONS.has(key)) return;
  event.preventDefault();
  if (!event.repeat) ACTIONS.get(key)(event); // a held key must not judge what nobody heard
});

// A click leaves the focus alone, so that Enter and Space keep their meaning after it.
addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());

/** Takes in what other tabs and editors have done. */
async function catchUp() {
  const before = JSON.stringify(current?.verdict);
  await queue.refresh();
  if (busy) return;
  if (!current) advance(null);
  else if (JSON.stringify(current.verdict) !== before) show(current);
  else draw();
}

const complain = (error) => (alarm.textContent = error.message);
addEventListener("focus", () => busy || catchUp().catch(complain));
card.hidden = true;
queue
  .refresh()
  .catch(complain)
  .then(() => {
    setBusy(false);
    advance(null);
  });
