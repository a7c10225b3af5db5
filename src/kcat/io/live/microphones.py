"""A microphone through PortAudio, which is waited for if it is unplugged."""

import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from time import monotonic, sleep
from typing import Any, TypeAlias

import numpy as np

from kcat.core.arrays import Floats
from kcat.core.errors import KcatError
from kcat.core.stream import through
from kcat.io.decoded import silence
from kcat.io.live import health
from kcat.io.live.base import BLOCK, HEARTBEAT, Live
from kcat.io.live.capture import Buffer, Capture
from kcat.io.live.pace import Pace
from kcat.io.live.pipe import ENDLESS_RECORDER
from kcat.io.mono import Downmix, Resampler

_Device: TypeAlias = dict[str, Any]

_RETRY = 2.0
"""Seconds between looks for a microphone that is gone."""
_CARD_NUMBER = re.compile(r"(?<=\(hw:)\d+")
"""The part of an ALSA device's name that may change when it is plugged in again."""


class Microphone(Live):
    def __init__(self, device: str | int | None, rate: int | None, channel: int | None) -> None:
        self._asked = int(device) if isinstance(device, str) and device.isdecimal() else device
        self._asked_rate, self._channel = rate, channel
        self._seconds = 0.0
        super().__init__("microphone")

    def _open(self) -> int:
        try:
            import sounddevice
        except OSError as error:
            raise KcatError(
                "PortAudio is missing (Debian: apt install libportaudio2); "
                f"or give -, and pipe audio in from `{ENDLESS_RECORDER}`"
            ) from error
        self._sounddevice = sounddevice
        names = [device["name"] for device in self._inputs()]
        try:
            self._device: _Device = sounddevice.query_devices(self._asked, "input")
        except (ValueError, sounddevice.PortAudioError) as error:
            found = f"{error}; the inputs are {', '.join(names)}"
            raise KcatError(found if names else "this computer has no sound input") from error
        self._other_names = set(names) - {self._device["name"]}
        return self._asked_rate or round(self._device["default_samplerate"])

    def _blocks(self) -> Iterator[Floats]:
        try:
            capture: Capture | None = self._capture(self._device, self.rate)
        except self._sounddevice.PortAudioError as error:
            raise KcatError(f"cannot record at {self.rate} Hz: {error.args[0]}") from error
        channel = self._channel
        while capture:
            self._pace = Pace(self._name)
            resampler = Resampler(capture.rate, self.rate)
            for block in through(Downmix(channel, self._name), self._samples(capture)):
                yield from resampler.push(block) if len(block) else [block]
            yield from resampler.flush()
            capture = yield from self._reopened()
            channel = self._channel
            if capture and channel is not None and channel >= capture.channels:
                self._warn(f"it is back with no channel {channel}; using what it has")
                channel = None

    def _samples(self, capture: Capture) -> Iterator[Floats]:
        """Blocks (samples, channels), until the device or the caller stops."""
        heard_at = monotonic()
        try:
            while not self._stopped:
                if not (buffers := capture.take(BLOCK)):
                    # An unplugged device ends the stream on some hosts, and falls quiet on others.
                    if not capture.active or monotonic() - heard_at > health.STALL + 2 * HEARTBEAT:
                        break
                    with self._pace.waiting():
                        buffers = capture.take(BLOCK, HEARTBEAT)
                if buffers:
                    heard_at = monotonic()
                yield from self._joined(buffers, capture)
        finally:
            capture.close()
        while buffers := capture.take(BLOCK):
            yield from self._joined(buffers, capture)

    def _joined(self, buffers: list[Buffer], capture: Capture) -> Iterator[Floats]:
        """The buffers as one block, but for silence in place of any audio that was lost."""
        for lost, samples, arrival in buffers:
            self._seconds += (lost + len(samples)) / capture.rate
            self._clock.arrived(self._seconds, arrival)
        pieces = [np.empty((0, capture.channels), np.float32)]
        for lost, samples, _ in buffers:
            if lost:
                self._warn(f"{lost / capture.rate:.2f} s were lost, and count as silence")
                yield self._finite(np.concatenate(pieces))
                yield from silence(lost, capture.channels)
                del pieces[1:]
            pieces.append(samples)
        yield self._finite(np.concatenate(pieces))

    def _reopened(self) -> Generator[Floats, None, Capture | None]:
        """Yields empty blocks until the microphone can be opened again, or the caller stops."""
        due = monotonic() + HEARTBEAT
        while not self._stopped:
            if monotonic() >= due:
                if capture := self._find_again():
                    return capture
                self._monitor.unplugged()
                due = monotonic() + _RETRY
            yield np.empty(0, np.float32)
            sleep(HEARTBEAT)
        return None

    def _find_again(self) -> Capture | None:
        """Open the device of the same name, at the same rate if it can, and else at its own."""
        sounddevice = self._sounddevice
        # PortAudio lists devices only as it starts. sounddevice has no public way to restart it.
        with suppress(sounddevice.PortAudioError):
            sounddevice._terminate()
        with suppress(sounddevice.PortAudioError):
            sounddevice._initialize()
            for device in filter(self._is_same, self._inputs()):
                for rate in dict.fromkeys([self.rate, round(device["default_samplerate"])]):
                    with suppress(sounddevice.PortAudioError):
                        return self._capture(device, rate)
        return None

    def _is_same(self, device: _Device) -> bool:
        """Whether it is the first device, and not another of its make that was there all along."""
        name, first = (_CARD_NUMBER.sub("", d["name"]) for d in (device, self._device))
        same_host = device["hostapi"] == self._device["hostapi"]
        return name == first and same_host and device["name"] not in self._other_names

    def _inputs(self) -> list[_Device]:
        return [d for d in self._sounddevice.query_devices() if d["max_input_channels"]]

    def _capture(self, device: _Device, rate: int) -> Capture:
        # ALSA's virtual devices claim dozens of channels.
        channels = min(device["max_input_channels"], max(2, (self._channel or 0) + 1))
        return Capture(self._sounddevice, device["index"], rate, channels)
