"""One call, described once for both languages."""

from __future__ import annotations

import dataclasses
import hashlib
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

import mlmts_r_compat
from mlmts_r_compat import RDefectWarning

from .trees import Stopped, Tolerance, Tree, as_tree


@dataclasses.dataclass(frozen=True)
class R:
    """An argument that is written differently on the two sides: as `code` in R, and as `python` here."""

    code: str
    python: Any


# The reasons for which many functions refuse, as patterns of the port's message.
UNEQUAL_LENGTHS, NAN, TOO_SHORT = "needs series of equal length", "has the value NaN", r"has length \d+, but .* needs"


def positions(chosen: Sequence[int]) -> R:
    """0-based positions, which R gets 1-based."""
    return R(f"c({', '.join(str(i + 1) for i in chosen)})", [int(i) for i in chosen])


@dataclasses.dataclass(frozen=True, eq=False)
class Case:
    """`function(X, **args)`, and how the two results are compared. CONTRIBUTING.md describes each field."""

    function: str
    X: Any
    args: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    _: dataclasses.KW_ONLY
    seed: int | None = None
    field: str | None = None
    rtol: float | Sequence[float] = 1e-10
    atol: float | Sequence[float] = 0.0
    by_column: bool = True
    up_to_sign: bool = False
    error: str | Mapping[str, str] | None = None
    warns: bool | None = None
    r: str | None = None
    python: Callable[[Call], Any] | None = None
    given: str | None = None
    extra: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    departure: str | None = None

    @property
    def r_code(self) -> str:
        return self.r or (f"result[['{self.field}']]" if self.field else "result")

    @cached_property
    def key(self) -> str:
        """A digest of all that R's answer depends on, so that a changed case cannot meet a stale recording."""
        inputs = (self.X, self.args, self.extra, self.seed, self.r_code, self.given)
        return hashlib.sha256(_fingerprint(inputs).encode()).hexdigest()[:12]

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(self.rtol, self.atol, self.by_column, self.up_to_sign)

    def __str__(self) -> str:
        arguments = [_brief(self.X), *(f"{name}={_brief(value)}" for name, value in self.args.items())]
        seed = "" if self.seed is None else f" after seed {self.seed}"
        return f"{self.function}({', '.join(arguments)}){f'${self.field}' if self.field else ''}{seed}"

    def run(self, given: Tree = None) -> tuple[Tree | Stopped, list[Warning]]:
        """The port's answer, and its warnings about R. Only a deliberate refusal counts as stopping."""
        call = Call(self, given)
        if self.seed is not None:
            mlmts_r_compat.set_seed(self.seed)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", RDefectWarning)
            try:
                value = self.python(call) if self.python else call.result[self.field] if self.field else call.result
            except (ValueError, TypeError) as error:
                return Stopped(str(error)), []
        return as_tree(value), [w.message for w in caught if isinstance(w.message, RDefectWarning)]


class Call:
    """What a case's `python` function gets: the counterparts of the variables that its `r` code sees."""

    def __init__(self, case: Case, given: Tree) -> None:
        self.function = getattr(mlmts_r_compat, case.function)
        self.X = _python_side(case.X)
        self.args = {name.replace(".", "_"): _python_side(value) for name, value in case.args.items()}
        self.extra = {name: _python_side(value) for name, value in case.extra.items()}
        self.given = given

    @cached_property
    def result(self) -> Any:
        return self.function(self.X, **self.args)


def _python_side(value: Any) -> Any:
    return value.python if isinstance(value, R) else value


def _fingerprint(value: Any) -> str:
    if isinstance(value, R):
        return value.code
    if isinstance(value, Mapping):
        return _fingerprint(list(value.items()))
    if isinstance(value, (np.ndarray, mlmts_r_compat.Dist)) and value.dtype.kind in "fiu":
        # The leading 24 bits only: the last ones of a generated input may differ between platforms.
        fractions, exponents = np.frexp(np.nan_to_num(np.asarray(value, dtype=np.float64), nan=np.pi))
        leading = np.ldexp(fractions.astype(np.float32).astype(np.float64), exponents).astype("<f8")
        return f"{value.shape}{hashlib.sha256(leading.tobytes()).hexdigest()}"
    if hasattr(value, "__len__") and not isinstance(value, str):
        return f"[{','.join(map(_fingerprint, value))}]"
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def _brief(value: Any) -> str:
    if isinstance(value, R):
        return value.code if len(value.code) <= 60 else f"{value.code[:57]}..."
    if isinstance(value, (str, Mapping)) or not hasattr(value, "__len__"):
        return _brief(list(value.values())) if isinstance(value, Mapping) else repr(value)
    if len(value) and np.ndim(value[0]) == 2:
        lengths = "/".join(map(str, dict.fromkeys(len(x) for x in value)))
        return f"<{len(value)} series of {lengths} x {np.shape(value[0])[1]}>"
    return str(np.asarray(value).tolist()) if np.size(value) <= 6 else f"<{' x '.join(map(str, np.shape(value)))}>"
