// A recording's spectrogram over a lane for each class. Places are shares of the strip's width,
// so zooming only widens the strip, and the browser does the scrolling.

const WIDEST = 400_000; // pixels of a strip
const CLOSEST = 2_000; // pixels for a second
const CONTEXT = 0.5; // seconds that are played before and after a mistake

function timelinePart({ systems, recordings, unjudged }) {
  if (!recordings.length) return null;
  const holder = el("div");
  let [system, current] = [0, null];

  function show(recording) {
    player.stop();
    current = timeline(recording, unjudged);
    current.compare(system, systems[system].name);
    holder.replaceChildren(current.node);
  }

  const controls = [
    menu(
      "Recording",
      recordings.map(({ name }) => name),
      (at) => show(recordings[at]),
    ),
    menu(
      "System",
      systems.map(({ name }) => name),
      (at) => current.compare((system = at), systems[at].name),
    ),
  ];
  show(recordings[0]);
  const help =
    "Click to play from there, and on an event to see its times. Then Space plays or pauses, " +
    "← and → skip, + and − zoom, and N and P go to the next or previous mistake: " +
    "an event that was missed altogether, or a false alarm.";
  return part("Timeline", help, controls, holder);
}

function timeline(recording, unjudged) {
  const { name, duration, picture, sound } = recording;
  const audible = content.sounds[sound]?.seconds ?? 0;
  let [position, zoom, playing] = [0, 1, false];
  let [shown, visited] = [null, null]; // what `lanesOf` gave, and the mistake last gone to

  const [ruler, lanes, names, legend] = ["div.ruler", "div.lanes", "div", "p.legend"].map(
    (selector) => el(selector),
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
    { tabIndex: 0, role: "group", ariaLabel: `Timeline of ${name}` },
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
  const zoomers = el(
    "span.zoomers",
    {},
    zoomButton("−", "Zoom out", 0.5),
    zoomButton("+", "Zoom in", 2),
  );
  const transport = el("div.transport", {}, toggle, time, el("span.whole", {}, name), zoomers);
  const tally = el("span.tally");
  const steps = [
    el("button.step", { ariaLabel: "Previous mistake", onclick: () => toMistake(-1) }, "‹"),
    el("button.step", { onclick: () => toMistake(1) }, "Next mistake ›"),
  ];
  const details = el("p.details", { ariaLive: "polite" });
  const node = el(
    "div.timeline",
    // After a click on any of its buttons, the keys are the timeline's.
    { onkeydown: key, onclick: (event) => event.detail && view.focus({ preventScroll: true }) },
    transport,
    el("div.mistakes", {}, el("span", {}, steps), tally, legend),
    gutter,
    view,
    details,
  );

  function compare(system, systemName) {
    [shown, visited] = [lanesOf(recording, system, systemName, unjudged), null];
    node.classList.toggle("crowded", shown.lanes.length > 24);
    lanes.replaceChildren(...shown.lanes);
    names.replaceChildren(...shown.names);
    legend.replaceChildren(...shown.legend);
    const misses = shown.mistakes.filter(({ kind }) => kind === "miss").length;
    const alarms = counted(shown.mistakes.length - misses, "false alarm");
    tally.textContent = `${misses.toLocaleString("en")} missed, ${alarms}`;
    for (const step of steps) step.disabled = !shown.mistakes.length;
    describe([]);
  }

  function describe(events, ...more) {
    const words = events.length && [el("b", {}, events[0].label), ": "];
    details.replaceChildren(...(words || []), events.map(described).join("; "), ...more);
  }

  const pixelOf = (seconds) => (seconds / duration) * strip.offsetWidth;
  const inSight = (seconds) =>
    Math.abs(pixelOf(seconds) - view.scrollLeft - view.clientWidth / 2) <= view.clientWidth / 2 + 1;

  /** Keeps in place what lies `anchor` pixels into the view: by default the playhead, if in sight. */
  function zoomBy(factor, anchor) {
    const atPlayhead = anchor === undefined && inSight(position);
    anchor ??= atPlayhead ? pixelOf(position) - view.scrollLeft : view.clientWidth / 2;
    const share = atPlayhead ? position / duration : (view.scrollLeft + anchor) / strip.offsetWidth;
    zoom = clamp(zoom * factor, 1, Math.min(WIDEST, CLOSEST * duration) / view.clientWidth);
    strip.style.width = `${100 * zoom}%`;
    view.scrollLeft = share * strip.offsetWidth - anchor;
  }

  /** Turns the page, but not for playback while the reader has scrolled away to look elsewhere. */
  function moveTo(seconds, follow = inSight(position)) {
    if (follow && !inSight(seconds)) view.scrollLeft = pixelOf(seconds) - 0.1 * view.clientWidth;
    position = seconds;
    playhead.style.left = percent(position / duration, 5);
    time.textContent = `${clock(position, 1)} / ${clock(duration, 1)}`;
  }

  /** Shows and plays the next or previous mistake, going round at the ends. */
  function toMistake(direction) {
    const all = shown.mistakes;
    if (!all.length) return;
    const passed = all.filter(({ onset }) => onset < position).length;
    const at = visited === null ? passed + Math.min(direction, 0) : visited + direction;
    visited = (at + all.length) % all.length;
    const { onset, offset } = all[visited];
    // Close enough that it is a dozen pixels wide.
    zoomBy(Math.max(1, 12 / pixelOf(Math.max(offset - onset, 0.05))));
    view.scrollLeft = pixelOf(onset) - view.clientWidth / 3;
    describe([all[visited]], ` (mistake ${visited + 1} of ${all.length})`);
    const lead = Math.min(CONTEXT, ((view.clientWidth / 4) * duration) / strip.offsetWidth);
    playFrom(clamp(onset - lead, 0, duration), offset + CONTEXT);
  }

  function setPlaying(now) {
    toggle.ariaPressed = playing = now;
  }

  function playFrom(seconds, until = Infinity) {
    player.stop();
    moveTo(seconds, true);
    if (seconds >= audible) return;
    setPlaying(true);
    player.play(content.sounds[sound], seconds, {
      onTime: (now) => (now < until ? moveTo(now) : player.stop()),
      onStop: () => setPlaying(false),
    });
  }

  function playOrPause() {
    if (playing) player.stop();
    else playFrom(position < audible - 0.1 ? position : 0);
  }

  function click(event) {
    const { left, width } = strip.getBoundingClientRect();
    const seconds = (duration * (event.clientX - left)) / width;
    const label = event.target.closest(".lane")?.label;
    describe(label ? shown.eventsAt(label, seconds, (NEAR * duration) / width) : []);
    visited = null;
    playFrom(seconds);
  }

  function key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const skip = (sign) => () => {
      const seconds = clamp(position + sign * Math.min(5, duration / zoom / 10), 0, duration);
      visited = null;
      if (playing) playFrom(seconds);
      else moveTo(seconds, true);
    };
    const action = {
      " ": playOrPause,
      ArrowLeft: skip(-1),
      ArrowRight: skip(1),
      "+": () => zoomBy(2),
      "=": () => zoomBy(2), // the same key, without Shift
      "-": () => zoomBy(0.5),
      n: () => toMistake(1),
      p: () => toMistake(-1),
    }[event.key.length === 1 ? event.key.toLowerCase() : event.key];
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
  moveTo(0, false);
  return { node, compare };
}
