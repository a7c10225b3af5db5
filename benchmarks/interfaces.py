"""The Python API, `record`, `search` and `review`, each on small and on large input."""

import json
import subprocess
import time
from pathlib import Path
from urllib.request import Request, urlopen

import harness  # before numpy, which then takes one thread

# isort: split
import inputs
import soundfile

import kcat


def timed(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    seconds = time.perf_counter() - start
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{1000 * seconds:.0f} ms"


def recordings(options):
    """A clip of five seconds, and an hour."""
    return inputs.clips("hundred", 100) / "000021.wav", inputs.hour_file(options.scale)


def api(options):
    path = inputs.made("five.h5", f"kcat train {inputs.few(5)} {{}} --jobs 2")
    harness.row("`kcat.load`, with its imports", timed(lambda: kcat.load(path)), "–")
    model, audio = kcat.load(path), [soundfile.read(f, dtype="int16") for f in recordings(options)]
    for name, settings in ("classify", {}), ("detect", {}), ("embed", {"window": 1}):
        method = getattr(model, name)
        method(*audio[0], **settings)  # what it loads is not counted
        harness.row(f"`{name}`", *(timed(method, *given, **settings) for given in audio))


def record(options):
    commands = [f"rm -rf takes; cat {file} | kcat record takes -" for file in recordings(options)]
    harness.row("`record`, from a pipe", *harness.alternate(commands, options))


def search(options):
    example = inputs.clips("hundred", 100) / "000001.wav"
    commands = [f"kcat search {example} {file} -o found.tsv" for file in recordings(options)]
    harness.row("`search`", *harness.alternate(commands, options))


def review(options):
    columns = [_review_times(recordings(options)[1], count, options) for count in (10, 10_000)]
    for title, *cells in zip(("first page", "a spectrogram", "a decision"), *columns, strict=True):
        harness.row(f"`review`, {title}", *cells)


def _review_times(audio, count, options):
    """With so many detections, evenly spread."""
    apart = 3600 * options.scale / count
    rows = [(audio, at * apart, (at + 0.5) * apart, "tap", at / count) for at in range(count)]
    inputs.write_table("heard.tsv", ("filename", "onset", "offset", "label", "confidence"), rows)
    Path("judged.tsv").unlink(missing_ok=True)
    command = ["kcat", "review", "heard.tsv", "-o", "judged.tsv", "--no-open"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    address = ""

    def ask(route, body=None):
        nonlocal address
        address = address or server.stdout.readline().strip()
        origin = {"Origin": address.rsplit("/", 2)[0]}
        return urlopen(Request(address + route, body and json.dumps(body).encode(), origin)).read()

    try:
        first_page = timed(ask, "")
        revision = json.loads(ask("state?revision=-1"))["revision"]
        ask("view?detection=0")
        change = {"changes": [[1, None, {"label": "tap", "times": None}]], "revision": revision}
        return first_page, timed(ask, "view?detection=1"), timed(ask, "changes", change)
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    harness.table(__doc__, (api, record, search, review), "job", "small", "large")
