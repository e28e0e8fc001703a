"""Changes of level that are fitted all at once, so that none of them passes for noise in the test of another.

A test for one step takes the steps around it for strong autocorrelation. So, after the idea of Cho and Fryzlewicz's
WCM.gSa, the noise is measured around a generous set of candidate steps, and the weak ones are dropped. Those that are
left must predict the series better than a model of autocorrelation and drift does without them.
"""

from __future__ import annotations

import numpy as np

from mlmts_c._kernels.changes import partition, prune_edges, without_outliers
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cycles.evidence import critical_value

CANDIDATE = 6.0  # the penalty of a candidate step, in variances of the noise
AGAINST_A_CONSTANT, AGAINST_A_LINE = 20.0, 4.0  # the critical values of one step between its neighbours
FOR_ANY, FOR_EACH = 5.0, 11.0  # the penalties of Schwarz's criterion: for having steps at all, and for each
DRIFT_WEIGHTS = [(1 - decay) * decay ** np.arange(32) for decay in (0.6, 0.85)]  # exponential moving averages


def joint_steps(x: Floats, margin: int, rounding: float, size: int) -> tuple[Ints, Floats]:
    """The positions and the scores of x's significant steps, which are at least `margin` from each other and the ends.

    `rounding` is an error that averaging does not lessen, and `size` the number of values in the whole recording.
    """
    x = without_outliers(x)
    x -= x.mean()
    differences = np.abs(x[1:] - x[:-1])
    moves = differences.nonzero()[0]
    if (moves[1:] - moves[:-1] < margin).any():  # a measurement, which may be rounded, and not a setting
        rounding = max(rounding, differences[moves].min() / np.sqrt(12))
    variance = np.pi / 4 * differences.mean() ** 2 + rounding**2  # that of white noise with such differences
    candidates = partition(x, margin, CANDIDATE * variance)
    edges, scores = prune_edges(x, candidates, margin, rounding, size, AGAINST_A_CONSTANT, AGAINST_A_LINE)
    kept = _needed(x, edges, margin, rounding, size) if len(scores) else edges[:0]
    return edges[1:-1][kept], scores[kept]


def _needed(x: Floats, edges: Ints, margin: int, rounding: float, size: int) -> Ints:
    """Which steps Schwarz's criterion keeps: all, none, or those above the widest gap between their heights.

    With all steps, the noise is an autoregression of order 2. With fewer, it may also have a trend and wander.
    """
    lengths, at, n = np.diff(edges), edges[1:-1], len(x) - 2
    means = np.add.reduceat(x, edges[:-1]) / lengths
    heights = np.abs(np.diff(means))
    order = np.argsort(-heights, kind="stable")
    counts = [0, 1 + int(np.diff(np.log(heights[order])).argmin())] if len(at) > 1 else [0]
    near = at[:, None] + np.arange(margin)
    jumps = (x[near] - x[near - margin]).mean(axis=1)  # unlike the heights, these hold no drift
    variances = {len(at): _error_variance(x - means.repeat(lengths), [])}
    for count in counts:
        y = x - np.bincount(at[order[:count]], jumps[order[:count]], len(x)).cumsum()
        averages = [np.convolve(y - y[:4].mean(), weights)[1 : n + 1] for weights in DRIFT_WEIGHTS]
        variances[count] = _error_variance(y, [np.arange(n) / n, *averages])
    for_any = critical_value(FOR_ANY, size / len(x))
    costs = {k: n * np.log(own + rounding**2) + FOR_EACH * k + for_any * (k > 0) for k, own in variances.items()}
    return np.sort(order[: min(costs, key=costs.__getitem__)])


def _error_variance(y: Floats, terms: list[Floats]) -> float:
    """Of the regression of y on its last two values, a constant and the terms."""
    design = np.array([np.ones(len(y) - 2), y[1:-1], y[:-2], *terms]).T
    errors = y[2:] - design @ np.linalg.lstsq(design, y[2:], rcond=None)[0]
    return float(errors @ errors / (len(errors) - design.shape[1]))
