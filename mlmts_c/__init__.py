"""Distances, classification, clustering, outlier detection and forecasting for multivariate time series.

A series is a (time, channel) array; a collection is a list of series or a (series, time, channel) array.
"""

from mlmts_c.collection import Collection, as_collection
from mlmts_c.lazy import lazy_exports
from mlmts_c.measures import features, metrics
from mlmts_c.pairwise import FittedMetric, align, cdist, distance, neighbors, pdist
from mlmts_c.threads import build_info

__version__ = "0.1.0"

__getattr__, _lazy = lazy_exports(
    __name__,
    {
        "io": "read write_ts",
        "datasets": "datasets load_dataset",
        "feature_transformer": "FeatureTransformer",
        "measures.mcc": "mcc_reduce",
        "measures.ppca": "ppca_reduce",
        "measures.paa": "paa",
        "preprocessing": "Resampler ZNormalizer",
        "classify.knn": "KNeighborsClassifier",
        "classify.f4": "F4Classifier",
        "scaling": "classical_scaling",
        "outliers": "DistanceOutlierDetector QCDOutlierDetector",
        "forecast": "Forecaster",
        "cluster.prototypes": "prototype",
        "cluster.kmedoids": "KMedoids",
        "cluster.kmeans": "KMeans",
        "cluster.minibatch": "MiniBatchKMeans",
        "cluster.kshape": "KShape",
        "cluster.agglomerative": "AgglomerativeClustering",
        "cluster.dbscan": "DBSCAN",
        "cluster.mc2pca": "Mc2PCA",
        "cluster.vpca": "VPCAFuzzyCMeans",
        "cluster.var_mixture": "VARMixture",
        "cluster.validity": "dunn_index matched_confusion silhouette_samples silhouette_score",
        "cluster.scan": "scan_clusters",
        "cycles": "cycles",
        "plot": "plot",
    },
)
__all__ = [
    "Collection",
    "FittedMetric",
    "align",
    "as_collection",
    "build_info",
    "cdist",
    "distance",
    "features",
    "metrics",
    "neighbors",
    "pdist",
]
__all__ += _lazy


def __dir__() -> list[str]:
    return __all__
