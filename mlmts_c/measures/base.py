"""What a measure is."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from mlmts_c._kernels.blocks import find_non_finite
from mlmts_c._kernels.lockstep import reduce_rows
from mlmts_c._utils.memory import Copies, require_memory
from mlmts_c._utils.threads import serial_blas
from mlmts_c._utils.types import Floats, Floats32, Ints
from mlmts_c.collection import Collection, require_channels, require_length, require_no_gaps, unequal_lengths

NO_SCOPE = nullcontext()
CURE = "take fewer series at a time, or use fewer channels or smaller parameters"


class Arrays:
    """A representation in several parts, each with one entry a series. It slices like an array and unpacks."""

    def __init__(self, *parts: Any) -> None:
        self.parts = parts

    def __len__(self) -> int:
        return len(self.parts[0])

    def __getitem__(self, key: Any) -> Arrays:
        return Arrays(*(part[key] for part in self.parts))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.parts)


class Float32Form(NamedTuple):
    """A representation as a float32 kernel takes it; see float32.py."""

    series: Collection  # what is to be rounded
    # For each column of positions, whose differences alone matter, the column whose offset may be taken from it: its
    # own, unless it repeats another's values. -1 for any other column.
    origins: Ints
    # For each series, the most that its distance from a series that is no longer can move when no position of either
    # moves by more than 1. Infinity if it is too long for sums in float32.
    gains: Floats


def all_equal(X: Collection, series: Floats) -> bool:
    """Whether X holds only copies of this series, so that distances of 0 are no fault of the metric."""
    return X.length == len(series) and bool((X.to_array() == series).all())


class Measure:
    """A dissimilarity. A subclass is a dataclass whose fields are its parameters, checked in `__post_init__`.

    It overrides `compare` and, as needed, `_fit` and `_represent`. A representation is anything picklable with a
    length that can be indexed by a slice or by positions: an array, a Collection or `Arrays`.

    What else it can do, it declares in the attributes below; nothing asks for its name or probes it for methods. A
    subclass inherits the declarations, except shortcuts around a `compare` or `_represent` that it replaces.
    """

    name: ClassVar[str]
    equal_length: ClassVar[bool] = False  # all series must have one length
    fits_one_series: ClassVar[bool] = False  # only a unit or a size is fitted, which a lone query can give
    # With fewer channels, or with no series of this length, every distance would be 0.
    min_channels: ClassVar[int] = 1
    min_longest: ClassVar[int] = 1
    uses_blas: ClassVar[bool] = True
    allows_nan: ClassVar[bool] = False  # otherwise a distance that is not finite is an error
    takes_gaps: ClassVar[bool] = False  # it computes with the NaN that missing="keep" has kept
    has_path: ClassVar[bool] = False  # `path` aligns two series
    # The averages that suit it, the best first: "dba" calls `barycenter_step`, "soft" `barycenter` and "shape"
    # `shifts`; "mean" is the mean at each time, and "features" the mean of features whose Euclidean distance this is.
    averages: ClassVar[tuple[str, ...]] = ()
    peak_copies: ClassVar[Copies] = Copies()  # while it is fitted and represents the series
    has_float32: ClassVar[bool] = False  # it takes dtype="float32"
    matrix_dtype: ClassVar[type] = np.float64
    # Shortcuts
    has_float32_kernel: ClassVar[bool] = False  # `float32_form` and `compare_float32`; else float64 is rounded
    compares_vectors: ClassVar[bool] = False  # it is the Euclidean distance between the representation's rows
    sums_channel_norms: ClassVar[bool] = False  # it is `sum_of_norms` on (series, channel, time) arrays
    prunes_both_ways: ClassVar[bool] = False  # `compare_mutual` skips work
    has_window_distances: ClassVar[bool] = False  # `window_distances` slides a query along a recording

    n_channels_: int
    length_: int | None
    timed_ = False  # the fitted series had times
    _all_too_short = False  # for distances; features are still given

    def __init_subclass__(cls) -> None:
        stated = vars(cls)
        lost: dict[str, Any] = {}
        if "compare" in stated or "_represent" in stated:
            lost |= {"sums_channel_norms": False, "has_window_distances": False, "takes_gaps": False}
        if "compare" in stated:
            lost |= {"prunes_both_ways": False, "has_float32_kernel": False}
            lost |= {"compares_vectors": False, "averages": tuple(name for name in cls.averages if name != "features")}
        for name in lost.keys() - stated:
            setattr(cls, name, lost[name])

    @property
    def has_subsequence_form(self) -> bool:
        """Whether it is plain DTW, whose best match of any length in a recording is found in one pass."""
        return False

    @property
    def fitted(self) -> bool:
        """Whether the distance of a pair depends on the collection."""
        return False

    @property
    def invariances(self) -> frozenset[str]:
        """The changes to the data, of those in `INVARIANCES`, that leave every distance as it is."""
        return frozenset()

    @property
    def degree(self) -> int | None:
        """Multiplying all values by s multiplies the distances by s to this power; None if there is no such power."""
        return 0 if "scale" in self.invariances else None

    @property
    def weighs_channels(self) -> bool:
        """Whether the user has said how much each channel counts."""
        return False

    @property
    def has_angles(self) -> bool:
        """Whether some channels wrap around, so that they must not be rescaled, and are averaged by `on_surface`."""
        return False

    @property
    def by_position(self) -> str | None:
        """A parameter that tells the channels apart by their positions, if there is one."""
        return None

    @property
    def symmetric(self) -> bool:
        """If not, the first series of a pair (a row of a block) is the query."""
        return True

    def min_length(self, n_channels: int) -> int:
        return 1

    def fit(self, X: Collection) -> Self:
        self._adopt(X)
        with self.blas_scope():
            self._fit(self._prepared(X) if type(self)._fit is not Measure._fit else X)
        return self

    def represent(self, X: Collection) -> Any:
        self.check(X)
        if self._all_too_short:
            require_length(X, self.min_longest, f"metric {self.name!r}", "use longer series or another metric")
        self._require_memory(X)
        with self.blas_scope():
            return self._represent(self._prepared(X))

    def fit_represent(self, X: Collection) -> Any:
        """Override this where fitting already yields the representation."""
        return self.fit(X).represent(X)

    def compare(self, a: Any, b: Any, out: Floats, upper: bool) -> None:
        """Fill the contiguous len(a) x len(b) block `out`. With `upper`, a is b and only j > i is wanted.

        An entry must not depend on which other series are in the block, nor on the number of threads.
        """
        raise NotImplementedError

    def compare_nearest(self, a: Any, b: Any, out: Floats, nearest: Floats) -> None:
        """As `compare`, but any larger finite value may stand for an entry that cannot be among its row's k smallest.

        `nearest` holds the k smallest distances found so far for each row, in increasing order.
        """
        self.compare(a, b, out, False)

    def compare_mutual(self, a: Any, b: Any, out: Floats, nearest: Floats, column_limits: Floats) -> None:
        """As `compare_nearest`, but an entry is also wanted if it is no larger than its column's limit."""
        raise NotImplementedError

    def float32_form(self, represented: Any) -> Float32Form | None:
        """None if no float32 kernel has a known error for these parameters and series."""
        raise NotImplementedError

    def compare_float32(self, a: Any, b: Any, out: Floats32, upper: bool, *limits: Floats) -> None:
        """As `compare`, where a and b each hold a representation and its rounded series. `limits`, if given, are those
        of `compare_mutual`."""
        raise NotImplementedError

    def pair_kernel(self, n_channels: int) -> Callable[[Floats, Floats, float, float], float] | None:
        """A `Recurrence.between` that gives its distance on any two series as they are, with no fit and no check of
        their lengths; None if there is no such thing. It is asked only of a measure that was made from its name."""
        return None

    def path(self, a: Any, b: Any) -> Ints | list[Ints]:
        """The best path between two one-series batches; a list of them if several channels are warped apart."""
        raise NotImplementedError

    def window_distances(self, query: Floats, rows: Floats) -> Floats:
        """The distance from the (time, channel) query to each window of its length in the contiguous `rows`."""
        raise NotImplementedError

    def pair_cost(self, a: Any, b: Any) -> float:
        """Roughly the arithmetic operations for one pair, which sets the size of the blocks."""
        return float(a[0].size) if isinstance(a, np.ndarray) else 1e3

    def check(self, X: Collection) -> None:
        require_channels(X, self.n_channels_, "the series it is compared with have")
        if X.keeps_gaps and (reason := self.refusal_of_gaps()):
            require_no_gaps(X, reason)
        if self.equal_length and (length := X.to_array(f"metric {self.name!r}").shape[1]) != self.length_:
            timed = self.timed_ and X.row_times is not None
            raise unequal_lengths(
                f"metric {self.name!r}", X.label(0), length, "the other set", self.length_ or 0, timed
            )
        if (least := self.min_length(X.n_channels)) > 1:
            require_length(X, least, f"metric {self.name!r}", "use longer series, other parameters or another metric")

    def refusal_of_gaps(self) -> str | None:
        """Why it cannot compute with gaps, if it cannot. Override this where that depends on the parameters."""
        return None if self.takes_gaps else f"metric {self.name!r} needs every value, unlike 'dtw' and 'euclidean'"

    def not_finite_cause(self, a: Any, b: Any) -> str:
        """The cause and the cure when the distance between the one-series batches a and b is NaN or infinite."""
        return "the values are too large or too small for this metric; rescale the series"

    def blas_scope(self) -> AbstractContextManager[None]:
        return serial_blas if self.uses_blas else NO_SCOPE

    def _adopt(self, X: Collection) -> None:
        """Take X's shape as the one that all later series are held to."""
        if X.n_channels < self.min_channels:
            raise ValueError(
                f"{X.label(0)} has {'one channel' if X.n_channels == 1 else 'too few channels'}, but metric "
                f"{self.name!r} compares the relations among channels, so it needs at least {self.min_channels} "
                "channels; use a metric such as 'acf' or 'dtw'"
            )
        self.n_channels_, self.length_, self.timed_ = X.n_channels, X.length, X.row_times is not None
        self.check(X)
        if self.min_channels > 1 and X.length != 1:
            self._require_varying_channels(X)
        self._all_too_short = self.min_longest > 1 and bool(X.lengths.max() < self.min_longest)
        if self.fitted:
            self._require_memory(X)

    def _require_memory(self, X: Collection) -> None:
        if (needed := self._peak_bytes(X)) > 0:
            require_memory(needed, f"metric {self.name!r} on {len(X):,} series of {X.n_channels:,} channel(s)", CURE)

    def _peak_bytes(self, X: Collection) -> float:
        """What `peak_copies` comes to. Override this where the peak depends on the parameters."""
        return self.peak_copies.n_bytes(X)

    def _require_varying_channels(self, X: Collection) -> None:
        """A channel that is constant in every series is as good as absent."""
        varies = np.zeros(X.n_channels, dtype=bool)
        for x in X:
            varies |= (x != x[0]).any(axis=0)
            if varies.sum() >= self.min_channels:
                return
        if not all_equal(X, X[0]):
            raise ValueError(
                f"{X.channel_label(int(varies.argmin()))} is constant in every series, which leaves metric "
                f"{self.name!r} fewer than {self.min_channels} channels to relate; use a metric such as 'acf' or 'dtw'"
            )

    def _prepared(self, X: Collection) -> Collection:
        """The series as `_fit` and `_represent` get them: with any weights applied."""
        return X

    def _n_prepared(self) -> int:
        """How many of the channels `_prepared` leaves."""
        return self.n_channels_

    def _fit(self, X: Collection) -> None:
        pass

    def _represent(self, X: Collection) -> Any:
        return X


class FeatureMeasure(Measure):
    """A measure that describes each series by a vector; by default it is the Euclidean distance between them.

    A subclass overrides `_features` and `feature_names`; `n_features` too if the names are costly to list.
    """

    averages: ClassVar[tuple[str, ...]] = ("features",)
    compares_vectors = True

    def features(self, X: Collection) -> Floats:
        self.check(X)
        self._require_feature_memory(X)
        with self.blas_scope():
            F = np.ascontiguousarray(self._features(X), dtype=np.float64)
        if not self.allows_nan and (where := find_non_finite(F)):
            raise ValueError(
                f"feature {where[1]} of {X.label(where[0])} under {self.name!r} is not finite: its values are too "
                "large or too small for this metric; rescale the series"
            )
        return F

    def _require_feature_memory(self, X: Collection) -> None:
        m, rows = self.n_features(), len(X) + 1  # one more for what is kept of each column, such as its unit
        needed = self._peak_bytes(X) + 8 * self.peak_copies.features * rows * m
        require_memory(needed, f"the {len(X):,} x {m:,} feature matrix of {self.name!r}", CURE)

    def feature_names(self, channels: list[str]) -> list[str]:
        """The names of the columns of `features`, once fitted, given the names of the channels."""
        raise NotImplementedError

    def n_features(self) -> int:
        return len(self.feature_names([str(j) for j in range(self.n_channels_)]))

    def compare(self, a: Any, b: Any, out: Floats, upper: bool) -> None:
        reduce_rows(a, b, out, "squares", upper=upper, root=True)

    def _features(self, X: Collection) -> Floats:
        raise NotImplementedError

    def _represent(self, X: Collection) -> Any:
        return self.features(X)


def _read_only(X: Collection) -> Collection:
    values = X.values.view()
    values.flags.writeable = False
    return Collection.unchecked(values, X.offsets)


@dataclass
class UserFunction(Measure):
    """A Python function of two (time, channel) arrays, which it cannot change."""

    function: Callable[[Floats, Floats], float]
    name = "function"

    @property
    def symmetric(self) -> bool:
        return False

    def compare(self, a: Collection, b: Collection, out: Floats, upper: bool) -> None:
        others = list(_read_only(b))
        for i, x in enumerate(_read_only(a)):
            for j in range(i + 1 if upper else 0, len(b)):
                out[i, j] = self.function(x, others[j])

    def pair_cost(self, a: Any, b: Any) -> float:
        return 1e6

    def not_finite_cause(self, a: Any, b: Any) -> str:
        return "the function given as metric must return a finite number"
