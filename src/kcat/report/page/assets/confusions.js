// A confusion matrix, beside its commonest mistakes or the clips of a cell.
// A cell is [row, column, count, clips], and only those that hold clips exist, row by row.

const COMMONEST = 12;

function confusionPart({ systems, matrices, clips }) {
  const holder = el("div.confusion");
  holder.classList.toggle("crowded", matrices[0].labels.length > 32);
  const draw = (system) => holder.replaceChildren(...confusion(matrices[system], clips));
  draw(0);
  const help =
    "Rows are the true labels and columns the answers. Click a cell to hear its clips; Esc stops. " +
    "By keyboard, the arrows choose a cell, Enter plays it, and Tab leads to its clips.";
  const names = systems.map((system) => system.name);
  return part("Confusions", help, menu("System", names, draw), holder);
}

/** The cells of each pair of classes that are confused in either direction, the largest first. */
function confusedPairs(cells) {
  const pairs = new Map();
  for (const cell of [...cells].sort((a, b) => b[2] - a[2])) {
    const [row, column] = cell;
    const key = `${Math.min(row, column)} ${Math.max(row, column)}`;
    if (row !== column) pairs.set(key, [...(pairs.get(key) ?? []), cell]);
  }
  return [...pairs.values()].sort((a, b) => clipsIn(b) - clipsIn(a));
}

const clipsIn = (cells) => cells.reduce((sum, [, , count]) => sum + count, 0);

/** Where an arrow key leads from a cell. Up and down take the nearest of the next row. */
function neighbour(cells, cell, key) {
  const [at, [row, column]] = [cells.indexOf(cell), cell];
  const nearestIn = (next) =>
    cells
      .filter((other) => other[0] === next?.[0])
      .sort((a, b) => Math.abs(a[1] - column) - Math.abs(b[1] - column))[0];
  if (key === "ArrowLeft") return cells[at - 1] ?? cell;
  if (key === "ArrowRight") return cells[at + 1] ?? cell;
  if (key === "ArrowUp") return nearestIn(cells.findLast((other) => other[0] < row)) ?? cell;
  if (key === "ArrowDown") return nearestIn(cells.find((other) => other[0] > row)) ?? cell;
}

function confusion({ labels, cells }, clips) {
  const panel = el("aside", { ariaLive: "polite" });
  const totals = labels.map(() => 0);
  for (const [row, , count] of cells) totals[row] += count;
  const name = (side) => (label, at) =>
    el(`span.${side}`, { title: label, vars: { at } }, el("span.name", {}, label));
  const [down, across] = [labels.map(name("row")), labels.map(name("column"))];
  const bold = (at) => el("b", {}, labels[at]);
  const phrase = ([row, column]) =>
    row === column ? [bold(row), " recognised"] : [bold(row), " taken for ", bold(column)];
  const buttons = new Map(cells.map((cell) => [cell, cellButton(cell)]));

  function cellButton(cell) {
    const [row, column, count] = cell;
    const share = count / totals[row];
    const title = `${el("p", {}, phrase(cell)).textContent}: ${count} of ${totals[row]}`;
    const point = (on) => () => {
      for (const node of [down[row], across[column]]) node.classList.toggle("pointed", on);
    };
    return el(
      `button.cell.${row === column ? "right" : "wrong"}${share > 0.6 ? ".deep" : ""}`,
      {
        title,
        ariaLabel: title,
        tabIndex: cell === cells[0] ? 0 : -1, // the matrix is one stop for Tab
        vars: { row, column, share, digits: String(count).length },
        onclick: () => open([cell]),
        onpointerenter: point(true),
        onpointerleave: point(false),
        onblur: point(false),
        onfocus() {
          point(true)();
          for (const [other, button] of buttons) button.tabIndex = other === cell ? 0 : -1;
        },
        onkeydown(event) {
          const next = !event.altKey && !event.metaKey && neighbour(cells, cell, event.key);
          if (!next) return;
          event.preventDefault();
          buttons.get(next).focus();
        },
      },
      count,
    );
  }

  /** Marks some cells, and fills the panel. A focus that was in the panel goes to `heir`. */
  function show(chosen, heir, ...children) {
    const hadFocus = panel.contains(document.activeElement);
    const isChosen = (axis, at) => chosen.some((cell) => cell[axis] === at);
    player.stop();
    for (const [cell, button] of buttons) button.ariaPressed = chosen.includes(cell);
    down.forEach((node, at) => node.classList.toggle("chosen", isChosen(0, at)));
    across.forEach((node, at) => node.classList.toggle("chosen", isChosen(1, at)));
    panel.replaceChildren(...children);
    if (hadFocus) heir?.focus();
  }

  /** Lists the clips of some cells, and plays them one after another. */
  function open(chosen) {
    const players = [];
    const playerFrom = (first) => players.slice(first).find((button) => !button.disabled);
    const item = ([clip, confidence]) => {
      const next = players.length + 1;
      const row = clipRow(clips[clip], () => playerFrom(next)?.click());
      players.push(row.querySelector("button"));
      return el("li", {}, row, el("span.figure", { title: "Confidence" }, confidence?.toFixed(2)));
    };
    const lists = chosen.flatMap((cell) => {
      const [row, , count, members] = cell;
      const order = count > 1 ? ", the most confident first" : "";
      const unlisted = members.length < count ? `; ${members.length} listed` : "";
      return [
        el("h4", {}, phrase(cell)),
        el("p.help", {}, `${count} of ${counted(totals[row], "clip")}${order}${unlisted}`),
        el("ol", {}, members.map(item)),
      ];
    });
    const back = el("button.back", { onclick: overview }, "← Commonest mistakes");
    show(chosen, playerFrom(0) ?? back, back, ...lists);
    panel.scrollIntoView({ block: "nearest" });
    playerFrom(0)?.click();
  }

  function overview() {
    const items = confusedPairs(cells)
      .slice(0, COMMONEST)
      .map((pair) => {
        const [row, column] = pair[0];
        const words = pair[1] ? [bold(row), " and ", bold(column), ", both ways"] : phrase(pair[0]);
        const parts = [el("span.icon"), el("span.whole", {}, words)];
        const button = el("button.pair", { onclick: () => open(pair) }, parts);
        return el("li", {}, button, el("span.figure", {}, clipsIn(pair)));
      });
    const heading = el("h4", {}, el("b", {}, items.length ? "Commonest mistakes" : "No mistakes"));
    show([], items[0]?.firstChild, heading, el("ol", {}, items));
  }

  overview();
  const longest = Math.min(22, Math.max(...labels.map((label) => label.length)));
  const field = el("div.field", {}, down, across, [...buttons.values()]);
  return [scroller(el("div.matrix", { vars: { size: labels.length, longest } }, field)), panel];
}
