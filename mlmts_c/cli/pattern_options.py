"""The options of `mlmts motifs` and `mlmts anomalies`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def add_pattern_commands(recording_command: Callable[[str, str, str, str], Any]) -> None:
    summary = "find the patterns that one long recording repeats"
    sub = recording_command("motifs", "patterns.motifs", summary, "the recording with its motifs")
    add = _add_shared(sub, "motifs", "windows")
    add("--subset", type=int, metavar="N", help="let each motif lie in its best N channels; default: all")
    add("--max-distance", type=float, metavar="D", help="of an occurrence; default: up to twice the closest pair's")
    add("--max-occurrences", type=int, metavar="N", help="of each motif; default: all")

    summary = "find the most unusual stretches (discords) of one long recording"
    sub = recording_command("anomalies", "patterns.anomalies", summary, "the recording, its anomalies and their score")
    add = _add_shared(sub, "anomalies", "channels")
    add("--neighbor", type=int, default=1, metavar="N", help="find anomalies that happen up to N times; default: 1")
    add("--scores", metavar="FILE", help="save an anomaly score for each time (.csv, .tsv)")


def _add_shared(parser: Any, what: str, normalize: str) -> Callable[..., Any]:
    add = parser.add_argument_group(f"finding the {what}").add_argument
    add("-k", type=int, default=3, help=f"how many {what}; default: 3")
    add("--length", type=_length, help="in samples, or a duration such as 90min; default: the recording's period")
    add(
        "--normalize",
        dest="normalization",
        choices=("windows", "channels", "none"),
        default=normalize,
        help=f"z-normalise each window, so that only shapes count, or each whole channel; default: {normalize}",
    )
    add("-m", "--metric", choices=("euclidean", "dtw"), default="euclidean", help="default: euclidean")
    add("--window", type=int, metavar="RADIUS", help="of DTW's band, in samples; default: a tenth of the length")
    return add


def _length(text: str) -> float | str:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text
