"""The DTW family on series with gaps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlmts_c as mts
from tests.gapped import kept, with_gaps

from . import reference_gaps as reference
from .test_kernels import RTOL, on_each_isa, ragged  # noqa: F401

NAN = np.nan
COSTS = ["sqeuclidean", "euclidean", "manhattan", "chebyshev"]
CASES = [*(("dtw", {"cost": cost}) for cost in COSTS), ("wdtw", {"g": 0.3}), ("adtw", {"warp_penalty": 0.7})]
METRICS = [*CASES, ("ddtw", {}), ("dtw_independent", {})]


@pytest.mark.parametrize(
    ("d", "window"), [(1, {}), (1, {"window": 2}), (3, {}), (2, {"window": 3}), (17, {"window": 2})]
)
@pytest.mark.parametrize(("metric", "params"), CASES)
def test_batches_and_pairs_against_the_loop(metric, params, d, window, rng, on_each_isa):  # noqa: F811
    A, B = (with_gaps(ragged(rng, n, d, 9, 13), rng, 0.2) for n in (2, 9))
    expected = np.array([[reference.arow(x, y, **params, **window) for y in B] for x in A])
    B = [y for y, finite in zip(B, np.isfinite(expected).all(axis=0), strict=True) if finite]
    expected = expected[:, np.isfinite(expected).all(axis=0)]
    assert len(B) >= 5
    for _ in on_each_isa():
        found = mts.cdist(kept(A), kept(B * 4), metric, **params, **window)[:, : len(B)]
        assert_allclose(found, expected, rtol=RTOL)
        options = {"missing": "keep", "layout": "channels_last"} | params | window
        assert_array_equal([[mts.distance(y, x, metric, **options) for y in B] for x in A], found)


def test_every_small_pattern_of_gaps_has_its_distance_or_an_error(rng, isa):
    outcomes = set()
    for _ in range(120):
        x, y = (np.where(rng.random(z.shape) < 0.45, NAN, z) for z in ragged(rng, 2, rng.integers(1, 3), 2, 5))
        if np.isnan(x).all() or np.isnan(y).all():
            continue
        expected = reference.arow(x, y)
        outcomes.add((np.isfinite(expected), len(x) == len(y)))
        for others in [y], [y] * 20:
            if np.isfinite(expected):
                assert_allclose(mts.cdist(kept([x]), kept(others)), expected, rtol=RTOL)
            else:
                cause = "no time at which both" if len(x) == len(y) else "gaps leave no warping path"
                with pytest.raises(ValueError, match=rf"series 0 \('x'\) and series 0 of the second set .*{cause}"):
                    mts.cdist(kept({"x": x}), kept(others))
    assert len(outcomes) == 4


def test_the_example_of_dtw_arow():
    """The value is that of the authors' package, dtw_missing."""
    x = np.array([0, 0, NAN, NAN, 1.7, 0.8, 0.4, 0.4, 1.1, 0, 0, 0.3, 0.3, 0, 0]) + 0.15
    y = np.array([0, 1, 1.5, 1.5, 1.3, 0, 0, NAN, 1.1, 1.1, 0])
    assert mts.distance(x, y, missing="keep") == pytest.approx(1.2736459135267848, rel=1e-14)


def test_the_variants_are_dtw_of_each_channel_and_of_the_slopes(rng):
    x, y = with_gaps(rng.normal(size=(2, 30, 3)), rng)
    expected = sum(reference.arow(x[:, [k]], y[:, [k]]) for k in range(3))
    assert_allclose(mts.pdist(kept([x, y]), "dtw_independent"), expected, rtol=RTOL)
    slopes = [np.pad((z[1:-1] - z[:-2] + (z[2:] - z[:-2]) / 2) / 2, [(1, 1), (0, 0)], "edge") for z in (x, y)]
    assert_allclose(mts.pdist(kept([x, y]), "ddtw"), reference.arow(*slopes), rtol=RTOL)


def test_a_channel_that_a_series_lacks(rng):
    x, y = rng.normal(size=(2, 12, 3))
    x[:, 1] = NAN
    assert_allclose(mts.pdist(kept([x, y])), 1.5**0.5 * mts.distance(x[:, ::2], y[:, ::2]), rtol=RTOL)
    for other in y, y[:9]:
        with pytest.raises(ValueError, match=r"series 0 and series 1 is not defined: .*both have"):
            mts.pdist(kept([x, other]), "dtw_independent")


@pytest.mark.parametrize("d", [1, 4])
@pytest.mark.parametrize(("metric", "params"), METRICS)
def test_pairs_without_gaps_keep_their_bits_beside_series_with_gaps(metric, params, d, rng, isa):
    X = ragged(rng, 20, d, 30, 36)
    mixed = kept([z for pair in zip(X, with_gaps(X, rng, 0.05), strict=True) for z in pair])
    found = mts.cdist(mixed, mixed, metric, window=6, **params)
    assert_array_equal(found[::2, ::2], mts.cdist(X, X, metric, window=6, **params))
    assert_array_equal(found[1::2, ::2], mts.cdist(mixed[1::2], X, metric, window=6, **params))
    assert_array_equal(found, found.T)


@pytest.mark.parametrize("d", [1, 3])
def test_the_path_has_the_distance_and_passes_gaps_diagonally(d, rng, isa):
    for _ in range(5):
        x, y = with_gaps(ragged(rng, 2, d, 25, 32), rng, 0.2)
        distance, path = mts.align(x, y, missing="keep")
        costs = [reference.local_cost(x[i], y[j], "sqeuclidean") for i, j in path]
        assert_allclose(
            [distance**2, reference.arow(x, y) ** 2], sum(filter(None, costs)) * reference.scale(x, y), RTOL
        )
        blank = np.array([cost is None for cost in costs])
        assert blank.any() and (np.diff(path, axis=0)[blank[1:] | blank[:-1]] == 1).all()


@pytest.mark.parametrize("d", [1, 3])
@pytest.mark.parametrize("params", [{"window": 4}, {"window": 4, "cost": "manhattan"}, {}, {"metric": "adtw"}])
def test_pruning_never_changes_the_neighbours(params, d, rng, isa):
    whole = rng.normal(size=(170, 80, d)).cumsum(axis=1)
    whole[::3, 30:38] += 40  # a lower bound that ignored a gap there would be far too high
    gapped = np.array(with_gaps(whole, rng, 0.04))
    gapped[:8] = with_gaps(whole[:8], rng, 0.3)  # these have no bound to speak of
    gapped[:20:2, 30:38] = gapped[20::5, 28:40] = NAN
    for queries, X in (gapped[:20], gapped[20:]), (gapped[:20], whole[20:]), (whole[:20], gapped[20:]):
        D = mts.cdist(kept(queries), kept(X), **params)
        distances, positions = mts.neighbors(kept(queries), kept(X), k=3, **params)
        assert_array_equal(positions, np.argsort(D, axis=1, kind="stable")[:, :3])
        assert_array_equal(distances, np.sort(D, axis=1)[:, :3])


@pytest.mark.parametrize(
    ("d", "shortest", "longest", "params"),
    [
        (1, 70, 70, {"metric": "adtw"}),
        (3, 50, 50, {}),
        (3, 56, 56, {"max_slope": 2}),
        (2, 84, 90, {"cost": "manhattan"}),
        (2, 200, 203, {}),
    ],
    ids=str,
)
def test_bounds_from_stretches_never_change_the_neighbours(d, shortest, longest, params, rng, isa):
    """The series differ in one place alone, so that the bound of one stretch is nearly the whole distance."""
    X = 0.01 * rng.normal(size=(200, longest, d)) + np.sin(np.arange(longest) / 3)[:, None]
    for x in X:
        start = rng.choice([0, 13, 30, shortest - 6])
        x[start : start + 6] += rng.normal(size=d)
        x[rng.random(x.shape) < 0.12] = NAN
    X = kept([x[rng.integers(longest - shortest + 1) :] for x in X])
    params = params | {"window": 7}
    among = mts.cdist(X, X, **params) + np.diag(np.full(len(X), np.inf))
    for sets, D in ((X[:30], X[30:]), mts.cdist(X[:30], X[30:], **params)), ((None, X), among):
        distances, positions = mts.neighbors(*sets, k=4, **params)
        assert_array_equal(positions, np.argsort(D, axis=1, kind="stable")[:, :4])
        assert_array_equal(distances, np.sort(D, axis=1)[:, :4])


@pytest.mark.parametrize("params", [{}, {"window": 9}, {"max_slope": 3}, {"metric": "wdtw"}])
@pytest.mark.parametrize(("d", "extra"), [(1, 0), (1, 45), (2, 45)])
def test_a_search_fails_wherever_the_matrix_does(params, d, extra, rng, isa):
    """However far off the series is that has no distance from the query."""
    X = [*rng.normal(size=(170, 60, d)), 1e3 + rng.normal(size=(60 + extra, d))]
    if extra:
        X[-1][1::2] = NAN  # no two values in a row, so no place to warp
    else:
        X[0][30:] = X[-1][:30] = NAN
    X = kept(X)
    for call in mts.cdist, mts.neighbors, lambda _, X, **params: mts.neighbors(None, X, **params):
        with pytest.raises(ValueError, match=r"series 1?[67][90]\b.* is not defined"):
            call(X[:1], X[1:] if call in (mts.cdist, mts.neighbors) else X, **params)


def test_the_default_penalty_comes_from_the_values_that_are_there(rng):
    X = np.array(with_gaps(rng.normal(size=(7, 20, 2)) * [1, 5], rng))
    penalty = np.square(np.median(np.nanstd(X, axis=1), axis=0)).sum()
    assert_allclose(mts.pdist(kept(X), "adtw"), mts.pdist(kept(X), "adtw", warp_penalty=penalty), rtol=RTOL)


@pytest.mark.parametrize("metric", ["dtw", "dtw_independent"])
def test_a_barycenter_step_averages_the_values_that_are_there(metric, rng, isa):
    members, center = with_gaps(ragged(rng, 19, 2, 20, 24), rng), rng.normal(size=(22, 2))
    matched = [[[], []] for _ in center]
    for member in members:
        paths = mts.align(center, member, metric, missing="keep").path
        for k in range(2):
            for i, j in paths[k] if isinstance(paths, list) else paths:
                matched[i][k].append(member[j, k])
    found, distances = mts.measures.get_measure(metric).barycenter_step(center, kept(members))
    assert_allclose(found, [[np.nanmean(values) for values in point] for point in matched], rtol=1e-11)
    assert_array_equal(distances, mts.cdist([center], kept(members), metric)[0])


@pytest.mark.parametrize("params", [{"step_pattern": "symmetric2"}, {"cost": "cosine"}, {"cost": "canberra"}])
def test_parameters_without_a_rule_for_gaps_are_refused(params, rng):
    with pytest.raises(ValueError, match=f"series 0 has the value NaN .*{next(iter(params.values()))}.*interpolate"):
        mts.pdist(kept(with_gaps(rng.normal(size=(3, 20, 2)), rng)), **params)
