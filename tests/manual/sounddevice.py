"""A microphone that plays `breakfast.wav` at once, and then presses Ctrl-C."""

import os
import signal
from types import SimpleNamespace

import soundfile

SAMPLES, RATE = soundfile.read("breakfast.wav", dtype="float32", always_2d=True)


class PortAudioError(Exception):
    pass


def query_devices(device=None, kind=None):
    found = {"name": "default", "index": 0, "default_samplerate": RATE, "max_input_channels": 1}
    return found if kind else [found]


class InputStream:
    active = True

    def __init__(self, callback, **settings):
        self.callback = callback

    def start(self):
        time, status = SimpleNamespace(inputBufferAdcTime=1), SimpleNamespace(input_overflow=False)
        self.callback(SAMPLES, len(SAMPLES), time, status)
        os.kill(os.getpid(), signal.SIGINT)

    def close(self):
        pass
