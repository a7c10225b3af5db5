// Clips to listen to: those behind each cell of a confusion matrix, and those with doubtful labels.

/** A button that plays a clip, and fills as it does. `next` is called if it plays to its end. */
function clipButton(clip, next = () => {}) {
  const sound = content.sounds[clip.sound];
  const length = sound?.seconds ?? 0;
  const times = clip.times && ` ${clip.times.map((time) => clock(time, 2)).join(" – ")}`;
  const button = el(
    "button.clip",
    {
      title: length ? clip.name : `${clip.name}: its sound is not in this page`,
      disabled: !length,
      ariaPressed: "false",
      onclick() {
        if (button.ariaPressed === "true") return player.stop();
        button.ariaPressed = "true";
        player.play(sound, 0, {
          onTime: (time) => button.style.setProperty("--played", time / length),
          onStop(ended) {
            button.ariaPressed = "false";
            button.style.removeProperty("--played");
            if (ended) next();
          },
        });
      },
    },
    el("span.icon"),
    el("span.name", {}, clip.name.split("/").slice(-2).join("/")),
    times && el("small", {}, times),
  );
  return button;
}

function confusionPart({ systems, matrices, clips }) {
  const holder = el("div.scroll");
  const panel = el("aside", { ariaLive: "polite" });

  function draw(system) {
    const { labels, cells } = matrices[system];
    const totals = labels.map(() => 0);
    for (const [row, , count] of cells) totals[row] += count;
    const name = (side) => (label, at) =>
      el(`span.${side}`, { title: label, vars: { at } }, el("span.name", {}, label));
    const [down, across] = [labels.map(name("row")), labels.map(name("column"))];
    const phrase = (row, column) =>
      row === column
        ? [el("b", {}, labels[row]), " recognised"]
        : [el("b", {}, labels[row]), " taken for ", el("b", {}, labels[column])];

    const buttons = cells.map(([row, column, count], at) => {
      const share = count / totals[row];
      const title = `${el("p", {}, phrase(row, column)).textContent}: ${count} of ${totals[row]}`;
      const point = (on) => () => {
        for (const node of [down[row], across[column]]) node.classList.toggle("pointed", on);
      };
      return el(
        `button.cell.${row === column ? "right" : "wrong"}${share > 0.6 ? ".deep" : ""}`,
        {
          title,
          ariaLabel: title,
          vars: { row, column, share, digits: String(count).length },
          onclick: () => open(at),
          onpointerenter: point(true),
          onpointerleave: point(false),
        },
        count,
      );
    });

    function mark(at) {
      const [row, column] = cells[at] ?? [];
      buttons.forEach((button, own) => (button.ariaPressed = own === at));
      down.forEach((node, own) => node.classList.toggle("chosen", own === row));
      across.forEach((node, own) => node.classList.toggle("chosen", own === column));
    }

    /** Lists a cell's clips, and plays them one after another. */
    function open(at) {
      const [row, column, count, members] = cells[at];
      const playFrom = (first) =>
        players
          .slice(first)
          .find((own) => !own.disabled)
          ?.click();
      const players = members.map(([clip], place) =>
        clipButton(clips[clip], () => playFrom(place + 1)),
      );
      const items = members.map(([, confidence], place) =>
        el(
          "li",
          {},
          players[place],
          el("span.figure", { title: "Confidence" }, confidence?.toFixed(2)),
        ),
      );
      const order = count > 1 ? ", the most confident first" : "";
      const unlisted = members.length < count ? `; ${members.length} listed` : "";
      player.stop();
      mark(at);
      panel.replaceChildren(
        el("button.back", { onclick: overview }, "← Commonest mistakes"),
        el("h4", {}, phrase(row, column)),
        el("p.help", {}, `${count} of ${counted(totals[row], "clip")}${order}${unlisted}`),
        el("ol", {}, items),
      );
      panel.scrollIntoView({ block: "nearest" });
      playFrom(0);
    }

    function overview() {
      const mistakes = [...cells.keys()].filter((at) => cells[at][0] !== cells[at][1]);
      const items = mistakes
        .sort((a, b) => cells[b][2] - cells[a][2])
        .slice(0, 12)
        .map((at) => {
          const words = el("span.name", {}, phrase(...cells[at]));
          const button = el("button.clip", { onclick: () => open(at) }, el("span.icon"), words);
          return el("li", {}, button, el("span.figure", {}, cells[at][2]));
        });
      player.stop();
      mark(null);
      panel.replaceChildren(
        el("h4", {}, el("b", {}, items.length ? "Commonest mistakes" : "No mistakes")),
        el("ol", {}, items),
      );
    }

    const longest = Math.min(22, Math.max(...labels.map((label) => label.length)));
    const field = el("div.field", {}, down, across, buttons);
    holder.replaceChildren(el("div.matrix", { vars: { size: labels.length, longest } }, field));
    overview();
  }

  draw(0);
  const help =
    "Rows are the true labels and columns the answers. Click a cell to hear its clips; Esc stops.";
  const controls = menu(
    "System",
    systems.map((system) => system.name),
    draw,
  );
  const crowded = matrices[0].labels.length > 32 ? ".crowded" : "";
  return part("Confusions", help, controls, el(`div.confusion${crowded}`, {}, holder, panel));
}

function suspectsPart({ clips, total }) {
  if (!total) return el("p", {}, "None: every clip was recognised as what its label says.");
  const header = ["Clip", "Labelled", "Taken for", "Confidence"].map(columnHeader);
  const rows = clips.map((clip) => [
    el("td", {}, clipButton(clip)),
    el("td", {}, clip.label),
    el("td", {}, clip.guess),
    el("td", {}, clip.confidence?.toFixed(3)),
  ]);
  const rest =
    total > clips.length && el("p.help", {}, `These are the worst ${clips.length} of ${total}.`);
  return el("div.part", {}, table(".suspects", header, rows), rest);
}
