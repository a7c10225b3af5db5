// A spectrogram's picture and axes.

const TICKS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800];

const spectrogramImage = ({ data }) =>
  el("img", { src: `data:image/jpeg;base64,${data}`, alt: "Spectrogram", draggable: false });

const hertzTicks = ({ ticks }) =>
  Object.entries(ticks).map(([text, height]) => el("span", { vars: { height } }, text));

/** Fills a ruler with round times from `start` to `end`, as many as its width has room for. */
function drawRuler(ruler, start, end) {
  const least = (90 * (end - start)) / Math.max(ruler.offsetWidth, 90);
  const step = TICKS.find((tick) => tick >= least) ?? 3600 * Math.ceil(least / 3600);
  const digits = step < 0.1 ? 2 : step < 1 ? 1 : 0;
  const first = Math.ceil(start / step);
  const ticks = Array.from({ length: Math.ceil(end / step) - first }, (_, at) => {
    const time = (first + at) * step;
    return el("span", { vars: { from: (time - start) / (end - start) } }, clock(time, digits));
  });
  ruler.replaceChildren(...ticks);
}
