from .changes import change_points
from .clustering import clusters, dendrogram, silhouettes
from .cycle_states import states
from .distances import heatmap, scaling
from .explanation import importance
from .forecasts import forecast
from .lines import collection, series
from .outlyingness import depths
from .patterns import discords, matrix_profile, motifs
from .regression import predictions
from .warping import alignment

__all__ = [
    "alignment",
    "change_points",
    "clusters",
    "collection",
    "dendrogram",
    "depths",
    "discords",
    "forecast",
    "heatmap",
    "importance",
    "matrix_profile",
    "motifs",
    "predictions",
    "scaling",
    "series",
    "silhouettes",
    "states",
]
