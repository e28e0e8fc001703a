"""The distances based on dimensionality reduction."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from mlmts_c._kernels.reduction import heat_graph
from mlmts_c._numerics.linalg import centred, count_components, covariances
from mlmts_c._utils import checks
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.threads import serial_blas
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.measures import Measure
from mlmts_c.measures.eros import TIED, Eros
from mlmts_c.measures.lpp import LPP, RANK_TOLERANCE
from mlmts_c.measures.pca import PCASimilarity
from mlmts_c.measures.ppca import PPCA
from mlmts_c.measures.projection import coordinates
from mlmts_c.measures.svd2d import SVD2D
from mlmts_c.measures.swmd import SWMD
from mlmts_r_compat.conventions import r_collection, warn_defect, warn_ignored, warn_parity
from mlmts_r_compat.distances import evaluate, r_distance
from mlmts_r_compat.eigen_signs import (
    any_rounding_decides,
    channel_covariances,
    r_covariances,
    rounding_decides,
    small_eigen,
    warn_of_signs,
    with_r_signs,
)
from mlmts_r_compat.values import Dist

FLIPPED_COLUMN = "a column may have the other sign"


def _warn_of_ties(X: Collection, tied: Any) -> None:
    if tied.any():
        warn_parity(f"{X.label(int(tied.argmax()))} has a repeated eigenvalue, so rounding chooses its eigenvectors")


class _REros(Eros):
    """Eros that leaves tied directions to LAPACK, and returns zeros where it cannot tell series apart."""

    min_channels = 1

    def _fit_ties(self, X: Collection, matrices: Floats) -> None:
        pass

    def _decompose(self, X: Collection, matrices: Floats) -> tuple[Floats, Floats]:
        values, directions = super()._decompose(X, matrices)
        weighty = (values[:, :-1] > TIED * values[:, :1]).any(axis=0)
        _warn_of_ties(X, ((-np.diff(values) <= TIED * values[:, :1]) & weighty).any(axis=1))
        return values, directions


class _RPCA(PCASimilarity):
    min_channels = 1

    def _fit(self, X: Collection) -> None:
        """R takes whitened series too. A tie matters only between the last component kept and the next."""
        if (k := self.n_components) and k < X.n_channels:
            values = np.linalg.eigvalsh(covariances(X))[:, ::-1]
            rounding = TIED * values[:, 0]
            _warn_of_ties(X, (values[:, k - 1] - values[:, k] <= rounding) & (values[:, k] > rounding))


class RSWMD(SWMD):
    """SWMD with LAPACK's signs, which take the very decomposition that R makes: one of order T for each channel."""

    def _fit(self, X: Collection) -> None:
        super()._fit(X)
        channels = X.to_array().transpose(2, 0, 1)
        self._keep_axes(channels)
        count, unsure = self.axes_.shape[1], False
        for axes, rows in zip(self.axes_, channels, strict=True):
            matrix = r_covariances(rows[None])[0]
            axes[:] = with_r_signs(axes.T, matrix).T
            unsure = unsure or rounding_decides(matrix, count, len(X))
        if unsure:
            warn_of_signs("a feature may have the other sign, and the distances may move by up to 40%")

    def _fit_axes(self, deviations: Floats) -> None:
        """R's rounding needs the series themselves."""

    def _channel_axes(self, rows: Floats) -> Floats:
        return super()._channel_axes(centred(np.ascontiguousarray(rows)[None])[0])


class _Signed2DSVD(SVD2D):
    """With LAPACK's signs, which only the features depend on."""

    def _fit(self, X: Collection) -> None:
        super()._fit(X)
        series, unsure = X.to_array(), False
        require_memory(32 * max(series.shape[1:]) ** 2, "R's decomposition", 'use mlmts_c.features(X, "2dsvd")')
        deviations = series - sum(series) / len(series)
        for axes, parts in (self.time_axes_, deviations), (self.channel_axes_, deviations.swapaxes(1, 2)):
            matrix = np.multiply(sum(blas.dgemm(1, part, part.T) for part in parts), 1 / len(series))
            axes[:] = with_r_signs(axes.T, matrix).T
            unsure = unsure or rounding_decides(matrix, len(axes), len(parts) * parts.shape[2])
        if unsure:
            warn_of_signs(FLIPPED_COLUMN)


@dataclass
class RLPP(LPP):
    """LPP with LAPACK's signs, R's graph and the transposed directions. Where R's problem is singular, native LPP."""

    k: int = 2
    min_channels = 1

    def fit_represent(self, X: Collection) -> Floats:
        self._adopt(X)
        k, width = checks.integer("k", self.k, 1, len(X)), 2 * X.n_channels
        with self.blas_scope():
            self.singular_ = False
            points = self.describe(X)
            degrees, laplacian = heat_graph(points, k - 1, 2.0)
            weighted = np.sqrt(degrees + 1)[:, None] * points
            spread = np.linalg.svd(weighted, compute_uv=False)
            self.singular_ = k > 1 and int((spread > RANK_TOLERANCE * spread[0]).sum()) < width
            if self.singular_:
                warn_parity("R's eigenproblem is singular here, so it returns noise; this is the native result")
                points = self.describe(X)
                directions = self._directions(points)
                self.axes_ = np.vstack([directions, np.zeros((width - len(directions), width))])
            else:
                self.axes_ = _generalised_eigenvectors(points.T @ laplacian, weighted.T @ weighted)
                if any_rounding_decides(channel_covariances(X), [self.approach] * len(X)):
                    warn_of_signs("the distances may be quite other ones")
        return coordinates(points, self.axes_)

    def _fit(self, X: Collection) -> None:
        self.fit_represent(X)

    def _eigenpairs(self, X: Collection) -> tuple[Floats, Floats]:
        return super()._eigenpairs(X) if self.singular_ else small_eigen(channel_covariances(X))


def _generalised_eigenvectors(left: Floats, right: Floats) -> Floats:
    """As columns, by increasing eigenvalue, with the scales and signs of LAPACK's dggev."""
    real, _, denominators, _, vectors, _, failed = lapack.dggev(left, right, compute_vl=0)
    if failed:
        raise np.linalg.LinAlgError("the eigenvalues did not converge")
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.ascontiguousarray(vectors[:, np.argsort(real / denominators, kind="stable")])


class _RPPCA(PPCA):
    """Row t is in segment ⌈t / (T/w)⌉ in floating point, which can move a row or drop the last; w may be fractional."""

    def __post_init__(self) -> None:
        self.w = checks.number("w", self.w, 1)

    def r_reduce(self, X: Collection, var_rate: float) -> list[Floats]:
        """The uncentred series on the leading eigenvectors, with LAPACK's signs."""
        with serial_blas:
            matrices = self.fit(X).features(X).reshape(len(X), X.n_channels, -1)
            if X.n_channels > 2:
                for matrix, x, bounds in zip(matrices, X, self._bounds(X), strict=True):
                    z = x - (x.astype(np.longdouble).cumsum(axis=0)[-1] / len(x)).astype(np.float64)
                    matrix[:] = sum(r_covariances(z[None, a:b])[0] for a, b in pairwise(bounds)) / self.w
            values, vectors = small_eigen(matrices)
            counts = count_components(np.maximum(values, 0), var_rate).tolist()
            if any_rounding_decides(matrices, counts):
                warn_of_signs(FLIPPED_COLUMN)
            return [x @ axes[:, :count] for x, axes, count in zip(X, vectors, counts, strict=True)]

    def _bounds(self, X: Collection) -> Ints:
        lengths = X.lengths[:, None]
        width, numbers = lengths / self.w, np.arange(math.floor(self.w) + 1)
        bounds = np.rint(numbers * width).astype(np.int64)  # the last row of each segment, or the row after it
        bounds -= bounds / width > numbers
        return np.minimum(bounds, lengths)

    def _mean_covariances(self, X: Collection) -> Floats:
        return covariances(X, self._bounds(X)) * (math.floor(self.w) / self.w)


def _pca(retained_components: float) -> Measure:
    return _RPCA(int(checks.number("retained_components", retained_components, 1)))


def _lpp(approach: int, k: int, t: float) -> Measure:
    k = checks.integer("k", k, 1)
    measure = RLPP(approach, max(k - 1, 1), t, k=k)
    warn_defect(
        "dis_lpp multiplies by the transpose of the LPP directions, ignores t, and depends on the signs that LAPACK "
        "happens to give",
        'mlmts_c.pdist(X, "lpp")',
    )
    return measure


def _ppca(w: float, var_rate: float) -> PPCA:
    if checks.number("var_rate", var_rate, 0) != 0.9:
        warn_ignored("var_rate", "unless features is True", "mlmts_c.ppca_reduce")
    return _RPPCA(w)


@r_distance(_REros)
def dis_eros(X: Any, method: str = "mean", normalization: bool = False, cor: bool = True) -> Dist:
    """The Eros distance, which weights the angles between the principal directions of two series' channels.

    The native metric is "eros". See `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array.
    method : how the series' eigenvalues are combined into weights: "mean", "sum", "min", "max", "median" or "sd".
    normalization : if True, first divide each series' eigenvalues by their sum.
    cor : if True, use correlation matrices, and otherwise covariance matrices. With two channels, correlations make
        every distance 0 or √2.

    Returns
    -------
    A `Dist`, which holds the distance of every pair of series.
    """
    return evaluate(X, _REros(method, normalization, cor))


@r_distance(_pca)
def dis_pca(X: Any, retained_components: int = 3) -> Dist:
    """1 minus the PCA similarity factor, which compares the subspaces of two series' leading principal components.

    The native metric is "pca". See `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array.
    retained_components : the number of components, from 1 to the number of channels.

    Returns
    -------
    A `Dist`, which holds the distance of every pair of series.
    """
    return evaluate(X, _pca(retained_components))


@r_distance(SVD2D)
def dis_2dsvd(X: Any, var_u: float = 0.90, var_v: float = 0.90, features: bool = False) -> Any:
    """The distance between series that are reduced by a two-dimensional singular value decomposition.

    The native metric is "2dsvd". See `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices of one length, a dict of them, or a 3-D array.
    var_u : the share of the variance that the reduction of time keeps.
    var_v : the share of the variance that the reduction of the channels keeps.
    features : if True, return the features that describe each series, instead of the distances.

    Returns
    -------
    A `Dist` or, with ``features=True``, the (series, feature) matrix.
    """
    return evaluate(X, (_Signed2DSVD if checks.flag("features", features) else SVD2D)(var_u, var_v), features)


@r_distance(_lpp)
def dis_lpp(X: Any, approach: int = 1, k: int = 2, t: float = 1, features: bool = False) -> Any:
    """R's version of the distance between locality preserving projections of the series.

    R's projection is not the published one, so there is always an `RDefectWarning`. The native metric "lpp" has the
    published one. See `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array.
    approach : 1 describes a series by the first eigenvector and all eigenvalues of its covariance matrix, and 2 by its
        first two eigenvectors, weighted by their eigenvalues.
    k : the number of neighbours of each series, counting the series itself.
    t : the width of the heat kernel, which R ignores.
    features : if True, return the features that describe each series, instead of the distances.

    Returns
    -------
    A `Dist` or, with ``features=True``, the (series, feature) matrix.
    """
    return evaluate(X, _lpp(approach, k, t), features)


@r_distance(RSWMD)
def dis_swmd(X: Any, var_rate: float = 0.90, features: bool = False) -> Any:
    """The spatial weighted matrix distance between the series' variable-based principal components.

    As in R, the time grows with the cube of the length. The native metric "swmd" is far faster. See
    `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices of one length, a dict of them, or a 3-D array.
    var_rate : the share of the variance that the principal components keep.
    features : if True, return the features that describe each series, instead of the distances.

    Returns
    -------
    A `Dist` or, with ``features=True``, the (series, feature) matrix.
    """
    return evaluate(X, RSWMD(var_rate), features)


@r_distance(_ppca)
def dis_ppca(X: Any, w: float = 2, var_rate: float = 0.90, features: bool = False) -> Any:
    """The piecewise PCA distance: the Frobenius distance between the mean covariances of the series' segments.

    The native metric is "ppca", and the native reduction is `ppca_reduce`. See `docs/differences-from-r.md` for how R,
    this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array.
    w : the number of segments.
    var_rate : the share of the variance that the reduced series keep. The distances do not use it.
    features : if True, return each series projected on its leading components, without centring.

    Returns
    -------
    A `Dist` or, with ``features=True``, a list of (time, component) matrices.
    """
    if checks.flag("features", features):
        return _RPPCA(w).r_reduce(r_collection(X), var_rate if checks.number("var_rate", var_rate, 0) <= 1 else 0)
    return evaluate(X, _ppca(w, var_rate))
