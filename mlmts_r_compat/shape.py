"""The shape-based distances."""

from __future__ import annotations

from typing import Any

from mlmts_c._utils import checks
from mlmts_c.collection import Collection
from mlmts_c.measures import Measure, get_measure
from mlmts_c.measures.dtw import WINDOW_TYPES
from mlmts_c.measures.mahalanobis import Mahalanobis
from mlmts_c.measures.step_patterns import STEP_PATTERNS
from mlmts_r_compat.conventions import warn_defect
from mlmts_r_compat.distances import evaluate, r_distance
from mlmts_r_compat.values import Dist

_LOCAL_COSTS = {
    **dict.fromkeys(["euclidean", "l2"], "euclidean"),
    **dict.fromkeys(["manhattan", "l1", "city-block", "taxi"], "manhattan"),
    **dict.fromkeys(["supremum", "max", "maximum", "chebyshev", "tschebyscheff"], "chebyshev"),
    "cosine": "cosine",
    "correlation": "abs_correlation",
    "canberra": "signed_canberra",
}


def _path_options(
    step_pattern: str = "symmetric2",
    window_type: str = "none",
    window_size: float | None = None,
    open_end: bool = False,
    open_begin: bool = False,
    **unknown: Any,
) -> dict[str, Any]:
    """The native parameters for the arguments that R passes on to dtw::dtw."""
    if unknown:
        raise TypeError(
            f"unknown argument {next(iter(unknown))!r}; the DTW options are step_pattern, window_type, window_size, "
            "open_begin, open_end and, except in dis_mahalanobis_dtw, dist_method"
        )
    types = ("none", *WINDOW_TYPES)
    matches = [name for name in types if name.startswith(str(window_type))]
    kind = checks.choice("window_type", matches[0] if len(matches) == 1 else window_type, types)
    if kind in ("sakoechiba", "slantedband"):
        checks.number(f"window_size, which window_type={kind!r} needs,", window_size, 0)
    elif window_size is not None:
        warn_defect(f"R ignores window_size when window_type is {kind!r}", 'mlmts_c.pdist(X, "dtw", window=...)')
        window_size = None
    return {
        "step_pattern": checks.choice("step_pattern", step_pattern, STEP_PATTERNS),
        "window_type": None if kind == "none" else kind,
        "window": window_size,
        "open_begin": open_begin,
        "open_end": open_end,
    }


def _dtw(metric: str, normalization: bool, dist_method: str = "Euclidean", **dots: Any) -> Measure:
    cost = _LOCAL_COSTS[checks.choice("dist_method", str(dist_method).lower(), _LOCAL_COSTS)]
    normalize = checks.flag("normalization", normalization)
    return get_measure(metric, cost=cost, normalize=normalize, **_path_options(**dots))


def _euclidean() -> Measure:
    return get_measure("euclidean")


@r_distance(_euclidean)
def dis_eucl(X: Any) -> Dist:
    """The Euclidean distance between two series' channels, summed over the channels.

    The native metric is "euclidean". See `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices of one length, a dict of them, or a 3-D array.

    Returns
    -------
    A `Dist`, which holds the distance of every pair of series.
    """
    return evaluate(X, _euclidean())


def _frechet(timeScale: float = 0.1, FrechetSumOrMax: str = "max", **unknown: Any) -> Measure:
    if unknown:
        raise TypeError(f"unknown argument {next(iter(unknown))!r}; dis_frechet takes timeScale and FrechetSumOrMax")
    combine = checks.choice("FrechetSumOrMax", FrechetSumOrMax, ("max", "sum"))
    return get_measure("frechet", time_scale=checks.number("timeScale", timeScale), combine=combine)


@r_distance(_frechet)
def dis_frechet(X: Any, **dots: Any) -> Dist:
    """The Fréchet distance between the curves (timeScale·t, x_t) of two series' channels, summed over the channels.

    The native metric is "frechet". See `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array.
    **dots : `timeScale` (0.1) is the weight of time against the values. `FrechetSumOrMax` says whether the distances
        along the path are combined by their "max" (the default) or their "sum".

    Returns
    -------
    A `Dist`, which holds the distance of every pair of series.
    """
    return evaluate(X, _frechet(**dots))


def _independent_dtw(normalization: bool, **dots: Any) -> Measure:
    return _dtw("dtw_independent", normalization, **dots)


@r_distance(_independent_dtw)
def dis_dtw_1(X: Any, normalization: bool = False, **dots: Any) -> Dist:
    """Independent dynamic time warping (DTW): each channel is warped by itself, and the distances are summed.

    The native metric is "dtw_independent". See `docs/differences-from-r.md` for how R, this function and `mlmts_c`
    differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array.
    normalization : if True, divide each distance by the step pattern's norm, which is the sum of the two lengths by
        default.
    **dots : the options of R's dtw package that `dis_dtw_2` lists.

    Returns
    -------
    A `Dist`, which holds the distance of every pair of series.
    """
    return evaluate(X, _independent_dtw(normalization, **dots))


def _dependent_dtw(normalization: bool, **dots: Any) -> Measure:
    return _dtw("dtw", normalization, **dots)


@r_distance(_dependent_dtw)
def dis_dtw_2(X: Any, normalization: bool = False, **dots: Any) -> Dist:
    """Dependent dynamic time warping (DTW): all channels are warped along one path.

    The later series of each pair is the query. The native metric is "dtw". See `docs/differences-from-r.md` for how R,
    this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array.
    normalization : if True, divide each distance by the step pattern's norm, which is the sum of the two lengths by
        default.
    **dots : options of R's dtw package. `step_pattern` is a pattern's name, by default "symmetric2". `window_type` is
        "none", "sakoechiba", "slantedband" or "itakura", and `window_size` is the band's half-width. `open_begin` and
        `open_end` let the path start or end anywhere in the reference. `dist_method` is the local cost: "Euclidean"
        (the default), "Manhattan", "supremum", "cosine", "correlation" or "Canberra".

    Returns
    -------
    A `Dist`, which holds the distance of every pair of series.
    """
    return evaluate(X, _dependent_dtw(normalization, **dots))


class _RMahalanobis(Mahalanobis):
    def _fit(self, X: Collection) -> None:
        """R judges the rank on the covariances themselves, and takes series whose means are all the same."""


def _mahalanobis() -> Measure:
    return _RMahalanobis()


@r_distance(_mahalanobis)
def dis_mahalanobis(X: Any) -> Dist:
    """The Mahalanobis distance between two series' means, averaged over their two covariance matrices.

    The native metric "mahalanobis" gives the same numbers.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array.

    Returns
    -------
    A `Dist`, which holds the distance of every pair of series.
    """
    return evaluate(X, _mahalanobis())


def _mahalanobis_dtw(M: Any, **dots: Any) -> Measure:
    measure = get_measure("mahalanobis_dtw", inverse=False, **_path_options(**dots))
    defect = "R weights the differences by the covariances, not by their inverses"
    warn_defect(defect if M is None else f"{defect}, and ignores M", 'mlmts_c.pdist(X, "mahalanobis_dtw")')
    return measure


@r_distance(_mahalanobis_dtw)
def dis_mahalanobis_dtw(X: Any, M: Any = None, **dots: Any) -> Dist:
    """DTW with the local cost δ Q δᵀ, where δ is the difference of two rows and Q the mean of the two covariances.

    R does not invert Q, so there is always an `RDefectWarning`. The native metric "mahalanobis_dtw" inverts the
    covariances. See `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array.
    M : a matrix, which R ignores.
    **dots : the options that `dis_dtw_2` lists, except `dist_method`.

    Returns
    -------
    A `Dist`, which holds the distance of every pair of series.
    """
    return evaluate(X, _mahalanobis_dtw(M, **dots))
