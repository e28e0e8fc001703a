"""What the elastic measures share: the window, the kernel call, paths and barycenters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mlmts_c._kernels.elastic import Recurrence
from mlmts_c._utils import checks
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.threads import thread_count
from mlmts_c._utils.types import Floats, Floats32, Ints
from mlmts_c.collection import Collection
from mlmts_c.measures.base import Float32Form, Measure
from mlmts_c.measures.float32 import round_into
from mlmts_c.measures.float32_forms import elastic_form
from mlmts_c.measures.gaps import FILL, nothing_in_common

UNLIMITED = 2.0**53
RULES_WITH_GAPS = {"symmetric1": "arow", "weighted": "weighted_arow", "amerced": "amerced_arow"}


class Elastic(Measure):
    """A recurrence over all pairs of times. A subclass names its cell rule in `_rule`, and in `_represent` appends to
    each point whatever that rule needs (csrc/elastic/rules.h)."""

    uses_blas = False
    has_path = True
    prunes_both_ways = True
    has_float32 = has_float32_kernel = True
    per_channel: ClassVar[bool] = False  # each channel is warped by itself, and the distances are summed

    def compare(self, a: Any, b: Any, out: Floats, upper: bool) -> None:
        self._recurrence(a, b).fill(out, upper)

    def compare_nearest(self, a: Any, b: Any, out: Floats, nearest: Floats) -> None:
        self._recurrence(a, b).fill(out, nearest=nearest)

    def compare_mutual(self, a: Any, b: Any, out: Floats, nearest: Floats, column_limits: Floats) -> None:
        self._recurrence(a, b).fill(out, False, nearest, column_limits)

    def float32_form(self, represented: Collection) -> Float32Form | None:
        return elastic_form(represented, *self._point_shape(), self._rule(represented, represented))

    def compare_float32(self, a: Any, b: Any, out: Floats32, upper: bool, *limits: Floats) -> None:
        distances = np.zeros(out.shape)
        self._recurrence(a[0], b[0]).fill_float32(a[1].values, b[1].values, distances, upper, *limits)
        round_into(out, distances, bool(limits))

    def pair_cost(self, a: Any, b: Any) -> float:
        n, m = len(a.values) / len(a), len(b.values) / len(b)
        return self._cells(n, m) * (a.n_channels + 2) / 4

    def path(self, a: Any, b: Any) -> Ints | list[Ints]:
        recurrence = self._recurrence(a, b)
        self._require_path_memory(self._lengths(a)[0], self._lengths(b)[0], cell_bytes=1)
        paths, _ = recurrence.paths()
        return paths if len(paths) > 1 else paths[0]

    def not_finite_cause(self, a: Any, b: Any) -> str:
        return self._cause_in_gaps(a, b) or super().not_finite_cause(a, b)

    def _cause_in_gaps(self, a: Any, b: Any) -> str | None:
        if not (self.takes_gaps and (a.has_gaps or b.has_gaps)):
            return None
        x, y = a[0], b[0]
        if len(x) == len(y):
            return nothing_in_common(x, y, self.per_channel)
        return (
            f"their gaps leave no warping path between lengths {len(x)} and {len(y)}, since a path stretches time only "
            f"where both have values; {'widen the window, ' * (self._window()[0] is not None)}{FILL}"
        )

    def _lengths(self, batch: Any) -> Ints:
        return batch.lengths

    def _require_path_memory(self, n: int, m: int, spread: int = 0, tables: int = 1, cell_bytes: int = 4) -> None:
        """For `tables` at once, each of series that are up to `spread` shorter than m.

        A cell takes up to four bytes in a barycenter's table, and up to one in that of a single pair.
        """
        needed = cell_bytes * tables * min(float(n) * m, self._cells(float(n), float(m)) + float(n) * spread)
        require_memory(needed, f"a path between series of lengths {n:,} and {m:,}", "give a window")

    def _cells(self, n: float, m: float) -> float:
        return n * min(m, 2 * self._window()[1] + 1 + abs(n - m))

    def _recurrence(self, a: Collection, b: Collection, **more: Any) -> Recurrence:
        (parts, coordinates), rule = self._point_shape(), self._rule(a, b)
        if a.has_gaps or b.has_gaps:  # a pair without any gets the same bits from either rule
            rule = rule | {"rule": RULES_WITH_GAPS[rule["rule"]]}
        more.setdefault("window", self._window())
        return Recurrence(a, b, parts=parts, coordinates=coordinates, **rule, **more)

    def _point_shape(self) -> tuple[int, int]:
        """The parts that are warped apart, and the coordinates of each."""
        return (self._n_prepared(), 1) if self.per_channel else (1, self._n_prepared())

    def _window(self) -> tuple[str | None, float, float]:
        """The kind, the radius and the slope."""
        return None, UNLIMITED, 0

    def _rule(self, a: Collection, b: Collection) -> dict[str, Any]:
        raise NotImplementedError


@dataclass
class Windowed(Elastic):
    """An elastic measure whose path can be kept near the diagonal.

    `window` is a radius in samples (Sakoe-Chiba); `max_slope` is the steepest slope, at least 1, of an Itakura
    parallelogram. Both are widened by the difference in length, so that there is always a path.
    """

    window: float | None = None
    max_slope: float | None = None

    def __post_init__(self) -> None:
        if self.window is not None:
            self._check_window()
        if self.max_slope is not None:
            self.max_slope = checks.number("max_slope", self.max_slope, 1)

    def _check_window(self) -> None:
        self.window = checks.integer("window (a radius in samples, not a share of the length)", self.window)

    def _window(self) -> tuple[str | None, float, float]:
        kind = None if self.window is None and self.max_slope is None else "widened"
        return kind, UNLIMITED if self.window is None else min(self.window, UNLIMITED), self.max_slope or 0


class Averaging(Windowed):
    """A windowed measure under which series can be averaged."""

    averages = ("dba",)

    def barycenter_step(self, center: Floats, members: Collection) -> tuple[Floats, Floats]:
        """One iteration of barycenter averaging (DBA): each point of `center` moves to the mean of the points that
        are matched with it, or stays if all those are missing. Returns the new center, and the members' distances from
        the old one."""
        self.n_channels_ = members.n_channels
        one = Collection.unchecked(np.ascontiguousarray(center, dtype=np.float64), np.array([0, len(center)]))
        a, b = self.represent(one), self.represent(members)
        longest, tables = int(members.lengths.max()), min(thread_count(), 1 + len(members) // 16)
        self._require_path_memory(len(center), longest, longest - int(members.lengths.min()), tables)
        if self.per_channel and self._n_prepared() < members.n_channels:
            raise ValueError("a channel that is warped by itself has no average at a weight of 0; leave it out instead")
        values, gaps = self._averaged(members), members.has_gaps
        if gaps:  # each value, or 0, is followed by whether it counts
            values = np.stack([np.nan_to_num(values), values == values], axis=2).reshape(len(values), -1)
        sums, counts, distances = self._recurrence(a, b).warp_onto(members.with_values(values))
        if not np.isfinite(distances).all():
            i = int(np.isfinite(distances).argmin())
            cause = self.not_finite_cause(a, b[i : i + 1])
            raise ValueError(f"{members.label(i)} cannot be aligned with its center: {cause}")
        if gaps:
            sums, counts = sums[:, ::2], sums[:, 1::2]
        else:
            counts = counts.repeat(sums.shape[1] // counts.shape[1], axis=1)
        means = np.divide(sums, counts, out=self._averaged(one).copy(), where=counts > 0)
        return self._from_averaged(means, members), distances

    def _averaged(self, X: Collection) -> Floats:
        """The rows in the form whose mean is taken."""
        return X.values

    def _from_averaged(self, means: Floats, members: Collection) -> Floats:
        return means


def previous_rows(X: Collection, first: Floats | float) -> Floats:
    """For each row the one before it, and `first` at the start of each series."""
    previous = np.roll(X.values, 1, axis=0)
    previous[X.offsets[:-1]] = first
    return previous
