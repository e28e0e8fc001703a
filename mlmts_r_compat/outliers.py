"""R's `outlier_detection`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, cast

import numpy as np

from mlmts_c._kernels.depth import depth_sums
from mlmts_c._utils import checks
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.types import Floats
from mlmts_c.measures.qcd import CURE, QCD
from mlmts_r_compat.conventions import r_collection, r_function, warn_defect, warn_parity
from mlmts_r_compat.distances import measure_of
from mlmts_r_compat.rounded_spectra import blas_products, plain_products, rounded_spectra
from mlmts_r_compat.values import RList

GUARD = 1e-15  # a value this little below another also counts as at least as large
HAS_X86_ROUNDING = np.finfo(np.longdouble).nmant == 63
NOISE = "R also ranks the rounding errors in spectral values that are 0 in exact arithmetic"
NATIVE = "mlmts_c.QCDOutlierDetector does not depend on rounding"


@r_function
def outlier_detection(X: Any, levels: Sequence[float] = (0.1, 0.5, 0.9), alpha: float | None = None) -> Any:
    """Rank series from the most to the least outlying, by the halfspace depth of their quantile cross-spectra.

    The native estimator is `QCDOutlierDetector`. See `docs/differences-from-r.md` for how R, this function and
    `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices of one length, a dict of them, or a 3-D array.
    levels : the quantile levels, between 0 and 1.
    alpha : the share of the series to return as outliers, rounded up. It is at most 1.

    Returns
    -------
    An `RList` of the `Depths` in increasing order and their series' `Indexes`, counted from 0. With `alpha`, it is only
    the array of the outliers' positions.
    """
    X = r_collection(X)
    share = None if alpha is None else checks.number("alpha", alpha, 0, 1)
    qcd = cast(QCD, measure_of("dis_qcd", levels=levels)).fit(X)
    n, m = len(X), qcd.n_features()
    require_memory(16 * n * m, f"ranking {m:,} spectral values of {n:,} series", CURE)
    series = X.to_array()
    depths, other_depths = (
        _depths(rounded_spectra(series, qcd.levels, way)) for way in (blas_products, plain_products)
    )
    order = np.argsort(depths, kind="stable")
    count = n if share is None else max(1, math.ceil(n * share))
    if doubt := _doubt(series, depths, other_depths, count, returns_depths=share is None):
        warn_parity(f"{doubt}. {NATIVE}")
    if share is None:
        return RList(Depths=depths[order], Indexes=order)
    if share == 0:
        warn_defect("R returns one outlier for alpha = 0", "mlmts_c.QCDOutlierDetector(contamination=0)")
    return order[:count]


def _depths(spectra: Floats) -> Floats:
    m, ordered = spectra.shape[1], spectra.T.copy()
    ordered.sort(axis=1)
    return depth_sums(ordered, spectra, np.zeros(m, bool), "halfspace", GUARD, False, one_sided=True) / m


def _doubt(series: Floats, depths: Floats, other_depths: Floats, count: int, returns_depths: bool) -> str | None:
    """Why R may not return the same for the `count` least deep series. `other_depths` are the reference BLAS's."""
    if not HAS_X86_ROUNDING:
        return f"{NOISE}, and those are reproduced only on x86-64"
    order, other_order = (np.argsort(values, kind="stable") for values in (depths, other_depths))
    moved, change = np.count_nonzero(order[:count] != other_order[:count]), np.abs(depths - other_depths).max()
    if moved or (returns_depths and change):
        return (
            f"{NOISE}, and those depend on the BLAS. This is the result of R with OpenBLAS on this processor; with R's "
            f"reference BLAS, depths change by up to {change:.1g} and {moved} of the {count} positions differ"
        )
    for i, j in pairwise(order[: count + 1]):
        if depths[i] == depths[j] and not np.array_equal(series[i], series[j]):
            return f"series {i} and {j} have the same depth, and in R the rounding of a mean decides their order"
    return None
