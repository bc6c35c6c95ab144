"""Figures for a column, two columns or a slide."""

from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import outlierviz as ov
from outlierviz.explain.compare import explained
from outlierviz.figures.comparison import comparison_figure
from outlierviz.figures.layout import panels_figure
from outlierviz.figures.sizes import FigureFormat
from outlierviz.methods.panels import Curves, Grid, Row, Series
from outlierviz.reports.base import chosen_names
from outlierviz.reports.charts import legend_names, with_legend_names

LONG = "A run with a very long name that nobody would want to see cut off at the edge of the page"
X = np.arange(5.0)
CURVES = Curves(
    "ROC", "x", "y", (Series("a", X, X), Series("a, EER 3%", X, X), Series(LONG, X, X)), caption="Why."
)
GRID = Grid("Conditions", np.eye(2), (0, 1), "Method", "Condition", ("a", "ab"), ("scarf", LONG), "Accuracy")
ROWS = [Row("", (CURVES, CURVES, GRID))]


@pytest.fixture(scope="module")
def comparison():
    return explained(ov.match(ov.load(), "s7/8.png"))


def texts(figure):
    """Every text but the ticks' labels, some of which matplotlib keeps and does not draw."""
    FigureCanvasAgg(figure).draw()
    ticks = {id(t) for axes in figure.axes for t in (*axes.get_xticklabels(), *axes.get_yticklabels())}
    return [t for t in figure.findobj(Text) if t.get_text() and t.get_visible() and id(t) not in ticks]


@pytest.mark.parametrize("captions", [True, False])
@pytest.mark.parametrize(
    ("size", "shown_width", "points"), [("column", 3.4, 6.5), ("double", 7, 6.5), ("slide", 13.33, 10)]
)
def test_a_figure_has_its_size_and_legible_text_within_it(comparison, size, shown_width, points, captions):
    form = FigureFormat(size, captions)
    for figure in (panels_figure(ROWS, "Heading", form=form), comparison_figure(comparison, form=form)):
        width, height = figure.get_size_inches()
        assert width / height == pytest.approx(16 / 9) if size == "slide" else width == shown_width
        for text in texts(figure):
            assert text.get_size() * (shown_width / width) >= points
            assert all(figure.bbox.contains(*corner) for corner in text.get_window_extent().corners()), text
        boxes = [each.get_window_extent().padded(-1) for each in figure.texts]
        assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_captions_can_be_left_out():
    full, bare = (
        {
            each.get_text()
            for each in texts(panels_figure(ROWS, "Heading", form=FigureFormat(captions=captions)))
        }
        for captions in (True, False)
    )
    assert full - bare == {"Heading", "Why."}


def test_runs_take_the_users_names():
    assert legend_names(ROWS) == ["a", LONG]
    curves, _, grid = with_legend_names(ROWS, {"a": "$Ours_1$", LONG: "a"})[0].panels
    assert [each.label for each in curves.series] == ["$Ours_1$", "$Ours_1$, EER 3%", "a"]
    assert grid.columns == ("$Ours_1$", "ab")
    with pytest.raises(ov.UserError, match="1 name was given for a; b"):
        chosen_names(["a", "b"], ["Ours"])
