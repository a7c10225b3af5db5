"""`listen` with every destination on, for days of audio piped fast. Usage: … MODEL AUDIO [HOURS]

AUDIO is played again and again. Linux and mosquitto are needed.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import soundfile

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from broker import Mosquitto, wait_for

MEGABYTES = 50
model, (samples, rate) = sys.argv[1], soundfile.read(sys.argv[2], dtype="int16")
laps = round(float(sys.argv[3] if sys.argv[3:] else 72) * 3600 * rate / len(samples))
published, names = Counter(), set()


def note(topic, text):
    if topic == "kcat/soak/event":
        published[json.loads(text)["state"]] += 1


def usage(pid):
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    files = len(list(Path(f"/proc/{pid}/fd").iterdir()))
    return f"{int(status['VmRSS'].split()[0]) / 1000:.0f} MB | {int(status['Threads'])} | {files}"


with (
    tempfile.TemporaryDirectory() as name,
    Mosquitto(folder := Path(name)) as broker,
    broker.subscribed(note),
    (folder / "table").open("w") as table,
):
    command = [sys.executable, "-m", "kcat", "listen", model, "-", "--rate", str(rate)]
    command += ["--mqtt", broker.url, "--name", "soak", "--exec", f"echo $KCAT_STATE >> {name}/ran"]
    command += ["--save", folder / "saved", "--save-limit", str(MEGABYTES)]
    listener, began = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=table), time.time()
    print("| hours | memory | threads | open files |\n|--:|--:|--:|--:|")
    for lap in range(1, laps + 1):
        listener.stdin.write(samples.tobytes())
        names |= {path.name + path.parent.name for path in folder.glob("saved/*/*.wav")}
        if lap % max(1, laps // 8) == 0:
            print(f"| {lap * len(samples) / rate / 3600:.0f} | {usage(listener.pid)} |", flush=True)
    listener.stdin.close()
    status, rows = listener.wait(), len((folder / "table").read_text().splitlines()) - 1
    wait_for(lambda: published["end"] >= rows)
    kept = list(folder.glob("saved/*/*.wav"))
    names |= {path.name + path.parent.name for path in kept}
    ran, size = Counter((folder / "ran").read_text().split()), sum(p.stat().st_size for p in kept)
    print(
        f"\n{rows} rows, {len(names)} files saved and {size / 1e6:.0f} MB kept, {dict(published)} "
        f"published, {dict(ran)} run, in {time.time() - began:.0f} s"
    )
    counts = {rows, len(names), *published.values(), *ran.values()}
    sys.exit(status or len(counts) > 1 or size > 1e6 * MEGABYTES)
