"""Continuous recognition of an endless stream: its memory, its speed and its delay."""

import sys
import time

import harness  # before numpy, which then takes one thread

# isort: split
import inputs
import numpy as np
import soundfile

import kcat

BLOCK = 0.05
"""Seconds of audio that a sound card hands over at once."""


def throughput(name, model, once, tenfold, options):
    """Returns the times and labels of the events in the shorter recording."""
    command = {
        "decode": f"kcat decode {model} {{}} --continuous > {{}}",
        "listen": f"cat {{}} | kcat listen {model} - > {{}}",
    }[name]
    commands = command.format(once, "once.tsv"), command.format(tenfold, "tenfold.tsv")
    short, long = harness.alternate(commands, options)
    events, more = inputs.read_table("once.tsv"), inputs.read_table("tenfold.tsv")
    growth, times = long.megabytes / short.megabytes - 1, len(more) / len(events)
    harness.row(
        f"`{name}`",
        model.stem,
        short,
        long,
        harness.check(growth < 0.1 and long.megabytes < 300, f"{growth:+.1%}"),
        f"{soundfile.info(tenfold).duration / long.seconds:,.0f}×",
        harness.check(9.5 < times < 10.5, f"{len(events):,} and {len(more):,}"),
    )
    return sorted((event["onset"], event["offset"], event["event_label"]) for event in events)


def delay(model, audio, latency, seconds):
    """From an event's end to the end of the block that gives it out, in audio time."""
    listener, delays = kcat.load(model).listen(inputs.RATE, max_latency=latency), []
    size, start = round(BLOCK * inputs.RATE), time.process_time()
    for block in soundfile.blocks(audio, size, stop=round(seconds * inputs.RATE), dtype="int16"):
        delays += [listener.time - event.offset for event in listener.push(block)]
    speed = listener.time / (time.process_time() - start)
    quantiles = (f"{value:.2f} s" for value in np.percentile(delays, [50, 99]))
    harness.row(model.stem, latency or "none", len(delays), *quantiles, f"{speed:,.0f}×")


def main():
    rows = [
        f"{part}:{system}" for part in ("decode", "listen", "delay") for system in inputs.SYSTEMS
    ]
    options = harness.parse(__doc__, rows, runs=1)
    chosen = [name.split(":") for name in options.rows]
    models = {system: inputs.model(options.scale, system) for _, system in chosen}
    once = inputs.hour_file(options.scale)

    if timed := [pair for pair in chosen if pair[0] != "delay"]:
        tenfold, found = inputs.tenfold(options.scale), {}
        hours = f"{options.scale:g} h", f"{10 * options.scale:g} h"
        harness.heading("command", "system", *hours, "memory", "real time", "events")
        for name, system in timed:
            events = throughput(name, models[system], once, tenfold, options)
            if found.setdefault(system, events) != events:
                print(harness.check(False, f"{system}: the events differ"), file=sys.stderr)
    if delayed := [system for part, system in chosen if part == "delay"]:
        harness.heading("system", "`--max-latency`", "events", "median", "99th pct.", "real time")
        for system in delayed:
            for latency in None, 1:
                delay(models[system], once, latency, 1200 * options.scale)
    harness.finish()


if __name__ == "__main__":
    main()
