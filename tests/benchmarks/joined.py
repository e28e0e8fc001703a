"""Recordings with known change points, joined from the classes of labelled sets, and the scores of a segmentation."""

import os
from itertools import pairwise
from pathlib import Path

import numpy as np

import mlmts_c as mts
from mlmts_c.measures.paa import paa

DATA = Path(os.environ.get("MLMTS_DATA", ""))
LONGEST = 100  # longer series are averaged down to this
# Every second set, in alphabetical order. The defaults were chosen on the first half, and never on the second.
UCR = [
    "BirdChicken", "CBF", "Chinatown", "Coffee", "CricketY", "DiatomSizeReduction", "DistalPhalanxTW", "DodgerLoopDay",
    "ECGFiveDays", "Earthquakes", "FacesUCR", "GesturePebbleZ1", "GunPoint", "GunPointAgeSpan", "InsectWingbeatSound",
    "Meat", "MiddlePhalanxOutlineCorrect", "OliveOil", "PickupGestureWiimoteZ", "ProximalPhalanxOutlineAgeGroup",
]  # fmt: skip
UEA = [
    "ArticularyWordRecognition", "AtrialFibrillation", "BasicMotions", "Cricket", "ERing", "Epilepsy",
    "FingerMovements", "HandMovementDirection", "Handwriting", "JapaneseVowels", "LSST", "Libras", "NATOPS",
    "PenDigits", "RacketSports", "SelfRegulationSCP2", "StandWalkJump", "UWaveGestureLibrary",
]  # fmt: skip
TUNING, HELD_OUT = UCR[::2] + UEA[::2], UCR[1::2] + UEA[1::2]


def classes_of(name):
    """For each class, its series that have no missing value."""
    if name in UCR:
        parts = [mts.read(DATA / "UCR" / f"{name}_{part}.tsv.gz", missing="interpolate") for part in ("TRAIN", "TEST")]
    else:
        parts = [mts.load_dataset(name, download=False)]
    classes = {}
    for X, y in parts:
        for x, label in zip(X, y, strict=True):
            classes.setdefault(label, []).append(x)
    return list(classes.values())


def joined(classes, n_segments, rng):
    """The recording, its change points, each segment's class, and the usual length of a series.

    A segment is 10 to 25 series of one class, or as many as are left; no series is used twice. A class comes back only
    where the set has too few.
    """
    left = [list(rng.permutation(len(series))) for series in classes]
    order = np.resize(rng.permutation(len(classes)), n_segments)
    segments = []
    for label in order:
        count = min(rng.integers(10, 26), len(classes[label]) // np.count_nonzero(order == label))
        series = [classes[label][left[label].pop()] for _ in range(count)]
        segments.append([paa([x], LONGEST)[0] if len(x) > LONGEST else x for x in series])
    points = np.cumsum([sum(map(len, series)) for series in segments])[:-1]
    series = [x for series in segments for x in series]
    return np.concatenate(series), points, order, int(np.median([len(x) for x in series]))


def covering(true, found, n):
    """The mean, over the samples, of the best Jaccard index of a sample's true segment with any that was found."""
    others = list(pairwise([0, *sorted(found), n]))
    best = [
        (b - a) * max((min(b, d) - max(a, c)) / (max(b, d) - min(a, c)) for c, d in others)
        for a, b in pairwise([0, *true, n])
    ]
    return sum(best) / n


def matched(true, found, margin):
    """How many true points have a found one of their own within the margin."""
    left = list(found)
    for point in true:
        if left and abs((nearest := min(left, key=lambda other: abs(other - point))) - point) <= margin:
            left.remove(nearest)
    return len(found) - len(left)


def f1(true, found, margin):
    return 2 * matched(true, found, margin) / (len(true) + len(found))
