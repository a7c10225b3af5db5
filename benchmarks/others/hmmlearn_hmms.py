"""train|decode HMMS.npz CLIPS.npy OUT: ten rounds for each class, or each clip's best class.

Clip i is of class i mod 20.
"""

import sys

import numpy as np
from hmmlearn.hmm import GMMHMM

PARAMETERS = "startprob_", "transmat_", "weights_", "means_", "covars_"


class Started(GMMHMM):
    """GMMHMM runs k-means even when it is given every parameter."""

    def _init(self, frames, lengths=None):
        pass


def load(path):
    arrays, hmms = np.load(path), []
    for values in zip(*(arrays[name] for name in PARAMETERS), strict=True):
        hmms.append(Started(3, n_mix=5, covars_weight=1e-4, n_iter=10, tol=-np.inf, init_params=""))
        vars(hmms[-1]).update(zip(PARAMETERS, values, strict=True), n_features=values[-1].shape[-1])
    return hmms


def main(task, first, clips, out):
    hmms, clips = load(first), np.load(clips)
    if task == "decode":
        np.save(out, [np.argmax([hmm.decode(clip)[0] for hmm in hmms]) for clip in clips])
        return
    for at, hmm in enumerate(hmms):
        examples = clips[at :: len(hmms)]
        hmm.fit(np.concatenate(examples), [len(clip) for clip in examples])
    np.savez(out, **{name: [getattr(hmm, name) for hmm in hmms] for name in PARAMETERS})


if __name__ == "__main__":
    main(*sys.argv[1:])
