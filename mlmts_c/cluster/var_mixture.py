"""Model-based clustering: a finite mixture of Gaussian vector autoregressions, fitted by EM."""

from __future__ import annotations

import math
import warnings
from typing import Any, NamedTuple

import numpy as np

from mlmts_c._numerics.autoregression import fit_var
from mlmts_c._utils import checks
from mlmts_c._utils.errors import InputWarning
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.threads import serial_blas, using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cluster.restarts import BestOf, RestartedClusterer, Run, Start, hard_labels, likeliest
from mlmts_c.cluster.seeding import kmeans_plus_plus
from mlmts_c.collection import Collection, require_length

LEAST_RESPONSIBILITY = 1e-100  # a component that loses all its series becomes the model of the whole collection
WIDEST_RATIO = 1e40  # of two series' deviations; its square must stay far below 1 / LEAST_RESPONSIBILITY
WILD = 100  # times the distance from a series' median within which nine tenths of its values lie
FEW = 0.03  # of the series


class Moments(NamedTuple):
    """Of the standardised rows (x[t−1], …, x[t−p], x[t]), for each series or each component."""

    rows: Floats
    means: Floats
    covariances: Floats


class Components(NamedTuple):
    means: Floats
    filters: Floats  # (component, d, m): from a centred row to its whitened innovation
    log_scales: Floats  # half the log determinant of the innovations' covariance


class VARMixture(RestartedClusterer):
    """Cluster series by the vector autoregression (VAR) that they follow. The lengths may differ.

    A whole series comes from one component c, in which x[t] = intercept_c + Σ_l Π_cl x[t − l] + N(0, Σ_c). The EM
    algorithm maximises the likelihood, conditional on each series' first `order` rows. It works on each series' means
    and covariances, so the time of an iteration does not depend on the lengths. Levels and scales also separate
    components; to cluster by dynamics alone, put a `ZNormalizer` first.

    Parameters
    ----------
    n_clusters : the number of components. Choose it and `order` by the lowest `bic`.
    order : the number of lags in every component.
    reg_covar : the share of each channel's variance that is added to a component's variances. It keeps constant or
        collinear channels and very small components well defined.
    n_init : the number of random starts, which are spread as in k-means++. The likeliest result is kept.
    tol : a run has converged when the log-likelihood per row gains no more than this.
    max_iter : the most iterations of one run. Reaching it gives a `ConvergenceWarning`.
    random_state : the seed of the random starts.
    n_jobs : the number of threads. By default, all available cores are used.

    Attributes
    ----------
    labels_ : each series' likeliest component. Components are numbered in order of their first series.
    weights_ : the share of the series in each component.
    coefs_ : the coefficients, as a (component, lag, equation, channel) array.
    intercepts_ : the intercepts, as a (component, channel) array.
    covariances_ : the covariances of the errors, as a (component, channel, channel) array.
    outliers_ : the positions of series that were left out of the estimates, with a warning, but still have labels. Such
        a series has a value that is 100 times farther from its median than nine tenths of its values are, and would
        take or spoil a component that the other series need, by the BIC. At most 3% of the series, or one, are left
        out.
    log_likelihood_ : the log-likelihood of all training series together.
    n_iter_ : the number of iterations of the run that was kept.
    converged_ : whether that run converged.

    >>> noise = np.random.default_rng(0).normal(size=(4, 100))
    >>> VARMixture(2, random_state=0).fit_predict([noise[0], noise[1].cumsum(), noise[2], noise[3].cumsum()])
    array([0, 1, 0, 1])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        order: int = 1,
        reg_covar: float = 1e-9,
        n_init: int = 10,
        max_iter: int = 500,
        tol: float = 1e-6,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.order = order
        self.reg_covar = reg_covar
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def predict_proba(self, X: Any) -> Floats:
        """The (series, component) posterior probabilities."""
        return self._posterior(X)[0].T

    def predict(self, X: Any) -> Ints:
        """The likeliest component of each series."""
        return likeliest(self.predict_proba(X).T)

    def score_samples(self, X: Any) -> Floats:
        """The log-likelihood of each series."""
        return self._posterior(X)[1]

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood of a series."""
        return float(self.score_samples(X).mean())

    def bic(self, X: Any) -> float:
        """The Bayesian information criterion, with each row as an observation; lower is better.

        It scales the log-likelihood up to all rows, so that the models of different orders can be compared.
        """
        X = self._new_series(X)
        k, order, d, _ = self.coefs_.shape
        rows, parameters = len(X.values), k * _parameters(order, d) - 1
        return -2 * float(self.score_samples(X).sum()) * rows / (rows - order * len(X)) + parameters * math.log(rows)

    def _posterior(self, X: Any) -> tuple[Floats, Floats]:
        X = self._new_series(X)
        with using_threads(self.n_jobs), serial_blas, np.errstate(over="ignore", invalid="ignore"):
            series = self._standardised(_triangles(X, self.coefs_.shape[1], copies=4), X.lengths)
            posterior, likelihoods = _expect(series, self._components, self.weights_)
        if not np.isfinite(likelihoods).all():
            i = int(np.isfinite(likelihoods).argmin())
            raise ValueError(f"{X.label(i)} is too far from the training series' scale for a likelihood; rescale it")
        return posterior, likelihoods - series.rows * np.log(self._scale).sum()

    def _standardised(self, triangles: Floats, lengths: Ints) -> Moments:
        blocks = (triangles.shape[1] - 1) // self.n_channels_
        rows, scale = lengths - (blocks - 1.0), np.tile(self._scale, blocks)
        root = triangles[:, 1:, 1:] / scale
        means = (triangles[:, 0, 1:] / triangles[:, 0, :1] - np.tile(self._origin, blocks)) / scale
        return Moments(rows, means, root.swapaxes(1, 2) @ root / rows[:, None, None])

    def _search(self, X: Collection, k: int, best_of: BestOf) -> Run:
        order, tol = checks.integer("order", self.order, 1), checks.number("tol", self.tol, 0)
        ridge, d = checks.number("reg_covar", self.reg_covar, 0, ends="()"), X.n_channels
        triangles = _triangles(X, order, copies=8)
        self._origin, self._scale = np.median(X.values[X.offsets[:-1]], axis=0), _channel_scales(X, triangles)
        series = self._standardised(triangles, X.lengths)
        best, self.outliers_ = best_of(_em(series, k, d, ridge, tol)), np.empty(0, np.int64)
        if len(wild := _with_wild_values(X, series, likeliest(best.model[0]))) and len(X) - len(wild) >= 2 * k:
            others = Moments(*(np.delete(part, wild, axis=0) for part in series))
            without = best_of(_em(others, k, d, ridge, tol))
            gain = -without.cost - _expect(others, best.model[2], best.model[1])[1].sum()
            if 2 * gain > _parameters(order, d) * math.log(others.rows.sum()):  # the BIC's price of a component
                _, weights, components = without.model
                posterior, likelihoods = _expect(series, components, weights)
                best = without._replace(cost=-float(likelihoods.sum()), model=(posterior, weights, components))
                self.outliers_ = wild
                cause = f"{X.label(int(wild[0]))} has wild values, so it is left out of the estimates (see outliers_)"
                warnings.warn(InputWarning(cause, "mend the values"), stacklevel=3)
        return best._replace(cost=float(best.cost + series.rows.sum() * np.log(self._scale).sum()))

    def _keep(self, run: Run) -> None:
        posterior, weights, components = run.model
        self.labels_, order = hard_labels(posterior, type(self).__name__)
        self.weights_, self.log_likelihood_ = weights[order], -run.cost
        self._components = means, filters, _ = Components(*(part[order] for part in components))
        k, d, scale = len(order), self.n_channels_, self._scale
        root = np.linalg.inv(filters[:, :, -d:])
        standard = -(root @ filters[:, :, :-d]).reshape(k, d, -1, d).swapaxes(1, 2)
        self.coefs_ = standard * (scale[:, None] / scale)
        levels = means.reshape(k, -1, d) * scale + self._origin
        self.intercepts_ = levels[:, -1] - np.einsum("klij,klj->ki", self.coefs_, levels[:, :-1])
        self.covariances_ = root @ root.swapaxes(1, 2) * np.outer(scale, scale)


def _triangles(X: Collection, order: int, copies: int) -> Floats:
    """The series' triangles, if there is room for that many arrays of their size."""
    size = 8 * len(X) * (1 + X.n_channels * (order + 1)) ** 2
    require_memory(copies * size, f"VARMixture on {len(X):,} series", "use fewer series or channels, or a lower order")
    require_length(X, order + 1, f"VARMixture with order={order}", "use longer series or a lower order")
    return fit_var(X, order).triangles


def _parameters(order: int, d: int) -> int:
    """Of one component, with its weight."""
    return order * d * d + d + d * (d + 1) // 2 + 1


def _channel_scales(X: Collection, triangles: Floats) -> Floats:
    """Each channel's least deviation within a series in which it varies, so that no loud series sets the floor under a
    quiet one's variance. If it varies in none, its range, or else 1."""
    d = X.n_channels
    within = np.sqrt(np.square(triangles[:, 1:, -d:] / np.sqrt(X.lengths)[:, None, None]).sum(axis=1))
    varies = within > 1e-12 * np.abs(X.values[X.offsets[1:] - 1])
    least = np.maximum(np.where(varies, within, np.inf).min(axis=0), WIDEST_RATIO**-1 * within.max(axis=0))
    spread = np.ptp(X.values[X.offsets[:-1]], axis=0) + np.ptp(X.values[X.offsets[1:] - 1], axis=0)
    return np.where(varies.any(axis=0), least, np.where(spread > 0, spread, 1))


def _with_wild_values(X: Collection, series: Moments, labels: Ints) -> Ints:
    """The series with wild values, among the loudest and those of small components; none if such series are common."""

    def is_wild(x: Floats) -> bool:
        deviations = np.abs(x - np.median(x, axis=0))
        usual = np.quantile(deviations, 0.9, axis=0, method="lower")
        return bool(((usual > 0) & (deviations.max(axis=0) > WILD * usual)).any())

    few = max(1, int(FEW * len(X)))
    loudest = np.argsort(_diagonals(series.covariances), axis=0)[-few - 1 :]
    suspects = np.union1d(loudest, np.flatnonzero(np.bincount(labels)[labels] <= few))
    wild = suspects[[is_wild(X[i]) for i in suspects]]
    return wild if len(wild) <= few else wild[:0]


def _em(series: Moments, k: int, d: int, ridge: float, tol: float) -> Start:
    """One run of EM from seeds spread as in k-means++. Its cost is minus the standardised log-likelihood."""
    n, m = series.means.shape
    # A seed is one series' model, steadied by a few rows' worth of its own variances, or else of the usual ones.
    variances = _diagonals(series.covariances)
    variances = np.where((series.rows[:, None] > m) & (variances > 0.5), variances, np.median(variances, axis=0))
    steadying = np.eye(m) * (variances * (m + 1) / series.rows[:, None])[:, None]
    seeded = _components(series._replace(covariances=series.covariances + steadying), d, ridge * (1 + variances))
    own = series.rows * (seeded.log_scales + 0.5 * (seeded.filters @ series.covariances * seeded.filters).sum((1, 2)))

    def under(seeds: Ints) -> Components:
        return Components(*(part[seeds] for part in seeded))

    def distances_to(seeds: Ints) -> Floats:
        return np.sqrt(np.maximum(_costs(series, under(seeds)) - own, 0))

    def start(random: np.random.RandomState, max_iter: int) -> Run:
        seeds, _ = kmeans_plus_plus(n, k, distances_to, random)
        posterior, likelihood = _expect(series, under(seeds), np.full(k, 1 / k))[0], -math.inf
        for iteration in range(1, max_iter + 1):
            posterior = np.maximum(posterior, LEAST_RESPONSIBILITY)
            pooled, within = _pooled(series, posterior)
            weights, components = posterior.mean(axis=1), _components(pooled, d, ridge * np.maximum(within, 1))
            posterior, likelihoods = _expect(series, components, weights)
            previous, likelihood = likelihood, float(likelihoods.sum())
            converged = bool(likelihood - previous <= tol * series.rows.sum())
            if converged or iteration == max_iter:
                break
        return Run(-likelihood, iteration, converged, (posterior, weights, components))

    return start


def _diagonals(matrices: Any) -> Floats:
    return np.diagonal(matrices, axis1=1, axis2=2)


def _pooled(series: Moments, posterior: Floats) -> tuple[Moments, Floats]:
    """The components' moments, and their variances within the series.

    The means are kept apart from the covariances, so that distant levels cost no digits.
    """
    weights = posterior * series.rows
    rows = weights.sum(axis=1)
    weights /= rows[:, None]
    means = weights @ series.means
    apart = series.means.T - means[:, :, None]
    between = (apart * weights[:, None]) @ apart.swapaxes(1, 2)
    within = (weights @ series.covariances.reshape(len(series.rows), -1)).reshape(between.shape)
    return Moments(rows, means, between + within), _diagonals(within)


def _components(moments: Moments, d: int, ridges: Floats) -> Components:
    """The regression of the last d columns on the others is in the last d rows of the inverse Cholesky factor."""
    matrices, identity = moments.covariances, np.eye(moments.means.shape[1])
    rounding = 1e-15 * len(identity) * matrices  # what forming them may have cost in definiteness
    root = np.linalg.cholesky(matrices + identity * (ridges[:, None] + rounding))
    log_scales = np.log(_diagonals(root)[:, -d:]).sum(axis=1)
    return Components(moments.means, np.linalg.inv(root)[:, -d:], log_scales)


def _costs(series: Moments, components: Components) -> Floats:
    """The (component, series) negative log-likelihoods, less their constant."""
    means, filters, log_scales = components
    precisions = (filters.swapaxes(1, 2) @ filters).reshape(len(means), -1)
    within = precisions @ series.covariances.reshape(len(series.rows), -1).T
    apart = filters @ (series.means.T - means[:, :, None])
    return series.rows * (log_scales[:, None] + 0.5 * (within + np.einsum("kdn,kdn->kn", apart, apart)))


def _expect(series: Moments, components: Components, weights: Floats) -> tuple[Floats, Floats]:
    """The (component, series) posterior, and each series' log-likelihood."""
    joint = np.log(weights)[:, None] - _costs(series, components)
    largest = joint.max(axis=0)
    shares = np.exp(np.maximum(joint - largest, -700))  # clear of the subnormal numbers, which are slow
    total = shares.sum(axis=0)
    constant = 0.5 * components.filters.shape[1] * math.log(2 * math.pi)
    return shares / total, largest + np.log(total) - constant * series.rows
