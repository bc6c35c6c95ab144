import io
import math
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from outlierviz.figures import style
from outlierviz.figures.export import png_bytes
from outlierviz.figures.layout import panels_figure
from outlierviz.methods.panels import Curves, Grid, Mark, Note, Pairs, Picture, Row, Series

GALLERY, TEST = np.random.default_rng(0).normal(size=(2, 20, 15))
OUTLIERS = abs(GALLERY - TEST) / math.sqrt(2) > 0.8
PAIRS = Pairs("Pairs", GALLERY, TEST, OUTLIERS, (-4, 4), 0.8)
STEPS = np.arange(5.0)


def every_kind(name):
    lines = Series(name, STEPS, STEPS), Series("Bins", STEPS, STEPS[1:], "histogram")
    return (
        Picture(name, TEST, outliers=OUTLIERS, arrows=np.array([[3.0, 4, 1, 0]]), caption=name),
        PAIRS,
        Curves("Curves", "Across", "Up", lines, (Mark("θ", 2), Mark("Nowhere", math.inf))),
        Grid("Grid", np.array([[1.0, np.nan]]), (0, 1), "X", "Y", (name, "b"), ("r",), "Amount", (0, 0)),
        Note("Note", name),
    )


def svg_texts(figure):
    figure.savefig(file := io.BytesIO(), format="svg")
    return [each.text for each in ElementTree.fromstring(file.getvalue()).iterfind(".//{*}text")]


@pytest.mark.parametrize("name", ["$a_$", "<b>x</b>", "Zoë 王", "_hidden", "=1+1", "\U00013000"])
def test_names_stay_text(name, caplog):
    figure = panels_figure([Row(name, every_kind(name))], name)
    # The title, the row, the picture's title and caption, the legend, the column and the note.
    assert svg_texts(figure).count(name) == 7
    figure.savefig(file := io.BytesIO(), format="pdf")
    assert b"/CIDFontType2" in file.getvalue() and b"/Type3" not in file.getvalue()
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_undecodable_file_names_give_valid_svg():
    assert "a  b" in svg_texts(panels_figure([], "a\udce9\x01b"))


def test_the_users_settings_are_neither_used_nor_changed():
    with mpl.rc_context({"svg.fonttype": "path", "text.usetex": True, "figure.facecolor": "black"}):
        before = dict(dict.items(mpl.rcParams))
        with ThreadPoolExecutor(2) as pool:
            figures = list(pool.map(lambda name: panels_figure([Row("", (PAIRS,))], name), "ab"))
            texts = list(pool.map(svg_texts, figures))
        assert "a" in texts[0] and "b" in texts[1]
        assert Image.open(io.BytesIO(figures[0]._repr_png_())).getpixel((0, 0)) == (255, 255, 255, 255)
        assert dict(dict.items(mpl.rcParams)) == before


def test_the_scatter_has_every_pixel_and_the_band():
    axes = panels_figure([Row("", (PAIRS,))]).axes[0]
    red, kept = axes.collections[:2]
    np.testing.assert_array_equal(red.get_offsets(), np.c_[GALLERY[OUTLIERS], TEST[OUTLIERS]])
    assert len(kept.get_offsets()) == (~OUTLIERS).sum()
    assert red.get_rasterized() and kept.get_rasterized()
    offsets = [np.mean(line.get_ydata() - line.get_xdata()) for line in axes.lines]
    assert offsets == pytest.approx([0, 0.8 * math.sqrt(2), -0.8 * math.sqrt(2)])
    assert axes.bbox.width == pytest.approx(axes.bbox.height)


@pytest.mark.parametrize("theta", [None, math.inf])
def test_no_band_without_a_threshold(theta):
    flat = np.zeros((4, 4))
    axes = panels_figure([Row("", (Pairs("", flat, flat, flat > 0, (0, 1), theta),))]).axes[0]
    assert len(axes.lines) == 1


def test_exactly_the_outliers_are_red_and_pixels_are_square():
    figure = panels_figure([Row("", (Picture("Face", TEST, outliers=OUTLIERS),))], opacity=1)
    image = np.asarray(Image.open(io.BytesIO(png_bytes(figure, dpi=figure.dpi))))[..., :3]
    axes = figure.axes[0]
    x, y = axes.transData.transform(np.indices(TEST.shape)[::-1].reshape(2, -1).T).T
    drawn = image[(len(image) - y).astype(int), x.astype(int)].reshape(*TEST.shape, 3)
    np.testing.assert_array_equal((drawn == style.outlier_reds(*TEST.shape)).all(axis=2), OUTLIERS)
    assert axes.bbox.width / axes.bbox.height == pytest.approx(15 / 20)


def test_neighbours_on_one_scale_share_a_key():
    errors = [Picture("", TEST, (-3, 3), "diverging", "error")] * 10
    figure = panels_figure([Row("", (Picture("", TEST), *errors))])
    assert [axes.get_ylabel() for axes in figure.axes] == [""] * 11 + ["error"]


@pytest.mark.parametrize("name", ["s7", "Maria de los Ángeles Fernández-Castellanos y Wolkenstein"])
def test_nothing_is_clipped_or_overlaps(name):
    figure = panels_figure(
        [Row(name, every_kind(name)), Row("", every_kind(name)[2:4])], name * 4, footer=name * 9
    )
    (canvas := FigureCanvasAgg(figure)).draw()
    boxes = [each.get_tightbbox(canvas.get_renderer()) for each in figure.axes if each.axison]
    texts = [each.get_window_extent() for each in figure.texts]
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes + texts)
    assert not any(a.padded(-1).overlaps(b) for group in (boxes, texts) for a, b in combinations(group, 2))
