"""Recordings with known change points, joined from the classes of labelled sets, and the scores of a segmentation."""

import os
from itertools import pairwise
from pathlib import Path

import numpy as np
from joblib import Memory

import mlmts_c as mts
from mlmts_c.measures.paa import paa

DATA = Path(os.environ.get("MLMTS_DATA", ""))
TSSB = Path(os.environ.get("MLMTS_TSSB", "TSSB"), "tssb", "datasets")
LONGEST = 100  # longer series are averaged down to this
FEWEST_SERIES, MOST_SERIES = 6, 48  # in a segment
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
TUNING, TEST = 0, 1  # the series of each class at even and at odd positions


def classes_of(name, half):
    """For each class, every second series."""
    if name in UCR:
        parts = [mts.read(DATA / "UCR" / f"{name}_{part}.tsv.gz", missing="interpolate") for part in ("TRAIN", "TEST")]
    else:
        parts = [mts.load_dataset(name, download=False)]
    classes = {}
    for X, y in parts:
        for x, label in zip(X, y, strict=True):
            classes.setdefault(label, []).append(x)
    return [series[half::2] for series in classes.values()]


def joined(classes, n_segments, rng):
    """The recording, its change points, each segment's class, and the usual length of a series.

    A segment is 6 to 48 series of one class, evenly on a logarithmic scale, or fewer if the class is small. No series
    is used twice, and a class comes back only where the set has too few.
    """
    left = [list(rng.permutation(len(series))) for series in classes]
    order = np.resize(rng.permutation(len(classes)), n_segments)
    segments = []
    for label in order:
        most = min(MOST_SERIES, len(classes[label]) // np.count_nonzero(order == label))
        count = round(np.exp(rng.uniform(np.log(min(FEWEST_SERIES, most)), np.log(most))))
        series = [classes[label][left[label].pop()] for _ in range(count)]
        segments.append([paa([x], LONGEST)[0] if len(x) > LONGEST else x for x in series])
    points = np.cumsum([sum(map(len, series)) for series in segments])[:-1]
    series = [x for series in segments for x in series]
    return np.concatenate(series), points, order, int(np.median([len(x) for x in series]))


def joined_recordings(names, half):
    """(recording, change points, length of a series), with 2, 3 and 4 segments from each set."""
    for name in names:
        classes, rng = classes_of(name, half), np.random.default_rng([half, *name.encode()])
        for count in 2, 3, 4:
            x, points, _, length = joined(classes, count, rng)
            yield x, points, length


def tssb_recordings(half):
    """(recording, change points, the benchmark's window). Those for tuning are made from the sets in UCR above."""
    for line in (TSSB / "desc.txt").read_text().split():
        name, window, *points = line.split(",")
        if (name in UCR) == (half == TUNING):
            yield np.loadtxt(TSSB / f"{name}.txt")[:, None], np.array(points, int), int(window)


@Memory(os.environ.get("MLMTS_PEER_CACHE"), verbose=0).cache
def aeon_clasp(x, window, count):
    """The change points of one channel. A window of None is the one that aeon finds."""
    from aeon.segmentation import ClaSPSegmenter, find_dominant_window_sizes

    found = ClaSPSegmenter(window or find_dominant_window_sizes(x), count).fit_predict(x) if count else None
    return [] if found is None else found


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
    return 2 * matched(true, found, margin) / total if (total := len(true) + len(found)) else 1.0
