from .changes import ChangePoints, change_points
from .discord_discovery import Discords, anomaly_scores, discords
from .latent import States, states
from .motif_discovery import Motifs, motifs
from .periodicity import period
from .searching import Matches, search
from .self_similarity import MatrixProfile, matrix_profile
from .splitting import split, stream
from .windowing import windows

__all__ = [
    "ChangePoints",
    "Discords",
    "Matches",
    "MatrixProfile",
    "Motifs",
    "States",
    "anomaly_scores",
    "change_points",
    "discords",
    "matrix_profile",
    "motifs",
    "period",
    "search",
    "split",
    "states",
    "stream",
    "windows",
]
