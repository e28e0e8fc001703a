"""Padding, and the keeping, filling or dropping of missing values."""

from __future__ import annotations

from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.types import Floats
from mlmts_c.collection.container import Collection, offsets_of

MISSING = ("error", "drop", "interpolate", "previous")  # each leaves no NaN
MISSING_OR_KEEP = (*MISSING, "keep")
TRAILING = ("padding", "gaps")
FILLS = (Cure("to fill it", missing="interpolate"), Cure("to fill it", missing="previous"))


def filling_policy(missing: object, work: str) -> str:
    """The option `missing`, for work that needs every value."""
    if missing == "keep":
        raise InputError(
            f"{work} needs every value, so it cannot keep gaps", *FILLS, Cure("to leave them out", missing="drop")
        )
    return checks.choice("missing", missing, MISSING)


def without_padding(
    X: Collection, missing: str = "error", trailing: str | None = None, padded: bool = True
) -> Collection:
    """Without the rows of NaN at the end of each series, if they only bring it to the length of the others.

    `trailing` says whether they do. By default they do in input of a form that may be `padded`, but there a user who
    keeps gaps must say which they are.
    """
    if not (trailing == "padding" if trailing else padded):
        return X
    if not np.count_nonzero(np.isnan(X.values[:, 0][X.offsets[1:] - 1])):
        return X
    rows = np.arange(len(X.values))
    last = np.maximum.reduceat(np.where(np.isnan(X.values).all(axis=1), -1, rows), X.offsets[:-1])
    if (last < 0).any():
        raise InputError(f"{X.label(int(np.argmin(last)))} holds nothing but NaN", "remove it")
    if missing == "keep" and trailing is None and (empty := X.offsets[1:] - 1 - last).any():
        i = int(empty.argmax())
        raise InputError(
            f"{X.label(i)} has no value in its last {empty[i]:,} time step(s), which may be padding or a gap",
            Cure("if such series are shorter than the others", trailing="padding"),
            Cure("if their last values are missing", trailing="gaps"),
        )
    return X.keep_rows(rows <= np.repeat(last, X.lengths))


def with_gaps_kept(X: Collection) -> Collection:
    """The same series, marked as holding their NaN on purpose."""
    if not (filled := np.logical_or.reduceat(~np.isnan(X.values).ravel(), X.offsets[:-1] * X.n_channels)).all():
        raise InputError(f"{X.label(int(filled.argmin()))} holds nothing but NaN", "remove it")
    kept = X.with_names(X.names, X.channel_names)
    kept.keeps_gaps = True
    return kept


def present_values(X: Collection, channel: int) -> tuple[Collection, Any]:
    """The values that one channel has, as one-channel series, and the mask of their rows. Empty series are left out."""
    present = ~np.isnan(X.values[:, channel])
    lengths = np.add.reduceat(present, X.offsets[:-1], dtype=np.int64)
    return Collection.unchecked(X.values[present, channel][:, None], offsets_of(lengths[lengths > 0])), present


def require_every_channel(X: Collection, purpose: str) -> None:
    if (empty := np.isnan(X.values).all(axis=0)).any():
        raise InputError(
            f"no series has a value in {X.channel_label(int(empty.argmax()))} for {purpose}", "remove the channel"
        )


def without_missing(X: Collection, missing: str) -> Collection:
    """X with its NaN dropped or filled, and their counts in `n_dropped` and `n_filled`."""
    absent, rows = np.isnan(X.values), np.arange(len(X.values))
    firsts = np.minimum.reduceat(np.where(absent, len(rows), rows[:, None]), X.offsets[:-1])
    if (empty := firsts == len(rows)).any():
        i, j = divmod(int(empty.argmax()), X.n_channels)
        raise InputError(f"{X.label(i)} has no value at all in {X.channel_label(j)}", "remove the series or channel")
    if missing == "drop":
        kept, result = ~absent.any(axis=1), X.with_values(X.values)
        if not (whole := np.logical_or.reduceat(kept, X.offsets[:-1])).all():
            raise InputError(f"{X.label(int(whole.argmin()))} has no time step with all its channels", *FILLS)
    else:
        # A series with times can begin later and still be placed, so no past is made up for it.
        starts = X.offsets[:-1] if X.row_times is None else firsts.max(axis=1)
        kept, result = rows >= np.repeat(starts, X.lengths), X.with_values(filled_values(X, absent, missing))
    result = result if kept.all() else result.keep_rows(kept)
    result.keeps_gaps = False
    result.n_filled = X.n_filled + int(np.count_nonzero(absent[kept]))
    result.n_dropped = X.n_dropped + len(rows) - len(result.values)
    return result


def filled_values(X: Collection, absent: Any, missing: str) -> Floats:
    """Every series must have some value in every channel."""
    values = X.values.copy()
    for j in np.flatnonzero(absent.any(axis=0)):
        holes, known = np.flatnonzero(absent[:, j]), np.r_[-1, np.flatnonzero(~absent[:, j]), len(values)]
        owner, following = np.searchsorted(X.offsets, holes, side="right") - 1, np.searchsorted(known, holes)
        before, after = known[following - 1], known[following]
        has_before, has_after = before >= X.offsets[owner], after < X.offsets[owner + 1]
        before, after = np.where(has_before, before, after), np.where(has_after, after, before)
        share = (holes - before) / np.maximum(after - before, 1) if missing == "interpolate" else 0.0
        values[holes, j] = values[before, j] + share * (values[after, j] - values[before, j])
    return values
