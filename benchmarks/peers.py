"""kcat and its peers side by side on one core, with a check that both did the same work."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import inputs
import kaldi
import numpy as np
from harness import ROOT, alternate, attempt, check, finish, heading, parse, row, run
from inputs import archive, cached, kitchen, made, read_table, write_table

from kcat.core.corpus import Corpus, Span
from kcat.core.frontend import FrontEnd
from kcat.decode.events import Decoder
from kcat.features.dynamics import stack
from kcat.io.archive import Archive, write_archive
from kcat.learn.gmm import Mixtures, expand
from kcat.systems.base import Decoding
from kcat.systems.registry import load_learned, load_model

OTHERS = f"python {ROOT}/benchmarks/others"
WHOLE = "--scenes --variance-floor 0.001"
"""Like its peers, kcat then trains on every frame, and hardly limits the variances."""


class Peer(NamedTuple):
    name: str
    command: str
    compare: Callable
    """After the runs: whether the two outputs are equivalent, and the finding."""


def mfcc(scale):
    return _mfccs(inputs.minutes(scale), f"{10 * scale:g} h of WAV")


def mfcc_clips(scale):
    return _mfccs(inputs.kitchen(scale), f"{inputs.count(scale)} WAV clips of 5 s")


def _mfccs(folder, title):
    Path("wav.scp").write_text("".join(f"{p.stem} {p}\n" for p in sorted(folder.glob("*.wav"))))
    settings = (
        "--sample-frequency=44100 --frame-length=20 --window-type=hamming --num-mel-bins=20 "
        "--low-freq=0 --dither=0 --preemphasis-coefficient=0 --cepstral-lifter=0 "
        "--use-energy=false --snip-edges=false"
    )

    def compare(theirs):
        # Correlation, since the tools scale each band differently, which shifts each coefficient.
        ours = np.concatenate(frames("mfcc.h5"))
        least = min(np.corrcoef(a, b)[0, 1] for a, b in zip(ours.T, theirs.T, strict=True))
        return least > 0.98, f"each coefficient correlates by {least:.3f} or more"

    return (
        f"MFCCs from {title}",
        f"kcat extract-feats {folder} mfcc.h5 --type cepstra",
        Peer(
            "Kaldi",
            f"compute-mfcc-feats {settings} scp:wav.scp ark:mfcc.ark",
            lambda: compare(np.concatenate(list(kaldi.read_ark("mfcc.ark")))),
        ),
        Peer(
            "librosa",
            f"{OTHERS}/librosa_mfcc.py {folder} mfcc.raw",
            lambda: compare(np.fromfile("mfcc.raw", np.float32).reshape(-1, 13)),
        ),
    )


def ica(scale):
    feats = archive(kitchen(scale), "logmel")

    def compare():
        stacked = np.concatenate([stack(clip, 7) for clip in frames(feats)])

        def negentropy(unmixing):
            sources = stacked @ unmixing.T
            sources = (sources - sources.mean(axis=0, dtype=float)) / sources.std(axis=0)
            return np.sum((np.log(np.cosh(sources)).mean(axis=0) - 0.3746) ** 2)

        both = load_learned(Path("ica.h5")).unmixing, np.load("ica.npy")
        return close("negentropy", *map(negentropy, both), within=0.1)

    return (
        f"ICA, {size(feats)} × 140 to 13",
        f"kcat estimate-ica {feats} ica.h5 --context 7 --scenes",
        Peer("scikit-learn", f"{OTHERS}/sklearn_ica.py {npy(feats)} ica.npy", compare),
    )


def gmm(scale):
    names = sorted(kitchen(scale).glob("*.wav"))
    write_table("one-class.tsv", ("filename", "label"), [(name, "sound") for name in names])
    feats = made("one-class.h5", "kcat extract-feats one-class.tsv {} --type cepstra")
    settings = f"--num-gauss=15 --num-iters=20 --num-frames={500 * len(names)} --num-threads=1"

    def compare(theirs):
        expanded = expand(np.concatenate(frames(feats)))
        both = load_model(Path("gmm.h5")).hmms.mixtures, theirs
        return close("log-likelihood", *(gmm.score(expanded).mean() for gmm in both), within=0.02)

    return (
        f"GMM, {size(feats)} × 13, 15 Gaussians, 20 rounds",
        f"kcat train {feats} gmm.h5 --system gmm-cepstra --rounds 20 {WHOLE}",
        Peer(
            "Kaldi",
            f"gmm-global-init-from-feats {settings} ark:{ark(feats)} gmm.mdl",
            lambda: compare(kaldi.read_gmm("gmm.mdl")),
        ),
        Peer(
            "scikit-learn",
            f"{OTHERS}/sklearn_gmm.py {npy(feats)} gmm.npz",
            lambda: compare(Mixtures(np.array([0, 15]), **np.load("gmm.npz"))),
        ),
    )


def hmm_training(scale):
    from others.hmmlearn_hmms import load

    folder = kitchen(scale)
    feats = archive(folder, "base")
    first = made("hmm0.h5", f"kcat kmeans-init {feats} {folder} {{}} {WHOLE}")

    def compare():
        clips = frames(feats)[:100]

        def fit(path):
            hmms = load(path)
            return np.mean([hmms[at % 20].score(clip) / len(clip) for at, clip in enumerate(clips)])

        start, *ends = map(fit, (npz(first), npz("hmm.h5"), "trained.npz"))
        return close("log-likelihood gained", *(end - start for end in ends), within=0.15)

    command = f"{OTHERS}/hmmlearn_hmms.py train {npz(first)} {npy(feats)} trained.npz"
    return (
        f"HMM training, {size(feats)} × 39, 20 classes",
        f"kcat train-hmm {feats} {folder} {first} hmm.h5",
        Peer("hmmlearn", command, compare),
    )


def clip_decoding(scale):
    feats = archive(kitchen(scale), "base")
    model = made("clips.h5", f"kcat train {feats} {{}} --system erg3-base --scenes")

    def compare():
        theirs = np.array(load_model(model).dictionary.variants)[np.load("labels.npy")]
        same = np.mean(theirs == [row["label"] for row in read_table("labels.tsv")])
        return same >= 0.97, f"{same:.1%} of the labels agree"

    command = f"{OTHERS}/hmmlearn_hmms.py decode {npz(model)} {npy(feats)} labels.npy"
    return (
        f"clip decoding, {inputs.count(scale)} clips",
        f"kcat decode {model} {feats} -o labels.tsv",
        Peer("hmmlearn", command, compare),
    )


def continuous(scale):
    path, feats = inputs.model(scale, "erg3-base"), archive(inputs.hour(scale), "base")
    model = load_model(path)
    [track] = Decoder(model, Decoding()).tracks
    if kaldi.FOUND:
        kaldi.write_model("loop.mdl", model._mixtures)
        kaldi.write_graph("loop.fst", track.graph)

    def compare():
        # Each state has a mixture of its own, with the same number.
        theirs = np.array(track.names)[track.graph.unit[kaldi.read_alignment("loop.ali")]]
        ours = np.full(len(theirs), None)
        for event in read_table("events.tsv"):
            start, stop = (round(100 * float(event[end])) for end in ("onset", "offset"))
            ours[start:stop] = event["event_label"]
        same = np.mean(ours == theirs)
        return same >= 0.999, f"{same:.2%} of the frames agree"

    command = (
        f"gmm-decode-faster --acoustic-scale=1 --beam={track.beam} loop.mdl loop.fst "
        f"ark:{ark(feats)} ark:loop.words ark:loop.ali"
    )
    return (
        f"continuous decoding, {scale:g} h, 21 classes",
        f"kcat decode {path} {feats} --continuous -o events.tsv",
        Peer("Kaldi", command, compare),
    )


def scoring(scale):
    count, rng = round(100_000 * scale), np.random.default_rng(0)
    onsets, lengths = rng.uniform(1, 300, count), rng.uniform(0.5, 4, count)
    labels = rng.integers(20, size=count)
    for path in "reference.tsv", "hypothesis.tsv":
        rows = (
            (f"{at // 100}.wav", f"{onset:.6f}", f"{onset + length:.6f}", f"class{label}")
            for at, (onset, length, label) in enumerate(zip(onsets, lengths, labels, strict=True))
        )
        write_table(path, ("filename", "onset", "offset", "event_label"), rows)
        onsets, lengths = onsets + rng.normal(0, 0.15, count), lengths * rng.uniform(0.5, 2, count)
        labels = np.where(rng.random(count) < 0.2, rng.permutation(labels), labels)

    command = f"{OTHERS}/sed_eval_score.py reference.tsv hypothesis.tsv > sed.json"
    return (
        f"scoring, {count:,} events",
        "kcat score reference.tsv hypothesis.tsv --json > kcat.json",
        Peer("sed_eval", command, partial(same_scores, "three")),
    )


def psds(scale):
    """As large as DESED's validation set: clips of 10 s in 156 steps, and ten classes."""
    count, steps, rng = round(1168 * scale), 156, np.random.default_rng(0)
    front_end, classes = (
        FrontEnd("mfcc", 16_000, frame=0.128, shift=0.064),
        tuple(f"class{at}" for at in range(10)),
    )
    names, seconds = [f"{at:05}.wav" for at in range(count)], steps * front_end.period
    logits, rows = rng.normal(-3, 3, (count, steps + 6, len(classes))), []
    for name, clip in zip(names, logits, strict=True):
        for column in rng.choice(len(classes), rng.integers(1, 4), replace=False):
            for onset, offset in np.sort(rng.uniform(0, seconds, 4)).reshape(2, 2):
                start, stop = (round(time / front_end.period) + 3 for time in (onset, offset))
                clip[start:stop, column] += rng.uniform(1, 6)
                rows.append((name, f"{onset:.3f}", f"{offset + 0.001:.3f}", classes[column]))
    smooth = np.lib.stride_tricks.sliding_window_view(logits, 7, axis=1).mean(axis=-1)
    scores = (1 / (1 + np.exp(-smooth))).astype(np.float32)
    header = "filename", "onset", "offset", "event_label"
    write_table("desed.tsv", header, rows)
    write_table("nothing.tsv", header, [(name, "", "", "") for name in names])
    np.savez("scores.npz", scores=scores, names=names, classes=classes, period=front_end.period)
    write_archive(
        Path("scores.h5"),
        front_end,
        Corpus(tuple(Span(name, Path(name).absolute()) for name in names)),
        lengths=[steps] * count,
        durations=[seconds] * count,
        dimension=len(classes),
        frames=scores,
        skipped={},
        classes=classes,
    )
    command = f"{OTHERS}/sed_scores_eval_psds.py desed.tsv scores.npz > sed.json"
    return (
        f"PSDS1 and PSDS2, {count:,} clips",
        "kcat score desed.tsv nothing.tsv --scores scores.h5 --json > kcat.json",
        Peer("sed_scores_eval", command, partial(same_scores, "two")),
    )


def same_scores(count):
    ours, theirs = (json.loads(Path(name).read_text()) for name in ("kcat.json", "sed.json"))
    most = max(abs(ours[name] - value) for name, value in theirs.items())
    return most < 1e-6, f"{count} scores differ by {most:.1g} at most"


def frames(path):
    archive = Archive(Path(path))
    return [archive.read(at) for at in range(len(archive.ids))]


def size(path):
    return f"{Archive(path).lengths.sum():,}"


def npy(path):
    return cached(path.with_suffix(".npy"), lambda partial: np.save(partial, frames(path)))


def ark(path):
    return cached(path.with_suffix(".ark"), partial(kaldi.write_ark, matrices=frames(path)))


def npz(path):
    """A model's HMMs for hmmlearn, whose HMMs have no exit."""
    hmms, out = load_model(Path(path)).hmms, Path(path).with_suffix(".npz")
    moves = np.exp(hmms.transitions).reshape(-1, 4, 4)[..., :-1]
    moves /= moves.sum(axis=2, keepdims=True)
    np.savez(
        out,
        startprob_=moves[:, -1],
        transmat_=moves[:, :-1],
        weights_=hmms.mixtures.weights.reshape(-1, 3, 5),
        means_=hmms.mixtures.means.reshape(-1, 3, 5, 39),
        covars_=hmms.mixtures.variances.reshape(-1, 3, 5, 39),
    )
    return out


def close(what, ours, theirs, *, within):
    return abs(ours / theirs - 1) < within, f"{what} {ours:.4g} against {theirs:.4g}"


def race(options, title, command, *peers):
    present = [peer for peer in peers if peer.name != "Kaldi" or kaldi.FOUND]
    if len(present) < len(peers):
        print(f"{title}: Kaldi is skipped; {kaldi.INSTALL}", file=sys.stderr)
    if present:
        ours, *costs = alternate([command, *(peer.command for peer in present)], options)
        for peer, theirs in zip(present, costs, strict=True):
            ratio = f"{theirs.seconds / ours.seconds:.1f}×"
            row(title, ours, peer.name, theirs, ratio, check(*peer.compare()))


def start_up(options):
    clip = kitchen(options.scale) / "000000.wav"
    commands = {"`kcat --help`": "kcat --help"}
    for model in inputs.models(options.scale):
        commands[f"one clip through `decode`, {model.stem}"] = f"kcat decode {model} {clip}"
    for title, command in commands.items():
        run(command)
        row(title, *alternate([command], options, runs=3 * options.runs), *"––––")


RACES = {
    "mfcc": mfcc,
    "mfcc-clips": mfcc_clips,
    "ica": ica,
    "gmm": gmm,
    "hmm": hmm_training,
    "clips": clip_decoding,
    "continuous": continuous,
    "scoring": scoring,
    "psds": psds,
}

if __name__ == "__main__":
    options = parse(__doc__, [*RACES, "start-up"], runs=3)
    heading("job", "kcat", "peer", "its cost", "ratio", "same work")
    for name in options.rows:
        with attempt(name):
            if name in RACES:
                race(options, *RACES[name](options.scale))
            else:
                start_up(options)
    finish()
