"""What a container says of its own axes is used, and never overridden by position."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

import mlmts_c as mts
from mlmts_c.tables import from_pandas
from tests.sample_data import LABELS, NAMES, assert_series

DAYS = pd.date_range("2024-01-01", periods=5)


@pytest.fixture
def cube(rng):
    coordinates = {"site": ["a", "b", "c"], "time": DAYS, "band": ["red", "nir"]}
    return xr.DataArray(rng.normal(size=(3, 5, 2)), coordinates, list(coordinates))


@pytest.mark.parametrize("dims", list(itertools.permutations(["site", "time", "band"])))
def test_xarray_is_read_by_the_names_of_its_dimensions(dims, cube):
    turned = cube.transpose(*dims)
    for given in (turned, turned.to_dataset("band"), {site: turned.sel(site=site) for site in "abc"}):
        X = mts.as_collection(given)
        assert_series(X, cube.values)
        assert (X.names, X.channel_names) == (("a", "b", "c"), ("red", "nir")) and (X.times[2] == DAYS).all()


def test_dimensions_of_unknown_meaning_are_refused_until_named(cube):
    for given, options, expected in [
        (cube.rename(site="p", band="q"), {"id": "p"}, cube.values),
        (cube.isel(band=0).rename(site="p"), {"id": "p"}, cube.values[:, :, 0]),
        (cube.isel(site=0).rename(band="q"), {"channel": "q"}, cube.values[:1]),
        (cube.drop_vars("time").rename(time="depth", site="p"), {"time": "depth"}, cube.values),
    ]:
        with pytest.raises(mts.InputError) as refusal:
            mts.as_collection(given)
        assert options in [cure.options for cure in refusal.value.cures]
        assert_series(mts.as_collection(given, **options), expected)
    with pytest.raises(ValueError, match="more than"):
        mts.as_collection(cube.expand_dims(level=2))
    assert_series(mts.as_collection(xr.DataArray(cube.values)), cube.values)


def test_a_variable_over_other_dimensions_is_no_channel(cube):
    dataset = cube.to_dataset("band").assign(height=("site", [10.0, 20, 30]))
    with pytest.raises(ValueError, match='ignore="height"'):
        mts.as_collection(dataset)
    assert_series(mts.as_collection(dataset, ignore="height"), cube.values)


def test_channels_are_chosen_by_name(cube):
    X = mts.as_collection(cube)
    chosen = [mts.as_collection(given, channels=["nir"]) for given in (cube, cube.to_dataset("band"), X)]
    for part in [*chosen, X[:, :, "nir"], X[:, :, [1]], X[..., 1:]]:
        assert_series(part, cube.values[:, :, 1])
        assert (part.names, part.channel_names) == (X.names, ("nir",))
    assert X[:, :, ["nir", "red"]].channel_names == ("nir", "red")
    np.testing.assert_array_equal(X[:, :, 1], cube.values[:, :, 1])
    np.testing.assert_array_equal(X["b", 1:3], cube.values[1, 1:3])
    with pytest.raises(KeyError, match="did you mean 'nir'"):
        X[:, :, "nirr"]


def test_polars(long, series):
    frame = pl.from_pandas(long)
    groups = frame.group_by("id", maintain_order=True)
    for given in (frame, frame.lazy(), groups, {name: part.lazy() for (name,), part in groups}):
        X = mts.as_collection(given)
        assert_series(X, series)
        assert (X.names, X.channel_names) == (NAMES, ("ax", "ay"))
    assert from_pandas(frame.lazy())[1].tolist() == LABELS


@pytest.mark.parametrize("columns", [[101, 102], [0, 1]])
def test_columns_with_numbers_for_names_match_by_name(columns, series):
    frames = [pd.DataFrame(x, columns=columns) for x in series]
    swapped = [frame[columns[::-1]] for frame in frames]
    np.testing.assert_array_equal(mts.cdist(swapped, frames), mts.cdist(series, series))
    np.testing.assert_allclose(mts.pdist(swapped[:2] + frames[2:]), mts.pdist(series), rtol=1e-14)  # sums in turn
    assert mts.KNeighborsClassifier().fit(frames, list("abcd")).predict(swapped).tolist() == list("abcd")


def test_levels_of_columns_go_by_their_names(rng):
    columns = pd.MultiIndex.from_product([["Close", "High"], ["AAA", "BBB", "CCC"]], names=["Price", "Ticker"])
    frame = pd.DataFrame(rng.normal(size=(5, 6)), DAYS, columns)
    for options in ({}, {"series": "columns"}, {"id": "Ticker"}):
        X = mts.as_collection(frame, **options)
        assert X.names == ("AAA", "BBB", "CCC")
        assert_series(X, [frame.xs(name, axis=1, level=1) for name in X.names])
    assert_series(mts.as_collection(frame, channels="High"), frame["High"].T.to_numpy())
    with pytest.raises(ValueError, match="id=\"b\" if 'AAA' is a series"):
        mts.as_collection(frame.rename_axis(["a", "b"], axis=1), series="columns")


def test_tuples_that_are_ids(long, series):
    keys = long.id.map({name: (k // 2, k % 2) for k, name in enumerate(NAMES)})
    for X in (
        mts.as_collection(long.assign(id=keys)),
        mts.as_collection(long.drop(columns="id").assign(k=keys), id="k"),
    ):
        assert_series(X, series)
        assert X.names == ("0/0", "0/1", "1/0", "1/1")


def test_nan_at_the_end_of_a_listed_series_is_missing():
    with pytest.raises(ValueError, match="NaN at time 2"):
        mts.as_collection([[1, 2, np.nan], [1, 2, 3]])
    assert_series(mts.as_collection([[1, 2, np.nan]], missing="previous"), [[1, 2, 2]])


def test_a_change_to_the_source_array_reaches_no_fit_and_no_kernel(rng):
    array, query = rng.normal(size=(4, 9, 2)), rng.normal(size=(1, 9, 2))
    X, expected = mts.as_collection(array), mts.cdist(query, array)
    fits = [mts.FittedMetric(array), mts.FittedMetric(X), mts.KNeighborsClassifier().fit(X, [0, 1, 0, 1]).metric_]
    array[1, 3] = np.nan
    for fitted in fits:
        np.testing.assert_array_equal(fitted.cdist(query), expected)
    with pytest.raises(ValueError, match="series 1 has the value NaN at time 3"):
        mts.pdist(X)


@pytest.mark.parametrize("offsets", [[0, 7], [0, 3], [1, 6], [0, 4, 2, 6], [0, 0, 6], [0.0, 6.0], []])
def test_offsets_must_fit_the_values(offsets):
    with pytest.raises(ValueError, match="offsets must"):
        mts.Collection(np.ones((6, 2)), np.array(offsets))


@pytest.mark.parametrize("index", [DAYS.date, DAYS.strftime("%Y-%m-%d")])
def test_a_series_keeps_its_dates_however_they_are_held(index):
    X = mts.as_collection([pd.Series(np.arange(5.0), index)[::-1]])
    assert X[0].ravel().tolist() == [0, 1, 2, 3, 4] and (X.times[0] == DAYS).all()


def test_frames_with_a_channel_in_each_row(rng):
    series = rng.normal(size=(2, 9, 3))
    frames = [pd.DataFrame(x.T, list("xyz")) for x in series]
    frames[1] = frames[1][::-1]
    with pytest.raises(mts.InputError, match="more channels") as refusal:
        mts.as_collection(frames)
    assert_series(mts.as_collection(frames, **refusal.value.cures[0].options), series)
    with pytest.raises(ValueError, match="other channels"):
        mts.as_collection([frames[0], frames[1].rename({"x": "w"})], layout="channels_first")


def test_samples_may_be_time_steps(rng):
    array = xr.DataArray(rng.normal(size=(4, 9, 2)), dims=["event", "sample", "channel"])
    with pytest.raises(mts.InputError) as refusal:
        mts.as_collection(array)
    shapes = [mts.as_collection(array, **cure.options).shape for cure in refusal.value.cures]
    assert shapes == [(9, 4, 2), (4, 9, 2)]


def test_dates_along_a_dimension_of_another_name(rng):
    array = xr.DataArray(rng.normal(size=(5, 2)), {"time": ("obs", DAYS[::-1])}, ["obs", "site"])
    X = mts.as_collection(array)
    assert_series(X, array.values[::-1].T)
    assert (X.times[0] == DAYS).all()


def test_tables_in_plain_containers_name_their_conversion():
    frame = pd.DataFrame({"time": [1, 2, 3], "x": [0.5, 1.5, 0.25]})
    for given in (frame.to_dict("list"), frame.to_dict("records"), frame.to_records(index=False)):
        with pytest.raises((TypeError, ValueError), match=r"pandas\.DataFrame"):
            mts.as_collection(given)
        assert_series(mts.as_collection(pd.DataFrame(given)), [frame["x"]])


@pytest.mark.parametrize("holder", [np.array, pd.Index, pd.Series])
def test_names_select_from_any_container(holder, cube):
    X = mts.as_collection(cube)[holder(["c", "a"]), :, holder(["nir"])]
    assert_series(X, cube.values[[2, 0], :, 1:])


def test_a_year_beside_its_days_may_be_the_series(rng):
    array = xr.DataArray(rng.normal(size=(4, 9, 2)), dims=["year", "doy", "band"])
    with pytest.raises(mts.InputError, match="holds the times") as refusal:
        mts.as_collection(array)
    assert {"time": "doy"} in [cure.options for cure in refusal.value.cures]
    assert_series(mts.as_collection(array, time="doy"), array.values)


@pytest.mark.parametrize("index", [None, DAYS], ids=["rows", "dates"])
def test_series_in_a_list_keep_their_names(index, rng):
    prices = pd.DataFrame(rng.normal(size=(5, 3)), index, ["MSFT", "AMZN", "IBM"])
    listed = [prices[name] for name in prices]
    X = mts.as_collection(listed)
    assert X.names == ("MSFT", "AMZN", "IBM") and X.channel_names is None
    assert_series(X, list(prices.to_numpy().T))
    model = mts.KNeighborsClassifier().fit(listed, pd.Series({"IBM": "c", "MSFT": "a", "AMZN": "b"}))
    assert model.predict(listed).tolist() == ["a", "b", "c"]
    assert mts.as_collection([prices.IBM]).names == ("IBM",)
    assert mts.as_collection({"x": prices.IBM}).names == ("x",)


def test_a_name_that_tells_no_series_apart_is_not_theirs():
    assert mts.as_collection([pl.Series("a", [1, 2]), pl.Series("b", [3, 4])]).names == ("a", "b")
    for names in (["close", "close"], ["a", None]):
        assert mts.as_collection([pd.Series([1.0, 2], name=name) for name in names]).names is None


def test_a_future_column_in_a_list_serves_a_series_of_another_name(rng):
    shop = pd.DataFrame(rng.normal(size=(63, 2)), columns=["sales", "price"])
    model = mts.Forecaster(max_lag=1, horizon=3, exogenous="price").fit({"a": shop[:60]})
    np.testing.assert_array_equal(model.predict(future=[shop.price[60:]]), model.predict(future=shop.price[60:]))
