"""What a lecturer needs: panels that enlarge and hide, sizes for the back row, and a visible red."""

import numpy as np
import pytest
from PySide6.QtGui import QContextMenuEvent, QScreen
from PySide6.QtWidgets import QMenu

from outlierviz.figures import style
from outlierviz.figures.panels import coloured
from outlierviz.gui.panels.picture import picture_pixels
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.drawing import haloed
from outlierviz.methods.panels import Picture
from tests.gui.driver import is_red, pixels


def double_click(ui, view):
    widget = view.plot.viewport() if hasattr(view, "plot") else view
    for kind in ("press", "release", "double", "release"):
        ui.mouse(kind, widget, widget.rect().center())
    return ui.settle().window.body.enlargement


def from_its_menu(ui, view, text):
    at = view.mapTo(ui.window, view.rect().center())
    ui.app.sendEvent(
        ui.window, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, ui.window.mapToGlobal(at))
    )
    [menu] = [each for each in ui.window.findChildren(QMenu) if each.isVisible()]
    next(each for each in menu.actions() if each.text() == text).trigger()
    menu.close()
    ui.window.activateWindow()
    ui.settle()


def test_a_double_click_enlarges_any_panel_which_stays_live(ui):
    views = ui.compare.rows[1].panel_grid.views[0]
    for view in (*views, ui.compare.evidence.map.views[0][0], ui.compare.evidence.bars.views[0][0]):
        [large] = double_click(ui, view).grid.all_views
        assert large.panel is view.panel and large.height() > 1.3 * view.height()
        assert double_click(ui, large) is None
    [large] = double_click(ui, views[1]).grid.all_views
    before = is_red(pixels(large)).mean()
    ui.type(ui.control("threshold").editor.box, "0.5")
    assert is_red(pixels(large)).mean() > 2 * before
    assert ui.hover(large, large.position_of((0.5, 0.5))).store.state.spot
    assert ui.key("Esc", ui.compare).window.body.enlargement is None


def test_a_hidden_panel_leaves_its_room_to_the_others(ui):
    a, b = (row.panel_grid.views[0] for row in ui.compare.rows)
    from_its_menu(ui, ui.compare.evidence.map.views[0][0], "Hide this panel")
    height = a[0].height()
    for view in a[2:]:
        from_its_menu(ui, view, "Hide this panel")
    assert [view.isVisible() for view in b] == [True, True, False, False] and a[0].height() > 1.3 * height
    ui.key("PgDown")
    assert not a[3].isVisible() and not ui.compare.evidence.isVisible()
    ui.menu("Show All Panels")
    assert all(view.isVisible() for view in (*a, *b, ui.compare.evidence))


def test_lecture_mode_grows_type_and_markers_keeps_the_rankings_faces_and_ends_with_esc(ui):
    def marker():
        drawn = pixels(ui.compare.side.photo)
        return (drawn[..., 2] - drawn[..., 0] > 90).sum()

    line, usual = theme.em(), marker()
    ui.key("F5")
    assert ui.window.isFullScreen() and theme.em() > 1.25 * line and marker() > 1.5 * usual
    ui.window.setFixedSize(1100, 680)
    strip = ui.settle().compare.ranking
    card = strip.cards()[1]
    face = pixels(strip.viewport())[6 : card.bottom() - 6, card.left() + 6 : card.left() + 6 + line, 0]
    assert strip.lines == 2 and len(np.unique(face)) > 80
    assert " ".join(each.text().strip() for each in ui.compare.readouts) == ui.comparison.legend
    ui.key("Esc", ui.compare)
    assert not ui.window.isFullScreen() and theme.em() == line


# The luma of a grey print, and the lightness that is left to someone without red cones.
@pytest.mark.parametrize("weights", [(0.299, 0.587, 0.114), (0.11, 0.83, 0.06)])
def test_outliers_show_on_any_grey_without_their_colour(weights):
    ramp = np.tile(np.linspace(0, 1, 160)[:, None], (1, 120))
    panel = Picture("", ramp, outliers=np.ones(ramp.shape, bool))
    for drawn in (picture_pixels(panel, style.OPACITY, None), coloured(panel)):
        assert is_red(drawn.astype(int)).all()
        assert np.ptp(drawn @ weights, axis=1).min() > 60


def test_the_threshold_is_given_both_ways_and_two_test_values_are_explained(ui):
    face, plot = ui.compare.rows[0].panel_grid.views[0][1:3]
    assert plot.panel.caption == f"θ = 2σ = {plot.panel.theta:.3f}"
    ui.hover(face, face.position_of((0.3, 0.4)))
    assert "each row shifts it" in ui.compare.readouts[1].text()
    ui.type(ui.control("shifts").editors[0].box, "1").hover(face, face.position_of((0.3, 0.41)))
    assert "shifts" not in ui.compare.readouts[1].text()


def test_the_photo_enlarges_with_its_eyes_still_draggable_and_places_none(ui):
    photo, eyes = ui.compare.side.photo, ui.workspace.test.eyes
    width = photo.width()
    assert double_click(ui, photo).content is photo and photo.width() > 2 * width
    assert ui.workspace.test.eyes == eyes and photo.first_click is None
    ui.drag(photo, [photo.position_of(eyes[0]), photo.position_of(np.add(eyes[0], 5))])
    assert ui.workspace.test.eyes[0] == pytest.approx(np.add(eyes[0], 5), abs=1)
    assert double_click(ui, photo) is None and photo.isVisible() and photo.width() == width


def test_the_ranking_enlarges_to_its_best_faces_and_follows(ui):
    def people():
        return [view.panel.title.split()[1] for view in large.grid.all_views]

    large = double_click(ui, ui.compare.ranking.viewport())
    assert large.grid.all_views[0].height() > 2 * ui.compare.ranking.cards()[0].height()
    before = people()
    ui.key("PgDown")
    assert before != people() == [each.person for each in ui.comparison.ranking[:6]]


def test_the_photo_and_the_ranking_can_be_hidden(ui):
    panels = ui.compare.side.photo, ui.compare.ranking
    for panel in panels:
        from_its_menu(ui, panel, "Hide this panel")
    assert not any(each.isVisible() for each in panels)
    ui.menu("Show All Panels")
    assert all(each.isVisible() for each in panels)


def test_lines_are_twice_as_many_pixels_thick_at_200_percent(ui, monkeypatch):
    usual = [pen.widthF() for pen in haloed()]
    monkeypatch.setattr(QScreen, "devicePixelRatio", lambda screen: 2.0)
    assert [pen.widthF() for pen in haloed()] == [2 * width for width in usual]


def test_a_lesson_of_one_step_opens_after_a_late_step_of_another(ui, tmp_path):
    head = 'format = "outlierviz lesson"\nversion = 2\ntitle = "Mine"\n'
    (short := tmp_path / "short.toml").write_text(head + '[[step]]\ntitle = "One"\ntext = "Look."\n')
    ui.menu("3. Outliers under a scarf")
    for keys in ("F5", *["PgDown"] * 4, "Ctrl+L", "F5"):
        ui.key(keys)
    ui.window.opener.open_anything(short)
    assert ui.settle().window.menus.lesson_bar.count.text() == "Mine, 1 of 1"
