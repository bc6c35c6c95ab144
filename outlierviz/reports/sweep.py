"""The report of a sweep, finished or not, and the point that lies under a click on its chart."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from outlierviz.core.parameters import Number
from outlierviz.core.tables import TextTable
from outlierviz.core.text import plural
from outlierviz.core.types import Floats
from outlierviz.evaluation.outcomes import Status, accounting, enrolled_text, warnings
from outlierviz.evaluation.sweep.axes import Axis
from outlierviz.evaluation.sweep.result import Holdout, Sweep, SweepGroup, SweepPoint
from outlierviz.matching.settings import WARP, alignment_words
from outlierviz.methods.panels import Curves, Grid, Mark, Row, Series, finite_range
from outlierviz.reports import text
from outlierviz.reports.base import Report, chosen_names
from outlierviz.reports.charts import METHOD_AXIS

ACCURACY = "Accuracy (%)"


class SweepReport(Report):
    """Of one method's sweep, or of several over the same values. `holdouts` has one for each, or none."""

    def __init__(
        self, sweeps: Sequence[Sweep], holdouts: Sequence[Holdout] = (), names: Sequence[str] = ()
    ) -> None:
        labels = chosen_names([sweep.label for sweep in sweeps], names)
        self.sweeps = SweepGroup(replace(s, name=label) for s, label in zip(sweeps, labels, strict=True))
        self._holdouts = holdouts
        if len(sweeps) == 1:  # Several are named by the legend.
            self.title = names[0] if names else sweeps[0].settings.method.title or labels[0]

    def _about(self, sweep: Sweep, sentence: str) -> str:
        return f"{sweep.label}: {sentence}" if len(self.sweeps) > 1 else sentence

    @cached_property
    def holdout_lines(self) -> list[str]:
        pairs = zip(self.sweeps, self._holdouts, strict=False)
        return [self._about(sweep, _holdout_text(sweep, holdout)) for sweep, holdout in pairs]

    @cached_property
    def lines(self) -> list[str]:
        lines = caveat_lines(self.sweeps)
        for sweep in self.sweeps:
            if best := sweep.best:
                accuracy = text.accuracy_text(*best.tallies)
                lines.append(self._about(sweep, f"Best at {point_text(sweep, best)}: {accuracy}"))
        return lines + self.holdout_lines

    @cached_property
    def warnings(self) -> list[str]:
        skipped = text.skipped_lines(pair for sweep in self.sweeps for pair in sweep.skipped)
        doubts = dict.fromkeys(line for s in self.sweeps for line in warnings(s.duplicates, s.notes))
        return [*skipped, *doubts]

    @cached_property
    def main_tables(self) -> list[TextTable]:
        """A row for each value of the first axis, and a column for each of the `lines` of the chart."""
        first, columns = self.sweeps[0], lines(self.sweeps)
        corner = " \\ ".join(axis.name for axis in first.axes)
        headings = [line.label(method=len(self.sweeps) > 1, parameter=False) for line in columns]
        rows = []
        for place, value in enumerate(first.axes[0].labels):
            points = [line.point(place) for line in columns]
            rows.append((value, *(text.accuracy_cell(point.tallies) if point else None for point in points)))
        return [TextTable(text.accuracy_title(first.repeats), (corner, *headings), tuple(rows))]

    @cached_property
    def panels(self) -> list[Row]:
        return [Row("", (sweep_chart(*self.sweeps),))]

    @cached_property
    def record(self) -> dict[str, Any]:
        """Every point and the best of them. With several methods, `methods` has each one's best."""
        sweeps = self.sweeps
        record: dict[str, Any] = {
            "points": list(map(_point_record, sweeps.points)),
            "varied": [axis.name for axis in sweeps[0].axes],
            "best": _point_record(sweeps.best),
            "enrolled": [entry.name for point in sweeps.points[:1] for entry in point.enrolled],
            "skipped": text.skipped_record(pair for sweep in sweeps for pair in sweep.skipped),
            "duplicates": text.duplicates_record(sweeps[0].duplicates),
            "notes": list(dict.fromkeys(note for sweep in sweeps for note in sweep.notes)),
        }
        if self._holdouts:
            record["holdout"] = _holdout_record(max(self._holdouts, key=lambda held: held.tuned.accuracy))
        if len(sweeps) > 1:
            record["methods"] = [
                {"method": sweep.settings.method.name, "best": _point_record(sweep.best)} for sweep in sweeps
            ]
            for method, holdout in zip(record["methods"], self._holdouts, strict=False):
                method["holdout"] = _holdout_record(holdout)
        return record


def _point_record(point: SweepPoint | None) -> dict[str, Any] | None:
    if point is None:
        return None
    return {
        "method": point.method,
        "parameters": dict(point.parameters),
        **text.accuracy_record(point.tallies),
        **text.counts_record(point.counts),
    }


def _holdout_record(holdout: Holdout) -> dict[str, Any]:
    repeated = bool(holdout.point.repeated)
    return {
        "parameters": dict(holdout.point.parameters),
        **text.tally_record(holdout.reported, repeated=repeated),
        "people": list(holdout.held),
        "tuning": {**text.tally_record(holdout.tuned, repeated=repeated), "people": list(holdout.tuning)},
    }


def point_rows(sweeps: Sequence[Sweep]) -> Iterator[Sequence[Any]]:
    """A header, and a row for each finished point."""
    rows = []
    for sweep in sweeps:
        for point in sweep.points:
            low, high = (None, None) if point.repeated else point.tally.interval
            row = {axis.name: axis.parameter.json(point.values[axis.name]) for axis in sweep.axes}
            row |= text.tally_record(point.tally, repeated=True)
            row |= {"interval_low": low, "interval_high": high}
            row |= text.counts_record(point.counts) | {"skipped": point.counts[Status.SKIPPED]}
            row |= {"method": point.method, "repeats": sweep.repeats, "deviation": point.deviation}
            rows.append(row)
    yield list(rows[0])
    yield from (list(row.values()) for row in rows)


def point_text(sweep: Sweep, point: SweepPoint) -> str:
    """A point's values in words, such as "threshold 2, window 9x9"."""
    places = zip(sweep.axes, point.index, strict=True)
    return ", ".join(f"{axis.name} {axis.labels[at] if axis.applies else '(unused)'}" for axis, at in places)


def sweep_caveats(sweep: Sweep, point: SweepPoint | None = None) -> str:
    """The protocol, the counts and the gallery that go beside a point's accuracy, by default the best's."""
    damage_varies = point is None and len({other.settings.degrade for other in sweep.points}) > 1
    point = point or sweep.best or sweep.points[0]
    counts = accounting(sweep.settings.protocol, point.counts, len(sweep.skipped))
    if sweep.repeats > 1:
        counts += f"; counted over {sweep.repeats} repeats"
    if damage_varies:
        counts += "; test images under each point's degradation"
    else:
        counts += text.damage_text(point.settings)
    alignment = alignment_words(point.settings.method, point.parameters[WARP.name])
    return f"{counts}; {alignment}; enrolled {enrolled_text(point.enrolled)}"


def caveat_lines(sweeps: Sequence[Sweep]) -> list[str]:
    """One line if it holds for all the methods. Otherwise each line names those that it holds for."""
    labels = defaultdict(list)
    for sweep in sweeps:
        labels[sweep_caveats(sweep)].append(sweep.label)
    if len(labels) == 1:
        return list(labels)
    return [f"{', '.join(names)}: {caveats}" for caveats, names in labels.items()]


def _holdout_text(sweep: Sweep, holdout: Holdout) -> str:
    tuning, held = (plural(len(people), "person", "people") for people in (holdout.tuning, holdout.held))
    tally = holdout.reported
    if sweep.repeats > 1:
        counts = f"{tally.correct:,} of {tally.probes:,} over the repeats"
        accuracy = f"{text.percent(tally.accuracy)} right ({counts})"
    else:
        accuracy = text.accuracy_text(tally)
    choice = f"{point_text(sweep, holdout.point)}, with {text.percent(holdout.tuned.accuracy)}"
    return f"Chosen on {tuning}: {choice}. On the {held} held out: {accuracy}"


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
        return np.array([100 * measure(point) if point else math.nan for point in points])

    def point(self, place: int) -> SweepPoint | None:
        return self.sweep.grid.get((place, *self.second))

    def label(self, *, method: bool, parameter: bool) -> str:
        """Its value on the second axis, after the names of the `method` and the `parameter` if asked."""
        parts = [
            f"{axis.parameter.label} {axis.labels[place]}" if parameter else axis.labels[place]
            for axis, place in zip(self.sweep.axes[1:], self.second, strict=True)
            if axis.applies
        ]
        if method or not parts:
            parts.insert(0, self.sweep.label)
        return ", ".join(parts)


def lines(sweeps: Sequence[Sweep]) -> list[SweepLine]:
    """A method to which the second axis does not apply has only one line."""
    return [
        SweepLine(sweep, second)
        for sweep in sweeps
        for second in np.ndindex(*(len(axis.values) if axis.applies else 1 for axis in sweep.axes[1:]))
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
    best = sweeps[0].best
    if len(sweeps) > 1 or not best:
        return ""
    return f"Best: {text.percent(best.accuracy)} at {point_text(sweeps[0], best)}."


def _caption(sweeps: Sequence[Sweep]) -> str:
    caveats = (f"{line}." for line in caveat_lines([sweep for sweep in sweeps if sweep.best]))
    return " ".join([best_text(sweeps), *caveats]).strip()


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
    series = []
    for line in lines(sweeps):
        series += _series(
            line.label(method=several, parameter=True), line, places, bars=several or repeats > 1
        )
    best = None if several else sweeps[0].best
    x = _position(best.values[first.name]) if best else math.nan
    marks = (Mark("best", x),) if math.isfinite(x) else ()
    if repeats > 1:
        title = f"Accuracy ± standard deviation over {repeats} repeats"
    else:
        title = "Accuracy, with 95% intervals" if several else "Accuracy"
    return Curves(title, _title(first), ACCURACY, tuple(series), marks, _caption(sweeps))


def sweep_grid(*sweeps: Sweep) -> Grid:
    """A heat map with the first axis across, and a row for each of the `lines`."""
    (first, *rest), rows, several = sweeps[0].axes, lines(sweeps), len(sweeps) > 1
    values = np.array([line.percentages(lambda point: point.accuracy) for line in rows])
    best, repeats = SweepGroup(sweeps).best, sweeps[0].repeats
    down = [_title(axis) for axis in rest]
    if several or not rest:
        down.insert(0, METHOD_AXIS)
    return Grid(
        f"Accuracy over {repeats} repeats" if repeats > 1 else "Accuracy",
        values,
        finite_range(values),
        _title(first),
        ", ".join(down),
        first.labels,
        tuple(line.label(method=several, parameter=False) for line in rows),
        ACCURACY,
        cell_of(sweeps, best) if best else None,
        _caption(sweeps),
    )


def sweep_chart(*sweeps: Sweep) -> Curves | Grid:
    """Curves for one numerical parameter, and otherwise a heat map."""
    curves = sweep_curves(*sweeps) if len(sweeps[0].axes) == 1 else None
    return curves or sweep_grid(*sweeps)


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
