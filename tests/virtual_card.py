"""Sound cards with no hardware, for real ALSA and PortAudio."""

import ctypes.util
import os
import shutil
import sys

import numpy as np
import pytest

RATE = 8000


def require(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"no {missing[0]}")


def require_portaudio():
    if sys.platform != "linux" or not ctypes.util.find_library("portaudio"):
        pytest.skip("no PortAudio on ALSA")


def configured(folder, text):
    """An environment in which ALSA knows the devices in `text`, and no others."""
    (folder / "alsa.conf").write_text(text)
    return os.environ | {"ALSA_CONFIG_PATH": str(folder / "alsa.conf")}


def for_arecord(samples, folder):
    """An environment whose default input delivers a few thousand `samples`, in any format."""
    source = _file_device(np.rint(32768 * samples).astype("<i2"), folder, os.devnull)
    slave = f"pcm {{ {source} }}; format S16_LE; rate {RATE}; channels 1"
    return configured(folder, f"pcm.!default {{ type plug; slave {{ {slave} }} }}")


def for_portaudio(samples, folder):
    """An environment in which the default input delivers `samples`, as two channels of floats.

    ALSA copies what it captures to a file. A slow reader there holds it to 25 times real time.
    ALSA's `plug` would drop samples here, so there is no conversion.
    """
    reads = f"iter(lambda: os.read(0, {4 * RATE}), bytes())"
    reader = f"|{sys.executable} -Sc 'import os, time; [time.sleep(0.02) for _ in {reads}]'"
    source = _file_device(np.repeat(samples, 2).astype("<f4"), folder, reader)
    return configured(folder, f"pcm.!default {{ {source} }}")


def _file_device(samples, folder, copy):
    samples.tofile(folder / "input.raw")
    return f'type file; slave.pcm.type null; infile "{folder}/input.raw"; file "{copy}"'
