"""R's `knn_classifier` and `f4_classifier`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import numpy as np

from mlmts_c._numerics.linalg import count_components
from mlmts_c._utils import checks
from mlmts_c._utils.labels import encode
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.classify.f4_features import F4Features, joined
from mlmts_c.classify.votes import tally, winners
from mlmts_c.measures import FeatureMeasure
from mlmts_r_compat.conventions import r_collection, r_function, warn_parity
from mlmts_r_compat.distances import measure_of
from mlmts_r_compat.neighbours import neighbours
from mlmts_r_compat.seed import leave_r_stream, stream
from mlmts_r_compat.values import RList

FOREST_TREES = 500


@r_function
def knn_classifier(dataset: Any, classes: Any, index_test: Any, distance: str, k: int, **dots: Any) -> Any:
    """Classify some series of a dataset by the vote of their k nearest neighbours among the other series.

    A tied vote is drawn from the random stream of `set_seed`. The native estimator is `KNeighborsClassifier`. See
    `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    dataset : a list of (time, channel) matrices, which holds both the training and the test series.
    classes : the label of each series in `dataset`.
    index_test : the positions of the series to classify, counted from 0.
    distance : the name of a distance function, such as "dis_dtw_1".
    k : the number of neighbours that vote. It cannot exceed the number of training series.
    **dots : further arguments of the distance function.

    Returns
    -------
    An array with the predicted label of each test series.

    >>> X = [[[0], [1], [2]], [[5], [5], [5]], [[0], [2], [2]]]
    >>> knn_classifier(X, [1, 2, 1], [2], "dis_dtw_2", k=1)
    array([1])
    """
    X = r_collection(dataset)
    test = _positions(index_test, len(X))
    train = np.setdiff1d(np.arange(len(X)), test)
    if not len(train):
        raise ValueError("index_test holds every series, so there are none to train on")
    if np.shape(classes) != (len(X),):
        raise ValueError(f"classes needs a label for each of the {len(X)} series, but has shape {np.shape(classes)}")
    labels, codes = _labels(np.asarray(classes)[train], len(train))
    k = checks.integer("k", k, 1, len(train))
    measure = measure_of(distance, **dots)
    if not len(test):
        return labels[:0]
    near = codes[neighbours(X, test, train, measure, k)]
    votes = tally(near, len(labels))
    chosen, most = winners(near, votes), votes.max(axis=1)
    modes = votes == most[:, None]
    for i in np.flatnonzero((modes.sum(axis=1) > 1) & (most > 1)):
        tied = np.flatnonzero(modes[i])
        chosen[i] = tied[stream().index(len(tied))]
    return labels[chosen]


def _positions(index_test: Any, n: int) -> Ints:
    given = np.atleast_1d(index_test)
    if given.ndim != 1 or given.dtype.kind not in "iuf":
        raise ValueError("index_test must be a vector of positions; for a mask, pass numpy.flatnonzero(mask)")
    if len(wrong := given[~((given >= 0) & (given < n) & (given == np.floor(given)))]):
        raise ValueError(f"index_test holds {wrong[0]}, but positions are 0-based: whole numbers from 0 to {n - 1}")
    return given.astype(np.int64)


def _labels(classes: Any, n: int) -> tuple[Any, Ints]:
    labels, codes = encode(classes, n, "classes")
    if (labels != labels).any():
        raise ValueError("classes is NaN for a training series; give it a label or leave it out")
    return labels, codes


@r_function
def f4_classifier(
    training_data: Any,
    new_data: Any = None,
    classes: Any = None,
    levels: Sequence[float] = (0.1, 0.5, 0.9),
    cv_folds: int = 5,
    var_rate: float = 0.90,
) -> Any:
    """Classify series with a random forest on their quantile cross-spectra and wavelet features.

    The forests are scikit-learn's. `set_seed` makes a call repeatable, but does not give R's predictions, so there is
    always an `RParityWarning`. The native estimator is `F4Classifier`. See `docs/differences-from-r.md` for how R, this
    function and `mlmts_c` differ.

    Parameters
    ----------
    training_data : a list of (time, channel) matrices of one length.
    new_data : the series to classify. The principal components come from these and the training series together.
    classes : the labels of the training series. This argument is required.
    levels : the quantile levels, between 0 and 1.
    cv_folds : the number of cross-validation folds on which the forests' settings are compared.
    var_rate : the share of the summed standard deviations, not variances, that the principal components keep.

    Returns
    -------
    The predicted labels of `new_data`. Without `new_data`, it is an `RList` with parts of caret's `train` object: the
    data frames `results` and `bestTune`, and `finalModel`.
    """
    from mlmts_c.classify import forests

    if classes is None:
        raise TypeError("f4_classifier() needs classes, the labels of training_data")
    X = r_collection(training_data)
    labels, codes = _labels(classes, len(X))
    seed = stream().index(10**7)
    folds = forests.stratified_folds(codes, checks.integer("cv_folds", cv_folds, 2, len(X)), seed)
    features = F4Features(
        cast(FeatureMeasure, measure_of("dis_qcd", levels=levels)),
        cast(FeatureMeasure, measure_of("dis_modwt", wf="d4", J=2)),
        partial(count_components, rate=checks.number("var_rate", var_rate, 0, 1)),
    )
    everything = joined(X, None if new_data is None else r_collection(new_data), "new_data")
    design, new = np.split(features.fit_transform(everything), [len(X)])
    warn_parity("the folds and forests are scikit-learn's, which draws other random numbers than ranger")
    leave_r_stream("f4_classifier")
    grid = forests.candidates(design.shape[1])
    n_trees = forests.TUNING_TREES if new_data is not None else FOREST_TREES // 2  # then the scores are the result
    trials = forests.trial_predictions(grid, design, codes, folds, n_trees, seed)
    scores = np.array([_fold_scores(codes, predicted, folds) for predicted in trials])
    best = int(scores[:, :, 0].mean(axis=1).argmax())
    forest = grid[best].grow(design, codes, FOREST_TREES, seed)
    if new_data is not None:
        return labels[forest.predict(new)]
    results = _results(grid, scores)
    return RList(
        results=results, bestTune=results.loc[[best], ["mtry", "splitrule", "min.node.size"]], finalModel=forest
    )


def _fold_scores(codes: Ints, predicted: Ints, folds: Ints) -> list[tuple[float, float]]:
    """Accuracy and Cohen's kappa in each fold. Kappa is NaN where chance alone agrees in full."""
    scores = []
    for fold in np.unique(folds):
        true, guess = codes[folds == fold], predicted[folds == fold]
        accuracy = np.mean(true == guess)
        chance = np.bincount(true, minlength=codes.max() + 1)[guess].mean() / len(true)
        scores.append((accuracy, (accuracy - chance) / (1 - chance) if chance < 1 else np.nan))
    return scores


def _results(grid: Sequence[tuple[int, str]], scores: Floats) -> Any:
    import pandas as pd

    table = pd.DataFrame([(mtry, 1, rule) for mtry, rule in grid], columns=["mtry", "min.node.size", "splitrule"])
    accuracy, kappa = pd.DataFrame(scores[:, :, 0].T), pd.DataFrame(scores[:, :, 1].T)
    return table.assign(Accuracy=accuracy.mean(), Kappa=kappa.mean(), AccuracySD=accuracy.std(), KappaSD=kappa.std())
