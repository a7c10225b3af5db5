"""CLIPS.npy OUT.npz: 15 diagonal Gaussians, by 20 rounds of EM."""

import sys

import numpy as np
from sklearn.mixture import GaussianMixture

gmm = GaussianMixture(
    15, covariance_type="diag", max_iter=20, tol=0, init_params="k-means++", reg_covar=1e-3
)
gmm.set_params(random_state=0).fit(np.concatenate(np.load(sys.argv[1])))
np.savez(sys.argv[2], weights=gmm.weights_, means=gmm.means_, variances=gmm.covariances_)
