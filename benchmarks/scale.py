"""How the time and memory of every command grow with its input, and what a second core gives."""

import os
import shutil
from contextlib import chdir
from pathlib import Path

import inputs
from harness import alternate, attempt, check, finish, heading, parse, row, run

SYSTEMS = {
    "gmm-base": "base",
    "erg3-base": "base",
    "fwd3-ica1": "logmel",
    "erg3-ica7": "logmel",
    "knn-bands": "bands",
    "texture": "texture",
}
"""With the features that each reads."""

STEPS = {
    "info": "info data > OUT",
    "make-db": "make-db data OUT",
    "convert": "convert data --format jsonl -o OUT",
    **{f"extract:{kind}": f"extract-feats data OUT --type {kind}" for kind in SYSTEMS.values()},
    "estimate-ica": "estimate-ica extract:logmel OUT",
    "estimate-lda": "estimate-lda extract:logmel OUT",
    "kmeans-init": "kmeans-init extract:base data OUT",
    "train-hmm": "train-hmm extract:base data kmeans-init OUT",
    "learn-filters": "learn-filters extract:texture OUT",
    "train-texture": "train-texture extract:texture data learn-filters OUT",
    **{f"train:{s}": f"train extract:{kind} OUT --system {s}" for s, kind in SYSTEMS.items()},
    **{f"decode:{s}": f"decode MODEL:{s} extract:{kind} > OUT" for s, kind in SYSTEMS.items()},
    **{
        f"continuous:{s}": f"decode MODEL:{s} extract:{kind} --continuous > OUT"
        for s, kind in SYSTEMS.items()
    },
    "crossval": "crossval extract:base --system gmm-base > OUT",
    "score": "score data decode:erg3-base > OUT",
    "sigtest": "sigtest data decode:gmm-base decode:erg3-base > OUT",
    "compare": "compare data decode:gmm-base decode:erg3-base > OUT",
    "estimate-grammar": "estimate-grammar continuous:gmm-base OUT",
    "segment": "segment data > OUT",
    "find-variants": "find-variants data OUT",
    "mix": "mix data OUT",
    "plot": "plot confusion data decode:erg3-base -o OUT.png",
    "report": "report data decode:erg3-base -o OUT.html",
}
"""OUT is a file with the step's name, which later steps read. MODEL is trained on Kitchen20."""

STAGES = "extract:base", "train:erg3-base", "decode:erg3-base", "continuous:erg3-base"
"""What the further tables time."""
QUICK = {
    *STAGES,
    "info",
    "make-db",
    "convert",
    "kmeans-init",
    "decode:gmm-base",
    "score",
    "sigtest",
}
"""Other steps get the tenfold input only with --all."""
SPLITTING = {"make-db", "crossval"}
"""These need several recordings."""


class Size:
    """A folder with one input, `data`, and each step's output."""

    def __init__(self, name, source, teacher=None):
        self.folder, self.teacher = Path(f"scale-{name}").resolve(), teacher or self
        self._costs = {}
        shutil.rmtree(self.folder, ignore_errors=True)  # outputs of older code
        self.folder.mkdir()
        (self.folder / "data").symlink_to(Path("..", source))

    def command(self, step):
        """The step's command line, once what it reads is there."""
        name, *words = STEPS[step].split()
        for at, word in enumerate(words):
            if word.startswith("MODEL"):
                words[at] = os.path.relpath(self.teacher.output(f"train{word[5:]}"), self.folder)
            elif word in STEPS:
                self.output(word)
        return " ".join(["kcat", name, *words]).replace("OUT", step)

    def output(self, step):
        if not (self.folder / step).exists():
            command = self.command(step)
            with chdir(self.folder):
                run(f"KCAT_JOBS=2 {command}")
        return self.folder / step

    def cost(self, step, options, jobs=1):
        if (step, jobs) not in self._costs:
            command = f"KCAT_JOBS={jobs} {self.command(step)}"
            with chdir(self.folder):
                [self._costs[step, jobs]] = alternate([command], options)
        return self._costs[step, jobs]


def growth(steps, kitchen, many, options):
    count = inputs.count(options.scale)
    one = Size("one", inputs.clips("one", 1), kitchen)
    long = Size("long", inputs.long(options.scale), kitchen)
    heading("step", "one clip", f"{count} clips", "10×, as files", "10×, as one file", "growth")
    for step in steps:
        sizes = [one, kitchen, many, long] if options.all or step in QUICK else [one, kitchen]
        if step in SPLITTING:
            sizes = [size for size in sizes if size in (kitchen, many)]
        with attempt(step):
            costs = {size: size.cost(step, options) for size in sizes}
            verdict = "–"
            if many in costs:
                times = max(cost.seconds for cost in costs.values()) / costs[kitchen].seconds
                verdict = check(times < 12, f"{times:.1f}×")
            row(
                f"`{step}`", *(costs.get(size, "–") for size in (one, kitchen, many, long)), verdict
            )


def extremes(options):
    short, varied = inputs.short(options.scale), inputs.varied(options.scale)
    count, few = (len(inputs.read_table(source / "labels.tsv")) for source in (short, varied))
    sizes = Size("short", short), Size("varied", varied)
    heading("step", f"{count:,} clips of 0.25 s", f"{few // 4} classes, four clips of 1 s each")
    for step in *STAGES, "score":
        row(f"`{step}`", *(size.cost(step, options) for size in sizes))


def cores(kitchen, many, options):
    heading("step", "input", "`--jobs 1`", "`--jobs 2`", "speed-up", "output")
    for step in *STAGES, "crossval":
        size, name = (many, "10×") if options.all or step in QUICK else (kitchen, "1×")
        one, before = size.cost(step, options), size.output(step).read_bytes()
        two, same = size.cost(step, options, jobs=2), size.output(step).read_bytes() == before
        speed_up = f"{one.seconds / two.seconds:.2f}×"
        row(f"`{step}`", name, one, two, speed_up, check(same, "the same" if same else "differs"))


def main():
    rows = [*STEPS, "extremes", "jobs"]
    default = [name for name in rows if name not in ("learn-filters", "train-texture")]
    options = parse(__doc__, rows, runs=1, default=default, all="the tenfold input for every step")
    kitchen = Size("kitchen", inputs.kitchen(options.scale))
    many = Size("many", inputs.many(options.scale), kitchen)
    if steps := [name for name in options.rows if name in STEPS]:
        growth(steps, kitchen, many, options)
    if "extremes" in options.rows:
        with attempt("extremes"):
            extremes(options)
    if "jobs" in options.rows:
        cores(kitchen, many, options)
    finish()


if __name__ == "__main__":
    main()
