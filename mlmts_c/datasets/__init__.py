"""Named datasets, and generators of fresh samples.

The paper's two synthetic sets are regenerated from R's random stream; no other data ships with the package.
"""

from mlmts_c.datasets.loading import DatasetNotFoundError, cache_folder, list_datasets, load_dataset
from mlmts_c.datasets.r_stream import RStream
from mlmts_c.lazy import lazy_exports

__getattr__, _lazy = lazy_exports(__name__, {"processes": "make_qvar make_synthetic make_var make_vma"})
__all__ = ["DatasetNotFoundError", "RStream", "cache_folder", "list_datasets", "load_dataset"]
__all__ += _lazy
