"""Every metric has the invariances that it declares, and no others."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mlmts_c as mts
from mlmts_c.cli import main
from mlmts_c.measures import get_measure
from mlmts_c.measures.invariances import INVARIANCES

FACTORS = (1e-9, 1e-6, 1e-3, 0.3, 7, 1e3, 1e6, 1e9)
ROUNDING = 1e-9  # of the largest distance
GRID = 2.0**-16  # values on it can be added to offsets of 1e9 exactly
# The settings under which a metric declares something else than by default.
VARIANTS = [
    *(("dtw", {"cost": cost}) for cost in ("euclidean", "cosine", "correlation", "abs_correlation", "canberra")),
    *(("dtw_independent", {"cost": cost}) for cost in ("manhattan", "cosine", "signed_canberra")),
    ("mahalanobis_dtw", {"inverse": False}),
    ("mahalanobis_dtw", {"M": np.diag([1.0, 2, 3])}),
    ("frechet", {"time_scale": 0.1}),
    ("eros", {"cor": True}),
    ("eros", {"normalization": True}),
    ("lpp", {"approach": 2}),
    ("spectral", {"method": "chernoff_divergence"}),
    ("hwl", {"standardize": False}),
    ("zagorecki", {"standardize": False}),
    ("adtw", {"warp_penalty": 1}),
    ("lcss", {"epsilon": 1}),
    ("msm", {"c": 1}),
    ("msm", {"c": 0}),
    ("twe", {"nu": 0.1}),
    ("twe", {"nu": 0}),
    *(("erp", {"g": g}) for g in (None, 1, (0, 1, 2))),
    ("var", {"standardize": False}),
    ("var", {"max_p": 3}),
    ("modwt", {"standardize": False}),
    ("sax", {"normalize": False}),
    ("sbd", {"standardize": False}),
    ("sbd", {"standardize": False, "independent": True}),
]
CASES = [(name, {}) for name in mts.metrics()] + VARIANTS
every_case = pytest.mark.parametrize(("metric", "params"), CASES, ids=["-".join([m, *p]) for m, p in CASES])


def on_grid(values):
    return np.round(values / GRID) * GRID


def changed(X, invariance):
    """X under each change of this kind."""
    each_channel, each_series = np.array([1, 0, -0.5]), np.linspace(-1, 1, len(X))[:, None, None]
    if invariance == "channel_order":
        return [X[:, :, order] for order in ([1, 0, 2], [2, 0, 1])]
    change = {
        "offset": lambda f: X + on_grid(f * each_channel),
        "series_offset": lambda f: X + on_grid(f * each_channel * each_series),
        "scale": lambda f: X * f,
        "channel_scale": lambda f: X * f**each_channel,
        "series_scale": lambda f: X * f**each_series,
    }
    return map(change[invariance], FACTORS)


def departure(X, expected, metric, params, invariance):
    """The largest change in a distance, in units of what rounding may cause."""
    # A mean near 1e9 is rounded to 1e-7, and no metric that takes one can do better.
    tolerance = ROUNDING + (1e-15 * np.abs(X).max() if invariance.endswith("offset") else 0)
    return np.abs(mts.pdist(X, metric, n_jobs=1, **params) - expected).max() / (tolerance * expected.max())


@every_case
@pytest.mark.parametrize("invariance", INVARIANCES)
def test_an_invariance_holds_exactly_where_it_is_declared(metric, params, invariance, series):
    X = on_grid(series)
    expected = mts.pdist(X, metric, n_jobs=1, **params)
    departures = (departure(Y, expected, metric, params, invariance) for Y in changed(X, invariance))
    if invariance in get_measure(metric, **params).invariances:
        assert max(departures) <= 1
    else:
        assert any(value > 100 for value in departures)


@every_case
def test_distances_grow_by_the_declared_degree(metric, params, series):
    degree, expected = get_measure(metric, **params).degree, mts.pdist(series, metric, n_jobs=1, **params)
    if degree is None:
        found = mts.pdist(series * 7, metric, n_jobs=1, **params)
        assert np.abs(found / found.max() - expected / expected.max()).max() > 1e-6
        return
    extreme = 1e100 if degree <= 2 and metric != "zagorecki" else 1e30  # it takes fifth powers
    for factor in (1 / extreme, *FACTORS, extreme):
        found = mts.pdist(series * factor, metric, n_jobs=1, **params) / factor**degree
        assert_allclose(found, expected, rtol=0, atol=ROUNDING * expected.max())


def test_the_manual_lists_them():
    text = (Path(__file__).parents[2] / "docs" / "metrics.md").read_text(encoding="utf-8")
    listed = {}
    for names, cells in re.findall(r"^\| (`.*`) \|((?: (?:yes|no) \|){6} \w+) \|$", text, flags=re.M):
        *marks, degree = (cell.strip() for cell in cells.split("|"))
        held = tuple(name for name, mark in zip(INVARIANCES, marks, strict=True) if mark == "yes")
        listed |= dict.fromkeys(re.findall(r"`(\w+)`", names), (held, None if degree == "none" else int(degree)))
    assert listed == {name: (info.invariances, info.degree) for name, info in mts.metrics().items()}
    assert "| Metrics | " + " | ".join(f"`{name}`" for name in INVARIANCES) in text


def test_the_command_lists_them(capsys):
    main(["metrics"])
    assert re.search(r"^\s*dtw .* o----r ", capsys.readouterr().out, flags=re.M)
    main(["metrics", "pearson"])
    text = capsys.readouterr().out
    assert [meaning for meaning in INVARIANCES.values() if meaning not in text] == []
