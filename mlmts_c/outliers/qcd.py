"""Outliers by the depth of their quantile cross-spectra."""

from __future__ import annotations

from collections.abc import Sequence

from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.depth import SpectralDepth
from mlmts_c.measures.registry import get_feature_measure
from mlmts_c.outliers.base import OutlierDetector


class QCDOutlierDetector(OutlierDetector):
    """Find series whose serial and cross dependence is unusual, by the depth of their quantile cross-spectra.

    The series must have equal lengths. Their levels and scales play no part, because the spectra are computed from
    ranks. Each series has 2 × (channels × levels)² curves over frequency: the real and imaginary parts of its "qcd"
    features. Below, F is the empirical distribution function, over the series, of one curve's value at one frequency,
    and F⁻ counts only smaller values.

    A new series gets the depth that it would have if it alone joined the training set. For this the detector keeps
    (channels × levels)² × length numbers for each training series, and twice as many while it is fitted.

    Parameters
    ----------
    levels : the quantile levels, between 0 and 1.
    depth : "fraiman_muniz" is the sum over curves of the mean over frequencies of 1 − |1/2 − F|, as López-Oriona and
        Vilar (2023) define it. "halfspace" is the mean over all values of min(F, 1 − F⁻). The two rank series almost
        alike.
    contamination : the share of the series to flag, rounded up. The default, "auto", flags the scores that are more
        than 1.5 interquartile ranges below the lower quartile, which may be none.
    n_jobs : the number of threads. By default, all available cores are used.

    Attributes
    ----------
    scores_ : the score of each training series. A lower score is more outlying.
    outliers_ : the positions of the flagged training series, the most outlying first. If `contamination` cuts through
        equal scores, this takes the earlier series, while `predict` flags none of them.
    offset_ : the score below which a series is an outlier.
    names_ : the names of the training series, or None.
    depths_ : the depth of each training series, which is the same as `scores_`.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).standard_normal((20, 200, 2))
    >>> X[7, :, 1] += 3 * X[7, :, 0]
    >>> QCDOutlierDetector(contamination=0.05).fit(X).outliers_
    array([7])
    """

    def __init__(
        self,
        levels: Sequence[float] = (0.1, 0.5, 0.9),
        *,
        depth: str = "fraiman_muniz",
        contamination: float | str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.levels = levels
        self.depth = depth
        self.contamination = contamination
        self.n_jobs = n_jobs

    def _fit_scores(self, X: Collection) -> Floats:
        self.sample_ = SpectralDepth(X, get_feature_measure("qcd", levels=self.levels), self.depth)
        self.depths_ = self.sample_.depths
        return self.depths_

    def _score_new(self, X: Collection) -> Floats:
        return self.sample_.of_new(X)
