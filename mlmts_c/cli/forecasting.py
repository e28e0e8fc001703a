"""`mlmts forecast`, and `mlmts predict` for a forecaster."""

from __future__ import annotations

from argparse import Namespace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from mlmts_c._utils.labels import text_array
from mlmts_c._utils.times import as_texts
from mlmts_c.cli import output
from mlmts_c.cli.errors import UsageError
from mlmts_c.cli.inputs import channel_names_of, load, names_of
from mlmts_c.cli.learning import estimator
from mlmts_c.cli.parser import REGRESSORS
from mlmts_c.cli.saving import save_model
from mlmts_c.cli.sources import read_source
from mlmts_c.collection import Collection
from mlmts_c.forecast.forecaster import Forecaster
from mlmts_c.forecast.request import interval_columns
from mlmts_c.inputs import as_collection
from mlmts_c.preprocessing import ChannelScaler, Resampler, ZNormalizer
from mlmts_c.tables.options import FIELDS


def forecast(args: Namespace) -> None:
    model = estimator(
        args,
        "Forecaster",
        max_lag=("--lags", args.lags),
        horizon=("--horizon", args.horizon),
        season=("--season", args.season),
        pooled=("--pooled", args.pooled),
        scale=("--scale", args.scale),
    )
    if args.method not in (None, "var"):
        module, _, name = REGRESSORS[args.method].rpartition(".")
        model.set_params(regressor=getattr(import_module(module), name)())
    if args.other and (args.normalize or args.resample is not None):
        raise UsageError("--future cannot be normalised or resampled as the series are; leave that option out")
    X, _ = load(args, args.input, args.split)
    if args.exogenous:
        known = X.channel_names or ()
        model.set_params(exogenous=[int(c) if c.isdigit() and c not in known else c for c in args.exogenous])
    scores = args.score or args.scores or args.no_refit or args.origins is not None or args.step is not None
    model.fit(X)
    if model.max_lag == "auto":
        print(f"Lags up to {model.max_lag_}; seasons: {_listed(s for found in model.seasons_ for s in found)}")
    # A model with exogenous channels can be scored and saved before their future is known.
    forecasts = not model.exogenous_ or args.other or args.output or args.plot or not (scores or args.save)
    write = _show_forecast(args, model, X) if forecasts else None
    if scores:
        _score(args, model)
    save_model(Namespace(**vars(args) | {"scale": False}), model, X)  # the forecaster does its own scaling
    if write:
        write()


def apply_saved(args: Namespace, steps: list[Any], X: Collection) -> None:
    """Forecast by the last of the steps, in the units that a ChannelScaler just before it was given."""
    *before, model = steps
    scaler = before.pop() if before and isinstance(before[-1], ChannelScaler) else None
    if not all(isinstance(step, (Resampler, ZNormalizer)) for step in before) or (len(steps) > 1 and model.exogenous_):
        raise ValueError(f"{args.model} holds a pipeline that the command cannot forecast with; use mlmts_c.load")
    for step in before:
        X = as_collection(step.transform(X))
    _show_forecast(args, model, X.with_channel_order(steps[0].channel_names_), scaler)()


def _show_forecast(args: Namespace, model: Forecaster, X: Collection, scaler: ChannelScaler | None = None) -> Any:
    """Print the forecast, and return the function that writes its files."""
    future, given = _future(args, model), X if scaler is None else scaler.transform(X)
    request = model._request(given, args.horizon, future, refit=False)
    parts: Any = [request.forecast()] if args.coverage is None else request.interval(args.coverage)
    parts = parts if scaler is None else [scaler.inverse_transform(part) for part in parts]
    names, horizon, targets = names_of(X), parts[0].shape[1], model._targets()
    channels = [(model.channel_names_ or channel_names_of(X))[j] for j in targets]
    columns, values = interval_columns(channels, len(parts) > 1), np.concatenate(parts, axis=2)
    keys: dict[str, Any] = {
        "series": np.repeat(text_array(names), horizon),
        "step": np.tile(np.arange(1, horizon + 1), len(X)),
    }
    times = None if X.row_times is None else model.predict_times(given, horizon=horizon, future=future)
    if times is not None:
        keys["time"] = as_texts(times.ravel(), X.time_zone)
    rows = values.reshape(-1, len(columns))
    first = np.arange(len(columns)).reshape(len(parts), -1).T[: 8 // len(parts)].ravel()  # each beside its bounds
    shown = [[*(column[i] for column in keys.values()), *rows[i, first]] for i in range(min(12, len(rows)))]
    output.show([*keys, *(columns[j] for j in first)], shown)
    if len(rows) > len(shown) or len(columns) > len(first):
        print(f"... of {len(rows):,} x {len(columns):,}")

    def draw(plot: Any) -> Any:
        ahead = Collection(
            parts[0][0], np.array([0, horizon]), None, channels, times if times is None else times[0], X.time_zone
        )
        interval = tuple(part[0] for part in parts[1:]) or None
        title = f"Series {names[0]}" if X.names or len(X) > 1 else Path(args.input).name
        return plot.forecast(X[:1, :, targets], ahead, interval=interval, title=title)

    def write() -> None:
        output.save(args, keys, values if output.suffix_of(args.output) == ".npy" else rows, columns)
        output.save_plot(args, draw)

    return write


def _future(args: Namespace, model: Forecaster) -> Collection | None:
    """Only the exogenous columns are read, so the others may be absent or empty."""
    if not args.other:
        return None
    if not model.exogenous_:
        raise UsageError("--future gives the next rows of exogenous channels; name them with --exogenous in training")
    beside = model.series_[:1, :, list(model.exogenous_)]
    own = {name: value for name in FIELDS if (value := getattr(args, f"other_{name}")) is not None}
    by_columns = beside.channel_names and not (args.channel or own.get("channel"))
    shared: dict[str, Any] = {"channels": list(beside.channel_names or ()) if by_columns else None, "ignore": None}
    if output.suffix_of(args.other) in (".npy", ".npz"):
        shared["layout"] = args.layout or "channels_last"
    return read_source(Namespace(**vars(args) | shared), args.other, None, beside, own)[0]


def _score(args: Namespace, model: Forecaster) -> None:
    usual = 0.9 if model.regressor is None else None  # a regressor's intervals would double the fits
    coverage = usual if args.coverage is None else args.coverage
    table = model.backtest(origins=args.origins, step=args.step, coverage=coverage, refit=not args.no_refit)
    seasons = _listed(s for s in table.attrs["seasons"] if s > 1)
    intervals = f"; {100 * coverage:g}% intervals" if coverage else ""
    print(f"Backtest of {model.horizon} step(s) from {table.attrs['origins']} origin(s); season: {seasons}{intervals}")
    shown = table[["mae", "mase", "naive_mase", "seasonal_naive_mase", *["coverage"] * bool(coverage)]]
    means = shown.groupby("channel", sort=False).mean()
    output.show(["channel", *means], list(means.itertuples(name=None)))
    ours, naive, seasonal = table[["mase", "naive_mase", "seasonal_naive_mase"]].mean()
    print(f"Mean absolute scaled error: {ours:.4g} (naive: {naive:.4g}, seasonal naive: {seasonal:.4g})")
    if args.scores:
        keys = {name: table.index.get_level_values(name).tolist() for name in table.index.names}
        output.save(Namespace(output=args.scores), keys, np.ascontiguousarray(table), list(table))


def _listed(seasons: Any) -> str:
    found = sorted(set(seasons))
    return ", ".join(map(str, found[:8])) + ", ..." * (len(found) > 8) or "none"
