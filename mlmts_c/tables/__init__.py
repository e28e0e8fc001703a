"""Tables, as people keep them, turned into collections.

Every source (a frame, a text file, a sheet, a folder) first becomes a `Table` of Arrow columns, with text still text.
`roles` finds the id, time and label columns, `forms` tells where the series are, and `assemble` orders the rows and
deals with duplicate times and gaps. Arrow parses the numbers because it is both exact and quick; pandas is one or the
other.
"""

from mlmts_c.lazy import lazy_exports

__getattr__, __all__ = lazy_exports(__name__, {"frames": "frames_to_arrays from_pandas"})
