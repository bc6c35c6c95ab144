"""Rows of panels as one figure. Everything is measured first, so nothing is clipped and columns line up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count, zip_longest

import numpy as np
from matplotlib.figure import Figure

from outlierviz.figures import panels, style
from outlierviz.figures.canvas import (
    FAINT,
    LEADING,
    RULE,
    SIZE,
    Box,
    InchFigure,
    measure,
    shortened,
    styled,
    wrap,
)
from outlierviz.figures.sizes import USUAL, FigureFormat, Paper
from outlierviz.methods.panels import Bars, Curves, Equation, Grid, Note, Pairs, Panel, Picture, Row, Stage

TITLE, HEADING, SMALL = 12.0, 9.0, SIZE - 1
"""Sizes of text, in points."""
MARGIN, GAP, AXIS = 0.15, 0.14, 0.34
"""The inches around the figure, between panels, and for an axis' numbers and title."""
LOWEST = 0.9
"""The least height in inches at which a plot can be read."""
_SENTENCE = 2.0
"""The least inches across for an equation, so that its sentence takes few lines."""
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
        case Equation():
            _, width, depth = panels.typeset(panel)
            return Slot(panel, max(width, _SENTENCE), depth, before=0, after=0, under=0)
        case Curves():
            return _curves_slot(panel, max(1.5 * height, 2.4, _legend_entry(panel)), height)
    return Slot(panel, max(1.2 * height, 1.6), height, before=0, after=0, under=0)


def _height(row: Row) -> float:
    """The height of a row's panels, in inches. Charts are tall, and a row of many pictures is low."""
    if isinstance(row, Stage):
        return LOWEST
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
        lowest = min((line[0].height for line in lines if not isinstance(line[0].panel, Equation)), default=0)
        return [_fitted_line(part, room, lowest) or line for part, line in zip(parts, lines, strict=True)]
    return []


_HEIGHTS = (2.0, 1.8, 1.6, 1.45, 1.3, 1.15, 1.0, LOWEST)
"""The heights of panels that are tried in turn, until a figure fits its paper."""
_GUTTER = 1.25
"""The inches for rows' titles on a slide, which has width to spare and no height."""
_GROWTH = 1.02
"""A slide that is too full grows in steps this small, so that its text shrinks no more than it must."""


def _draw(sheet: InchFigure, slot: Slot, box: Box, opacity: float) -> None:
    panel, axes, middle = slot.panel, sheet.axes_in(box), box.left + box.width / 2
    sheet.write(middle, box.top - 0.03 - len(slot.title) * SIZE * LEADING, slot.title, ha="center")
    sheet.write(middle, box.bottom + slot.under + 0.04, slot.caption, SMALL, ha="center", color=FAINT)
    beside = Box(box.right + 0.05, box.top, 0.07, box.height)
    match panel:
        case Picture():
            scale = panels.picture(axes, panel, opacity)
            if slot.after:
                crowded = panel.ends and key_length(panel) + measure(panel.quantity, SMALL) + 0.2 > box.height
                panels.key(sheet.axes_in(beside), scale, "" if crowded else panel.quantity, panel.ends)
        case Pairs():
            panels.key(
                sheet.axes_in(beside),
                panels.pairs(axes, panel, AXIS / box.height),
                "density",
                ("low", "high"),
            )
        case Grid():
            scale = panels.grid(axes, panel, box.width, box.height)
            if slot.after:
                panels.key(sheet.axes_in(beside), scale, panel.quantity, None)
        case Curves():
            handles = panels.curves(axes, panel)
            if labels := legend_labels(panel):
                legend = axes.legend(
                    handles, ["-"] * len(labels), loc="upper center", ncols=slot.columns, frameon=False,
                    bbox_to_anchor=(0.5, -(AXIS + 0.05) / box.height), borderpad=0, borderaxespad=0,
                    columnspacing=1.2, handletextpad=0.5, handlelength=2.2,
                )  # fmt: skip
                for text, label in zip(legend.get_texts(), labels, strict=True):
                    text.set_text(label)  # Afterwards, since matplotlib hides a label that starts with _.
        case Bars():
            panels.bars(axes, panel, box.width)
        case Equation():
            panels.equation(axes, panel, box.width)
        case Note():
            axes.set(xticks=[], yticks=[], facecolor="none")
            axes.spines[:].set(color=RULE, linestyle=(0, (3, 2)))
            lines = wrap(panel.caption, box.width - 0.2, SMALL)
            top = box.top + (box.height - len(lines) * SMALL * LEADING) / 2
            sheet.write(middle, top, lines, SMALL, ha="center", color=FAINT)


@dataclass
class _Plan:
    """Where everything goes, in inches from the top left corner within the margins."""

    room: float
    gutter: float = 0.0
    """The part of the room that the rows' titles take, if they stand to the left of the panels."""
    height: float = 0.0
    texts: list[tuple[float, list[str], float, bool]] = field(default_factory=list)
    bodies: list[tuple[Slot, Box]] = field(default_factory=list)

    def paragraph(self, text: str, size: float, gap: float, *, bold: bool = False) -> None:
        if lines := wrap(text, self.room, size, bold=bold):
            self.texts.append((self.height, lines, size, bold))
            self.height += len(lines) * size * LEADING + gap

    def heading(self, text: str, size: float) -> float:
        """Write a row's title, and return how far down it reaches."""
        if not self.gutter:
            self.paragraph(text, size, 0.02, bold=True)
            return self.height
        lines = [
            line
            for part in text.split("·")
            for line in wrap(part.strip(), self.gutter - GAP, size, bold=True)
        ]
        self.texts.append((self.height, lines, size, True))
        return self.height + len(lines) * size * LEADING + GAP

    def line(self, slots: list[Slot], *, centred: bool) -> None:
        self.height += 0.03 + max((len(slot.title) for slot in slots), default=0) * SIZE * LEADING
        left = (self.room + self.gutter - span_of(slots)) / 2 if centred else 0
        for slot in slots:
            self.bodies.append((slot, Box(left + slot.before, self.height, slot.width, slot.height)))
            left += slot.span + GAP
        self.height += max((slot.depth for slot in slots), default=0) + GAP


@dataclass(frozen=True)
class _Content:
    rows: Sequence[Row]
    title: str = ""
    subtitle: str = ""
    footer: str = ""

    def planned(
        self, room: float, lines: Sequence[list[list[Slot]]], gutter: float = 0, *, centred: bool = False
    ) -> _Plan:
        plan = _Plan(room, gutter)
        plan.paragraph(self.title, TITLE if room > 5 else HEADING + 1, 0.04, bold=True)
        plan.paragraph(self.subtitle, SIZE, 0.04)
        if self.title or self.subtitle:
            plan.height += 0.06
        for row, row_lines in zip(self.rows, lines, strict=True):
            reach = plan.heading(row.title, SIZE if centred and room < 5 else HEADING)
            for slots in row_lines:
                plan.line(slots, centred=centred)
            plan.height = max(plan.height, reach)
        plan.paragraph(self.footer, SMALL, GAP)
        plan.height -= GAP
        return plan

    def natural(self) -> tuple[_Plan, float, float]:
        """The plan, and the figure's width and height."""
        lines = natural_lines(self.rows)
        plan = self.planned(max([2.5, *map(span_of, lines)]), [[each] for each in lines])
        return plan, plan.room + 2 * MARGIN, plan.height + 2 * MARGIN

    def fitted(self, paper: Paper) -> tuple[_Plan, float, float]:
        """As `natural`. Text keeps its size, so a slide that is too full grows, in the same shape."""
        margin = 0.1 if paper.exact else 0.05
        gutter = _GUTTER if paper.exact and any(row.title for row in self.rows) else 0
        for step in count():
            width, height = (side * _GROWTH**step for side in (paper.width, paper.height))
            for tallest in _HEIGHTS:
                room = width - 2 * margin
                plan = self.planned(
                    room,
                    [fitted_lines(row, room - gutter, tallest) for row in self.rows],
                    gutter,
                    centred=True,
                )
                if plan.height + 2 * margin <= height:
                    break
            if not paper.exact or plan.height + 2 * margin <= height:
                break
        return plan, width, height if paper.exact else plan.height + 2 * margin


def _without_captions(row: Row) -> Row:
    """A `Note` is nothing but its caption, so it stays."""
    return replace(
        row, panels=tuple(p if isinstance(p, Note) else replace(p, caption="") for p in row.panels)
    )


def panels_figure(
    rows: Sequence[Row],
    title: str = "",
    *,
    opacity: float = style.OPACITY,
    subtitle: str = "",
    footer: str = "",
    form: FigureFormat = USUAL,
) -> Figure:
    """Lay rows of panels out as one figure. `opacity` is that of the red overlay on outliers."""
    content = (
        _Content(rows, title, subtitle, footer)
        if form.captions
        else _Content([*map(_without_captions, rows)])
    )
    with styled():
        plan, width, height = content.fitted(form.paper) if form.paper else content.natural()
        x, y = (width - plan.room) / 2, (height - plan.height) / 2
        sheet = InchFigure((width, height), dpi=110)
        for top, lines, size, bold in plan.texts:
            sheet.write(x, y + top, lines, size, **({"weight": "bold"} if bold else {"color": FAINT}))
        for slot, box in plan.bodies:
            _draw(sheet, slot, box._replace(left=x + box.left, top=y + box.top), opacity)
        sheet.settle_text()
    return sheet
