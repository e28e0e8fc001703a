from .changes import ChangePoints, change_points
from .latent import States, states
from .periodicity import period
from .searching import Matches, search
from .self_similarity import MatrixProfile, matrix_profile
from .splitting import split, stream
from .windowing import windows

__all__ = [
    "ChangePoints",
    "Matches",
    "MatrixProfile",
    "States",
    "change_points",
    "matrix_profile",
    "period",
    "search",
    "split",
    "states",
    "stream",
    "windows",
]
