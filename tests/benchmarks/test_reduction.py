"""The model and reduction distances against statsmodels and scikit-learn."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from statsmodels.tsa.api import VAR

import mlmts_c as mts


def var(X):
    return pdist([np.append(fit.coefs, fit.sigma_u_mle) for fit in (VAR(x).fit(1) for x in X)])


def pca_scores(X):
    return pdist(PCA(0.95).fit_transform(X.reshape(len(X), -1)))


PEERS = {
    "var": ("statsmodels", var, {}),
    "pca_scores": ("scikit-learn", pca_scores, {}),
}


@pytest.mark.parametrize("shape", [(60, 400, 2), (2000, 40, 3), (50, 1000, 40)])
@pytest.mark.parametrize("metric", PEERS)
def test_all_pairs(race, rng, metric, shape):
    X, (peer, function, params) = rng.normal(size=shape), PEERS[metric]
    case = f"{metric}, {shape[0]} series of {shape[1]} x {shape[2]}"
    race("Model and reduction distances", case, lambda: mts.pdist(X, metric, **params), {peer: lambda: function(X)})
