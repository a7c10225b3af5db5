"""CLIPS.npy OUT.npy: the unmixing matrix for seven stacked frames."""

import sys

import numpy as np
from sklearn.decomposition import FastICA

clips = np.pad(np.load(sys.argv[1]), ((0, 0), (3, 3), (0, 0)), "edge")
windows = np.lib.stride_tricks.sliding_window_view(clips, 7, axis=1).swapaxes(2, 3)
ica = FastICA(13, algorithm="deflation", whiten_solver="eigh", tol=1e-4, random_state=0)
np.save(sys.argv[2], ica.fit(windows.reshape(-1, 7 * clips.shape[2])).components_)
