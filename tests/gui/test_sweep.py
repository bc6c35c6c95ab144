"""The Sweep tab, and the accuracy curve under the slider."""

import math
import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint

from outlierviz.evaluation.run import evaluate
from outlierviz.evaluation.sweep import run
from outlierviz.evaluation.sweep.axes import axes_for_each, variable
from outlierviz.evaluation.sweep.result import holdout
from outlierviz.figures import style
from outlierviz.gui.tabs.sweep.sidebar import AxisEditor
from outlierviz.gui.widgets import dialogs, theme
from outlierviz.matching.settings import Settings
from outlierviz.methods.registry import METHODS
from outlierviz.reports.text import accuracy_text
from tests.gui.driver import pixels
from tests.gui.test_batch import (
    assert_scores_are,
    click_cell,
    copied,
    opening,
    ran,
    shown,
    spoilt_faces,
    tick,
)


@pytest.fixture
def ui(drive, tmp_path):
    return drive(opening(spoilt_faces(tmp_path / "faces"), degrade="black:0.2")).menu("Sweep")


def vary(ui, number, title, values):
    axis = ui.window.page().side.axes[number]
    ui.choose(axis.parameter, title)
    if axis.listed.isVisible():
        axis.listed.click()
    axis.values.selectAll()
    axis.values.insert(values)


def accented(widget):
    return (abs(pixels(widget)[..., :3] - style.rgb(theme.colours().accent)).max(axis=2) < 30).sum()


def test_the_whole_set_follows_a_drag_of_theta(ui):
    tab, curve, slider = ui.window.page(), ui.window.parameters.curve, ui.control("threshold").editor.slider
    assert not curve.isVisible()
    ui.click(tab.side.run_button.go)
    seen = set()
    for steps, theta in ((5, 0.25), (30, 1.5), (201, math.inf)):
        ui.slide(slider, steps, release=False)
        run = evaluate(ui.workspace.dataset, ui.workspace.settings.changed({"threshold": theta}))
        assert tab.headline.text() == accuracy_text(run.tally)
        assert set(shown(tab.failures)) == {each.entry.name for each in run.failures}
        assert curve.profile.now == (theta, run.accuracy)
        seen.add(run.correct)
        ui.mouse("release", slider, ui.handle(slider))
    assert len(seen) > 1

    ui.type(ui.control("threshold").editor.box, "1.3")
    assert tab.accounting.text().startswith("Nearest point, at threshold 1.25.")
    caption, line = tab.accounting, tab.accounting.fontMetrics().height()
    for times in (12, 1):
        caption.setText("Some words that wrap. " * 2 * times)
        ui.settle()
        assert caption.height() == caption.heightForWidth(caption.width())
        assert (caption.height() > 2 * line) == (times > 1)
    click_cell(ui, tab.failures, 0)
    assert ui.store.state.tab == "Compare" and ui.workspace.settings.method.threshold == 1.25
    assert_scores_are(ui, evaluate(ui.workspace.dataset, ui.workspace.settings))
    assert curve.isVisible() and accented(curve) > 40
    editor = ui.control("threshold").editor
    assert editor.x_mapping()(1.25) == pytest.approx(slider.x() + ui.handle(slider).x(), abs=2)

    ui.type(ui.control("degrade").editor.box, "0.3")
    assert accented(curve) == 0 and "Degrade" in curve.profile.words
    ui.key("Ctrl+Z", ui.window)
    assert accented(curve) > 40
    ui.store.edit(ui.workspace.placed(((15.0, 20.0), (40.0, 20.0))))
    assert accented(curve) == 0 and "the eyes" in curve.profile.words
    assert not ui.menu("Open Demo").window.parameters.curve.isVisible()


def test_a_click_on_a_curve_sets_the_sliders(ui, tmp_path, monkeypatch):
    tab = ui.window.page()
    vary(ui, 0, "Amount of black", "0:9:1")
    assert not tab.side.run_button.go.isEnabled() and "from 0 to 1" in tab.side.size_note.text()
    vary(ui, 0, "Amount of black", "0:0.8:0.4")
    ui.click(tab.side.holdout, QPoint(8, tab.side.holdout.height() // 2))
    ui.click(tab.side.run_button.go)
    assert accuracy_text(holdout(tab.sweep).reported) in tab.held.text()
    assert tab.accounting.text().startswith("Best, at") and not ui.window.parameters.curve.isVisible()
    view = tab.chart.views[0][0]
    x, y = view.items[0].getData()
    assert x.tolist() == [0, 0.4, 0.8]
    ui.click(view.plot.viewport(), view.position_of(x[1], y[1]))
    assert ui.control("degrade").editor.box.value() == 0.4
    assert copied(ui)[-3:] == ["--vary", "amount=0:0.8:0.4", "--holdout"]
    monkeypatch.setattr(dialogs, "ask_folder", lambda *_: tmp_path / "out")
    ui.click(tab.save)
    assert {each.name for each in (tmp_path / "out").iterdir()} == {
        "points.csv",
        *(f"sweep.{kind}" for kind in ("json", "svg", "csv", "md", "tex")),
    }
    assert 100 * ran(ui).run_history.shown.run.accuracy == y[1]


def test_several_methods_get_curves_with_error_bars(ui):
    tab = ui.window.page()
    tick(ui, tab.side, METHODS["pca"].title)
    vary(ui, 0, "Amount of black", "0.2,0.6,0.8")
    ui.type(tab.side.repeats, "3")
    assert tab.side.size_note.text() == "6 settings to try, in 18 batches"
    ui.click(tab.side.run_button.go)
    view = tab.chart.views[0][0]
    assert [each.label for each in view.panel.series] == ["outlier", "pca"]
    assert tab.headline.text().startswith("outlier: ") and "over 3 repeats" in tab.headline.text()
    words = copied(ui)
    assert words[-2:] == ["--repeats", "3"] and "outlier,pca" in words

    series = view.panel.series[1]
    assert series.y[1] != view.panel.series[0].y[1]
    end = view.position_of(0.6, series.error_bars[1, 0]).toPoint()
    around = pixels(view.plot.viewport())[end.y() - 2 : end.y() + 3, end.x() - 2 : end.x() + 3, :3]
    assert abs(around.astype(int) - style.rgb(style.B)).max(axis=2).min() < 60
    ui.click(view.plot.viewport(), view.position_of(0.6, series.y[1]))
    assert (ui.workspace.settings.method.name, ui.workspace.settings.degrade.amount) == ("pca", 0.6)
    run = evaluate(ui.workspace.dataset, ui.workspace.settings)
    assert set(shown(tab.failures)) == {each.entry.name for each in run.failures}
    assert tab.count.text().endswith("at seed 0") and not tab.notes.isVisible()


def test_a_heat_map_fills_as_it_goes_and_resumes(ui, monkeypatch):
    tab, gate, passes, winners = ui.window.page(), threading.Event(), [], run._winners

    def held_up(prepared, values):
        passes.append(prepared.settings.method.window)
        assert len(passes) == 1 or gate.wait(60)
        return winners(prepared, values)

    monkeypatch.setattr(run, "_winners", held_up)
    vary(ui, 0, "Threshold θ", "1,2,inf")
    vary(ui, 1, "Window", "5,9")
    run_button = tab.side.run_button
    run_button.go.click()
    ui.until(lambda: tab.sweep and len(passes) == 2)
    grid = tab.chart.views[0][0]
    assert tab.chart.provisional and np.isfinite(grid.panel.values).tolist() == [[True] * 3, [False] * 3]
    run_button.cancel.click()
    gate.set()
    ui.settle()
    assert run_button.go.text() == "Resume" and "Stopped after 3 of 6" in tab.notes.text()
    ui.click(run_button.go)
    assert passes == [(5, 5), (9, 9), (9, 9)] and run_button.go.text() == "Sweep"

    ui.click(grid, grid.cell(1, 2).center())
    method = ui.workspace.settings.method
    assert (method.threshold, method.window) == (math.inf, (9, 9))
    assert grid.panel.values[1, 2] == 100 * evaluate(ui.workspace.dataset, ui.workspace.settings).accuracy
    assert tab.chart.ring.isVisible() and tab.chart.ring.cell == (1, 2)
    assert [100 * y for _, y in ui.window.parameters.curve.profile.points] == grid.panel.values[1].tolist()


@pytest.mark.parametrize("name", METHODS)
def test_every_suggestion_is_a_sweep(qapp, name):
    settings = Settings(METHODS[name]()).changed({"degrade": "offset"})
    for each in variable(settings).values():
        editor = AxisEditor("Vary", "first")
        editor.suggest(each, (160, 120), cheap=each.name == settings.method.one_pass)
        [[axis]] = axes_for_each([settings], {each.name: editor.text()})
        least = 1 if each.name == "output_name" else 2  # Only a network's file knows its outputs.
        assert least <= len(axis.values) <= 41


def test_a_number_takes_from_to_and_step_or_a_list(ui):
    side = ui.window.page().side
    axis = side.axes[0]
    assert not axis.values.isVisible()
    for name, text in (("to", "2"), ("step", "0.5"), ("from", "3")):
        ui.type(axis.bounds[name], text)
    assert "must not be greater" in side.size_note.text() and not side.run_button.go.isEnabled()
    ui.type(axis.bounds["from"], "1")
    assert side.plan().vary == {"threshold": "1:2:0.5,inf"} and side.size_note.text().startswith("4 settings")
    axis.listed.click()
    assert axis.values.isVisible() and side.plan().vary == {"threshold": "1,1.5,2,inf"}
