// A recording's spectrogram over a lane for each class. Places are shares of the strip's width,
// so zooming only widens the strip, and the browser does the scrolling.

const WIDEST = 400_000; // pixels of a strip
const CLOSEST = 2_000; // pixels for a second

function timelinePart({ systems, recordings }) {
  if (!recordings.length) return null;
  const holder = el("div");
  let [system, current] = [0, null];

  function show(recording) {
    player.stop();
    current = timeline(recording);
    current.compare(system, systems[system].name);
    holder.replaceChildren(current.node);
  }

  const controls = [
    menu(
      "Recording",
      recordings.map((own) => own.name),
      (at) => show(recordings[at]),
    ),
    menu(
      "System",
      systems.map((own) => own.name),
      (at) => current.compare((system = at), systems[at].name),
    ),
  ];
  show(recordings[0]);
  const help =
    "Click to play from there. Space pauses, the arrows skip, and Ctrl with the wheel zooms.";
  return part("Timeline", help, controls, holder);
}

function timeline({ name, duration, picture, sound, tracks }) {
  const audible = content.sounds[sound]?.seconds ?? 0;
  let [position, zoom, playing] = [0, 1, false];

  const [ruler, lanes, names, legend] = ["div.ruler", "div.lanes", "div", "span.legend"].map(
    (own) => el(own),
  );
  const playhead = el("div.playhead");
  const image = picture && spectrogramImage(picture);
  const silent =
    audible < duration - 0.01 &&
    el(
      "div.silent",
      { vars: { from: audible / duration } },
      el("span", {}, "No sound in this page"),
    );
  const strip = el("div.strip", { onclick: click }, ruler, image, lanes, silent, playhead);
  const view = el(
    "div.view",
    { tabIndex: 0, role: "group", ariaLabel: `Timeline of ${name}`, onkeydown: key },
    strip,
  );
  const gutter = el("div.gutter", {}, picture && el("div.hertz", {}, hertzTicks(picture)), names);

  const time = el("span.time");
  const toggle = el(
    "button.play",
    { onclick: playOrPause, disabled: !audible, ariaLabel: "Play", ariaPressed: "false" },
    el("span.icon"),
  );
  const zoomButton = (text, ariaLabel, factor) =>
    el("button.zoom", { ariaLabel, title: ariaLabel, onclick: () => zoomBy(factor) }, text);
  const zoomers = [zoomButton("−", "Zoom out", 0.5), zoomButton("+", "Zoom in", 2)];
  const transport = el(
    "div.transport",
    {},
    toggle,
    time,
    el("span.name", { title: name }, name),
    legend,
    zoomers,
  );
  const node = el("div.timeline", {}, transport, gutter, view);

  /** Lays one system's events over the reference's. */
  function compare(system, systemName) {
    const [reference, hypothesis] = [tracks[0], tracks[system + 1]];
    const labels = [...new Set([...reference, ...hypothesis].map((mark) => mark[2]))].sort();
    const rows = new Map(labels.map((label) => [label, el("div.lane")]));
    for (const [kind, who, marks] of [
      ["reference", "labelled", reference],
      ["heard", "heard", hypothesis],
    ]) {
      for (const [onset, offset, label, confidence] of marks) {
        const sure = confidence === null ? "" : `, confidence ${confidence.toFixed(2)}`;
        const title = `${label}, ${who} ${clock(onset, 2)} – ${clock(offset, 2)}${sure}`;
        const vars = { from: onset / duration, to: offset / duration, confidence: confidence ?? 0 };
        rows.get(label).append(el(`span.${kind}`, { title, vars }));
      }
    }
    node.classList.toggle("crowded", labels.length > 24);
    lanes.replaceChildren(...rows.values());
    names.replaceChildren(...labels.map((label) => el("div.lane.name", { title: label }, label)));
    const keys = [
      ["reference", "reference"],
      ["heard", systemName],
    ];
    if (hypothesis.some((mark) => mark[3] !== null)) keys.push(["confidence", "its confidence"]);
    legend.replaceChildren(...keys.map(([kind, text]) => el(`span.key.${kind}`, {}, text)));
  }

  /** Keeps in place what lies `anchor` pixels into the view: by default the playhead, if in sight. */
  function zoomBy(factor, anchor) {
    const head = playhead.offsetLeft - view.scrollLeft;
    anchor ??= head >= 0 && head <= view.clientWidth ? head : view.clientWidth / 2;
    const share = (view.scrollLeft + anchor) / strip.offsetWidth;
    zoom = clamp(zoom * factor, 1, Math.min(WIDEST, CLOSEST * duration) / view.clientWidth);
    strip.style.width = `${100 * zoom}%`;
    view.scrollLeft = share * strip.offsetWidth - anchor;
  }

  function moveTo(seconds) {
    const inSight = (x) => x >= view.scrollLeft && x <= view.scrollLeft + view.clientWidth;
    const [before, after] = [position, seconds].map((own) => (own / duration) * strip.offsetWidth);
    // Turn the page, unless the reader has scrolled away to look at something else.
    if (inSight(before) && !inSight(after)) view.scrollLeft = after - 0.1 * view.clientWidth;
    position = seconds;
    playhead.style.left = percent(position / duration, 5);
    time.textContent = `${clock(position, 1)} / ${clock(duration, 1)}`;
  }

  function setPlaying(now) {
    toggle.ariaPressed = playing = now;
  }

  function playFrom(seconds) {
    player.stop();
    moveTo(seconds);
    if (seconds >= audible) return;
    setPlaying(true);
    const callbacks = { onTime: moveTo, onStop: () => setPlaying(false) };
    player.play(content.sounds[sound], seconds, callbacks);
  }

  function playOrPause() {
    if (playing) player.stop();
    else playFrom(position < audible - 0.1 ? position : 0);
  }

  function click(event) {
    const { left, width } = strip.getBoundingClientRect();
    playFrom((duration * (event.clientX - left)) / width);
  }

  function key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const skip = (sign) => () => {
      const seconds = clamp(position + sign * Math.min(5, duration / zoom / 10), 0, duration);
      (playing ? playFrom : moveTo)(seconds);
    };
    const action = {
      " ": playOrPause,
      ArrowLeft: skip(-1),
      ArrowRight: skip(1),
      "+": () => zoomBy(2),
      "-": () => zoomBy(0.5),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  function wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomBy(
      2 ** (-clamp(event.deltaY, -50, 50) / 100),
      event.clientX - view.getBoundingClientRect().left,
    );
  }

  view.addEventListener("wheel", wheel, { passive: false });
  new ResizeObserver(() => drawRuler(ruler, 0, duration)).observe(strip);
  moveTo(0);
  return { node, compare };
}
