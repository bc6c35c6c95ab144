"""Finished and unfinished sweeps as panels, and the point that lies under a click."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from outlierviz.core.parameters import Number
from outlierviz.core.types import Floats
from outlierviz.evaluation.sweep.parameter_axes import Axis
from outlierviz.evaluation.sweep.result import Sweep, SweepGroup, SweepPoint
from outlierviz.methods.panels import Curves, Grid, Mark, Series, finite_range
from outlierviz.reports.run_text import percent
from outlierviz.reports.sweep_text import point_text, sweep_beside

ACCURACY = "Accuracy (%)"


@dataclass(frozen=True)
class SweepLine:
    """The points along the first axis, of one method at one value of any second axis.

    It is one curve of `sweep_curves`, and one row of `sweep_grid`.
    """

    sweep: Sweep
    second: tuple[int, ...]
    """Its place on the second axis, or nothing."""

    def percentages(self, measure: Callable[[SweepPoint], float]) -> Floats:
        points = map(self.point, range(len(self.sweep.axes[0].values)))
        return np.array([100 * measure(each) if each else math.nan for each in points])

    def point(self, place: int) -> SweepPoint | None:
        return self.sweep.grid.get((place, *self.second))

    def label(self, *, method: bool, parameter: bool) -> str:
        own = [
            f"{axis.parameter.label} " * parameter + axis.labels[place]
            for axis, place in zip(self.sweep.axes[1:], self.second, strict=True)
            if axis.applies
        ]
        return ", ".join([self.sweep.label] * (method or not own) + own)


def lines(sweeps: Sequence[Sweep]) -> list[SweepLine]:
    """A method to which the second axis does not apply has only one line."""
    return [
        SweepLine(each, second)
        for each in sweeps
        for second in np.ndindex(*(len(axis.values) if axis.applies else 1 for axis in each.axes[1:]))
    ]


def cell_of(sweeps: Sequence[Sweep], point: SweepPoint) -> tuple[int, int] | None:
    """The row and the column of a point in `sweep_grid`."""
    rows = (row for row, line in enumerate(lines(sweeps)) if line.point(point.index[0]) is point)
    return next(((row, point.index[0]) for row in rows), None)


def _position(value: Any) -> float:
    value = value[0] if isinstance(value, tuple) else value
    return float(value) if isinstance(value, int | float) else math.nan


def positions(axis: Axis) -> Floats | None:
    """The values' places on a numerical axis, or None if they have none. A size counts by its height."""
    places = np.array([_position(value) for value in axis.values])
    distinct = len(set(places.tolist())) == len(places)
    return places if distinct and not np.isnan(places).any() and np.isfinite(places).sum() > 1 else None


def _title(axis: Axis) -> str:
    kind = axis.parameter.kind
    return axis.parameter.label + (f" ({kind.unit})" if isinstance(kind, Number) and kind.unit else "")


def best_text(sweeps: Sequence[Sweep]) -> str:
    """A sentence on the best point, if there is only one method."""
    first, best = sweeps[0], sweeps[0].best
    return "" if sweeps[1:] or not best else f"Best: {percent(best.accuracy)} at {point_text(first, best)}."


def _caption(sweeps: Sequence[Sweep]) -> str:
    return f"{best_text(sweeps)} {sweep_beside(sweeps[0])}.".strip() if sweeps[0].best else ""


def _bar_ends(point: SweepPoint) -> tuple[float, float]:
    if not point.repeated:
        return point.tally.interval
    return max(point.accuracy - point.deviation, 0), min(point.accuracy + point.deviation, 1)


def _series(label: str, line: SweepLine, places: Floats, *, bars: bool) -> list[Series]:
    """The finished points from left to right. An infinite value is drawn as a horizontal line."""
    order = np.argsort(places)
    x, y = places[order], line.percentages(lambda point: point.accuracy)[order]
    shown, ends = np.isfinite(x) & np.isfinite(y), None
    if bars:
        low, high = line.percentages(lambda p: _bar_ends(p)[0]), line.percentages(lambda p: _bar_ends(p)[1])
        ends = np.column_stack([low, high])[order][shown]
    series = [Series(label, x[shown], y[shown], "line" if shown.sum() > 1 else "points", error_bars=ends)]
    if x[-1] == math.inf and np.isfinite(y[-1]) and line.sweep.axes[0].applies:
        series.append(Series(f"{label}, at ∞", x[[0, -2]], y[[-1, -1]], "dashed", "neutral"))
    return series


def sweep_curves(*sweeps: Sweep) -> Curves | None:
    """Accuracy along the first axis, with a curve for each of the `lines`; None if the axis makes no line.

    Error bars are the standard deviation over repeats. Several methods without repeats have 95% intervals.
    """
    first, several, repeats = sweeps[0].axes[0], len(sweeps) > 1, sweeps[0].repeats
    if (places := positions(first)) is None:
        return None
    series = tuple(
        each
        for line in lines(sweeps)
        for each in _series(
            line.label(method=several, parameter=True), line, places, bars=several or repeats > 1
        )
    )
    best = None if several else sweeps[0].best
    x = _position(best.values[first.name]) if best else math.nan
    marks = (Mark("best", x),) if math.isfinite(x) else ()
    title = "Accuracy" + (
        f" ± standard deviation over {repeats} repeats" if repeats > 1 else ", with 95% intervals" * several
    )
    return Curves(title, _title(first), ACCURACY, series, marks, _caption(sweeps))


def sweep_grid(*sweeps: Sweep) -> Grid:
    """A heat map with the first axis across, and a row for each of the `lines`."""
    (first, *rest), rows, several = sweeps[0].axes, lines(sweeps), len(sweeps) > 1
    values = np.array([line.percentages(lambda point: point.accuracy) for line in rows])
    best, repeats = SweepGroup(sweeps).best, sweeps[0].repeats
    return Grid(
        "Accuracy" + f" over {repeats} repeats" * (repeats > 1),
        values,
        finite_range(values),
        _title(first),
        ", ".join(["Method"] * (several or not rest) + list(map(_title, rest))),
        first.labels,
        tuple(line.label(method=several, parameter=False) for line in rows),
        ACCURACY,
        cell_of(sweeps, best) if best else None,
        _caption(sweeps),
    )


def sweep_chart(*sweeps: Sweep) -> Curves | Grid:
    """Curves for one numerical parameter, and otherwise a heat map."""
    return (len(sweeps[0].axes) == 1 and sweep_curves(*sweeps)) or sweep_grid(*sweeps)


def point_in_cell(sweeps: Sequence[Sweep], row: int, column: int) -> SweepPoint | None:
    """The point behind a cell of `sweep_grid`, if it is finished."""
    return lines(sweeps)[row].point(column)


def point_near(sweeps: Sequence[Sweep], x: float, y: float = 100) -> SweepPoint | None:
    """The finished point of `sweep_curves` that is nearest across, and of those the nearest in height."""
    if (places := positions(sweeps[0].axes[0])) is None:
        return None

    def distance(point: SweepPoint) -> tuple[float, float]:
        place = places[point.index[0]]
        return 0 if place == x else abs(place - x), abs(100 * point.accuracy - y)

    return min(SweepGroup(sweeps).points, key=distance, default=None)
