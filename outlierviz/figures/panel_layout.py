"""Rows of panels as one figure. Everything is measured first, so nothing is clipped and columns line up."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count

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
    styled,
    wrap,
)
from outlierviz.figures.layout import (
    AXIS,
    GAP,
    HEADING,
    LOWEST,
    MARGIN,
    SMALL,
    TITLE,
    Slot,
    fitted_lines,
    key_length,
    legend_labels,
    natural_lines,
    span_of,
)
from outlierviz.figures.sizes import USUAL, FigureFormat, Paper
from outlierviz.methods.panels import Bars, Curves, Grid, Note, Pairs, Picture, Row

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
    return Row(row.title, tuple(p if isinstance(p, Note) else replace(p, caption="") for p in row.panels))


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
