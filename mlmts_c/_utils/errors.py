"""Errors and warnings that carry their cures as data, so that Python and the command each word them their own way."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any


class Cure:
    """Options that, given together, settle an error. A value of ``...`` is one that only the user knows.

    Attributes
    ----------
    purpose : what the options do, in words that follow them, such as "to fill the gaps"
    options : a dict from each option's name to its value

    >>> Cure("to fill the gaps", missing="interpolate").options
    {'missing': 'interpolate'}
    """

    def __init__(self, purpose: str = "", /, **options: Any) -> None:
        self.purpose, self.options = purpose, options

    def __repr__(self) -> str:
        return f"Cure({self.purpose!r}, {', '.join(f'{name}={value!r}' for name, value in self.options.items())})"


class Wording:
    """How an interface spells options. This one is Python's."""

    def subject(self, option: str) -> str:
        return option

    def option(self, option: str, value: Any) -> str:
        text = "..." if value is ... else repr(value)
        return f"{option}={text if chr(34) in text or chr(92) in text else text.replace(chr(39), chr(34))}"

    def remedy(self, cure: Cure) -> str | None:
        """The words for a cure that is a call of its own here, and not an option."""
        calls = {"resample": "use mlmts_c.Resampler", "align": "use mlmts_c.align_times"}
        calls["scale"] = "use mlmts_c.ChannelScaler"
        return next((calls[option] for option in cure.options if option in calls), None)

    def taker(self, function: str) -> str:
        return f" (options of {function})"


class Advice(Exception):
    """A cause, and the ways out of it.

    Attributes
    ----------
    cause : what is wrong. Users' own text in it is never rewritten.
    cures : the `Cure`s, any one of which settles it
    option : the option whose value is at fault, if there is one; the message begins with its name
    places : where it arose, outermost first, such as a folder and a file in it
    function : the function that takes the cures' options, if that may not be the one that was called
    """

    def __init__(self, cause: str, *advice: Cure | str, option: str | None = None) -> None:
        """Text among the `advice` is a remedy that no option offers, such as "mend the time"."""
        super().__init__(cause, *advice)
        self.cause, self.advice, self.option = cause, advice, option
        self.places: tuple[str, ...] = ()
        self.function: str | None = None

    @property
    def cures(self) -> list[Cure]:
        return [item for item in self.advice if isinstance(item, Cure)]

    def __str__(self) -> str:
        return self.describe(Wording())

    def describe(self, wording: Wording) -> str:
        text = ": ".join([*self.places, f"{wording.subject(self.option)} {self.cause}" if self.option else self.cause])
        ways, passed = [], False
        for purpose, group in groupby(self.advice, lambda item: item.purpose if isinstance(item, Cure) else None):
            items: list[Any] = list(group)
            if purpose is None:
                ways += items
            elif remedy := wording.remedy(items[0]):
                ways.append(f"{remedy} {purpose}".rstrip())
            else:
                each = (" and ".join(wording.option(*pair) for pair in cure.options.items()) for cure in items)
                ways.append(f"pass {' or '.join(each)} {purpose}".rstrip())
                passed = True
        taker = wording.taker(self.function) if passed and self.function else ""
        return f"{text}; {', or '.join(ways)}{taker}" if ways else text


class InputError(Advice, ValueError):
    """A ValueError for data or an option that cannot be used as it is.

    Parameters
    ----------
    cause : what is wrong.
    advice : the ways to put it right, each a cure or a sentence.
    option : the name of the option whose value is at fault, if there is one.

    Attributes
    ----------
    cures : the advice as data, for programs. Each cure has a dict of `options` that would settle the error, and the
        `purpose` that they serve.
    """


class TooLargeError(Advice, MemoryError):
    """Work that cannot fit in memory."""


class InputWarning(Advice, UserWarning):
    """A warning for data that can be used, but that is unlikely to give what you mean.

    Parameters
    ----------
    cause, advice, option : as in `InputError`.

    Attributes
    ----------
    cures : as in `InputError`.
    """


@contextmanager
def located(place: str, takes_cures: bool = False) -> Iterator[None]:
    """Put `place`, such as a file's name, before the message of any ValueError.

    `takes_cures` says that the function that the user called takes the cures that one inside it advised.
    """
    try:
        yield
    except InputError as error:
        error.places = (place, *error.places)
        error.function = None if takes_cures else error.function
        raise
    except ValueError as error:
        wrapped = InputError(str(error))
        wrapped.places = (place,)
        raise wrapped from None
