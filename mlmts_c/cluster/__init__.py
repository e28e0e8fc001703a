"""Clustering, prototypes and the validity of a partition.

Methods that need only distances take any metric, or a precomputed matrix, through `pairwise/distances.py`. Methods
that average series share one loop (`lloyd.py`) and differ in the space they average in (`spaces.py`).
"""
