// Clips to listen to, and those with doubtful labels.

/**
 * A play button beside the clip's whole name, which can be selected. The row fills as it plays,
 * and `next` is called if it plays to its end.
 */
function clipRow(clip, next = () => {}) {
  const sound = content.sounds[clip.sound];
  const times = clip.times?.map((time) => clock(time, 2)).join(" – ");
  const button = el(
    "button",
    {
      ariaLabel: `Play ${clip.name}`,
      title: sound ? "Play" : "Its sound is not in this page",
      disabled: !sound,
      ariaPressed: "false",
      onclick: playOrStop,
    },
    el("span.icon"),
  );
  const cut = clip.name.lastIndexOf("/") + 1;
  const folder = el("span.folder", {}, clip.name.slice(0, cut));
  const name = el("span.whole", {}, folder, el("span.file", {}, clip.name.slice(cut)));
  const row = el("div.clip", {}, button, el("div", {}, name, times && el("small", {}, times)));

  function playOrStop() {
    if (button.ariaPressed === "true") return player.stop();
    button.ariaPressed = "true";
    player.play(sound, 0, {
      onTime: (time) => row.style.setProperty("--played", time / sound.seconds),
      onStop(ended) {
        button.ariaPressed = "false";
        row.style.removeProperty("--played");
        if (ended) next();
      },
    });
  }

  return row;
}

function suspectsPart({ clips, total }) {
  if (!total) return el("p", {}, "None: every clip was recognised as what its label says.");
  const header = ["Clip", "Labelled", "Taken for", "Confidence"].map(columnHeader);
  const rows = clips.map((clip) => [
    el("td", {}, clipRow(clip)),
    el("td", {}, clip.label),
    el("td", {}, clip.guess),
    el("td", {}, clip.confidence?.toFixed(3)),
  ]);
  const rest =
    total > clips.length && el("p.help", {}, `These are the worst ${clips.length} of ${total}.`);
  return el("div.part", {}, table(".suspects", header, rows), rest);
}
