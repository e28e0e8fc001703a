from . import cycles, datasets, plot
from ._utils.errors import InputError, InputWarning
from ._utils.threads import build_info
from .classify.ensemble import EnsembleClassifier, RocketClassifier
from .classify.f4 import F4Classifier
from .classify.knn import KNeighborsClassifier
from .cluster.agglomerative import AgglomerativeClustering
from .cluster.dbscan import DBSCAN
from .cluster.kmeans import KMeans
from .cluster.kmedoids import KMedoids
from .cluster.kshape import KShape
from .cluster.mc2pca import Mc2PCA
from .cluster.minibatch import MiniBatchKMeans
from .cluster.prototypes import prototype
from .cluster.scan import scan_clusters
from .cluster.validity import dunn_index, matched_confusion, silhouette_samples, silhouette_score
from .cluster.var_mixture import VARMixture
from .cluster.vpca import VPCAFuzzyCMeans
from .collection import Collection
from .convolution import MiniRocket, MultiRocket
from .datasets import load_dataset
from .explain.permutation import permutation_importance
from .feature_transformer import FeatureTransformer
from .forecast import Forecaster
from .inputs import as_collection
from .io import read, write_ts
from .measures import features, metrics
from .measures.mcc import mcc_reduce
from .measures.paa import paa
from .measures.ppca import ppca_reduce
from .outliers import DistanceOutlierDetector, QCDOutlierDetector
from .pairwise import FittedMetric, align, cdist, distance, neighbors, pdist
from .pairwise.soft import gak_kernel, soft_dtw, soft_dtw_gradient
from .persistence.archive import load, save
from .preprocessing import ChannelScaler, Resampler, ZNormalizer, align_times
from .regress.ensemble import EnsembleRegressor, RocketRegressor
from .regress.knn import KNeighborsRegressor
from .scaling import classical_scaling

__all__ = [
    "DBSCAN",
    "AgglomerativeClustering",
    "ChannelScaler",
    "Collection",
    "DistanceOutlierDetector",
    "EnsembleClassifier",
    "EnsembleRegressor",
    "F4Classifier",
    "FeatureTransformer",
    "FittedMetric",
    "Forecaster",
    "InputError",
    "InputWarning",
    "KMeans",
    "KMedoids",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "KShape",
    "Mc2PCA",
    "MiniBatchKMeans",
    "MiniRocket",
    "MultiRocket",
    "QCDOutlierDetector",
    "Resampler",
    "RocketClassifier",
    "RocketRegressor",
    "VARMixture",
    "VPCAFuzzyCMeans",
    "ZNormalizer",
    "align",
    "align_times",
    "as_collection",
    "build_info",
    "cdist",
    "classical_scaling",
    "cycles",
    "datasets",
    "distance",
    "dunn_index",
    "features",
    "gak_kernel",
    "load",
    "load_dataset",
    "matched_confusion",
    "mcc_reduce",
    "metrics",
    "neighbors",
    "paa",
    "pdist",
    "permutation_importance",
    "plot",
    "ppca_reduce",
    "prototype",
    "read",
    "save",
    "scan_clusters",
    "silhouette_samples",
    "silhouette_score",
    "soft_dtw",
    "soft_dtw_gradient",
    "write_ts",
]

__version__: str
