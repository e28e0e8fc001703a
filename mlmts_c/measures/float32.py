"""A measure in single precision, which is what `dtype="float32"` asks for.

The float32 kernels work on rounded copies of the series. Rounding moves each value by up to 2⁻²⁴ of its series'
magnitude, and the measure says how far that can move a distance (`Float32Form.gains`). A distance is kept if this is
within ROUNDING_BUDGET × 2⁻²⁴ of it. Any other is computed again in float64, so whether a pair is a near-duplicate or
has odd units decides its speed, and never its accuracy. The kernels' own sums add at most 2⁻²⁴ for each term.
"""

from __future__ import annotations

import math
from copy import copy
from typing import Any, Self

import numpy as np

from mlmts_c._kernels.float32 import doubtful_entries, round_series
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.types import Floats, Floats32, Ints
from mlmts_c.collection import Collection
from mlmts_c.measures.base import Arrays, Float32Form, Measure

IN_FLOAT64 = Cure("to compute in double precision", dtype="float64")
ROUNDING_BUDGET = 900  # of the 1000 in the stated error; the rest is for the arithmetic of one cost
# Within these magnitudes no square overflows, and underflow takes nothing from a distance of at least LEAST_DISTANCE.
SMALLEST, LARGEST, LEAST_DISTANCE = 1e-10, 1e15, 1e-12
TINY, HUGE = float(np.finfo(np.float32).tiny), float(np.finfo(np.float32).max)
PRUNED = float(np.finfo(np.float64).max)  # what the elastic kernels give for a pair that they abandon
TIE = 1 + 2.0**-22  # a distance within this factor of a limit may be rounded to it
OFFSET_IN_SPREADS, SAMPLE_VALUES, SAMPLE_ROWS = 4, 2**14, 255
CALL_OPERATIONS = 1e6  # what one more call of a kernel is worth
DECLARATIONS = (
    "equal_length",
    "fits_one_series",
    "uses_blas",
    "has_path",
    "takes_gaps",
    "averages",
    "prunes_both_ways",
)


class InFloat32(Measure):
    """`measure`, with its distances rounded to float32, and computed in float32 wherever that is accurate.

    A representation holds the measure's own and, if a kernel can take them, the rounded series with their magnitudes
    and gains.
    """

    matrix_dtype = np.float32
    origin_: Floats | None = None  # of each column of the rounded series

    def __init__(self, measure: Measure) -> None:
        if not measure.has_float32:
            raise InputError(
                f"metric {measure.name!r} has no float32 form, which only the elastic and lock-step metrics have",
                IN_FLOAT64,
            )
        self.measure = measure
        vars(self).update({name: getattr(measure, name) for name in DECLARATIONS})

    def __getattr__(self, name: str) -> Any:
        """The measure's name, parameters and fitted values, and its averages, which are taken in float64."""
        if name == "measure" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.measure, name)

    def __repr__(self) -> str:
        return f"InFloat32({self.measure!r})"

    def __copy__(self) -> InFloat32:
        twin = InFloat32.__new__(InFloat32)
        vars(twin).update(vars(self), measure=copy(self.measure))
        return twin

    @property
    def has_subsequence_form(self) -> bool:
        return self.measure.has_subsequence_form

    @property
    def fitted(self) -> bool:
        return self.measure.fitted

    @property
    def invariances(self) -> frozenset[str]:
        return self.measure.invariances

    @property
    def degree(self) -> int | None:
        return self.measure.degree

    @property
    def symmetric(self) -> bool:
        return self.measure.symmetric

    @property
    def weighs_channels(self) -> bool:
        return self.measure.weighs_channels

    @property
    def has_angles(self) -> bool:
        return self.measure.has_angles

    @property
    def by_position(self) -> str | None:
        return self.measure.by_position

    def min_length(self, n_channels: int) -> int:
        return self.measure.min_length(n_channels)

    def check(self, X: Collection) -> None:
        self.measure.check(X)

    def refusal_of_gaps(self) -> str | None:
        return self.measure.refusal_of_gaps()

    def fit(self, X: Collection) -> Self:
        self.fit_represent(X)
        return self

    def fit_represent(self, X: Collection) -> Arrays:
        own = self.measure.fit_represent(X)
        form = self._form(own)
        self.origin_ = None if form is None else _origin(form)
        return self._with_rounded(own, form)

    def represent(self, X: Collection) -> Arrays:
        own = self.measure.represent(X)
        return self._with_rounded(own, self._form(own))

    def compare(self, a: Arrays, b: Arrays, out: Any, upper: bool) -> None:
        """`out` may be float32 or float64; the numbers are the same."""
        self._fill(a, b, out, upper)

    def compare_nearest(self, a: Arrays, b: Arrays, out: Floats, nearest: Floats) -> None:
        self._fill(a, b, out, False, nearest * TIE)

    def compare_mutual(self, a: Arrays, b: Arrays, out: Floats, nearest: Floats, column_limits: Floats) -> None:
        self._fill(a, b, out, False, nearest * TIE, column_limits * TIE)

    def pair_cost(self, a: Arrays, b: Arrays) -> float:
        return self.measure.pair_cost(a.parts[0], b.parts[0]) / (2 if _both_rounded(a, b) else 1)

    def path(self, a: Arrays, b: Arrays) -> Any:
        return self.measure.path(a.parts[0], b.parts[0])

    def not_finite_cause(self, a: Arrays, b: Arrays) -> str:
        exact = np.empty((1, 1))
        self.measure.compare(a.parts[0], b.parts[0], exact, False)
        if math.isfinite(value := exact.item()):
            return f"it is {value:.3g}, and float32 holds {TINY:.2g} to {HUGE:.2g}; rescale the series, or use float64"
        return self.measure.not_finite_cause(a.parts[0], b.parts[0])

    def _form(self, own: Any) -> Float32Form | None:
        form = self.measure.float32_form(own) if self.measure.has_float32_kernel else None
        if form is None or not form.series.has_gaps:
            return form
        series = form.series  # those with gaps are left to float64
        gapped = np.logical_or.reduceat(np.isnan(series.values).any(axis=1), series.offsets[:-1])
        return Float32Form(
            series.with_values(np.nan_to_num(series.values)), form.origins, np.where(gapped, np.inf, form.gains)
        )

    def _with_rounded(self, own: Any, form: Float32Form | None) -> Arrays:
        if form is None or self.origin_ is None:
            return Arrays(own)
        series = form.series
        require_memory(4 * series.values.size, f"a float32 copy of {len(series):,} series", IN_FLOAT64)
        values, magnitudes = round_series(series, self.origin_, form.origins == np.arange(series.n_channels))
        usable = ((magnitudes == 0) | (magnitudes >= SMALLEST)) & (magnitudes <= LARGEST)
        gains = np.where(usable, form.gains / ROUNDING_BUDGET, np.inf).astype(np.float32)
        return Arrays(own, Collection.unchecked(values, series.offsets), magnitudes, gains)  # type: ignore[arg-type]

    def _fill(self, a: Arrays, b: Arrays, out: Any, upper: bool, *limits: Floats) -> None:
        D = out if out.dtype == np.float32 else np.zeros(out.shape, np.float32)
        if not (_both_rounded(a, b) and self._in_float32(a, b, D, upper, *limits)):
            D[:] = self._in_float64(a.parts[0], b.parts[0], upper, *limits)
        elif (doubtful := doubtful_entries(D, a.parts[2:], b.parts[2:], LEAST_DISTANCE, upper)) is not None:
            self._settle(a.parts[0], b.parts[0], D, doubtful, upper)
        if D is not out:
            out[:] = D

    def _in_float32(self, a: Arrays, b: Arrays, D: Floats32, upper: bool, *limits: Floats) -> bool:
        """Run the kernel, if there are series that it can take. The other pairs get NaN, which is doubtful."""
        rows, cols = np.flatnonzero(a.parts[3] < np.inf), np.flatnonzero(b.parts[3] < np.inf)
        if not (len(rows) and len(cols)):
            return False
        if (len(rows), len(cols)) != D.shape:
            part = np.zeros((len(rows), len(cols)), np.float32)
            own_limits = [limit[kept] for limit, kept in zip(limits, (rows, cols), strict=False)]
            self._in_float32(a[rows], b[cols], part, upper, *own_limits)
            D.fill(np.nan)
            D[np.ix_(rows, cols)] = part
        elif not limits:
            self.measure.compare_float32(a.parts[:2], b.parts[:2], D, upper)
        else:  # only a distance that would be trusted may be a reason to abandon a pair
            bound = (a.parts[2].max() + b.parts[2].max()) * max(a.parts[3].max(), b.parts[3].max()) + LEAST_DISTANCE
            column_limits = np.maximum(limits[1] if len(limits) > 1 else np.zeros(len(b)), bound)
            self.measure.compare_float32(a.parts[:2], b.parts[:2], D, upper, limits[0], column_limits)
        return True

    def _in_float64(self, a: Any, b: Any, upper: bool = False, *limits: Floats) -> Floats32:
        """The rounded distances, with NaN for one that float32 cannot hold."""
        exact = np.zeros((len(a), len(b)))
        if not limits:
            self.measure.compare(a, b, exact, upper)
        elif len(limits) == 1:
            self.measure.compare_nearest(a, b, exact, *limits)
        else:
            self.measure.compare_mutual(a, b, exact, *limits)
        rounded = np.empty(exact.shape, np.float32)
        round_into(rounded, exact, bool(limits))
        sizes = np.abs(rounded)
        rounded[(sizes == np.inf) | ((sizes < TINY) & (exact != 0))] = np.nan
        return rounded

    def _settle(self, a: Any, b: Any, D: Floats32, doubtful: Any, upper: bool) -> None:
        """Replace the doubtful entries: from the whole block if they are many, and otherwise a few rows at a time."""
        if np.count_nonzero(doubtful) > D.size // (8 if upper else 4):
            np.copyto(D, self._in_float64(a, b, upper), where=doubtful)
            return
        wanted = np.flatnonzero(doubtful.any(axis=1))
        height = 1 + int(math.sqrt(CALL_OPERATIONS / max(self.measure.pair_cost(a, b), 1)))
        for first in range(0, len(wanted), height):
            rows = wanted[first : first + height]
            cols = np.flatnonzero(doubtful[rows].any(axis=0))
            at = np.ix_(rows, cols)
            D[at] = np.where(doubtful[at], self._in_float64(a[rows], b[cols]), D[at])


def round_into(rounded: Floats32, distances: Floats, pruned: bool) -> None:
    """A distance that is too large becomes infinite, but an abandoned pair keeps the largest finite value."""
    with np.errstate(over="ignore", under="ignore"):
        rounded[:] = distances
    if pruned:
        np.copyto(rounded, HUGE, where=distances == PRUNED)


def _both_rounded(a: Arrays, b: Arrays) -> bool:
    return len(a.parts) > 1 and len(b.parts) > 1


def _origin(form: Float32Form) -> Floats:
    """What to subtract from each column before rounding: its median, where the series lie far from 0, and else 0."""
    values, origins = form.series.values, form.origins
    count = min(max(SAMPLE_VALUES // len(origins), 3), SAMPLE_ROWS, len(values))
    sample = np.sort(values[np.arange(count) * len(values) // count], axis=0)
    low, median, high = sample[[count // 8, count // 2, -1 - count // 8]][:, origins]
    kept: Ints = np.flatnonzero((origins >= 0) & (np.abs(median) <= LARGEST))
    origin = np.zeros(len(origins))
    with np.errstate(over="ignore"):
        if np.abs(median[kept]).max(initial=0) > OFFSET_IN_SPREADS * (high - low)[kept].max(initial=0):
            origin[kept] = median[kept]
    return origin
