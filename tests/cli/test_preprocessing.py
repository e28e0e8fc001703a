"""--align, --scale and the times in the command's output."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

import mlmts_c as mts
from mlmts_c.cli import main
from tests.dated import stocks


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        found, printed = main(line.split()), capsys.readouterr()
        assert found == status, printed.err
        return printed.out + printed.err

    return run


def save(path, **series):
    pd.concat(series, names=["id", "date"]).rename("change").to_csv(path)


def test_the_advice_for_stocks_aligns_them_by_date(run, rng):
    old, new = stocks(rng)
    save("both.csv", old=old, new=new), save("old.csv", old=old), save("new.csv", new=new)
    for line in ("distance both.csv -m pearson -o d.npy", "distance old.csv --to new.csv -m pearson -o d.npy"):
        assert "pass --align to keep" in run(line, 1)
        assert "100 time step(s) dropped" in run(f"{line} --align")
        assert_allclose(1 - np.load("d.npy"), old.corr(new))
        run(f"{line} --align MS")
        assert_allclose(1 - np.load("d.npy"), old.resample("MS").mean().corr(new.resample("MS").mean()))
        assert "--ignore-times" in run(f"{line} --resample 400", 1)
        run(f"{line} --resample 400 --ignore-times")
    assert "--missing previous" in run("distance both.csv --align D", 1)
    assert "value(s) filled" in run("distance both.csv --align D --missing previous")


def test_a_forecast_has_times_only_where_they_are_known(run, rng):
    old, _ = stocks(rng)
    save("old.csv", old=old), np.save("bare.npy", old.to_numpy()[None, :, None])
    assert "2023-12-04" in run("forecast old.csv --horizon 2 -o f.csv --plot f.png")
    table = pd.read_csv("f.csv")
    assert list(table) == ["series", "step", "time", "change"] and list(table.time) == ["2023-12-04", "2023-12-05"]
    run("forecast bare.npy --horizon 2 -o f.csv")
    assert list(pd.read_csv("f.csv")) == ["series", "step", "x0"]


@pytest.fixture
def X(run, rng):
    X = rng.normal([50, 2e6], [2, 4e5], (20, 30, 2))
    np.savez("a.npz", X=X, y=np.arange(20) % 2), np.save("b.npy", 3 * X[:4])
    return X


def test_the_warning_comes_once_and_scale_settles_it(run, X):
    for line in ("classify a.npz", "cluster a.npz -k 2 --plot c.png", "outliers a.npz", "distance a.npz"):
        assert run(line).count("pass --scale") == 1
        assert "warning" not in run(f"{line} --scale")


def test_scale_is_fitted_to_the_training_series_only(run, X):
    scaler, y = mts.ChannelScaler().fit(X), np.arange(20) % 2
    run("distance b.npy --to a.npz --scale -o d.npy")
    assert_allclose(np.load("d.npy"), mts.cdist(scaler.transform(3 * X[:4]), scaler.transform(X)))
    model = make_pipeline(mts.ChannelScaler(), mts.KNeighborsClassifier())
    run("classify a.npz --test b.npy --scale -o p.npy")
    assert np.load("p.npy").tolist() == model.fit(X, y).predict(3 * X[:4]).tolist()
    X[0, 0, 0] = 1e4  # in the statistics of a fold that holds it out, it would silence this channel
    np.savez("a.npz", X=X, y=y)
    run("classify a.npz --folds 2 --scale -o p.npy")
    folds = StratifiedKFold(2, shuffle=True, random_state=0)
    assert np.load("p.npy").tolist() == cross_val_predict(model, X, y, cv=folds).tolist()


def test_a_scaled_forecast_and_its_error_are_in_the_inputs_units(run, X):
    def expected(past):
        scaler = mts.ChannelScaler().fit(past)
        model = mts.Forecaster(Ridge(), max_lag=1, horizon=2)
        return scaler.inverse_transform(model.fit(scaler.transform(past)).predict())

    run("forecast a.npz --method ridge --lags 1 --horizon 2 --scale --origins 1 --scores s.csv -o f.npy")
    assert_allclose(np.load("f.npy"), expected(X))
    assert_allclose(pd.read_csv("s.csv").mae, np.abs(expected(X[:, :-2]) - X[:, -2:]).mean(axis=0).T.ravel())
