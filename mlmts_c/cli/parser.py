"""The commands and their options. A metric's own options come from the table of measures."""

from __future__ import annotations

import argparse
import ast
import dataclasses
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from mlmts_c import __version__
from mlmts_c._utils import checks
from mlmts_c.cli.errors import UsageError
from mlmts_c.cli.pattern_options import add_pattern_commands
from mlmts_c.measures.registry import REGISTRY, get_measure, measure_class
from mlmts_c.tables.options import FIELDS

CLUSTERERS = {
    "kmedoids": "KMedoids",
    "kmeans": "KMeans",
    "minibatch": "MiniBatchKMeans",
    "kshape": "KShape",
    "agglomerative": "AgglomerativeClustering",
    "dbscan": "DBSCAN",
    "mc2pca": "Mc2PCA",
    "vpca": "VPCAFuzzyCMeans",
    "var_mixture": "VARMixture",
}
CLASSIFIERS = {
    "knn": "KNeighborsClassifier",
    "ensemble": "EnsembleClassifier",
    "rocket": "RocketClassifier",
    "f4": "F4Classifier",
}
SERIES_REGRESSORS = {"knn": "KNeighborsRegressor", "ensemble": "EnsembleRegressor", "rocket": "RocketRegressor"}
DETECTORS = {"distance": "DistanceOutlierDetector", "qcd": "QCDOutlierDetector"}
REGRESSORS = {
    "var": "",
    "ridge": "sklearn.linear_model.Ridge",
    "forest": "sklearn.ensemble.RandomForestRegressor",
    "boosting": "sklearn.ensemble.GradientBoostingRegressor",
    "svr": "sklearn.svm.SVR",
}
WORDS = {"none": None, "true": True, "false": False, "inf": float("inf")}


def value_of(text: str) -> Any:
    """10, 0.5, none, true, 0.1,0.9 as a tuple, or else the text itself."""
    if text.lower() in WORDS:
        return WORDS[text.lower()]
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(text)
    return text


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name.replace("-", "_"), value_of(value)


def _counts(text: str) -> int | range:
    """4, or 2:8 with both its ends."""
    first, colon, last = text.partition(":")
    with suppress(ValueError):
        if not colon:
            return int(text)
        if 2 <= int(first) <= int(last):
            return range(int(first), int(last) + 1)
    raise argparse.ArgumentTypeError(f"expected a number, or a rising range from 2 or more such as 2:8, not {text!r}")


def _columns(text: str) -> Any:
    return False if text.lower() == "none" else text.split(",") if "," in text else text


PARSERS: dict[str, Callable[[str], Any]] = {
    "text": str,
    "columns": _columns,
    "list": lambda text: text.split(","),
    "character": lambda text: "\t" if text in ("tab", "\\t") else text,
    "number": lambda text: False if text.lower() == "none" else int(text),
}


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see {self.prog} --help")


def parse(argv: list[str]) -> argparse.Namespace:
    parser = Parser(prog="mlmts", description="Distances and learning for multivariate time series.")
    parser.add_argument("--version", action="version", version=f"mlmts {__version__}")
    parser.set_defaults(
        output=None, plot=None, jobs=None, input=None, other=None, save=None, model=None, metric=None, param=[]
    )
    commands = _commands(parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True))
    command = commands.get(argv[0]) if argv else None
    metric_options = _add_metric_options(command, argv) if command and command.get_default("usual_metric") else []
    args, unknown = parser.parse_known_args(argv or ["--help"])
    if unknown:
        assert command
        hint = checks.suggestion(unknown[0], command._option_string_actions)
        command.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    args.params = {name: getattr(args, f"metric_{name}") for name in metric_options if f"metric_{name}" in args}
    args.params |= dict(args.param)
    args.flags = set(command._option_string_actions) if command else set()
    if command and command.get_default("usual_metric"):
        args.chose_metric = bool(args.metric or args.params)
        args.metric = args.metric or args.usual_metric
        measure = get_measure(args.metric, **args.params)  # a bad parameter is refused before any file is read
        if measure.has_angles and (flags := [name for name in ("scale", "normalize") if getattr(args, name, False)]):
            command.error(f"--{flags[0]} changes the unit of angles, which this cost needs as they are; leave it out")
    return args


def _add_metric_options(command: Any, argv: list[str]) -> list[str]:
    ahead = Parser(prog=command.prog, add_help=False)
    ahead.add_argument("-m", "--metric", default=command.get_default("usual_metric"))
    metric = ahead.parse_known_args(argv)[0].metric
    if metric not in REGISTRY:
        raise UsageError(f"unknown metric {metric!r}{checks.suggestion(metric, REGISTRY)}; see mlmts metrics")
    group, names = command.add_argument_group(f"parameters of {metric}"), []
    for field in dataclasses.fields(measure_class(metric)):
        with suppress(argparse.ArgumentError):  # the command has an option of that name; -p still reaches it
            group.add_argument(
                f"--{field.name.replace('_', '-')}",
                dest=f"metric_{field.name}",
                type=value_of,
                default=argparse.SUPPRESS,
                metavar="VALUE",
                help=f"default: {field.default}",
            )
            names.append(field.name)
    text = "float32 halves the size of an elastic or lock-step metric's distances, and is faster; default: float64"
    group.add_argument("--dtype", dest="metric_dtype", default=argparse.SUPPRESS, metavar="TYPE", help=text)
    return [*names, "dtype"]


def _commands(subparsers: Any) -> dict[str, Any]:
    def command(name: str, run: str, summary: str, metric: str | None, plot: str | None) -> Any:
        parser = subparsers.add_parser(name, help=summary, description=summary, usage="%(prog)s INPUT [options]")
        parser.prog = f"mlmts {name}"
        parser.set_defaults(run=run, usual_metric=metric)
        _add_common(parser, metric, plot)
        return parser

    def recording_command(name: str, run: str, summary: str, plot: str) -> Any:
        """A command whose input is one long recording, which `recordings.load_recording` reads."""
        parser = subparsers.add_parser(name, help=summary, description=summary, usage="%(prog)s INPUT [options]")
        parser.prog = f"mlmts {name}"
        parser.set_defaults(run=run, resample=None, normalize=False, ignores_labels=True)
        _add_common(parser, None, plot, prepares=False)
        parser.add_argument("--recording", metavar="NAME", help="the series to take, if the input holds several")
        return parser

    def estimator(parser: Any, methods: dict[str, str], default: str) -> None:
        parser.add_argument("--save", metavar="FILE", help="keep the model in a .mlmts file, for `mlmts predict`")
        parser.add_argument("--method", choices=methods, help=f"default: {default}")
        text = "an argument of the estimator; may be repeated"
        parser.add_argument("--set", type=_setting, action="append", default=[], metavar="NAME=VALUE", help=text)
        parser.add_argument("--seed", type=int, default=0, help="for every random choice; default: 0")

    sub = command("distance", "matrices.distance", "the distances between series", "dtw", "a heat map")
    _add_second_input(sub, "--to", "reference series; by default, the input itself")
    sub.add_argument("--square", action="store_true", help="a square .npy matrix in place of a condensed one")
    sub.add_argument("--scheduler", metavar="ADDRESS", help="compute on the Dask cluster of this scheduler")

    command("features", "matrices.features", "the feature vectors behind a metric", "cor", "a map of the series")

    sub = command("cluster", "learning.cluster", "group the series", "dtw", "a map of the clusters")
    sub.add_argument(
        "-k", "--clusters", type=_counts, metavar="K", help="how many clusters; 2:8 takes the best of these"
    )
    estimator(sub, CLUSTERERS, "kmedoids")

    for name, summary, plot, methods, neighbors in (
        ("classify", "learn labels and predict them", "the series by prediction", CLASSIFIERS, 1),
        ("regress", "learn a number for each series and predict it", "the predictions", SERIES_REGRESSORS, 5),
    ):
        sub = command(name, f"supervised.{name}", summary, "dtw", plot)
        _add_second_input(sub, "--test", "the series to predict")
        sub.add_argument("--folds", type=int, help="cross-validate; the default, with 5, where there is no test set")
        sub.add_argument("-k", "--neighbors", type=int, metavar="K", help=f"how many neighbours; default: {neighbors}")
        estimator(sub, methods, "knn")

    sub = command("outliers", "learning.outliers", "find the series that differ from the rest", "dtw", "the scores")
    sub.add_argument("--share", type=float, help="the share to flag; by default, the boxplot rule decides")
    estimator(sub, DETECTORS, "distance")

    sub = command("forecast", "forecasting.forecast", "continue each series", None, "the first series' forecast")
    sub.set_defaults(ignores_labels=True)
    _add_forecast_options(sub, "1")
    _add_forecaster_options(sub.add_argument)
    estimator(sub, REGRESSORS, "var")

    sub = recording_command(
        "states", "states.states", "the states of a recording's cycles, or its regimes", "the states"
    )
    add = sub.add_argument
    add("-k", "--n-states", type=int, metavar="K", help="how many states; by default, it is chosen")
    text = "cut into cycles at crossings or peaks, or at change points; default: cycles if there are any"
    add("--by", choices=("crossings", "peaks", "regimes"), help=text)
    add("--split-channel", metavar="CHANNEL", help="the channel to cut into cycles; default: the clearest")
    add("--period", type=float, metavar="SAMPLES", help="the usual length of a cycle; by default, it is estimated")
    add("--min-length", type=int, metavar="SAMPLES", help="of a cycle or, with --by regimes, of a segment")
    add("--n-change-points", type=int, metavar="N", help="for regimes; default: all that are significant")
    add(
        "--length", type=int, metavar="SAMPLES", help="of the windows whose shapes tell regimes apart; default: several"
    )
    add("--seed", type=int, default=0, help="for every random choice; default: 0")
    add_pattern_commands(recording_command)

    summary = "apply a saved model to new series"
    sub = subparsers.add_parser("predict", help=summary, description=summary, usage="%(prog)s MODEL INPUT [options]")
    sub.prog = "mlmts predict"
    sub.set_defaults(run="prediction.predict", resample=None, normalize=False)
    sub.add_argument("model", metavar="MODEL", help="a file that --save or mlmts_c.save wrote")
    _add_common(sub, None, "the predictions", prepares=False)
    _add_forecast_options(sub, "a forecaster's own")

    sub = subparsers.add_parser("metrics", help="list the metrics, or describe one")
    sub.add_argument("name", nargs="?", help="the metric to describe")
    sub.set_defaults(run="listings.metrics")
    subparsers.add_parser("datasets", help="list the named datasets").set_defaults(run="listings.datasets")
    subparsers.add_parser("validate", help="compare mlmts_r_compat with R, also on a file of your own")
    return dict(subparsers.choices)


def _add_forecast_options(parser: Any, horizon: str) -> None:
    parser.add_argument("--horizon", type=int, metavar="STEPS", help=f"how far ahead to forecast; default: {horizon}")
    parser.add_argument("--coverage", type=float, metavar="SHARE", help="add prediction intervals, such as 0.9")
    _add_second_input(parser, "--future", "the next rows of the exogenous channels")


def _add_forecaster_options(add: Callable[..., Any]) -> None:
    add("--lags", type=value_of, help="how many past steps the regression sees; default: auto, chosen from the data")
    text = "the steps in a season, such as 12 or 24,168, or none; default: auto"
    add("--season", type=lambda text: () if (value := value_of(text)) is None else value, metavar="STEPS", help=text)
    add("--exogenous", type=PARSERS["list"], metavar="CHANNELS", help="channels that are known in advance")
    add("--pooled", action="store_true", help="fit one model to all series")
    add("--score", action="store_true", help="also backtest, and print each channel's errors")
    add("--scores", metavar="FILE", help="save the backtest's table by channel and step, as .csv or .tsv")
    add("--origins", type=int, metavar="N", help="of the backtest; default: 10, or as many as fit in the last third")
    add("--step", type=int, metavar="STEPS", help="from one origin to the next; default: the horizon")
    add("--no-refit", action="store_true", help="fit only at the backtest's first origin")


def _add_common(parser: Any, metric: str | None, plot: str | None, prepares: bool = True) -> None:
    add = parser.add_argument
    add("input", metavar="INPUT", help="a file, a folder, or a name from `mlmts datasets`")
    if metric:
        add("-m", "--metric", help=f"a name from `mlmts metrics`; default: {metric}")
        add("-p", "--param", type=_setting, action="append", default=[], metavar="NAME=VALUE", help="of the metric")
    add("-o", "--output", metavar="FILE", help="a .csv, .tsv or .npy file; - is CSV on standard output")
    add("--plot", metavar="FILE", help=f"save {plot} (.png, .svg, .pdf)")
    add("-j", "--jobs", type=int, metavar="N", help="threads; default: all")
    add("--traceback", action="store_true", help="show where an error arose")
    add = parser.add_argument_group(
        "reading the input", "COLUMNS are names or positions, such as x,y,z, or none."
    ).add_argument
    add("--split", choices=("train", "test"), help="a part of a named dataset")
    text = "keep the times that all series share, or average over periods such as 15min, D or MS"
    add("--align", nargs="?", const=True, metavar="FREQUENCY", help=text)
    if prepares:
        add("--resample", type=int, metavar="LENGTH", help="stretch all series to one length")
        add("--ignore-times", action="store_true", help="let --resample stretch series that overlap in time")
        add("--scale", action="store_true", help="standardise each channel over all series, for mixed units")
        add("--normalize", action="store_true", help="give each channel of each series mean 0 and variance 1")
    _add_read_options(add)


def _add_read_options(add: Callable[..., Any], second: str = "") -> None:
    """The options of `read`. Those for the `second` input alone, such as --test-series, are not listed one by one."""
    for name, field in FIELDS.items():
        kind, choices = field.metadata["kind"], field.metadata["choices"]
        add(
            f"{second or '-'}-{name.replace('_', '-')}",
            dest=f"other_{name}" if second else name,
            type=PARSERS[kind],
            choices=choices or None,
            metavar=None if choices else "COLUMNS" if kind == "columns" else name.upper(),
            help=argparse.SUPPRESS if second else field.metadata["help"],
        )


def _add_second_input(parser: Any, flag: str, text: str) -> None:
    text += f"; {flag}-id and so on are reading options for these alone"
    parser.add_argument(flag, dest="other", metavar="INPUT", help=text)
    parser.set_defaults(other_flag=flag)
    _add_read_options(parser.add_argument, flag)
