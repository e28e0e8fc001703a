"""The progress bar of long work."""

from __future__ import annotations

import math
import sys
import time
from typing import Any

PROGRESS_DELAY = 1.0  # seconds before a bar appears unasked


def watched() -> bool:
    """Whether someone is there to see a bar: in a terminal or a notebook."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """A bar that is always shown (True), never (False), or on long work in a terminal or notebook (None)."""

    def __init__(self, total: int, description: str, show: bool | None, unit: str = "pair") -> None:
        self.settings = {"total": total, "desc": description, "unit": unit, "unit_scale": True, "leave": bool(show)}
        self.show = show
        self.due = time.monotonic() + (0 if show else PROGRESS_DELAY if show is None else math.inf)
        self.done = 0
        self.bar: Any = None
        self.advance(0)

    def advance(self, amount: int) -> None:
        self.done += amount
        if self.bar is not None:
            self.bar.update(amount)
        elif time.monotonic() >= self.due:
            self.due = math.inf
            if self.show or watched():
                from tqdm.auto import tqdm

                self.bar = tqdm(initial=self.done, **self.settings)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
