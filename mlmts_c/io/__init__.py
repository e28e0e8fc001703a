"""Files in, files out. Each format has one module; `read` picks it by the file's extension."""

from mlmts_c.io.reading import read

__all__ = ["read"]
