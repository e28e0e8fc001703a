from itertools import combinations, permutations

import numpy as np
import pytest
from scipy import stats
from statsmodels.tsa.stattools import acf, acovf

import mlmts_c as mts
from mlmts_c.measures.zagorecki import Zagorecki
from mlmts_r_compat import dis_zagorecki


def by_name(row, d):
    return dict(zip(Zagorecki().feature_names([str(j) for j in range(d)]), row, strict=True))


def native(x):
    return by_name(mts.features([x], "zagorecki")[0], x.shape[1])


def reference(x):
    n, d = x.shape
    found = {}
    for j, y in enumerate(x.T):
        periodogram = np.abs(np.exp(-2j * np.pi * np.outer(np.arange(1, n // 2 + 1), np.arange(n)) / n) @ y) ** 2 / n
        correlations = np.r_[acf(y, nlags=n - 1), np.zeros(50)]
        own = {
            "mean": y.mean(),
            "max": y.max(),
            "min": y.min(),
            "range": np.ptp(y),
            "energy": y @ y,
            "log_energy": np.log(y @ y),
            "std": y.std(ddof=1),
            "skewness": stats.skew(y) * (1 - 1 / n) ** 1.5,
            "kurtosis": (stats.kurtosis(y) + 3) * (1 - 1 / n) ** 2 - 3,
            "moment5": stats.moment(y, 5),
            "largest_rise": np.diff(y).max(),
            "peak_height": periodogram.max(),
            "peak_index": periodogram.argmax() + 1,
        } | {f"acf{lag}": correlations[lag] for lag in (1, 2, 5, 20, 50)}
        found |= {f"{name}_{j}": value for name, value in own.items()}
    for i, j in combinations(range(d), 2):
        found[f"correlation_{i}_{j}"] = np.corrcoef(x[:, i], x[:, j])[0, 1]
    for i, j in permutations(range(d), 2):
        line, parabola = (np.polyfit(x[:, j], x[:, i], degree) for degree in (1, 2))
        fits = {"slope": line[0], "intercept": line[1], "mse": np.mean((x[:, i] - np.polyval(line, x[:, j])) ** 2)}
        fits |= {f"parabola{k}": parabola[2 - k] for k in range(3)}
        found |= {f"{name}_{i}_on_{j}": value for name, value in fits.items()}
    return found


@pytest.mark.parametrize(("n", "d"), [(3, 2), (7, 1), (20, 3), (51, 2), (133, 5)])
def test_equals_numpy_scipy_and_statsmodels(n, d, rng, isa):
    x = rng.exponential(size=(n, d)) @ rng.normal(size=(d, d))
    assert native(x) == pytest.approx(reference(x), rel=1e-9, abs=1e-12)  # polyfit's raw powers lose digits


def test_a_falling_channel_has_a_negative_largest_rise(isa):
    assert native(9 - np.arange(7.0)[:, None])["largest_rise_0"] == -1


@pytest.mark.parametrize("cycles", [3, 5, 10, 50])
def test_the_peak_is_at_a_sinusoids_frequency(cycles):
    assert native(np.cos(2 * np.pi * cycles * np.arange(100) / 100)[:, None])["peak_index_0"] == cycles


def test_the_transform_in_batches_gives_the_same_bits(rng):
    X = rng.normal(size=(70, 1000, 2))
    np.testing.assert_array_equal(mts.features(X, "zagorecki")[[0, 40, 69]], mts.features(X[[0, 40, 69]], "zagorecki"))


@pytest.mark.parametrize(("n", "lags", "last"), [(7, 1, 3), (27, 3, 13), (30, 3, 15), (64, 3, 31), (1500, 11, 749)])
def test_rs_peak_is_that_of_bartletts_spectrum(n, lags, last, rng, isa):
    x = np.diff(rng.normal(size=n + 1))
    terms = acovf(x, nlag=lags - 1) * np.r_[1, 2 * (1 - np.arange(1, lags) / lags)]
    spectrum = np.cos(2 * np.pi * np.outer(np.arange(1, last + 1), np.arange(lags)) / n) @ terms
    assert dis_zagorecki([x], features=True)[0, -2:] == pytest.approx(
        [spectrum.max(), spectrum.argmax() + 1], rel=1e-12
    )


def test_a_zero_channel(rng):
    x = np.c_[np.zeros(30), rng.normal(size=30)]
    found, in_r = native(x), by_name(dis_zagorecki([x], features=True)[0], 2)
    assert (found["log_energy_0"], in_r["log_energy_0"]) == (np.log(np.finfo(float).tiny), -np.inf)
    for name in ("skewness_0", "acf1_0", "acf50_1", "correlation_0_1", "slope_1_on_0", "parabola2_1_on_0"):
        assert found[name] == 0
        assert np.isnan(in_r[name])
    assert [found["intercept_1_on_0"], found["mse_1_on_0"]] == pytest.approx([x[:, 1].mean(), x[:, 1].var()])
    assert (found["peak_height_0"], found["peak_index_0"]) == (0, 1)


def test_the_parabola_on_two_values_is_the_line(rng):
    found = native(np.c_[rng.normal(size=30), rng.choice([0.1, 0.7], size=30)])
    assert [found[f"parabola{k}_0_on_1"] for k in range(3)] == [found["intercept_0_on_1"], found["slope_0_on_1"], 0]


def test_an_offset_drops_no_coefficient(rng):
    x = np.round(rng.normal(size=(60, 2)) * 2**16) / 2**16
    plain, moved = native(x), native(x + 2**30)
    for name in ("slope_0_on_1", "parabola2_0_on_1", "mse_0_on_1", "kurtosis_0", "acf5_1", "peak_height_1"):
        assert moved[name] == pytest.approx(plain[name], rel=1e-12)


@pytest.mark.parametrize(("offset", "kept"), [(1e2, [0, 1, 2]), (1e5, [0, 1]), (1.4e7, [0, 2]), (1e9, [0])])
def test_r_drops_the_powers_that_an_offset_hides(offset, kept, rng):
    y, x = stats.zscore(rng.normal(size=(2, 60)), axis=1)
    found = by_name(dis_zagorecki([np.c_[y + x, x + offset]], features=True)[0], 2)
    design = np.vander(x + offset, 3, increasing=True)[:, kept]
    expected, norms = np.full(3, np.nan), np.linalg.norm(design, axis=0)
    expected[kept] = np.linalg.lstsq(design / norms, y + x, rcond=None)[0] / norms
    fitted = [found[f"parabola{k}_0_on_1"] for k in range(3)]
    assert fitted == pytest.approx(expected, rel=1e-6, nan_ok=True)  # the design's condition is up to 1e7
    assert np.isnan(found["slope_0_on_1"]) == (1 not in kept)


def test_the_error_of_a_nearly_exact_line_keeps_its_digits(rng):
    x, noise = rng.normal(size=(2, 80))
    mse = native(np.c_[3 * x + 1e-9 * noise, x])["mse_0_on_1"]
    assert mse == pytest.approx(1e-18 * native(np.c_[noise, x])["mse_0_on_1"], rel=1e-6, abs=0)


def test_a_fifth_moment_that_overflows_is_an_error(rng):
    with pytest.raises(ValueError, match=r"series 0.*not finite.*rescale"):
        mts.pdist(1e100 * rng.normal(size=(3, 30, 2)), "zagorecki")


def test_unequal_lengths_are_refused(rng):
    with pytest.raises(ValueError, match=r"length 3 and series 2 has length 4.*resample"):
        mts.pdist([rng.normal(size=n) for n in (3, 3, 4)], "zagorecki")
