"""The library's errors and warnings, in one line and in the command's spelling."""

from __future__ import annotations

import shlex
from typing import Any

from mlmts_c._utils.errors import Advice, Cure, Wording

FLAGS = {"n_clusters": "-k", "n_neighbors": "-k", "contamination": "--share", "max_lag": "--lags", "out": "-o"}
FLAGS |= {"frequency": "--align"}
METRIC_PARAMETERS = {"standardize"}  # which no command has a flag for


class UsageError(Exception):
    """The command line itself is wrong."""


class CommandWording(Wording):
    """Options as the flags of a command. `flags` are those that it has."""

    def __init__(self, flags: Any = ()) -> None:
        self.flags = flags

    def flag(self, option: str) -> str:
        own = f"--{option.replace('_', '-')}"
        return own if own in self.flags else FLAGS.get(option, own)

    def subject(self, option: str) -> str:
        return self.flag(option) if self.flag(option) in self.flags else option

    def option(self, option: str, value: Any) -> str:
        if option in METRIC_PARAMETERS:
            return f"-p {option}={value}"
        if value is True:
            return self.flag(option)
        text = ",".join(map(str, value)) if isinstance(value, (list, tuple)) else "none" if value is False else value
        joint = "=" if str(text).startswith("-") else " "
        return f"{self.flag(option)}{joint}{'...' if value is ... else shlex.quote(str(text))}"

    def remedy(self, cure: Cure) -> None:
        return None

    def taker(self, function: str) -> str:
        return ""


def drop_label_advice(error: Exception) -> None:
    """For a command that uses no labels: naming a column as the label only leaves it out, so say that, and first."""
    if not isinstance(error, Advice):
        return
    labels = [cure for cure in error.cures if cure.options.keys() == {"label"} and cure.options["label"] is not False]
    ignores = [cure for cure in error.cures if cure.options.keys() == {"ignore"}]
    if labels and ignores:
        error.advice = (*ignores, *(item for item in error.advice if item not in labels + ignores))


def one_line(error: BaseException | str, wording: Wording) -> str:
    text = error.describe(wording) if isinstance(error, Advice) else str(error) or type(error).__name__
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return printable(text)


def printable(text: str) -> str:
    """Without line breaks, or control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text).strip()
