"""R's mlmts 1.1.2 in Python: the same names, argument order, defaults and numbers, computed by `mlmts_c`.

Dots in R's argument names become underscores. Positions are 0-based; cluster labels run from 1.
"""

from typing import Any

from mlmts_c.lazy import lazy_exports
from mlmts_r_compat.conventions import RDefectWarning
from mlmts_r_compat.values import Dist, RList, as_matrix

_function, _functions = lazy_exports(
    __name__,
    {
        "shape": "dis_dtw_1 dis_dtw_2 dis_eucl dis_frechet dis_mahalanobis dis_mahalanobis_dtw",
        "dependence": "dis_cor dis_gcc dis_modwt dis_spectral",
        "quantiles": "dis_qcd dis_qcf kernelWeight specDistrWeight",
        "mcc": "dis_mcc",
        "model": "dis_var_1 dis_var_2",
        "reduction": "dis_2dsvd dis_eros dis_lpp dis_pca dis_ppca dis_swmd",
        "hwl": "dis_hwl",
        "www": "dis_www",
        "zagorecki": "dis_zagorecki",
        "classification": "f4_classifier knn_classifier",
        "outliers": "outlier_detection",
        "clustering": "mc2pca_clustering vpca_clustering",
        "forecasting": "mts_forecasting",
        "plots": "mts_plot plot_2d_scaling",
        "seed": "set_seed",
    },
)
__all__ = ["Dist", "RDefectWarning", "RList", "as_matrix"]
__all__ += _functions


def __getattr__(name: str) -> Any:
    """Functions, and R's datasets, load on first use."""
    if name[:1].isupper():
        from mlmts_r_compat import datasets

        if name in datasets.NAMES:
            return datasets.load(name)
    return _function(name)


def __dir__() -> list[str]:
    from mlmts_r_compat import datasets

    return [*__all__, *datasets.NAMES]
