"""Samples of VAR, VMA and quantile VAR processes: fresh ones, and those of the mlmts paper."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import ndtri

from mlmts_c._utils import checks
from mlmts_c._utils.memory import allocate
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import LARGEST_MAGNITUDE, Collection
from mlmts_c.datasets.r_stream import RStream
from mlmts_c.inputs import as_collection

PAPER_SEED = 12345
PAPER_LENGTH = 400
PAPER_QVAR_BURN_IN = 149


def make_var(
    coefficients: Any, n_series: int = 15, length: int = 400, *, burn_in: int = 200, random_state: Any = None
) -> Collection:
    """Generate series from the vector autoregression X[t] = A_1 X[t-1] + ... + A_p X[t-p] + e[t].

    The errors e are independent and standard normal.

    Parameters
    ----------
    coefficients : one (channel, channel) matrix A_1, or a list with a matrix for each lag. The process must be
        stationary.
    n_series : the number of series.
    length : the number of time steps in each.
    burn_in : the number of first steps, starting from zero, that are dropped.
    random_state : a seed or a NumPy Generator.

    Returns
    -------
    A `Collection` of the series.

    >>> make_var([[0.5, 0.1], [0, -0.3]], n_series=10, length=100, random_state=0)
    <Collection: 10 series, length 100, 2 channel(s)>
    """
    lags = _lag_matrices(coefficients)
    p, d, _ = lags.shape
    radius = np.abs(np.linalg.eigvals(np.vstack([np.hstack(list(lags)), np.eye((p - 1) * d, p * d)]))).max()
    if radius >= 1:
        raise ValueError(f"the VAR is not stationary: its largest root has modulus {radius:.4g}; it must be below 1")
    noise = np.random.default_rng(random_state).standard_normal(out=_steps(n_series, length, burn_in, d))
    return as_collection(_var(lags, noise)[:, -int(length) :], layout="channels_last")


def make_vma(coefficients: Any, n_series: int = 15, length: int = 400, *, random_state: Any = None) -> Collection:
    """Generate series from the vector moving average X[t] = e[t] + B_1 e[t-1] + ... + B_q e[t-q].

    The errors e are independent and standard normal.

    Parameters
    ----------
    coefficients : one (channel, channel) matrix B_1, or a list with a matrix for each lag.
    n_series : the number of series.
    length : the number of time steps in each.
    random_state : a seed or a NumPy Generator.

    Returns
    -------
    A `Collection` of the series.
    """
    lags = _lag_matrices(coefficients)
    noise = np.random.default_rng(random_state).standard_normal(out=_steps(n_series, length, *lags.shape[:2]))
    return as_collection(_vma(lags, noise)[:, len(lags) :], layout="channels_last")


def make_qvar(
    coefficients: Any, n_series: int = 15, length: int = 400, *, burn_in: int = 200, random_state: Any = None
) -> Collection:
    """Generate series from a quantile vector autoregression, whose values are uncorrelated in time but dependent.

    X[t] = (U[t] − 1/2) ∘ (C_1 X[t-1] + ... + C_p X[t-p]) + Φ⁻¹(U[t]), where the U are independent and uniform, ∘ is the
    product channel by channel, and Φ is the standard normal distribution function. Correlations cannot tell two such
    processes apart, but quantile metrics such as "qcd" can.

    Parameters
    ----------
    coefficients : one (channel, channel) matrix C_1, or a list with a matrix for each lag.
    n_series : the number of series.
    length : the number of time steps in each.
    burn_in : the number of first steps, starting from zero, that are dropped.
    random_state : a seed or a NumPy Generator.

    Returns
    -------
    A `Collection` of the series.
    """
    lags = _lag_matrices(coefficients)
    uniform = np.random.default_rng(random_state).random(out=_steps(n_series, length, burn_in, lags.shape[1]))
    with np.errstate(over="ignore", invalid="ignore"):
        series = _qvar(lags, np.maximum(uniform, 2.0**-54))
    if not np.abs(series).max() <= LARGEST_MAGNITUDE:
        raise ValueError("the quantile VAR explodes with these coefficients; make them smaller")
    return as_collection(series[:, -int(length) :], layout="channels_last")


def make_synthetic(*, outliers: bool = False, seed: int = PAPER_SEED) -> tuple[Collection, Ints]:
    """Generate the mlmts paper's synthetic series: 15 each from a VAR, a VMA and two quantile VAR processes.

    Parameters
    ----------
    outliers : if True, add five series from another VAR, as class 5.
    seed : the seed of R's random generator. The default gives R's SyntheticData1 or, with `outliers`, SyntheticData2.
        Any other gives a fresh sample.

    Returns
    -------
    The series as a `Collection`, and an array of their classes, counted from 1.
    """
    stream = RStream(seed)

    def normal(n: int) -> Floats:
        return stream.normal(n * PAPER_LENGTH * 2).reshape(n, -1, 2)

    def qvar(c: float) -> Floats:
        uniform = stream.uniform(15 * (PAPER_QVAR_BURN_IN + PAPER_LENGTH + 1) * 2).reshape(15, -1, 2)
        return _qvar(np.array([[[0, c], [c, 0]]]), uniform)[:, PAPER_QVAR_BURN_IN:-1]

    groups = [_var(np.full((1, 2, 2), -0.2), normal(15)), _vma(np.full((1, 2, 2), 0.2), normal(15))]
    groups += [qvar(1.5), qvar(-0.5)]
    if checks.flag("outliers", outliers):
        groups.append(_var(np.array([[[0.4, -0.4], [0.4, -0.4]]]), normal(5)))
    classes = np.repeat(np.arange(1, len(groups) + 1), [len(group) for group in groups])
    return as_collection(np.concatenate(groups)), classes


def _lag_matrices(coefficients: Any) -> Floats:
    lags = np.array(coefficients, dtype=np.float64, ndmin=3)
    if lags.ndim != 3 or lags.shape[1] != lags.shape[2] or not lags.size or not np.isfinite(lags).all():
        raise ValueError(
            f"coefficients must be a square matrix of finite numbers, or a list of them, not {coefficients!r}"
        )
    return lags


def _steps(n_series: int, length: int, burn_in: int, d: int) -> Floats:
    steps = checks.integer("length", length, 1) + checks.integer("burn_in", burn_in)
    return allocate((checks.integer("n_series", n_series, 1), steps, d), "the sample", "ask for fewer series")


def _var(lags: Floats, x: Floats, gains: Floats | None = None) -> Floats:
    """Turn the (series, time, channel) noise `x` into the process, in place, from a past of zeros."""
    n, steps, d = x.shape
    oldest_first = np.vstack([matrix.T for matrix in lags[::-1]])
    for t in range(1, steps):
        order = min(t, len(lags))
        carried = x[:, t - order : t].reshape(n, -1) @ oldest_first[-order * d :]
        x[:, t] += carried if gains is None else gains[:, t] * carried
    return x


def _qvar(lags: Floats, uniform: Floats) -> Floats:
    return _var(lags, ndtri(uniform), uniform - 0.5)


def _vma(lags: Floats, noise: Floats) -> Floats:
    x = noise.copy()
    for lag, matrix in enumerate(lags, start=1):
        x[:, lag:] += noise[:, :-lag] @ matrix.T
    return x
