// The one player: whatever starts, stops what was playing.

const player = (() => {
  const audio = document.body.appendChild(el("audio"));
  let loaded = null;
  let listener = null;
  let frame = 0;

  function load(number) {
    if (loaded === number) return;
    const bytes = Uint8Array.from(atob(content.sounds[number].data), (c) => c.charCodeAt(0));
    URL.revokeObjectURL(audio.src);
    audio.src = URL.createObjectURL(new Blob([bytes], { type: content.mediaType }));
    loaded = number;
  }

  function tick() {
    listener.onTime(audio.currentTime);
    frame = requestAnimationFrame(tick);
  }

  function stop(ended = false) {
    const last = listener;
    listener = null;
    cancelAnimationFrame(frame);
    audio.pause();
    last?.onStop(ended);
  }

  /** Plays from `time`. Calls `onTime(seconds)` as it goes, and `onStop(ended)` once. */
  function play(number, time, callbacks) {
    stop();
    load(number);
    listener = callbacks;
    audio.currentTime = time;
    audio.play().catch((error) => {
      if (error.name === "AbortError") return; // something else was started first
      stop();
      alert(`This browser cannot play the page's Opus audio: ${error.message}`);
    });
    tick();
  }

  audio.onended = () => stop(true);
  addEventListener("keydown", (event) => event.key === "Escape" && stop());

  /** The seconds of a sound that the page holds: 0 if it was left out. */
  const seconds = (number) => content.sounds[number]?.seconds ?? 0;
  return { play, stop, seconds };
})();

/** A button that plays a clip, and fills as it does. `next` is called if it plays to its end. */
function clipButton(clip, next = () => {}) {
  const length = player.seconds(clip.sound);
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
        player.play(clip.sound, 0, {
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
