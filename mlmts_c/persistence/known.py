"""The classes and functions that a file may name. They compute; none runs given code or writes to files."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import Any

import numpy as np


def _under(root: str, names: str) -> tuple[str, ...]:
    return tuple(f"{root}.{name}." for name in names.split())


OWN = _under(
    "mlmts_c",
    "_ensemble _numerics classify cluster collection convolution depth feature_transformer forecast measures "
    "outliers preprocessing regress",
)
FUNCTIONS_OF = OWN + _under("sklearn", "cluster feature_selection metrics preprocessing")
CLASSES_OF = FUNCTIONS_OF + _under(
    "sklearn",
    "_loss calibration compose covariance cross_decomposition decomposition discriminant_analysis dummy ensemble "
    "frozen gaussian_process impute isotonic kernel_approximation kernel_ridge linear_model manifold mixture "
    "model_selection multiclass multioutput naive_bayes neighbors neural_network pipeline random_projection "
    "semi_supervised svm tree",
)
OTHERS = {
    "mlmts_c.pairwise.fitted:FittedMetric",
    "mlmts_c.pairwise.soft:gak_kernel",
    "sklearn.utils._bunch:Bunch",
    "scipy.sparse._csr:csr_matrix",
    "scipy.sparse._csr:csr_array",
    *(f"builtins:{name}" for name in ("bool", "float", "int", "str")),
    *(f"numpy:{name}" for name in ("float32", "float64", "int32", "int64", "max", "mean", "median", "min", "sum")),
    *(f"numpy:{item.__name__}" for item in vars(np).values() if isinstance(item, np.ufunc)),
}
FULL_NAMES = {"_loss": "sklearn._loss._loss"}  # before scikit-learn 1.9, this module does not know its package


def name_of(item: Any) -> str:
    """The name of a class or a function in a file."""
    if isinstance(item, np.ufunc) and f"numpy:{item.__name__}" in OTHERS:
        return f"numpy:{item.__name__}"
    module = getattr(item, "__module__", "")
    return f"{FULL_NAMES.get(module, module)}:{getattr(item, '__qualname__', getattr(item, '__name__', ''))}"


def shown(names: Iterable[str]) -> str:
    return ", ".join(name.replace(":", ".") for name in names)


def is_listed(name: str) -> bool:
    """Whether the name lies where known things do. Nothing is imported to tell."""
    module = f"{name.partition(':')[0]}."
    return name in OTHERS or (module.startswith(CLASSES_OF) and ".tests." not in module)


class Known:
    """What the library knows, and the user's own `trusted` classes and functions."""

    def __init__(self, trusted: Any = ()) -> None:
        items = [trusted] if callable(trusted) or isinstance(trusted, str) else list(trusted)
        for item in items:
            if not (callable(item) and hasattr(item, "__name__")):
                raise TypeError(f"trusted takes the classes and functions themselves, not {item!r}")
        self.trusted = {name_of(item): item for item in items}

    def find(self, name: str) -> Any:
        """The class or function of this name, or None."""
        if name in self.trusted:
            return self.trusted[name]
        if not is_listed(name):
            return None
        module, _, attribute = name.partition(":")
        try:
            item = getattr(import_module(module), attribute, None)
        except ImportError:
            return None
        allowed = name in OTHERS or isinstance(item, type) or f"{module}.".startswith(FUNCTIONS_OF)
        # The name must be its own: a module also holds all that it has imported.
        return item if allowed and callable(item) and name_of(item) == name else None
