"""Checks of scalar arguments. Each returns the value in its plain type or raises an error that names the argument."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real

import numpy as np

from mlmts_c._utils.errors import InputError


def choice(name: str, value: object, options: Iterable[str]) -> str:
    options = options if isinstance(options, (dict, tuple)) else tuple(options)
    if isinstance(value, str) and value in options:
        return value
    raise ValueError(f"unknown {name} {value!r}{suggestion(value, options)}; choose from {', '.join(options)}")


def parameters(metric: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise TypeError(
                f"metric {metric!r} has no parameter {name!r}{suggestion(name, known)}; "
                f"it takes {', '.join(known) or 'none'}"
            )


def suggestion(value: object, options: Iterable[str]) -> str:
    """The words ' (did you mean ...?)', if one of the options is close to the value."""
    from difflib import get_close_matches

    by_lower_case = {option.lower(): option for option in options}
    close = get_close_matches(str(value).lower(), by_lower_case, n=1)
    return f" (did you mean {by_lower_case[close[0]]!r}?)" if close else ""


def integer(name: str, value: object, least: int = 0, most: int = 2**53) -> int:
    """A whole number in [least, most]; 3.0 is one, True is not."""
    if isinstance(value, Real) and not isinstance(value, bool):
        whole = int(value) if isinstance(value, Integral) else float(value)
        if least <= whole <= most and whole == int(whole):
            return int(whole)
    bounds = f"of at least {least}" if most == 2**53 else f"from {least} to {most}"
    raise InputError(f"must be a whole number {bounds}, not {value!r}", option=name)


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf, *, ends: str = "[]") -> float:
    """A finite number from low to high; `ends` is "[]", "(]", "[)" or "()"."""
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(x := float(value)):
        above = x >= low if ends[0] == "[" else x > low
        below = x <= high if ends[1] == "]" else x < high
        if above and below:
            return x
    raise InputError(f"must be a finite number in {ends[0]}{low:g}, {high:g}{ends[1]}, not {value!r}", option=name)


def numbers(name: str, values: object, low: float = -math.inf, high: float = math.inf) -> tuple[float, ...]:
    """One number or several, each in [low, high]."""
    listed = values if isinstance(values, tuple) else np.atleast_1d(np.asarray(values, dtype=object)).tolist()
    if not listed:
        raise InputError("must hold at least one number", option=name)
    return tuple(number(f"each of {name}", value, low, high) for value in listed)


def flag(name: str, value: object) -> bool:
    if value is True or value is False:
        return value
    if isinstance(value, (np.bool_, int)) and value in (0, 1):
        return bool(value)
    raise InputError(f"must be True or False, not {value!r}", option=name)
