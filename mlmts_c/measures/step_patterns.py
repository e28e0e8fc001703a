"""DTW's step patterns, under the names of Giorgino (2009): Sakoe and Chiba (1978), Rabiner and Juang (1993), and
Myers, Rabiner and Rosenberg (1980)."""

from __future__ import annotations

from typing import NamedTuple

Term = tuple[float, int, int]  # the weight of the cost at (i − rows, j − columns)


class Move(NamedTuple):
    """From (i − rows, j − columns) to (i, j), adding the terms in order."""

    rows: int
    columns: int
    terms: tuple[Term, ...]


class StepPattern(NamedTuple):
    norm: str | None  # what the total is divided by when normalised, for lengths N and M
    moves: tuple[Move, ...]  # the move along a row, if there is one, comes last

    @property
    def symmetric(self) -> bool:
        return self.norm in (None, "N+M") and set(self.moves) == set(map(_mirrored, self.moves))


def _mirrored(move: Move) -> Move:
    return Move(move.columns, move.rows, tuple((weight, columns, rows) for weight, rows, columns in move.terms))


def _jump(rows: int, columns: int, weight: float = 1) -> Move:
    """A move that pays only where it lands."""
    return Move(rows, columns, ((weight, 0, 0),) if weight else ())


def _across(*weights: float) -> Move:
    """One diagonal step and then along the row, with a weight for each cell."""
    return Move(1, len(weights), tuple((w, 0, len(weights) - 1 - k) for k, w in enumerate(weights) if w))


def _down(*weights: float, columns: int = 1) -> Move:
    """A step over `columns` columns into the next row, and then down the column."""
    return _mirrored(_across(*weights))._replace(columns=columns)


def _both(*moves: Move) -> tuple[Move, ...]:
    return (*moves, *map(_mirrored, moves))


def _two_diagonals_across(first: float, second: float, last: float) -> Move:
    return Move(2, 3, ((first, 1, 2), (second, 0, 1), (last, 0, 0)))


_ONE, _TWO = _jump(1, 1), _jump(1, 1, 2)
_SYMMETRIC2 = StepPattern("N+M", (_TWO, *_both(_jump(1, 0))))
_SYMMETRIC_P1 = StepPattern("N+M", (_TWO, *_both(_across(2, 1))))
_ASYMMETRIC_P1 = StepPattern("N", (_ONE, _across(1 / 2, 1 / 2), _down(1, 1)))
_TYPE_IB = StepPattern(None, (_ONE, *_both(_across(1, 1))))

STEP_PATTERNS = {
    "symmetric1": StepPattern(None, (_ONE, *_both(_jump(1, 0)))),
    "symmetric2": _SYMMETRIC2,
    "symmetricP0": _SYMMETRIC2,
    "symmetricP05": StepPattern("N+M", (_TWO, *_both(_across(2, 1), _across(2, 1, 1)))),
    "symmetricP1": _SYMMETRIC_P1,
    "symmetricP2": StepPattern("N+M", (_TWO, *_both(_two_diagonals_across(2, 2, 1)))),
    "asymmetric": StepPattern("N", (_ONE, _jump(1, 0), _jump(1, 2))),
    "asymmetricP0": StepPattern("N", (_ONE, _jump(1, 0), _jump(0, 1, 0))),
    "asymmetricP05": StepPattern("N", (*_ASYMMETRIC_P1.moves, _across(1 / 3, 1 / 3, 1 / 3), _down(1, 1, 1))),
    "asymmetricP1": _ASYMMETRIC_P1,
    "asymmetricP2": StepPattern(
        "N", (_ONE, _two_diagonals_across(2 / 3, 2 / 3, 2 / 3), _mirrored(_two_diagonals_across(1, 1, 1)))
    ),
    "typeIa": StepPattern(None, (_ONE, *_both(_across(1, 0)))),
    "typeIas": StepPattern(None, (_ONE, *_both(_across(1 / 2, 1 / 2)))),
    "typeIb": _TYPE_IB,
    "typeIbs": _TYPE_IB,
    "typeIc": StepPattern("N", (_ONE, _down(1, 1), _across(1, 0))),
    "typeIcs": _ASYMMETRIC_P1,
    "typeId": _SYMMETRIC_P1,
    "typeIds": StepPattern("N+M", (_TWO, *_both(_across(1.5, 1.5)))),
    "typeIIa": StepPattern(None, (_ONE, *_both(_jump(1, 2)))),
    "typeIIb": StepPattern(None, (_ONE, *_both(_jump(1, 2, 2)))),
    "typeIIc": StepPattern("N", (_ONE, _jump(1, 2), _jump(2, 1, 2))),
    "typeIId": StepPattern("N+M", (_TWO, *_both(_jump(1, 2, 3)))),
    "typeIIIc": StepPattern("N", tuple(_down(*[1] * a, columns=b) for a in (1, 2) for b in (1, 2))),
    "typeIVc": StepPattern("N", tuple(_down(*[1] * a, columns=b) for a in (1, 2, 3) for b in (1, 2, 3))),
    "mori2006": StepPattern("M", (_jump(1, 1, 3), _down(2, 1), _across(3, 3))),
    "rigid": StepPattern("N", (_ONE,)),
}
