// One detection on its spectrogram: playing it, looking around it, and moving its borders.

const stage = (() => {
  const SHORTEST = 0.005; // seconds between the borders
  const OVERHANG = 0.05; // seconds by which a detection may end past its audio
  const SAVED_LEAD = 0.75; // seconds to skip of the one that `listen --save` keeps before an event
  let detection = null;
  let view = null;
  let times = null; // the borders, or null while they are those of a whole clip
  let asked = 0; // counts requests, so that only the last one is shown
  let [playing, position] = [false, 0];

  const [ruler, picture, hertz] = ["div.ruler", "div.picture", "div.hertz"].map((own) => el(own));
  const handles = ["Onset", "Offset"].map((ariaLabel, side) =>
    el(`div.handle.${ariaLabel.toLowerCase()}`, {
      role: "slider",
      tabIndex: 0,
      ariaLabel,
      onpointerdown: (event) => grab(event, side),
      onkeydown: (event) => nudge(event, side),
    }),
  );
  const playhead = el("div.playhead", { hidden: true });
  const notice = el("p.notice", { role: "status" });
  const shades = [el("div.shade.before"), el("div.shade.after")];
  picture.onclick = (event) => view && playBetween(timeAt(event.clientX), view.end);
  const strip = el("div.strip", {}, ruler, picture, shades, playhead, handles, notice);

  const span = el("span.time");
  const remark = el("span.name");
  const toggle = el(
    "button.play",
    { onclick: playOrStop, ariaLabel: "Play", title: "Play (Space)", ariaPressed: "false" },
    el("span.icon"),
  );
  const small = (text, ariaLabel, onclick) =>
    el("button.zoom", { ariaLabel, title: ariaLabel, onclick }, text);
  const tools = el(
    "span.tools",
    {},
    small("‹", "Look earlier (,)", () => pan(-1)),
    small("›", "Look later (.)", () => pan(1)),
    small("−", "Zoom out (−)", () => zoom(2)),
    small("+", "Zoom in (+)", () => zoom(0.5)),
  );
  const transport = el("div.transport", {}, toggle, span, remark, tools);
  const node = el("div.stage", {}, el("div.gutter", {}, hertz), strip, transport);

  const borders = () => times ?? view.times;
  const width = () => view.end - view.start;
  const share = (time) => (time - view.start) / width();
  const isAway = (time) => time < view.start - 0.002 || time > view.end + 0.002;

  function timeAt(x) {
    const box = strip.getBoundingClientRect();
    return view.start + width() * clamp((x - box.left) / box.width, 0, 1);
  }

  /** Shows a view when it comes. Gives false if it failed, or another has been asked for since. */
  async function load(coming) {
    const turn = ++asked;
    node.ariaBusy = "true";
    const arrived = await coming.catch((error) => error);
    if (turn !== asked) return false;
    node.ariaBusy = "false";
    notice.textContent = arrived instanceof Error ? arrived.message : "";
    if (arrived instanceof Error) return false;
    player.stop();
    view = arrived;
    picture.replaceChildren(spectrogramImage(view.picture));
    hertz.replaceChildren(...hertzTicks(view.picture));
    drawRuler(ruler, view.start, view.end);
    draw();
    return true;
  }

  async function show(one) {
    player.stop();
    [detection, view, times] = [one, null, one.verdict ? one.verdict.times : one.times];
    document.activeElement.closest(".handle")?.blur();
    node.classList.add("empty");
    span.textContent = remark.textContent = notice.textContent = "";
    if (await load(views.first(one))) play();
  }

  function draw() {
    const [onset, offset] = borders();
    node.classList.remove("empty");
    strip.style.setProperty("--onset", clamp(share(onset), 0, 1));
    strip.style.setProperty("--offset", clamp(share(offset), 0, 1));
    borders().forEach((time, side) => {
      Object.assign(handles[side], {
        ariaValueMin: 0,
        ariaValueMax: Math.max(view.end, offset),
        ariaValueNow: time,
        ariaValueText: clock(time, 3),
      });
      handles[side].classList.toggle("away", isAway(time));
    });
    const seconds = offset - onset;
    const length = seconds < 60 ? `${seconds.toFixed(seconds < 1 ? 3 : 2)} s` : clock(seconds);
    const place = times ? `${clock(onset, 2)} – ${clock(offset, 2)}` : "Whole clip";
    span.replaceChildren(el("span", {}, place), el("small", {}, length));
    remark.textContent = [
      view.sound.slowdown > 1 && `ultrasound, played ${view.sound.slowdown} times slower`,
      offset > view.end + OVERHANG && "it goes on to the right",
    ]
      .filter(Boolean)
      .join("; ");
  }

  function playBetween(from, to) {
    const { start, sound } = view;
    player.stop();
    toggle.ariaPressed = playing = true;
    playhead.hidden = false;
    notice.textContent = "";
    player.play(sound, Math.max(0, from - start) * sound.slowdown, {
      onTime(played) {
        position = start + played / sound.slowdown;
        playhead.style.left = percent(share(position), 3);
        if (position >= to) player.stop();
      },
      onStop() {
        toggle.ariaPressed = playing = false;
        playhead.hidden = true;
      },
      onRefusal: () => (notice.textContent = "Press Space or ▶ to listen."),
    });
  }

  /** What lies between the borders, and a moment either side. */
  function play() {
    const [onset, offset] = borders();
    if (offset <= view.start || onset >= view.end) return playAll();
    const margin = clamp((offset - onset) / 4, 0.03, 0.2);
    const lead = detection.saved && !times && offset > 2 ? SAVED_LEAD : -margin;
    playBetween(onset + lead, offset + margin);
  }

  function playAll() {
    if (view) playBetween(view.start, view.end);
  }

  function playOrStop() {
    if (playing) player.stop();
    else if (view) play();
  }

  /** Shows so many seconds around a time, or as near to that as may be seen. */
  function look(centre, seconds) {
    const earliest = Math.max(0, view.times[0] - content.reach);
    const latest = view.isLast ? view.end : view.times[1] + content.reach;
    const start = clamp(centre - seconds / 2, earliest, latest - seconds);
    return load(views.between(detection, start, start + seconds));
  }

  function zoom(factor) {
    if (!view) return;
    const side = handles.indexOf(document.activeElement);
    const [from, to] = borders().map((time) => clamp(time, view.start, view.end));
    const centre = [from, to][side] ?? (from < to ? from + to : view.start + view.end) / 2;
    look(centre, clamp(width() * factor, 0.1, content.longestView));
  }

  async function pan(direction) {
    if (!view || !(await look(view.start + width() * (0.5 + 0.8 * direction), width()))) return;
    play();
  }

  function reveal(side) {
    if (view && isAway(borders()[side])) look(borders()[side], width());
  }

  /** A border goes only where audio has been seen, so it never passes the end of the file. */
  function move(side, time) {
    const moved = [...borders()];
    const seen = clamp(time, view.start, view.end - 0.0005);
    const apart = side ? Math.max(seen, moved[0] + SHORTEST) : Math.min(seen, moved[1] - SHORTEST);
    moved[side] = Math.max(0, Math.round(1000 * apart) / 1000);
    if (!isAway(apart) && Math.abs(moved[side] - borders()[side]) > 0.0009) times = moved;
    draw();
  }

  /** A drag moves the border, also from out of sight. A mere click goes to it. */
  function grab(event, side) {
    if (!view) return;
    const handle = handles[side];
    const box = strip.getBoundingClientRect();
    const held = event.clientX - box.left - box.width * clamp(share(borders()[side]), 0, 1);
    let dragged = false;
    player.stop();
    handle.setPointerCapture(event.pointerId);
    handle.onpointermove = ({ clientX }) => {
      dragged ||= Math.abs(clientX - event.clientX) > 2;
      if (view && dragged) move(side, timeAt(clientX - held));
    };
    handle.onlostpointercapture = () => {
      handle.onpointermove = null;
      if (view && dragged) play();
      else reveal(side);
    };
  }

  function nudge(event, side) {
    if (event.key === "Escape") handles[side].blur();
    const sign = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (!sign || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (!view || node.ariaBusy === "true") return;
    if (isAway(borders()[side])) return reveal(side);
    const step = Math.max(0.001, Number((width() / 200).toPrecision(1)));
    const time = borders()[side] + sign * step * (event.shiftKey ? 10 : 1);
    move(side, time);
    if (time > view.end ? !view.isLast : time < view.start && view.start > 0) look(time, width());
  }

  /** Hands a border the arrow keys. With `here`, first puts it where the sound is playing. */
  function takeBorder(side, here) {
    if (!view) return;
    if (here) move(side, playing ? position : view.start + width() / 2);
    handles[side].focus();
    reveal(side);
  }

  function hide() {
    player.stop();
    asked++;
    view = null;
  }

  new ResizeObserver(() => view && drawRuler(ruler, view.start, view.end)).observe(strip);
  return { node, show, hide, playOrStop, playAll, zoom, pan, takeBorder, times: () => times };
})();
