// The one player: whatever starts, stops what was playing. A sound's `data` is MP3 in Base64.

const player = (() => {
  const audio = document.body.appendChild(el("audio"));
  let loaded = null;
  let listener = null;
  let frame = 0;

  function load(sound) {
    if (loaded === sound) return;
    const bytes = Uint8Array.from(atob(sound.data), (c) => c.charCodeAt(0));
    URL.revokeObjectURL(audio.src);
    audio.src = URL.createObjectURL(new Blob([bytes], { type: content.mediaType }));
    loaded = sound;
  }

  function tick() {
    frame = requestAnimationFrame(tick);
    listener.onTime(audio.currentTime); // which may stop the player
  }

  function stop(ended = false) {
    const last = listener;
    listener = null;
    cancelAnimationFrame(frame);
    audio.pause();
    document.body.classList.remove("sounding");
    last?.onStop(ended);
  }

  /**
   * Plays from `time`. Calls `onTime(seconds)` as it goes, and `onStop(ended)` once. `onRefusal()`
   * follows if the browser wants a key or a click before it makes a sound.
   */
  function play(sound, time, callbacks) {
    stop();
    load(sound);
    listener = callbacks;
    document.body.classList.add("sounding");
    audio.currentTime = time;
    audio.play().catch((error) => {
      if (error.name === "AbortError") return; // something else was started first
      if (error.name !== "NotAllowedError") return fail(error);
      stop();
      callbacks.onRefusal?.();
    });
    tick();
  }

  function fail(error) {
    loaded = null;
    if (!listener) return;
    stop();
    alert(`This browser cannot play the sound. Is there an output device? (${error.message})`);
  }

  audio.onerror = () => fail(audio.error);
  audio.onended = () => stop(true);
  addEventListener("keydown", (event) => event.key === "Escape" && stop());

  return { play, stop };
})();
