"""How a method explains itself: plain data in a few kinds of panel, which Qt and matplotlib each draw once.

An array that shows a face covers the whole crop, at any resolution, so that all panels lie over each other.
A panel checks its arrays when it is made, so that a mistake is reported where it was made.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from outlierviz.core.types import Floats, Mask, Point, Size

Colours: TypeAlias = Literal["grey", "sequential", "diverging"]
Role: TypeAlias = Literal["a", "b", "neutral", "outlier", "series"]
"""What a line stands for, which decides its colour: a candidate, background, θ, or just the next series."""


def _allows(wanted: int | None, length: int) -> bool:
    return wanted is None or wanted == length


def _array(panel: Any, name: str, *shapes: tuple[int | None, ...], mask: bool = False) -> Any:
    """Store a panel's field as an array of floats, or as a mask. None in a shape stands for any length."""
    import numpy as np

    array = np.asarray(getattr(panel, name), bool if mask else None)
    if not mask and array.dtype not in (np.float32, np.float64):
        array = array.astype(float)
    for shape in shapes:
        if len(shape) == array.ndim and all(map(_allows, shape, array.shape)):
            object.__setattr__(panel, name, array)
            return array
    wanted = " or ".join(str(shape).replace("None", "any") for shape in shapes)
    raise ValueError(f"{type(panel).__name__}.{name} has the shape {array.shape}, and needs {wanted}")


@dataclass(frozen=True, eq=False)
class Picture:
    """An image or a heat map, perhaps with outliers in red and arrows on it.

    Parameters
    ----------
    title : str
    values : ndarray of shape (h, w) or (h, w, 3)
        Grey levels, a quantity, or RGB.
    limits : (float, float)
        The values at the two ends of the colours.
    colours : {"grey", "sequential", "diverging"}
    quantity : str
        What the values are. A picture that says so has a colour key, and a part in the readout.
    ends : (str, str), optional
        Words for the two ends of the colour key, in place of the limits.
    outliers : ndarray of bool, of shape (h, w), optional
        The pixels to draw red.
    arrows : ndarray of shape (n, 4), optional
        x, y, dx and dy, in pixels of `values`.
    caption : str
    backdrop : ndarray of shape (H, W), optional
        A grey face in [0, 1], at any resolution. It is tinted with A's colour where `values` are above 0, and
        with B's where they are below.
    letters : tuple of (str, float, float)
        "A" or "B", and the x and y at which to write it, as fractions of the crop.
    unseen : ndarray of bool, optional
        The pixels to hatch, because the photo does not show them. It covers the crop at any resolution.

    Examples
    --------
    >>> difference = abs(sample.crop - face.crop)
    >>> Picture("Test", sample.crop, outliers=difference > 0.2)
    """

    title: str
    values: Floats
    limits: tuple[float, float] = (0.0, 1.0)
    colours: Colours = "grey"
    quantity: str = ""
    ends: tuple[str, str] | None = None
    outliers: Mask | None = None
    arrows: Floats | None = None
    caption: str = ""
    backdrop: Floats | None = None
    letters: tuple[tuple[str, float, float], ...] = ()
    unseen: Mask | None = None

    def __post_init__(self) -> None:
        if not _array(self, "values", (None, None), *[(None, None, 3)] * (not self.quantity)).size:
            raise ValueError("Picture.values is empty")
        if self.colours not in get_args(Colours):
            raise ValueError(f"Picture.colours is {self.colours!r}, and must be one of {get_args(Colours)}")
        if self.outliers is not None:
            _array(self, "outliers", self.size, mask=True)
        if self.arrows is not None:
            _array(self, "arrows", (None, 4))
        if self.unseen is not None:
            _array(self, "unseen", (None, None), mask=True)
        if self.backdrop is not None:
            _array(self, "backdrop", (None, None))
            _array(self, "values", (None, None))

    @property
    def size(self) -> Size:
        """The height and the width."""
        return self.values.shape[0], self.values.shape[1]


@dataclass(frozen=True, eq=False)
class Pairs:
    """A scatter plot with a point for each pixel: the gallery's value across, the test image's up.

    Parameters
    ----------
    title : str
    gallery, test : ndarray of shape (h, w)
    outliers : ndarray of bool, of shape (h, w)
        The points to draw red.
    limits : (float, float)
        The ends of both axes.
    theta : float, optional
        Draws the band whose edges are y = x ± √2·θ.
    handle : (str, float), optional
        The parameter that dragging the band's edge sets, and θ per unit of it.
    caption : str
    unseen : ndarray of bool, of shape (h, w), optional
        The pixels that have no point, because one of the two photos does not show them.
    """

    title: str
    gallery: Floats
    test: Floats
    outliers: Mask
    limits: tuple[float, float]
    theta: float | None = None
    handle: tuple[str, float] | None = None
    caption: str = ""
    unseen: Mask | None = None

    def __post_init__(self) -> None:
        shape = _array(self, "gallery", (None, None)).shape
        _array(self, "test", shape)
        _array(self, "outliers", shape, mask=True)
        if self.unseen is not None:
            _array(self, "unseen", shape, mask=True)
        if not self.limits[0] < self.limits[1]:
            raise ValueError(f"Pairs.limits are {self.limits}, and the first must be the lower")

    @property
    def seen(self) -> Mask:
        """The pixels that have a point."""
        return self.outliers | True if self.unseen is None else ~self.unseen

    @property
    def delta(self) -> Floats:
        """Each point's distance from the diagonal (Eq. 3)."""
        return abs(self.gallery - self.test) / math.sqrt(2)


@dataclass(frozen=True, eq=False)
class Series:
    """One line or histogram of a `Curves` panel.

    Parameters
    ----------
    label : str
    x : ndarray of shape (n,)
        For a histogram, the n + 1 edges of its bins.
    y : ndarray of shape (n,)
    style : {"line", "dashed", "histogram", "points"}
    role : {"series", "a", "b", "neutral", "outlier"}
        What it stands for, which decides its colour.
    error_bars : ndarray of shape (n, 2), optional
        The low and the high end of a bar through each point.
    """

    label: str
    x: Floats
    y: Floats
    style: Literal["line", "dashed", "histogram", "points"] = "line"
    role: Role = "series"
    error_bars: Floats | None = None

    def __post_init__(self) -> None:
        if self.error_bars is not None:
            _array(self, "error_bars", (len(self.y), 2))
        _array(self, "x", (len(_array(self, "y", (None,))) + (self.style == "histogram"),))


@dataclass(frozen=True)
class Mark:
    """A labelled vertical line in a `Curves` panel.

    Parameters
    ----------
    label : str
    x : float
    role : str
        Decides its colour, as for a `Series`.
    """

    label: str
    x: float
    role: Role = "neutral"


@dataclass(frozen=True, eq=False)
class Curves:
    """A chart of lines and histograms.

    Parameters
    ----------
    title, x_label, y_label : str
    series : tuple of Series
    marks : tuple of Mark
    caption : str
    log : (bool, bool)
        Whether the x axis and the y axis are logarithmic. Their values must then be above 0.

    Examples
    --------
    >>> Curves("Rows", "Row", "Mean", (Series("Test", np.arange(160), sample.crop.mean(axis=1)),))
    """

    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    marks: tuple[Mark, ...] = ()
    caption: str = ""
    log: tuple[bool, bool] = field(default=(False, False), kw_only=True)


@dataclass(frozen=True, eq=False)
class Grid:
    """A small heat map with labelled cells, one of which may be marked as the best.

    Parameters
    ----------
    title : str
    values : ndarray of shape (len(rows), len(columns))
        NaN where there is no value.
    limits : (float, float)
        The worst value, then the best, which is drawn brightest.
    x_label, y_label : str
    columns, rows : tuple of str
        The cells' labels.
    quantity : str
        What the values are.
    best : (int, int), optional
        The row and the column of the cell to frame.
    caption : str
    """

    title: str
    values: Floats
    limits: tuple[float, float]
    x_label: str
    y_label: str
    columns: tuple[str, ...]
    rows: tuple[str, ...]
    quantity: str
    best: tuple[int, int] | None = None
    caption: str = ""

    def __post_init__(self) -> None:
        _array(self, "values", (len(self.rows), len(self.columns)))


@dataclass(frozen=True, eq=False)
class Bars:
    """A labelled bar for each of a few figures: to the right in A's colour if positive, else left in B's.

    Parameters
    ----------
    title : str
    labels : tuple of str
    values : ndarray of shape (len(labels),)
    ends : (str, str)
        What the left side and the right side mean.
    quantity : str
        What the values are.
    caption : str
    """

    title: str
    labels: tuple[str, ...]
    values: Floats
    ends: tuple[str, str]
    quantity: str
    caption: str = ""

    def __post_init__(self) -> None:
        _array(self, "values", (len(self.labels),))


@dataclass(frozen=True)
class Note:
    """Words in place of a panel that cannot be drawn.

    Parameters
    ----------
    title : str
    caption : str
        Why there is nothing to draw, and what would change that.
    """

    title: str
    caption: str


class Run(NamedTuple):
    """A piece of an equation, by the left end of its baseline. Without text, it is a fraction's bar."""

    text: str
    x: float
    y: float
    width: float
    italic: bool = False


FRACTION = re.compile(r"\{([^{}]*)\}/\{([^{}]*)\}")
_VARIABLE = re.compile(r"(?<![A-Za-z])([A-Za-zα-ω])(?![A-Za-z])")
# In ems: the height of a line, its baseline, the height of a fraction's bar, and the bar's overhang.
_LINE, _BASELINE, _AXIS, _OVERHANG = 1.4, 1.05, 0.32, 0.1


def _runs(text: str, x: float, y: float, measure: Callable[[str], float]) -> list[Run]:
    runs = []
    for number, piece in enumerate(_VARIABLE.split(text)):
        if piece:
            runs.append(Run(piece, x, y, measure(piece), italic=number % 2 == 1))
            x += runs[-1].width
    return runs


@dataclass(frozen=True)
class Equation:
    """A few lines of arithmetic, and a sentence on what they mean.

    Parameters
    ----------
    title : str
    lines : tuple of str
        ``{a}/{b}`` is set as a fraction, and a letter by itself in italics. A line that starts with = has it
        under the = of the line above.
    caption : str

    Examples
    --------
    >>> Equation("", ("score = {Σ δ}/{n}", "= {12}/{48} = 0.25"), "The score is the mean δ.")
    """

    title: str
    lines: tuple[str, ...]
    caption: str = ""

    def typeset(self, measure: Callable[[str], float]) -> tuple[list[Run], float, float]:
        """The pieces to draw, and their whole width and height, in ems. `measure` gives a text's width."""
        runs, top, equals = list[Run](), 0.0, 0.0
        for line in self.lines:
            first, *rest = FRACTION.split(line)
            if line.startswith("="):
                x = equals
            else:
                x, equals = 0.0, measure(first.partition("=")[0])
            baseline = top + _BASELINE + (_LINE / 2 if rest else 0)
            runs += _runs(first, x, baseline, measure)
            x += measure(first)
            for above, below, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
                width = max(measure(above), measure(below)) + 2 * _OVERHANG
                runs += _runs(above, x + (width - measure(above)) / 2, baseline - _LINE / 2, measure)
                runs += _runs(below, x + (width - measure(below)) / 2, baseline + _LINE / 2, measure)
                runs += [Run("", x, baseline - _AXIS, width), *_runs(after, x + width, baseline, measure)]
                x += width + measure(after)
            top += 2 * _LINE if rest else _LINE
        return runs, max((run.x + run.width for run in runs), default=0.0), top


Panel: TypeAlias = Picture | Pairs | Curves | Grid | Bars | Note | Equation


def _check_panels(owner: "Row | Explanation") -> None:
    object.__setattr__(owner, "panels", tuple(owner.panels))
    for panel in owner.panels:
        if not isinstance(panel, Panel):
            raise TypeError(
                f"{type(owner).__name__}.panels holds a {type(panel).__name__}, which is no panel"
            )


@dataclass(frozen=True, eq=False)
class Row:
    """Panels side by side.

    Parameters
    ----------
    title : str
        A heading above them; it may be empty.
    panels : tuple of panels
    """

    title: str
    panels: tuple[Panel, ...]

    def __post_init__(self) -> None:
        _check_panels(self)


CROP = "Crop"
"""The title of the stage of the two crops. A method's first stage with this title replaces the usual one."""


@dataclass(frozen=True, eq=False)
class Stage(Row):
    """One step from the crops to the score: what `Method.steps` returns several of.

    Parameters
    ----------
    title : str
    panels : tuple of panels
        A picture or two, and then an `Equation`.
    parameters : tuple of str
        The names of the method's parameters that act here. The window puts their controls under the stage.
    """

    parameters: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why one gallery image got its score: what `Model.explain` returns.

    Parameters
    ----------
    score : float
        The score that the panels show the making of.
    panels : tuple of panels
        The same kinds and titles for every candidate, since they are shown in columns.
    grids : tuple of Grid
        Small maps, shown with the candidate's name.
    hint : object
        Whatever lets `Method.preview` skip the search that this explanation needed.

    Examples
    --------
    >>> Explanation(score, (Picture("Gallery", face.crop), Picture("Test", sample.crop)))
    """

    score: float
    panels: tuple[Panel, ...]
    grids: tuple[Grid, ...] = ()
    hint: object = None

    def __post_init__(self) -> None:
        _check_panels(self)


def pixel_at(spot: Point, shape: tuple[int, ...]) -> tuple[int, int]:
    """The (row, column) under a spot, in an array that covers the crop."""
    return min(int(spot[1] * shape[0]), shape[0] - 1), min(int(spot[0] * shape[1]), shape[1] - 1)


def signed(value: float) -> str:
    """A number for an equation: to two places, with a true minus sign."""
    return f"{value:z.2f}".replace("-", "−")


def finite_range(values: Floats) -> tuple[float, float]:
    """The least and the greatest finite value, kept apart so that they can end a colour key."""
    finite = values[abs(values) < math.inf]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    return (low, high) if low < high else (low - 1, high) if low >= 1 else (low, high + 1)
