"""`as_collection`, the one door for data in memory. It tells what an object is, and hands it to its converter."""

from mlmts_c.inputs.dispatch import as_collection, as_gapped, as_gapped_pair, as_matching, as_pair, as_series

__all__ = ["as_collection", "as_gapped", "as_gapped_pair", "as_matching", "as_pair", "as_series"]
