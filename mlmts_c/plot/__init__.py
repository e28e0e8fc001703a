"""Pictures, on matplotlib. Each function draws on `ax`, or on a new figure, and returns the axes."""

from mlmts_c.lazy import lazy_exports

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        "lines": "alignment collection forecast series",
        "distances": "heatmap scaling",
        "outlyingness": "depths",
        "clustering": "clusters dendrogram silhouettes",
        "cycle_states": "states",
    },
)


def __dir__() -> list[str]:
    return __all__
