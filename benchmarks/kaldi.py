"""Finding Kaldi, and giving it kcat's features, Gaussians and graph."""

import os
import re
import shutil
import struct
from pathlib import Path

import numpy as np
from harness import run

from kcat.learn.gmm import Mixtures

INSTALL = "micromamba create -p DIR -c conda-forge 'kaldi=*=cpu*', then set KALDI=DIR"
if "KALDI" in os.environ:
    os.environ["PATH"] += f":{Path(os.environ['KALDI']).resolve() / 'bin'}"
FOUND = bool(shutil.which("gmm-decode-faster"))

_MATRIX = struct.Struct("<6sibi")


def write_ark(path, matrices):
    with path.open("wb") as file:
        for at, matrix in enumerate(matrices):
            rows, columns = matrix.shape
            header = _MATRIX.pack(b"\0BFM \4", rows, 4, columns)
            file.write(b"%06d " % at + header + matrix.tobytes())


def read_ark(path):
    """Matrices whose keys have six characters."""
    with Path(path).open("rb") as file:
        while file.read(7):
            _, rows, _, columns = _MATRIX.unpack(file.read(_MATRIX.size))
            yield np.fromfile(file, "<f4", rows * columns).reshape(rows, columns)


def read_gmm(path):
    text = run(f"gmm-global-copy --binary=false {path} -")
    _, weights, scaled, precisions = (
        np.loadtxt(part.strip().splitlines()) for part in re.findall(r"\[(.*?)\]", text, re.DOTALL)
    )
    return Mixtures(np.array([0, len(weights)]), weights, scaled / precisions, 1 / precisions)


def write_model(path, mixtures):
    """A phone of one state for each mixture, so that transition-id 2n + 1 scores mixture n."""
    states, dimension = len(mixtures.sizes), mixtures.means.shape[1]
    Path("topology").write_text(
        f"<Topology> <TopologyEntry> <ForPhones> {' '.join(map(str, range(1, states + 1)))} "
        "</ForPhones> <State> 0 <PdfClass> 0 <Transition> 0 0.5 <Transition> 1 0.5 </State> "
        "<State> 1 </State> </TopologyEntry> </Topology>\n"
    )
    flat = run(f"gmm-init-mono --binary=false topology {dimension} - /dev/null")
    text = flat[: flat.index("<DiagGMM>")]
    for state in range(states):
        gmm = mixtures.select(state, state + 1)
        text += (
            f"<DiagGMM> <WEIGHTS> {_text([gmm.weights])} "
            f"<MEANS_INVVARS> {_text(gmm.means / gmm.variances)} "
            f"<INV_VARS> {_text(1 / gmm.variances)} </DiagGMM>\n"
        )
    Path("model.txt").write_text(text)
    run(f"gmm-copy model.txt {path}")


def write_graph(path, graph):
    """A loop through one junction, which is state 0. Each unit is a word."""
    arcs = []
    for state, (column, unit) in enumerate(zip(graph.column, graph.unit, strict=True)):
        into, emitted = slice(*graph.first_arc[state : state + 2]), 2 * column + 1
        entering = graph.entry_weight[graph.first_entry[unit]] + graph.enter[state]
        arcs += [(0, state + 1, emitted, unit + 1, -entering)]
        arcs += [(state + 1, 0, 0, 0, -graph.leave[state])]
        for source, weight in zip(graph.arc_source[into], graph.arc_weight[into], strict=True):
            arcs += [(source + 1, state + 1, emitted, 0, -weight)]
    lines = [" ".join(map(str, arc)) for arc in arcs if np.isfinite(arc[-1])]
    Path("graph.txt").write_text("\n".join([*lines, "0\n"]))
    run(f"fstcompile graph.txt | fstarcsort | fstconvert --fst_type=const > {path}")


def read_alignment(path):
    """The mixture that each frame of one recording took."""
    return np.array(run(f"copy-int-vector ark:{path} ark,t:-").split()[1:], int) // 2


def _text(rows):
    return "[ " + "\n".join(" ".join(map(str, row)) for row in rows) + " ]"
