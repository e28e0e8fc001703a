"""Files in, files out. Each format has one module; `read` picks it by the file's extension."""

from mlmts_c.lazy import lazy_exports

__getattr__, __all__ = lazy_exports(__name__, {"reading": "read", "ts": "write_ts"})
