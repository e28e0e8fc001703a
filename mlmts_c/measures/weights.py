"""Parameters that have a value for each channel, and the weighting of channels."""

from __future__ import annotations

from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.errors import InputError, located
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection, checked
from mlmts_c.collection.messages import listed
from mlmts_c.measures.base import Measure
from mlmts_c.measures.invariances import OF_DIFFERENCES

ByChannel = tuple[float, ...] | dict[str | int, float]


def by_channel(name: str, given: Any) -> ByChannel:
    """Numbers of at least 0: one for each channel in turn, or some by the channels' names or positions."""
    if not hasattr(given, "items"):
        return checks.numbers(name, given, 0)
    pairs = [(int(key) if isinstance(key, Integral) else str(key), value) for key, value in given.items()]
    if len(dict(pairs)) < len(pairs):
        raise InputError("names a channel twice", option=name)
    return {key: checks.number(f"each of {name}", value, 0) for key, value in pairs}


def is_positional(given: ByChannel | float | None) -> bool:
    return isinstance(given, tuple) or (isinstance(given, dict) and any(isinstance(key, int) for key in given))


def for_channels(name: str, given: ByChannel, X: Collection, default: float) -> Floats:
    """The value for each channel of X."""
    if not isinstance(given, dict):
        if len(given) != X.n_channels:
            raise InputError(f"has {len(given)} value(s), but the series have {X.n_channels} channel(s)", option=name)
        return np.array(given)
    positions = [_position(name, key, X) for key in given]
    if len(set(positions)) < len(positions):
        raise InputError("names a channel twice", option=name)
    values = np.full(X.n_channels, default)
    values[positions] = list(given.values())
    return values


def _position(name: str, key: str | int, X: Collection) -> int:
    names = X.channel_names or ()
    if isinstance(key, int):
        if str(key) in names and names.index(str(key)) != key:
            raise InputError(f"has the key {key}, which is one channel's name", "give names as text", option=name)
        return checks.integer(f"a position in {name}", key, 0, X.n_channels - 1)
    if not names:
        raise InputError(f"names the channel {key!r}, but these have no names", "give it by position", option=name)
    found = [j for j, own in enumerate(names) if own == key]
    found = found or [j for j, own in enumerate(names) if own.casefold() == key.casefold()]
    if len(found) != 1:
        cause = f"names the channel {key!r}{checks.suggestion(key, names) * (not found)}, but the channels are"
        raise InputError(f"{cause} {listed(names)}", option=name)
    return found[0]


@dataclass
class Weighted(Measure):
    """A measure of the differences between series, in which some channels may count more than others.

    Each series is scaled once, so the kernels know nothing of the weights. List this class first among the bases.
    """

    weights: Any = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        getattr(super(), "__post_init__", lambda: None)()
        if self.weights is not None:
            self.weights = by_channel("weights", self.weights)
            vars(self).update(sums_channel_norms=False, has_window_distances=False)  # they take series as they are

    @property
    def invariances(self) -> frozenset[str]:
        return self._with_weights(OF_DIFFERENCES)

    def _with_weights(self, invariances: frozenset[str]) -> frozenset[str]:
        return invariances if self.weights is None else invariances - {"channel_order"}

    @property
    def weighs_channels(self) -> bool:
        return self.weights is not None

    @property
    def by_position(self) -> str | None:
        return "weights" if is_positional(self.weights) else None

    def _term_power(self) -> float:
        """The power of a channel's differences in the term that its weight multiplies."""
        return 1

    def _adopt(self, X: Collection) -> None:
        super()._adopt(X)
        if self.weights is not None:
            self.weights_ = for_channels("weights", self.weights, X, 1.0)
            if not self.weights_.any():
                raise InputError("must be above 0 for at least one channel", option="weights")

    def _n_prepared(self) -> int:
        return self.n_channels_ if self.weights is None else int(np.count_nonzero(self.weights_))

    def _prepared(self, X: Collection) -> Collection:
        """Without the channels of weight 0. X may have several adjacent columns for each channel."""
        if self.weights is None:
            return X
        with located("with these weights"), np.errstate(over="ignore"):
            return checked(X.with_values(self._weighted(X.values)), "keep" if X.keeps_gaps else "error")

    def _weighted(self, rows: Floats) -> Floats:
        weights = np.repeat(self.weights_, rows.shape[1] // len(self.weights_))
        return (rows if weights.all() else rows[:, weights > 0]) * weights[weights > 0] ** (1 / self._term_power())
