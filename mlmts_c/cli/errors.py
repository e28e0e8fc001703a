"""The library's messages, in one line and in the command's spelling."""

from __future__ import annotations

import re

SPELLINGS = {
    r'use as_collection\(X, (layout="channels_first")\)': r"pass \1",
    r"\bn_clusters(?= must)": "-k",
    r"\bcontamination(?= must)": "--share",
    r"\b(id|time|label)=False": r"--\1 none",
    r"\bheader=False": "--header none",
    r"\btime_format=": "--time-format ",
    r"\b(id|time|label|channels?|value|ignore|series|missing|duplicates|decimal|sep|header|encoding|sheet|key|pattern"
    r"|layout|format)=": r"--\1 ",
    r" to read or as_collection": "",
    r"\(mlmts_c\.Resampler\)": "(--resample LENGTH)",
    r"(--[a-z-]+) (?=[,;. ]|$)": r"\1",
}


class UsageError(Exception):
    """The command line itself is wrong."""


def one_line(error: BaseException | str) -> str:
    text = str(error) or type(error).__name__
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    for pattern, spelling in SPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    return printable(text)


def printable(text: str) -> str:
    """Without line breaks, or control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text).strip()
