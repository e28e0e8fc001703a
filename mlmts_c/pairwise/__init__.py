"""The one pairwise driver.

A job is a grid of blocks, whose size depends on the data and the metric alone. Walking the blocks gives progress,
nearest neighbours without a full matrix, output to disk and remote execution one mechanism, with the same bits each
way. Threads and Ctrl-C work inside a block, in the kernels.
"""

from mlmts_c.pairwise.fitted import FittedMetric
from mlmts_c.pairwise.functions import align, cdist, distance, neighbors, pdist

__all__ = ["FittedMetric", "align", "cdist", "distance", "neighbors", "pdist"]
