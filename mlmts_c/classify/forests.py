"""The forests among which F4 chooses, and two ways to score them."""

from __future__ import annotations

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from mlmts_c.arrays import Floats, Ints
from mlmts_c.threads import thread_count

TUNING_TREES = 100  # enough to rank the candidates
SPLIT_RULES = {"gini": RandomForestClassifier, "extratrees": ExtraTreesClassifier}


class Candidate(NamedTuple):
    max_features: int
    split_rule: str

    def grow(self, design: Floats, codes: Ints, n_trees: int, seed: int) -> Any:
        forest = SPLIT_RULES[self.split_rule](
            n_trees, max_features=self.max_features, bootstrap=True, random_state=seed, n_jobs=thread_count()
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")  # the codes are known to be classes
            forest.fit(design, codes)
        return forest.set_params(n_jobs=None)  # threads would add up the votes in a varying order


def candidates(n_features: int) -> list[Candidate]:
    """caret's grid for ranger: few, about half and all of the features at each split, under each rule."""
    grid = np.linspace(2, n_features, 3) if n_features < 500 else np.geomspace(2, n_features, 3)
    counts = np.unique(np.minimum(grid.astype(int), n_features))
    return [Candidate(int(count), rule) for count in counts for rule in SPLIT_RULES]


def out_of_bag_accuracy(forest: Any, design: Floats, codes: Ints) -> float:
    """The accuracy when each training series is judged by the trees that never saw it."""
    design = design.astype(np.float32)
    votes = np.zeros((len(design), forest.n_classes_))
    for tree, seen in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        unseen = np.bincount(seen, minlength=len(design)) == 0
        votes[unseen] += tree.predict_proba(design[unseen], check_input=False)
    return float(np.mean((votes.argmax(axis=1) == codes) & votes.any(axis=1)))


def stratified_folds(codes: Ints, n_folds: int, seed: int) -> Ints:
    """Each series' fold. Classes are dealt out in turn, so they may have fewer members than there are folds."""
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    folds = np.empty_like(codes)
    folds[shuffled[np.argsort(codes[shuffled], kind="stable")]] = np.arange(len(codes)) % n_folds
    return folds


def held_out_predictions(
    candidate: Candidate, design: Floats, codes: Ints, folds: Ints, n_trees: int, seed: int
) -> Ints:
    """Each series' class according to a forest grown on the other folds."""
    predicted = np.empty_like(codes)
    for fold in np.unique(folds):
        held = folds == fold
        predicted[held] = candidate.grow(design[~held], codes[~held], n_trees, seed).predict(design[held])
    return predicted
