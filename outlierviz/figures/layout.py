"""How much room each panel needs, and how rows of panels are broken into lines that fit a width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from outlierviz.figures.canvas import LEADING, SIZE, measure, shortened, wrap
from outlierviz.methods.panels import Bars, Curves, Grid, Note, Pairs, Panel, Picture, Row

TITLE, HEADING, SMALL = 12.0, 9.0, SIZE - 1
"""Sizes of text, in points."""
MARGIN, GAP, AXIS = 0.15, 0.14, 0.34
"""The inches around the figure, between panels, and for an axis' numbers and title."""
LOWEST = 0.9
"""The least height in inches at which a plot can be read."""
_LONGEST_END = 1.0
"""The inches for the words under either half of a bar chart. With more, it would not fit one column."""


@dataclass(frozen=True)
class Slot:
    """A panel and the inches that it needs."""

    panel: Panel
    width: float
    height: float
    before: float
    after: float
    """Room for a colour key, if it has one."""
    under: float
    """Room for the axis and the legend, above the caption."""
    columns: int = 1
    """The number of columns in the legend."""

    @property
    def span(self) -> float:
        return self.before + self.width + self.after

    @property
    def title(self) -> list[str]:
        return wrap(self.panel.title, self.width + GAP / 2, SIZE)

    @property
    def caption(self) -> list[str]:
        if isinstance(self.panel, Note):
            return []
        return wrap(self.panel.caption, self.width + 2 * min(self.before, self.after) + GAP / 2, SMALL)

    @property
    def depth(self) -> float:
        return self.height + self.under + 0.04 + len(self.caption) * SMALL * LEADING


def _scale(panel: Panel | None) -> object:
    """What a panel's colour key shows. Neighbours that agree share one."""
    if isinstance(panel, Picture) and (panel.quantity or panel.colours != "grey"):
        return panel.colours, panel.limits, panel.quantity
    return (panel.limits, panel.quantity) if isinstance(panel, Grid) else None


def legend_labels(panel: Curves) -> list[str]:
    labels = [series.label for series in panel.series]
    return labels if any(labels) else []


def _legend_entry(panel: Curves) -> float:
    """The width of the legend's widest entry."""
    return max((measure(label, SMALL) for label in legend_labels(panel)), default=0) + 0.42


def _curves_slot(panel: Curves, width: float, height: float) -> Slot:
    entries = len(legend_labels(panel))
    columns = max(1, min(entries, int((width + 0.1) / _legend_entry(panel))))
    return Slot(
        panel, width, height, AXIS + 0.18, 0.08, AXIS + 0.04 + math.ceil(entries / columns) * 0.15, columns
    )


def _slot(panel: Panel, following: Panel | None, height: float) -> Slot:
    keyed = _scale(panel) not in (None, _scale(following))
    match panel:
        case Picture():
            width = height * panel.values.shape[1] / panel.values.shape[0]
            key = 0.3 if panel.ends else 0.54  # Words run along the key, and numbers stand out from it.
            return Slot(panel, width, height, before=0, after=key if keyed else 0, under=0)
        case Pairs():
            return Slot(panel, height, height, before=AXIS + 0.04, after=0.3, under=AXIS + 0.12)
        case Grid():
            rows, columns = panel.values.shape
            width = height
            if height > 2:  # A chart of its own, whose cells have room for their labels if they are few.
                across = max(0.4, *(measure(label, SMALL) + 0.08 for label in panel.columns))
                width, height = min(max(columns * across, 2.2), 6.5), min(max(rows * 0.26, 1.5), 5)
            before = 0.2 + max(measure(label, SMALL) for label in panel.rows)
            return Slot(panel, width, height, before, after=0.66 if keyed else 0, under=AXIS - 0.04)
        case Bars():
            before = 0.1 + max(measure(label, SMALL) for label in panel.labels)
            end = min(max(measure(f"← {words} ", SMALL) for words in panel.ends), _LONGEST_END)
            return Slot(panel, max(1.3 * height, 2 * end), height, before, after=0, under=0.16)
        case Curves():
            return _curves_slot(panel, max(1.5 * height, 2.4, _legend_entry(panel)), height)
    return Slot(panel, max(1.2 * height, 1.6), height, before=0, after=0, under=0)


def _height(row: Row) -> float:
    """The height of a row's panels, in inches. Charts are tall, and a row of many pictures is low."""
    if all(isinstance(panel, Curves | Grid | Note) for panel in row.panels):
        return 2.6 if len(row.panels) == 1 else 2.2
    if len(row.panels) == 1:
        return 2.6 if row.panels[0].title else 0.9
    return 0.9 if len(row.panels) > 5 or not any(panel.title for panel in row.panels) else 1.75


def _slots(row: Row, height: float) -> list[Slot]:
    return [_slot(panel, following, height) for panel, following in zip_longest(row.panels, row.panels[1:])]


def span_of(slots: list[Slot]) -> float:
    return sum(slot.span + GAP for slot in slots) - GAP


def natural_lines(rows: Sequence[Row]) -> list[list[Slot]]:
    """Narrow rows grow somewhat towards the widest one. Rows of one height grow together."""
    heights = [_height(row) for row in rows]
    spans = [span_of(_slots(row, height)) for row, height in zip(rows, heights, strict=True)]
    grown: dict[float, float] = {}
    for row, height, span in zip(rows, heights, spans, strict=True):
        most = 1.4 * height
        gain = span_of(_slots(row, most)) - span
        share = min(1, (max(spans) - span) / gain) if gain > 0 else 1
        grown[height] = min(grown.get(height, most), height + share * (most - height))
    return [_slots(row, grown[height]) for row, height in zip(rows, heights, strict=True)]


def key_length(panel: Panel) -> float:
    """The height that the words at the ends of a picture's colour key need."""
    ends = panel.ends if isinstance(panel, Picture) else None
    return sum(measure(word, SMALL) for word in ends or ())


def _is_chart(panel: Panel) -> bool:
    return isinstance(panel, Curves | Grid | Note)


def _chart_slot(panel: Panel, span: float, tallest: float) -> Slot:
    """A chart that takes exactly `span` inches across."""
    if isinstance(panel, Grid):
        panel = replace(panel, rows=tuple(shortened(label, span / 3, SMALL) for label in panel.rows))
    slot = _slot(panel, None, 2.2)
    width = span - slot.before - slot.after
    height = min(tallest, slot.height if isinstance(panel, Grid) else max(0.68 * width, 1.3))
    if not isinstance(panel, Curves):
        return replace(slot, width=width, height=height)
    series = (replace(each, label=shortened(each.label, width - 0.35, SMALL)) for each in panel.series)
    return _curves_slot(replace(panel, series=tuple(series)), width, height)


def _fitted_line(panels: tuple[Panel, ...], room: float, tallest: float) -> list[Slot] | None:
    """The panels side by side in `room` inches; None if several of them would be too small to read."""
    alone = len(panels) == 1
    if all(map(_is_chart, panels)):
        span = (room + GAP) / len(panels) - GAP
        return [_chart_slot(each, span, 1.4 * tallest) for each in panels] if alone or span >= 2.4 else None
    plotted = any(isinstance(each, Pairs | Bars | Curves) for each in panels)
    if plotted:
        least = LOWEST
    elif any(panel.title for panel in panels):
        least = 0.8  # A picture must be wide enough for a word of its title.
    else:
        least = 0.4
    least = max(least, *map(key_length, panels))
    for height in np.arange(max(tallest, least), 0.1 if alone else least - 0.01, -0.05).tolist():
        if span_of(slots := _slots(Row("", panels), height)) <= room:
            return slots
    return slots if alone else None


def fitted_lines(row: Row, room: float, tallest: float) -> list[list[Slot]]:
    """A row in the fewest lines of about equally many panels that fit. Its pictures are equally high."""
    panels = row.panels
    for line_count in range(1, len(panels) + 1):
        abreast = math.ceil(len(panels) / line_count)
        parts = [panels[start : start + abreast] for start in range(0, len(panels), abreast)]
        lines = [line for part in parts if (line := _fitted_line(part, room, tallest))]
        if len(lines) < len(parts):
            continue
        if all(map(_is_chart, panels)):
            span = (room + GAP) / abreast - GAP
            return [[_chart_slot(each, span, 1.4 * tallest) for each in part] for part in parts]
        lowest = min(line[0].height for line in lines)
        return [_fitted_line(part, room, lowest) or line for part, line in zip(parts, lines, strict=True)]
    return []
