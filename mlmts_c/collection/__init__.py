"""The container that all computation is on, and its checks. It knows nothing of tables or files.

A `Collection` is one contiguous float64 buffer plus offsets. `arrays` packs arrays and lists into one, `validation`
refuses what cannot be computed with, and `missing` keeps, fills or drops missing values.
"""

from mlmts_c.collection.arrays import LAYOUTS, as_numbers, from_array, from_list
from mlmts_c.collection.container import Collection, concatenated, offsets_of
from mlmts_c.collection.messages import label, unequal_lengths
from mlmts_c.collection.missing import MISSING, MISSING_OR_KEEP, TRAILING, filling_policy, without_padding
from mlmts_c.collection.validation import (
    LARGEST_MAGNITUDE,
    SMALLEST_SCALE,
    checked,
    require_channels,
    require_length,
    require_no_gaps,
)

__all__ = [
    "LARGEST_MAGNITUDE",
    "LAYOUTS",
    "MISSING",
    "MISSING_OR_KEEP",
    "SMALLEST_SCALE",
    "TRAILING",
    "Collection",
    "as_numbers",
    "checked",
    "concatenated",
    "filling_policy",
    "from_array",
    "from_list",
    "label",
    "offsets_of",
    "require_channels",
    "require_length",
    "require_no_gaps",
    "unequal_lengths",
    "without_padding",
]
