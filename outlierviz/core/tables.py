"""Tables as plain data, which the terminal, the window, pages, notebooks and exported files all show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from html import escape
from typing import Self, TypeAlias

Cell: TypeAlias = str | float | None
"""None or NaN where there is no figure."""
Cells: TypeAlias = tuple[tuple[Cell, ...], ...]

MISSING = "–"
MOST_DECIMALS = 6
"""More than any paper prints. It keeps one unrounded number from widening its whole column."""


class Estimate(float):
    """A figure with its 95% interval."""

    interval: tuple[float, float]

    @classmethod
    def of(cls, value: float, low: float, high: float) -> Self:
        cell = cls(value)
        cell.interval = low, high
        return cell


class Mean(float):
    """A figure over repeats, with its standard deviation."""

    deviation: float

    @classmethod
    def of(cls, value: float, deviation: float) -> Self:
        cell = cls(value)
        cell.deviation = deviation
        return cell


class Formatted(float):
    """A number that is printed in a way of its own, such as "< 0.001". A CSV holds it in full."""

    text: str

    @classmethod
    def of(cls, value: float, text: str) -> Self:
        cell = cls(value)
        cell.text = text
        return cell


def is_missing(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def with_even_decimals(column: Sequence[Cell]) -> list[Cell | Decimal]:
    """The column with each plain number as a Decimal, all with as many decimals as the longest needs."""
    numbers = {
        row: Decimal(str(cell))
        for row, cell in enumerate(column)
        if isinstance(cell, int | float) and math.isfinite(cell) and not isinstance(cell, Formatted)
    }
    needed = max((-int(number.as_tuple().exponent) for number in numbers.values()), default=0)
    places = min(max(needed, 0), MOST_DECIMALS)
    return [Decimal(f"{numbers[row]:.{places}f}") if row in numbers else c for row, c in enumerate(column)]


def _text(cell: Cell) -> str:
    if isinstance(cell, Formatted):
        return cell.text
    if is_missing(cell):
        return MISSING
    if isinstance(cell, Mean):
        return f"{cell} ± {cell.deviation}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)


def _printed(cell: Cell, evened: Cell | Decimal) -> str:
    if not isinstance(evened, Decimal):
        return _text(cell)
    text = f"{evened:,f}".replace("-", "−")
    if isinstance(cell, Estimate):
        low, high = (Decimal(end).quantize(evened) for end in cell.interval)
        return f"{text} ({low}–{high})"
    if isinstance(cell, Mean):
        return f"{text} ± {cell.deviation}"
    return text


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
        """The cells as text, each with the digits that it was given with, and without its interval."""
        return tuple(tuple(map(_text, row)) for row in self.cells)

    @property
    def columns(self) -> list[list[Cell]]:
        return [[row[number] for row in self.cells] for number in range(len(self.header))]

    @property
    def printed_title(self) -> str:
        if any(isinstance(cell, Estimate) for row in self.cells for cell in row):
            return f"{self.title}, with 95% intervals"
        return self.title

    @property
    def printed_rows(self) -> list[tuple[str, ...]]:
        """The cells as every front end shows them: with intervals, and even decimals down each column."""
        columns = [map(_printed, column, with_even_decimals(column)) for column in self.columns]
        return list(zip(*columns, strict=True))

    def html(self) -> str:
        def line(tag: str, texts: Sequence[str]) -> str:
            cells = ""
            for number, text in enumerate(texts):
                side = "left" if number < self.left else "right"
                cells += f'<{tag} style="text-align: {side}">{escape(text)}</{tag}>'
            return f"<tr>{cells}</tr>\n"

        rows = line("th", self.header) + "".join(line("td", row) for row in self.printed_rows)
        return f"<table>\n<caption>{escape(self.printed_title)}</caption>\n{rows}</table>\n"

    _repr_html_ = html


class Tables(list[TextTable]):
    """A list of tables that a notebook shows as tables."""

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self)
