"""Painting, and linked selection."""

import numpy as np
import pytest
from PIL import Image

from outlierviz.core import cache
from outlierviz.evaluation.run import evaluate
from outlierviz.gui.tabs.compare.photo import photo_point
from tests.gui.driver import pixels


@pytest.fixture
def clean(ui):
    return ui.click(ui.control("degrade").reset)


def face(ui, row=0):
    return ui.compare.rows[row].panel_grid.views[0][1]


def scatter(ui, row=0):
    return ui.compare.rows[row].panel_grid.views[0][2]


def stroke(ui, tool, *spots, release=True):
    ui.click(ui.compare.tools.tools.buttons[tool])
    return ui.drag(
        face(ui), [face(ui).position_of(spot) for spot in spots], release=release
    ).comparison.sample.crop


def test_everything_follows_a_brush_stroke_which_is_one_step_to_undo(clean):
    ui, before = clean, clean.comparison
    source, similarity = ui.workspace.test.path.read_bytes(), before.rows[0].others[0].panels[0].values
    ui.key("B").choose(ui.compare.tools.fill, "black")
    crop = stroke(ui, "brush", (0.2, 0.75), (0.5, 0.75), (0.8, 0.75), release=False)
    assert crop[116:124, 26:94].max() == 0 and np.array_equal(crop[:105], before.sample.crop[:105])
    during = ui.comparison
    assert during.rows[0].candidate.score > before.rows[0].candidate.score
    assert scatter(ui).panel.outliers[110:130].mean() > 1.3 * before.panels[0][2].outliers[110:130].mean()
    assert not np.array_equal(during.rows[0].others[0].panels[0].values, similarity)
    ui.mouse("release", face(ui), face(ui).position_of((0.8, 0.75)))
    assert ui.key("Ctrl+Z").comparison.ranking == before.ranking
    assert ui.workspace.test.path.read_bytes() == source


def test_a_rectangle_of_each_fill_and_the_eraser(clean):
    ui, plain, looks = clean, clean.comparison.sample.crop, {}
    ui.click(ui.compare.tools.tools.buttons["rectangle"])
    for fill in ("noise", "texture", "black", "white"):
        ui.choose(ui.compare.tools.fill, fill)
        crop = stroke(ui, "rectangle", (0.25, 0.5), (0.9, 0.6), (0.75, 0.9))
        looks[fill] = crop[84:140, 34:86]
        assert np.array_equal(crop[:76], plain[:76]) and np.array_equal(crop[:, 95:], plain[:, 95:])
    assert (looks["black"].max(), looks["white"].min()) == (0, 1)
    assert abs(np.diff(looks["noise"])).mean() > 2 * abs(np.diff(looks["texture"])).mean() > 0
    crop = stroke(ui, "eraser", (0.5, 0.7), (0.5, 0.72))
    assert np.array_equal(crop[110:116, 57:63], plain[110:116, 57:63]) and crop[90, 40] == 1
    assert np.array_equal(ui.click(ui.compare.tools.clear).comparison.sample.crop, plain)


def test_paint_lands_under_the_mouse_on_the_photo_and_stays_when_an_eye_moves(clean):
    ui, photo = clean, clean.compare.side.photo
    ui.key("B").choose(ui.compare.tools.fill, "black")
    ui.drag(photo, [photo.position_of((45, 80)), photo.position_of((46, 80))])
    painted = ui.session.scene.photo.pixels
    assert painted[80, 45] == 0 and np.argwhere(painted == 0).mean(axis=0) == pytest.approx(
        (80, 45.5), abs=0.6
    )
    ui.key("S")
    ui.drag(photo, [photo.position_of(ui.workspace.test.eyes[0]), photo.position_of((22, 48))])
    assert ui.workspace.test.eyes[0] == (22, 48) and np.array_equal(ui.session.scene.photo.pixels, painted)


def test_the_scarf_is_dragged_and_resized(ui):
    before = ui.comparison.sample.crop
    crop = stroke(ui, "move", (0.5, 0.85), (0.5, 0.6), (0.5, 0.35))
    (scarf,) = ui.workspace.settings.paint.marks
    assert ui.workspace.settings.degrade is None and scarf.kind == "scarf"
    assert np.corrcoef(crop[30:70, 20:100].ravel(), before[110:150, 20:100].ravel())[0, 1] > 0.85
    photo, template, eyes = ui.compare.side.photo, ui.workspace.template, ui.workspace.test.eyes
    corner, centre = np.array(photo.outlines[0][2]), np.array(photo_point(scarf.centre, template, eyes))
    ui.drag(photo, [photo.position_of(corner), photo.position_of((corner + centre) / 2)])
    assert ui.workspace.settings.paint.marks[0].scale == pytest.approx(0.5, abs=0.01)


def test_a_picture_is_laid_on_and_the_painting_masks_a_whole_batch(clean, tmp_path):
    ui = clean
    Image.new("RGB", (900, 600), "white").save(tmp_path / "card.jpg")
    ui.compare.tools.add_picture(tmp_path / "card.jpg")
    assert ui.settle().comparison.sample.crop[85:110, 30:90].min() == 1
    ui.session.change({"shifts": 0})
    shown = ui.settle().comparison
    cache.clear_cache()
    run = evaluate(ui.workspace.dataset, ui.workspace.settings)
    assert run.scores[run.split.probes.index(ui.workspace.test)].min() == shown.ranking[0].score
    assert run.case("s20/8.png").sample().crop[85:110, 30:90].min() > 0.999


def test_a_lasso_in_the_plot_lights_those_pixels_in_the_faces(ui):
    plot, before = scatter(ui), pixels(face(ui, 1).image)
    ui.drag(
        plot.plot.viewport(),
        [plot.position_of(*point) for point in ((0.5, -3), (3, -3), (3, 0.2), (0.5, 0.2))],
    )
    x, y, chosen = plot.panel.gallery, plot.panel.test, ui.store.state.selection.mask
    clear = (abs(x - 0.5) > 0.005) & (abs(x - 3) > 0.005) & (abs(y + 3) > 0.005) & (abs(y - 0.2) > 0.005)
    assert (
        np.array_equal(chosen[clear], ((x > 0.5) & (x < 3) & (y > -3) & (y < 0.2))[clear])
        and chosen.sum() > 500
    )
    after, lit = pixels(face(ui, 1).image), (before[..., 0] > 20) & ~face(ui, 1).panel.unseen
    assert np.array_equal((after[..., 0] >= before[..., 0])[lit], chosen[lit])
    ui.key("Esc", ui.compare)
    assert np.array_equal(pixels(face(ui, 1).image), before)


def test_a_region_on_a_face_lights_its_points_in_both_plots_and_is_summed_up(ui):
    corners = [(0.25, 0.7), (0.75, 0.7), (0.75, 0.9), (0.25, 0.9)]
    ui.drag(face(ui), [face(ui).position_of(spot) for spot in corners])
    chosen = ui.store.state.selection.mask
    assert chosen[113:144, 31:90].all() and chosen.sum() == chosen[112:145, 30:91].sum()
    for row in (0, 1):
        pairs, image, (low, _, extent) = (
            scatter(ui, row).panel,
            pixels(scatter(ui, row).image),
            scatter(ui, row).area,
        )
        bins = tuple(
            ((each[chosen] - low) / extent * len(image) - 1e-4).astype(int)
            for each in (pairs.test, pairs.gallery)
        )
        assert (image[..., 3] == 255).sum() == len(set(zip(*bins, strict=True))) and (
            image[bins][:, 3] == 255
        ).all()
        text = ui.compare.readouts[row].text()
        assert (
            f"{pairs.outliers[chosen].mean():.1%} outliers" in text
            and f"mean δ {pairs.delta[chosen].mean():.3f}" in text
        )
    ui.click(face(ui))
    assert ui.store.state.selection is None
