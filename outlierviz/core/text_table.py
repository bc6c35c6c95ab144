"""Tables as plain data, which the terminal, the window and exported files all show."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

Cell: TypeAlias = str | float | None
"""None or NaN where there is no figure."""
Cells: TypeAlias = tuple[tuple[Cell, ...], ...]

MISSING = "–"


class NumberText(str):
    """Text such as "93.5%" that keeps the numbers behind it, so that a CSV can hold them as numbers."""

    numbers: Mapping[str, float]
    """Each number, by the words that its CSV column adds to the heading."""

    @classmethod
    def of(cls, text: str, numbers: Mapping[str, float]) -> "NumberText":
        cell = cls(text)
        cell.numbers = numbers
        return cell


class Estimate(float):
    """A figure with its 95% interval, which exported tables give beside it."""

    interval: tuple[float, float]

    @classmethod
    def of(cls, value: float, low: float, high: float) -> "Estimate":
        cell = cls(value)
        cell.interval = low, high
        return cell


def is_missing(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def _text(cell: Cell) -> str:
    """A figure keeps the digits that it was given with, so that a paper's are quoted exactly."""
    return MISSING if is_missing(cell) else f"{cell:,}" if isinstance(cell, int) else str(cell)


@dataclass(frozen=True)
class TextTable:
    """A table with a title.

    Parameters
    ----------
    title : str
    header : tuple of str
    cells : tuple of tuple
        The rows. A cell is text, a number, or None where there is no figure.
    left : int
        How many columns are labels, before the figures start.
    """

    title: str
    header: tuple[str, ...]
    cells: Cells
    left: int = 1

    @property
    def rows(self) -> tuple[tuple[str, ...], ...]:
        """The cells as text."""
        return tuple(tuple(map(_text, row)) for row in self.cells)
