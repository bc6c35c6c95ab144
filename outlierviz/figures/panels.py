"""Each kind of panel, drawn into a matplotlib Axes."""

import math
from itertools import cycle
from typing import Any

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, ListedColormap, LogNorm, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator, NullLocator

from outlierviz.core.types import Integers
from outlierviz.figures import style
from outlierviz.figures.canvas import FAINT, INK, RULE, SIZE, measure, shortened
from outlierviz.methods.panels import Bars, Curves, Equation, Grid, Pairs, Picture, Run, Series

_BINS = 96
"""Along each side of the scatter plot, for its density: about one for every two points of print."""
_MARKERS = "osD^vP<>X"
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1)), (0, (5, 1.5, 1, 1.5)))
_LUMA = 0.299, 0.587, 0.114
"""How bright red, green and blue look, by ITU-R BT.601."""
_MARKED = 12
"""A line with up to this many points has a marker at each."""


def _colour_map(name: str) -> Colormap:
    return ListedColormap(style.colour_map(name) / 255)


def _scale(panel: Picture) -> ScalarMappable:
    colours = _colour_map(panel.colours) if panel.backdrop is None else ListedColormap(style.tint_key() / 255)
    return ScalarMappable(Normalize(*panel.limits), colours)


def coloured(panel: Picture, opacity: float = style.OPACITY) -> Integers:
    """(h, w, 3) uint8: the values in their colours, with the outliers in red."""
    if panel.backdrop is not None:
        return style.hatched(style.tinted(panel.backdrop, panel.values, panel.limits), panel.unseen)
    scale = _scale(panel)
    colours = np.array(scale.norm(panel.values) if panel.values.ndim == 3 else scale.to_rgba(panel.values))
    colours = colours[..., :3]
    if panel.outliers is not None:
        colours[panel.outliers] += opacity * (style.outlier_reds(*panel.size) / 255 - colours)[panel.outliers]
    return style.hatched(np.ascontiguousarray(np.rint(255 * colours.clip(0, 1)), np.uint8), panel.unseen)


def picture(axes: Axes, panel: Picture, opacity: float) -> ScalarMappable:
    axes.imshow(coloured(panel, opacity), interpolation="none")
    if panel.arrows is not None and len(panel.arrows):
        x, y, dx, dy = panel.arrows.T
        look: dict[str, Any] = {
            "color": "white",
            "edgecolor": INK,
            "linewidth": 0.25,
            "width": 0.011,
            "headwidth": 3,
        }
        axes.quiver(x, y, dx, dy, angles="xy", scale_units="xy", scale=1, **look)
    for letter, x, y in panel.letters:
        chip = {"boxstyle": "round,pad=0.2", "fc": style.ROLES[letter.lower()], "ec": "white", "lw": 0.6}
        x, y = np.clip((x, y), 0.07, 0.93)
        axes.text(x, 1 - y, letter, transform=axes.transAxes, ha="center", va="center", c="white", bbox=chip)
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_color(RULE)
    return _scale(panel)


def pairs(axes: Axes, panel: Pairs, drop: float) -> ScalarMappable:
    """Draw the kept pairs by their density, and the outliers as red crosses.

    The legend hangs below the axes by `drop`, a fraction of their height.
    """
    x, y, out = panel.gallery[panel.seen], panel.test[panel.seen], panel.outliers[panel.seen]
    low, high = panel.limits
    column, row = (((each - low) / (high - low) * _BINS).astype(int).clip(0, _BINS - 1) for each in (x, y))
    counts = np.bincount(row * _BINS + column, minlength=_BINS**2).reshape(_BINS, _BINS)
    density = cv2.GaussianBlur(counts.astype(float), (0, 0), 1.5, borderType=cv2.BORDER_REFLECT)[row, column]
    most = density.max(initial=1e-3)
    scale = ScalarMappable(LogNorm(most / 100, most), _colour_map("sequential"))
    kept = np.flatnonzero(~out)[np.argsort(density[~out])]
    area = float(np.clip(9000 / panel.test.size, 0.5, 6))
    ends = np.array([low, high])
    axes.scatter(x[out], y[out], 1.5 * area, style.OUTLIER, marker="x", linewidths=0.25, rasterized=True)
    axes.scatter(x[kept], y[kept], area, scale.to_rgba(density[kept]), linewidths=0, rasterized=True)
    axes.plot(ends, ends, color=INK, linewidth=0.6, dashes=(4, 2))
    key: list[Line2D | Patch] = []
    if panel.theta is not None and (reach := math.sqrt(2) * panel.theta) < high - low:
        for edge, beyond in ((ends + reach, 2 * high - low), (ends - reach, 2 * low - high)):
            axes.fill_between(ends, edge, beyond, color=style.OUTLIER, alpha=0.08, linewidth=0, zorder=0)
            (line,) = axes.plot(ends, edge, color=INK, linewidth=0.7, label="y = x ± √2·θ")
        key.append(line)
    if out.any():
        key.append(Line2D([], [], color=style.OUTLIER, marker="x", ms=3, mew=0.8, ls="", label="outliers"))
    if key:
        axes.legend(
            handles=key, loc="upper center", bbox_to_anchor=(0.5, -drop), ncols=2, frameon=False,
            handlelength=1.4, handletextpad=0.3, columnspacing=0.8, borderpad=0, borderaxespad=0,
        )  # fmt: skip
    axes.set(xlim=(low, high), ylim=(low, high), xlabel="Gallery pixel, x", ylabel="Test pixel, y")
    axes.xaxis.labelpad = axes.yaxis.labelpad = 2
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    return scale


def _series(axes: Axes, series: Series, colour: str, number: int) -> Line2D | Patch:
    if series.style == "histogram":
        bars = axes.stairs(series.y, series.x, fill=True, facecolor=(colour, 0.3), edgecolor=colour)
        bars.set(linewidth=0.8, linestyle=_DASHES[number % len(_DASHES)])
        return bars
    points = series.style == "points"
    of_a_run = series.role == "series"
    dashes = _DASHES[1] if series.style == "dashed" else "-"
    marker = _MARKERS[number % len(_MARKERS)] if points or of_a_run or len(series.x) <= _MARKED else ""
    (line,) = axes.plot(series.x, series.y, color=colour, marker=marker, ms=6 if points else 4, mew=0)
    line.set(linestyle="" if points else dashes, zorder=2 if of_a_run else 3)
    if series.error_bars is not None:
        reach = abs(series.error_bars.T - series.y)
        axes.errorbar(series.x, series.y, reach, fmt="none", ecolor=colour, lw=0.8, capsize=2, capthick=0.8)
    if not points and len(series.x) > _MARKED:
        line.set_markevery(max(1, len(series.x) // 8))
    return line


def curves(axes: Axes, panel: Curves) -> list[Line2D | Patch]:
    """Draw the series, each in its own shape and colour, and return their handles for a legend."""
    candidates = any(series.role in ("a", "b") for series in panel.series)
    colours = cycle(style.SERIES[2:] if candidates else style.SERIES)  # The first two are A's and B's.
    handles = [
        _series(axes, series, style.ROLES.get(series.role) or next(colours), number)
        for number, series in enumerate(panel.series)
    ]
    for number, mark in enumerate(each for each in panel.marks if math.isfinite(each.x)):
        colour = style.ROLES.get(mark.role, FAINT)
        axes.axvline(mark.x, color=colour, linewidth=0.9, dashes=(3, 2))
        axes.annotate(
            mark.label, (mark.x, 1), (2.5, -2 - 10 * (number % 2)), xycoords=("data", "axes fraction"),
            textcoords="offset points", va="top", color=INK,
        )  # fmt: skip
    axes.set(
        xlabel=panel.x_label, ylabel=panel.y_label, axisbelow=True, ymargin=0.12 if panel.marks else 0.05
    )
    places = np.unique(np.concatenate([[], *(each.x for each in panel.series)]))
    whole = bool(np.all(places == np.round(places)))
    if whole and 1 < len(places) <= 8 and np.ptp(np.diff(places)) == 0:
        axes.set_xticks(places)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=whole))
    axes.locator_params("y", nbins=6, steps=[1, 2, 5, 10])
    for log, axis, scale in zip(
        panel.log, (axes.xaxis, axes.yaxis), (axes.set_xscale, axes.set_yscale), strict=True
    ):
        if log:
            scale("log")
            axis.set_ticks(
                ticks := style.log_ticks(*axis.get_view_interval()), [f"{each:g}" for each in ticks]
            )
            axis.set_minor_locator(NullLocator())
    axes.grid(color=RULE, linewidth=0.4, alpha=0.6)
    axes.spines[["top", "right"]].set_visible(False)
    return handles


def grid(axes: Axes, panel: Grid, width: float, height: float) -> ScalarMappable:
    """Draw a heat map in a body of the given inches. Cells show their values where there is room."""
    worst, best = panel.limits
    colours = _colour_map("sequential")
    pad = 0 if worst != best else abs(best) / 100 or 1
    scale = ScalarMappable(
        Normalize(min(worst, best) - pad, max(worst, best) + pad),
        colours.reversed() if worst > best else colours,
    )
    cells = scale.to_rgba(np.ma.masked_invalid(panel.values))
    axes.imshow(cells, interpolation="none", aspect="auto")
    across, down = width / len(panel.columns), height / len(panel.rows)
    if across > 0.3 and down > 0.13:
        finite = panel.values[np.isfinite(panel.values)]
        if np.all(finite == finite.round()):
            form = ".0f"
        elif abs(finite).max() >= 10:
            form = ".1f"
        else:
            form = ".3f"
        for (row, column), value in np.ndenumerate(panel.values):
            dark = np.isfinite(value) and cells[row, column, :3] @ _LUMA < 0.5
            text = format(value, form) if np.isfinite(value) else "–"
            axes.text(
                column, row, text, size=SIZE - 1.5, ha="center", va="center", c="white" if dark else INK
            )
    if panel.best:
        corner = panel.best[1] - 0.5, panel.best[0] - 0.5
        for colour, thickness in (("white", 2.4), (INK, 1.2)):
            axes.add_patch(
                Rectangle(corner, 1, 1, fill=False, ec=colour, lw=thickness, clip_on=False, zorder=4)
            )
    columns = tuple(shortened(label, max(across - 0.05, 0.7), SIZE - 1) for label in panel.columns)
    widest = max(measure(label, SIZE - 1) for label in columns) + 0.04
    for axis, labels, needed in (
        (axes.xaxis, columns, widest / across),
        (axes.yaxis, panel.rows, 0.12 / down),
    ):
        step = math.ceil(needed)
        first = len(labels) // 2 % step
        axis.set_ticks(range(first, len(labels), step), labels[first::step])
        axis.labelpad = 2
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label)
    return scale


def bars(axes: Axes, panel: Bars, width: float) -> None:
    """Draw the bars in a body of `width` inches. The words for each side stay under its half."""
    drawn = axes.barh(
        range(len(panel.labels)), panel.values, 0.65, color=np.where(panel.values > 0, style.A, style.B)
    )
    axes.bar_label(drawn, [f"{abs(value):.1f}" for value in panel.values], padding=2, size=SIZE - 1)
    reach = 1.35 * float(abs(panel.values).max(initial=0)) or 1
    axes.set_yticks(range(len(panel.labels)), panel.labels)
    room = width / 2 - measure("← ", SIZE - 1)
    left, right = (shortened(words, room, SIZE - 1) for words in panel.ends)
    axes.set_xticks([-reach / 2, reach / 2], [f"← {left}", f"{right} →"])
    axes.set(xlim=(-reach, reach), ylim=(len(panel.labels) - 0.5, -0.5))
    axes.axvline(0, color=FAINT, linewidth=0.6)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


_EM = (SIZE + 1) / 72
"""The size of an equation's type, in inches."""


def typeset(panel: Equation) -> tuple[list[Run], float, float]:
    """An equation's pieces, and its width and height in inches."""
    # matplotlib measures ink, so a space at either end counts only between two marks.
    runs, width, height = panel.typeset(lambda text: measure(f"|{text}|", 72) - measure("||", 72))
    return runs, width * _EM, max(height, 0.1) * _EM


def equation(axes: Axes, panel: Equation, room: float) -> None:
    """Draw an equation in the middle of a body that is `room` inches wide."""
    runs, width, height = typeset(panel)
    for run in runs:
        if run.text:
            axes.text(run.x, run.y, run.text, size=_EM * 72, style="italic" if run.italic else "normal")
        else:
            axes.plot((run.x, run.x + run.width), (run.y, run.y), color=INK, linewidth=0.6)
    axes.set(xlim=((width - room) / 2 / _EM, (width + room) / 2 / _EM), ylim=(height / _EM, 0))
    axes.set_axis_off()


def key(axes: Axes, scale: ScalarMappable, quantity: str, ends: tuple[str, str] | None) -> None:
    """A colour key, with words at its ends if they are given."""
    # Not `colorbar`, each of which would make a PDF rasterise a blank of the whole figure.
    span = (0.0, 1.0) if ends else scale.get_clim()
    colours = scale.cmap(np.linspace(0, 1, 256), bytes=True)[:, None, :3]
    extent = 0, 1, span[0], span[1] if span[1] != span[0] else span[0] + 1
    axes.imshow(colours, aspect="auto", interpolation="none", origin="lower", extent=extent)
    axes.spines[:].set_color(RULE)
    axes.set_xticks([])
    axes.yaxis.set_ticks_position("right")
    axes.yaxis.set_label_position("right")
    axes.set_ylabel(quantity, size=SIZE - 1, labelpad=3)
    if ends:
        axes.set_yticks([])
        for word, place, side in zip(ends, (0, 1), ("bottom", "top"), strict=True):
            axes.annotate(
                word, (1, place), (3, 0), xycoords="axes fraction", textcoords="offset points",
                rotation=90, va=side, size=SIZE - 1.5, color=FAINT,
            )  # fmt: skip
    else:
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
