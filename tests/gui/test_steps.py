"""The first screen, Details, and the steps from the photo to the ranking."""

import re

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QSlider, QWidget

from outlierviz.gui.app import opening
from outlierviz.gui.panels.picture import picture_pixels
from outlierviz.methods.panels import Picture
from tests.gui.driver import is_red, pixels
from tests.gui.student import lesson_bar


def controls(ui):
    kinds = QAbstractButton, QAbstractSpinBox, QComboBox, QSlider
    return [each for each in ui.window.findChildren(QWidget) if isinstance(each, kinds) and each.isVisible()]


def stage(ui, title):
    """Its views, the equation last."""
    grid = ui.compare.view_grid
    return next(views for row, views in zip(grid.rows, grid.views, strict=True) if title in row.title)


def test_the_first_screen_is_calm_and_details_are_remembered(drive):
    ui = drive(opening.demo, details=None)
    assert len(controls(ui)) <= 25 and ui.window.banner.isHidden()
    assert [name for name in ("window", "threshold", "shifts", "pixels") if ui.control(name).isVisible()] == [
        "window",
        "threshold",
        "shifts",
    ]
    assert not ui.compare.look_alikes.isVisible() and is_red(pixels(ui.compare.rows[0])).any()
    assert ui.click(ui.compare.details).compare.look_alikes.isVisible()
    assert ui.key("F5").control("pixels").isVisible() is False and not ui.window.status.message.isVisible()
    assert ui.key("F5").control("pixels").isVisible()
    assert drive(details=None).control("shifts").editors[1].isVisible()


def test_the_ways_in_and_the_brush_need_no_details(drive):
    ui = drive(opening.demo, details=False)
    assert ui.key("B", ui.compare).compare.tools.fill.isVisible()
    assert not ui.key("S", ui.compare).compare.tools.isVisible()
    assert ui.click(ui.window.status.tour) and lesson_bar(ui).title.text() == "Who is this?"
    ui.key("Ctrl+L").menu("Open Colour Demo (Turned Heads)")
    assert ui.window.banner.isHidden()


def test_each_slider_stands_at_its_stage_and_what_is_downstream_follows(drive):
    ui = drive(details=False)
    ui.click(ui.compare.views.buttons["steps"])
    for name, title in (("shifts", "Crop"), ("window", "Normalise"), ("threshold", "Outliers")):
        lefts = (each.mapTo(ui.window, QPoint()).x() for each in (ui.control(name), stage(ui, title)[0]))
        assert len(set(lefts)) == 1
    watched = [stage(ui, title)[0] for title in ("Difference", "Outliers", "Mean")]
    ui.type(ui.control("shifts").editors[0].box, "1")
    before = [pixels(view) for view in watched]
    ui.slide(ui.control("threshold").editor.slider, 20, release=False)
    assert [(pixels(view) != was).any() for view, was in zip(watched, before, strict=True)] == [
        False,
        True,
        True,
    ]
    assert stage(ui, "Mean")[-1].panel.lines[-1] == f"= {ui.comparison.rows[0].score:.4f}"
    ui.mouse("release", ui.control("threshold").editor.slider, QPoint())
    ui.click(ui.compare.views.buttons[""])
    assert ui.window.parameters.isAncestorOf(ui.control("threshold")) and ui.control("threshold").isVisible()


def test_the_pixel_under_the_mouse_is_worked_out_for_either_row_and_the_steps_are_saved(ui, tmp_path):
    face = stage(ui.click(ui.compare.views.buttons["steps"]), "Crop")[0]
    equation = stage(ui, "Difference")[-1]
    before = pixels(equation)
    ui.hover(face, face.position_of((0.3, 0.8))).click(ui.compare.viewed_row.buttons["1"])
    x, y = map(int, re.search(r"\((\d+), (\d+)\)", stage(ui, "Crop")[-1].panel.caption).groups())
    assert abs(x - 36) <= 1 and abs(y - 128) <= 1 and (pixels(equation) != before).any()
    assert equation.panel.lines[-1] == f"= {ui.comparison.panels[1][2].delta[y, x]:.2f}"
    ui.window.opener.save(path := tmp_path / "steps.json")
    ui.settle().menu("Open Demo").window.opener.open_path(path)
    assert ui.settle().compare.view_grid.has_stages and ui.compare.side.stage.isVisible()


def test_a_methods_own_view_has_its_own_legend(ui):
    legend = ui.click(ui.compare.views.buttons["pem"]).compare.readouts[0].text()
    assert "highest wins" in legend and "Red" not in legend


def test_a_selection_leaves_a_heat_maps_colours_and_dims_the_rest():
    panel = Picture("", np.ones((2, 2)), colours="sequential")
    chosen = np.eye(2, dtype=bool)
    drawn, usual = picture_pixels(panel, 0.7, chosen), picture_pixels(panel, 0.7, None)
    assert (drawn[chosen] == usual[chosen]).all() and (drawn[~chosen] < 0.5 * usual[~chosen]).all()
