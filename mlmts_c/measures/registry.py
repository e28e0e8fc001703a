"""The registry of measures. Dispatch, the command line, the docs and the generic tests all read it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from copy import copy
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats
from mlmts_c.inputs import as_collection
from mlmts_c.measures.base import FeatureMeasure, Measure, UserFunction
from mlmts_c.measures.float32 import InFloat32
from mlmts_c.measures.invariances import INVARIANCES

Metric = str | Measure | Callable[..., float]

REGISTRY = {
    "euclidean": "euclidean.Euclidean",
    "frechet": "frechet.Frechet",
    "dtw": "dtw.DTW",
    "dtw_independent": "dtw.IndependentDTW",
    "mahalanobis": "mahalanobis.Mahalanobis",
    "mahalanobis_dtw": "mahalanobis.MahalanobisDTW",
    "cor": "correlation.Cor",
    "gcc": "correlation.GCC",
    "spectral": "spectral.Spectral",
    "modwt": "modwt.MODWT",
    "qcf": "qcf.QCF",
    "qcd": "qcd.QCD",
    "www": "www.WWW",
    "hwl": "hwl.HWL",
    "zagorecki": "zagorecki.Zagorecki",
    "var": "var.VAR",
    "var_test": "var_test.VARTest",
    "eros": "eros.Eros",
    "pca": "pca.PCASimilarity",
    "2dsvd": "svd2d.SVD2D",
    "lpp": "lpp.LPP",
    "swmd": "swmd.SWMD",
    "ppca": "ppca.PPCA",
    "mcc": "mcc.MCC",
    "minkowski": "minkowski.Minkowski",
    "manhattan": "minkowski.Manhattan",
    "chebyshev": "minkowski.Chebyshev",
    "pearson": "association.Pearson",
    "spearman": "association.Spearman",
    "kendall": "association.Kendall",
    "acf": "acf.ACF",
    "ddtw": "dtw_variants.DerivativeDTW",
    "wdtw": "dtw_variants.WeightedDTW",
    "adtw": "dtw_variants.AmercedDTW",
    "soft_dtw": "soft.SoftDTW",
    "gak": "soft.GAK",
    "fastdtw": "dtw_variants.FastDTW",
    "lcss": "edit.LCSS",
    "edr": "edit.EDR",
    "erp": "edit.ERP",
    "msm": "edit.MSM",
    "twe": "edit.TWE",
    "sbd": "sbd.SBD",
    "dft": "dft.DFT",
    "dwt": "dwt.DWT",
    "sax": "sax.SAX",
    "pca_scores": "pca_scores.PCAScores",
    "compression": "compression.Compression",
}


@dataclasses.dataclass(frozen=True)
class MetricInfo:
    """A metric's properties under its default parameters.

    Attributes
    ----------
    summary : what the metric is, in one line
    parameters : each parameter's default, by name
    symmetric : whether the order of a pair is irrelevant
    unequal_lengths : whether the series may differ in length
    fitted : whether the distance of a pair depends on the collection
    has_features : whether `features` takes it
    has_float32 : whether it takes dtype="float32"
    takes_gaps : whether it computes with the NaN that missing="keep" has kept
    invariances : the changes to the data that leave every distance as it is, of "offset", "series_offset", "scale",
        "channel_scale", "series_scale" and "channel_order"; "Choosing a metric" in the manual defines them
    degree : multiplying all values by s multiplies the distances by s to this power; None if there is no such power
    """

    summary: str
    parameters: dict[str, Any]
    symmetric: bool
    unequal_lengths: bool
    fitted: bool
    has_features: bool
    invariances: tuple[str, ...]
    degree: int | None
    has_float32: bool = False
    takes_gaps: bool = False


@cache
def measure_class(name: str) -> Any:
    module, _, class_name = REGISTRY[checks.choice("metric", name, REGISTRY)].partition(".")
    return getattr(import_module(f"mlmts_c.measures.{module}"), class_name)


@cache
def _defaults(name: str) -> dict[str, Any]:
    return {field.name: field.default for field in dataclasses.fields(measure_class(name))}


def get_measure(metric: Metric, /, **params: Any) -> Measure:
    """A new measure, from a name and its parameters, from another measure, or from a function of two series."""
    if "dtype" in params and (isinstance(metric, Measure) or not callable(metric)):
        dtype = params.pop("dtype")
        return _in_precision(get_measure(metric, **params), dtype)
    if isinstance(metric, Measure):
        if params:
            raise TypeError(f"a Measure carries its own parameters, so {', '.join(params)} cannot be given as well")
        return copy(metric)
    if callable(metric):
        return UserFunction(partial(metric, **params))
    if not isinstance(metric, str):
        raise TypeError(f"metric must be a name such as 'dtw' or a function, not {type(metric).__name__}")
    checks.parameters(metric, params, _defaults(metric))
    return measure_class(metric)(**params)


def _in_precision(measure: Measure, dtype: Any) -> Measure:
    try:
        wanted = np.dtype(dtype)
    except (TypeError, ValueError):
        wanted = None
    if wanted is None or wanted not in (np.float32, np.float64):
        raise ValueError(f"dtype must be 'float64' or 'float32', not {dtype!r}")
    plain = measure.measure if isinstance(measure, InFloat32) else measure
    return InFloat32(plain) if wanted == np.float32 else plain


def get_feature_measure(metric: Metric, /, **params: Any) -> FeatureMeasure:
    measure = get_measure(metric, **params)
    if not isinstance(measure, FeatureMeasure):
        others = ", ".join(name for name, info in metrics().items() if info.has_features)
        raise ValueError(f"metric {measure.name!r} has no features; these have: {others}")
    return measure


def metrics() -> dict[str, MetricInfo]:
    """List every metric, with its properties and the defaults of its parameters.

    Returns
    -------
    metrics : a dict from each name to a record with the attributes `summary`, `parameters`, `symmetric`,
        `unequal_lengths`, `fitted`, `has_features`, `has_float32`, `takes_gaps`, `invariances` and `degree`. They
        describe the metric under its default parameters; the manual's page "Choosing a metric" defines them.

    Examples
    --------
    >>> metrics()["dtw"].unequal_lengths
    True
    >>> metrics()["dtw"].invariances
    ('offset', 'channel_order')
    """
    return {name: _describe(name) for name in REGISTRY}


def _describe(name: str) -> MetricInfo:
    measure = get_measure(name)
    return MetricInfo(
        summary=(measure.__doc__ or "").partition("\n")[0],
        parameters=dict(_defaults(name)),
        symmetric=measure.symmetric,
        unequal_lengths=not measure.equal_length,
        fitted=measure.fitted,
        has_features=isinstance(measure, FeatureMeasure),
        invariances=tuple(name for name in INVARIANCES if name in measure.invariances),
        degree=measure.degree,
        has_float32=measure.has_float32,
        takes_gaps=measure.takes_gaps,
    )


def features(X: Any, metric: Metric, *, n_jobs: int | None = None, **params: Any) -> Floats:
    """Compute the feature vectors by which a metric describes the series.

    `FeatureTransformer` does the same in a pipeline, and also names the columns.

    Parameters
    ----------
    X : a collection of series, in any form that `as_collection` takes.
    metric : the name of a metric that has features; see `metrics()`.
    n_jobs : the number of threads. By default, all available cores are used.
    **params : the metric's parameters.

    Returns
    -------
    A (series, feature) array.
    """
    measure, X = get_feature_measure(metric, **params), as_collection(X)
    with using_threads(n_jobs):
        return measure.fit(X).features(X)
