"""What a machine that only listens needs: disk, start-up time and memory.

Each row installs this checkout into a fresh environment, which takes a network.
"""

import shlex
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import harness  # before numpy, which then takes one thread

# isort: split
import inputs
import soundfile

INSTALLS = {
    "listen": ["-r requirements-listen.txt", "--no-deps ."],
    "usual": ["."],
    "pretrained": ["'.[pretrained]'"],
}
"""The arguments of each `pip install`."""
OPTIONAL = "scipy", "matplotlib", "av"
AUDIO = {"instant.wav": 0.1, "minute.wav": 60}


def install(folder, steps):
    """Makes the environment, and returns its megabytes, without pip's own."""
    harness.run(f"{shlex.quote(sys.executable)} -m venv --without-pip {folder}")
    pip = f"{shlex.quote(sys.executable)} -m pip --python {folder}/bin/python install"
    for arguments in steps:
        harness.run(f"cd {shlex.quote(str(harness.ROOT))} && {pip} {arguments}")
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return sum(path.stat().st_size for path in files) / 1e6


def loaded(listen):
    """Those of `OPTIONAL` that the command imports."""
    trace = harness.run(f"PYTHONVERBOSE=1 {listen} 2>&1")
    return ", ".join(name for name in OPTIONAL if f"import '{name}' #" in trace) or "none"


def main():
    options = harness.parse(__doc__, INSTALLS, runs=5)
    model = inputs.model(options.scale, "texture")
    [mixture] = inputs.mixture(options.scale, "test", max(60, 3600 * options.scale)).glob("*.wav")
    for file, seconds in AUDIO.items():
        samples, rate = soundfile.read(mixture, round(seconds * inputs.RATE), dtype="int16")
        soundfile.write(file, samples, rate)
    titles = "start", "a minute of events", f"of {', '.join(OPTIONAL)}"
    harness.heading("install", "size", *titles)
    for name in options.rows:
        with harness.attempt(name), TemporaryDirectory() as folder:
            megabytes = install(Path(folder), INSTALLS[name])
            listen = f"env -u PYTHONPATH {folder}/bin/kcat listen {model} -"
            start, minute = (f"{listen} < {file}" for file in AUDIO)
            costs = harness.alternate([start, minute], options)
            harness.row(name, f"{megabytes:,.0f} MB", *costs, loaded(minute))
    harness.finish()


if __name__ == "__main__":
    main()
