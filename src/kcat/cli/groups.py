"""Groups of options. Each name is a field of the library's value that the group sets."""

from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

from kcat.cli.command import Group

Given: TypeAlias = dict[str, Any]
"""The options of a group that the user gave."""

_UNITS = {
    "rate": "HZ",
    "gaussians": "N|bic",
    **dict.fromkeys(("sensitivity", "min_duration", "max_pause", "cooldown"), "[CLASS=]S"),
    "only": "CLASS",
    "exec": "COMMAND",
    "mqtt": "URL",
    "save": "FOLDER",
    "save_limit": "MB",
    **dict.fromkeys(
        ("frame", "shift", "window", "train_seconds", "test_seconds", "max_latency"), "SECONDS"
    ),
}
"""What the help shows for an option's value, where its type does not say."""


def _group(panel: str, **options: tuple[Any, ...]) -> Group:
    """From each option's type, default as shown, help and, where it has one, least value."""
    return {
        name: Annotated[
            kind | None,
            typer.Option(
                f"--{name.replace('_', '-')}",
                help=text,
                show_default=default,
                min=least[0] if least else None,
                metavar=_UNITS.get(name) or {Path: "FILE", bool: None, str: "NAME"}.get(kind, "N"),
                rich_help_panel=panel,
            ),
        ]
        for name, (kind, default, text, *least) in options.items()
    }


FRONT_END = _group(
    "Front end",
    rate=(int, "44100; scene features 48000", "Resample to this many Hz.", 1),
    frame=(float, "0.02; scene features 0.03; texture 0.023", "Seconds in a frame."),
    shift=(float, "0.01; scene features 0.015", "Seconds from one frame to the next."),
    bands=(int, "20; scene features 40; texture 64", "Mel bands.", 1),
    channel=(int, "their mean", "Use this channel alone; the first is 0.", 0),
)
PROJECTION = _group("Transforms", dimensions=(int, "13; LDA up to 40", "Dimensions to keep.", 1))
ICA = _group(
    "Transforms",
    variance=(float, False, "Keep this share of the variance instead, such as 0.95."),
    contrast=(str, "logcosh", "FastICA's contrast: logcosh, gauss or kurtosis."),
    symmetric=(bool, False, "Find all components at once, not by deflation."),
)
MIXTURES = _group(
    "HMMs",
    gaussians=(str, "15; scene features 5", "For each variant, shared among its states; or bic."),
    variance_floor=(float, "0.25; scenes 0.01", "As a share of the training data's variance."),
)
ROUNDS = _group("HMMs", rounds=(int, "10; scene features 40", "Rounds of training.", 1))
SCENES: Group = {
    "scenes": Annotated[
        bool | None,
        typer.Option(
            "--scenes/--no-scenes",
            help="The classes are places: use clips whole, and always name just one.",
            show_default="for clips with the scene paper's features",
        ),
    ]
}
_KNN = _group(
    "k-NN",
    neighbours=(int, "1", "Neighbours that vote.", 1),
    window=(float, "1", "Seconds that each mean and deviation cover."),
)
ENCODER = _group(
    "The pretrained system",
    encoder=(
        str,
        "the model's own; to train, openai/whisper-small",
        "A Whisper model on the Hugging Face hub, or a folder with its model.safetensors.",
    ),
    device=(str, "cpu", "Where the encoder runs, such as cuda. A GPU takes one job."),
)
FALSE_ALARMS = _group(
    "The texture and pretrained systems",
    false_alarms=(
        float,
        "1",
        "How many each class may raise in an hour of busy, unknown sound. More misses less.",
    ),
)
TRAINING: Group = {
    **SCENES,
    **FALSE_ALARMS,
    **MIXTURES,
    **ROUNDS,
    **PROJECTION,
    **ICA,
    **_KNN,
    **ENCODER,
}

PROTOCOL = _group(
    "Protocol",
    folds=(int, "the source's own, else 5", "Make so many folds that keep each group whole.", 2),
    leave_one_out=(bool, False, "Leave out each group, or each recording, in turn."),
    min_recordings=(int, "5 leaving one out, else 1", "Do not test a class with fewer.", 1),
    train_seconds=(float, "all", "Train on the start of each example only.", 0.001),
    test_seconds=(
        list[float],
        "all",
        "Test on the start of each clip only. Repeat for more.",
        0.001,
    ),
)

DECODING = _group(
    "Continuous decoding",
    sensitivity=(
        list[str],
        "0.5",
        "Between 0 and 1; higher misses less. kettle=0.9 sets one class; repeat for more. For the "
        "default system, 0.5 gives the false alarms that were asked for in training, and their "
        "rate grows with the square of the odds S/(1-S).",
    ),
    tracks=(int, "one a class", "1 gives a single stream of events.", 1),
    grammar=(Path, False, "A table of which class may follow which."),
    max_latency=(float, False, "Settle each border after at most so many seconds.", 0),
    penalty=(float, "as fitted", "The log score that each new event costs.", 0),
    prior_weight=(float, "1", "Of an HMM's class priors; 0 ignores them.", 0),
    beam=(float, "60", "Drop paths this far behind, beyond the cost of a new event.", 0),
)
RULES = _group(
    "What is announced (repeat an option for more classes)",
    only=(list[str], "all", "Listen for this class."),
    min_duration=(list[str], "0", "Announce a sound once it has lasted so many seconds."),
    max_pause=(
        list[str],
        "a twentieth of --min-duration",
        "A sound that pauses for up to so many seconds is still one event.",
    ),
    cooldown=(list[str], "0", "After an event, do not announce its class for so many seconds."),
)
ACTIONS = _group(
    "Actions",
    exec=(
        list[str],
        False,
        "Run this at each start and end, with KCAT_LABEL, KCAT_STATE, KCAT_CONFIDENCE, "
        "KCAT_TIME and KCAT_DURATION in its environment. Repeat it for more.",
    ),
    mqtt=(
        str,
        False,
        "Publish to this broker, and as sensors to Home Assistant: mqtt://USER@HOST:PORT, or "
        "mqtts://. A password is read from KCAT_MQTT_PASSWORD.",
    ),
    name=(str, "the computer's", "The listener's name in MQTT topics."),
    save=(Path, False, "Keep each event's audio, in a folder for each class."),
    save_limit=(float, "1000", "Beyond so many megabytes, the oldest saved events are removed."),
)
