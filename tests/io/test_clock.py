"""The clock of a live stream, on simulated sources."""

import time
from datetime import timedelta

import numpy as np
import pytest

from kcat.io.live.clock import Clock

BOOT = 1_806_192_000.0
"""Midnight UTC on 28 March 2027, an hour before Europe's summer time."""
HOUR = 3600


class World:
    """A source and two clocks. `truth` holds each buffer's end, in audio time and in uptime."""

    def __init__(self):
        self.now, self.boot, self.seconds, self.truth = 0.0, BOOT, 0.0, []
        self.clock = Clock(lambda: self.now, lambda: self.boot + self.now)
        self.rng = np.random.default_rng(0)

    def record(self, seconds, *, buffer=0.1, speed=1.0, jitter=0.03, held_until=0.0):
        """Buffers come a little late, and none before `held_until`."""
        arrival = held_until
        for delay in self.rng.exponential(jitter, round(seconds / buffer)).tolist():
            self.seconds += buffer
            self.now += buffer / speed
            arrival = max(arrival, self.now + delay)
            self.clock.arrived(self.seconds, arrival)
            self.truth.append((self.seconds - 1e-6, self.now))

    def error(self):
        """The worst one, over a sample of the whole past."""
        moments = self.truth[:: 1 + len(self.truth) // 2000] + self.truth[-1:]
        return max(abs(self.clock.time_at(s).timestamp() - self.boot - t) for s, t in moments)


@pytest.mark.parametrize("speed", [1.0001, 0.9999, 1.002, 0.998])
def test_days_of_drift(speed):
    world = World()
    world.record(72 * HOUR, buffer=4, speed=speed, jitter=0.01)
    assert abs(world.now - world.seconds) > 25
    assert world.error() < 0.12


@pytest.mark.parametrize("gap", [0.3, 20, 8 * HOUR], ids=["overrun", "unplugged", "suspend"])
def test_lost_audio_moves_later_moments_only(gap):
    world = World()
    world.record(60)
    world.now += gap
    world.record(60)
    assert world.error() < 0.12


@pytest.mark.parametrize("delay", [3, 300])
def test_audio_that_was_only_held_up_keeps_its_time(delay):
    world = World()
    world.record(60)
    world.record(delay + 10, held_until=world.now + delay)
    assert world.error() < 0.12


def test_a_source_that_had_audio_stored_up_and_sends_it_in_bursts():
    world = World()
    for _ in range(6):
        world.record(10, jitter=0, held_until=world.now + 10)
    assert world.error() < 0.12


@pytest.mark.parametrize("step", [-HOUR, 0.5, 400 * 24 * HOUR])
def test_setting_the_clock_corrects_the_past_too(step):
    world = World()
    world.record(30)
    world.error()
    world.boot += step
    world.record(30)
    assert world.error() < 0.12


def test_summer_time(monkeypatch):
    world = World()
    world.record(2 * HOUR, buffer=10)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        moments = [world.clock.time_at(HOUR + s).isoformat(timespec="minutes") for s in (-30, 30)]
    time.tzset()
    assert moments == ["2027-03-28T01:59+01:00", "2027-03-28T03:00+02:00"]


@pytest.mark.parametrize("speed", [1.5, 300])
def test_a_fast_file_counts_from_its_start_despite_pauses(speed):
    world = World()
    world.record(6, speed=1e6, jitter=0)
    start = world.clock.time_at(0)
    for pause in 6, 20:
        world.now += pause
        world.record(HOUR, buffer=5, speed=speed)
        assert world.clock.time_at(world.seconds) - start == timedelta(seconds=world.seconds)
    assert start.timestamp() == pytest.approx(BOOT, abs=1e-3)


def test_memory_is_bounded():
    clock = Clock(lambda: 0.0, lambda: BOOT)
    for second in range(1, 30_000):
        clock.arrived(second, 2.0 * second)
    assert len(clock._stretches) == 20_000
    assert clock.time_at(15_000.5).timestamp() == BOOT + 30_001.5
