"""A face network and a blend in the window."""

import numpy as np
import pytest
from PySide6.QtTest import QTest

import outlierviz as ov
from outlierviz.gui.widgets import dialogs
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from tests.gui.driver import pixels
from tests.methods.tiny_network import hub, tiny_network
from tests.small import small


@pytest.fixture
def opened(drive, tmp_path):
    data = small(tmp_path, people=14, images=3)

    def open_with(name, values=None):
        values = {"levels": "0..255", "channels": "rgb", **(values or {})}
        settings = Settings(ov.method(name), "first:1").changed(values)
        return drive(lambda: Workspace.of(data, settings, values).showing("s2/2.png"))

    return open_with


def pick(ui, button, text):
    button.menu().aboutToShow.emit()
    next(each for each in button.menu().actions() if each.text() == text).trigger()
    return ui.settle()


def is_tinted(view):
    return np.ptp(pixels(view)[..., :3], axis=2).max() > 60


def test_the_network_asks_for_a_file_and_a_bad_one_loses_nothing(opened, tmp_path, monkeypatch):
    ui = opened("pca")
    ui.choose(ui.window.parameters.method, "Face network")
    assert "Choose a network" in ui.session.scene.problem and ui.control("model").name.text() == "none chosen"
    (tmp_path / "bad.onnx").write_text("not a model")
    paths = [tiny_network(tmp_path), tmp_path / "bad.onnx"]
    monkeypatch.setattr(dialogs, "ask_file", lambda *_: paths.pop(0))
    ui.click(ui.control("model").choose)
    assert ui.comparison.correct and "0 to 255" in ui.compare.notes.text()
    assert ui.compare.evidence.evidence.final and not ui.compare.evidence.evidence.exact
    ui.click(ui.control("model").choose)
    assert "bad.onnx is not an ONNX model" in ui.window.banner.text.text()
    assert ui.control("model").name.text() == "tiny.onnx" and ui.comparison.correct


def test_levels_can_be_typed(opened, tmp_path):
    ui = opened("network", {"model": tiny_network(tmp_path)})
    box = ui.control("levels").choices
    box.lineEdit().selectAll()
    QTest.keyClicks(box, "1,2,3/0.5\r")
    assert ui.settle().workspace.settings.method.levels == box.currentText() == "1,2,3/0.5,0.5,0.5"


def test_one_click_fetches_sface_and_nothing_else_does(opened, tmp_path, monkeypatch):
    with hub(monkeypatch, tiny_network(tmp_path, side=112).read_bytes()) as server:
        ui = opened("network")
        assert not server.requests
        ui.click(ui.control("model").sface)
        assert server.requests and ui.comparison.correct and ui.control("model").name.text() == "sface"


def test_the_photo_shows_the_crop_that_was_scored_and_another_candidate_gets_a_map(opened, tmp_path):
    ui = opened("network", {"model": tiny_network(tmp_path)})
    sample, test = ui.comparison.sample, ui.workspace.test
    corners = sample.alignment.to_image(sample.template.corners) + np.subtract(test.eyes[0], sample.eyes[0])
    assert ui.compare.side.alignment(test).to_image(sample.template.corners) == pytest.approx(corners)
    assert ui.compare.side.photo.template == ui.compare.side.alignment(test).template
    other = ui.comparison.ranking[5].person
    ui.compare.ranking.chosen.emit(1, other)
    assert ui.settle().compare.evidence.evidence.people[1] == other


def test_a_blend_is_made_from_the_menu_and_shows_what_each_method_gave(opened, tmp_path):
    ui = opened("elastic", {"model": tiny_network(tmp_path)})
    pick(ui, ui.window.parameters.blend, "Face network")
    assert (
        ui.window.parameters.method.currentText() == "Elastic + Network" and ui.control("model").isVisible()
    )
    views = ui.compare.rows[0].panel_grid.views[0][-2:]
    assert [view.panel.title for view in views] == ["Elastic: evidence", "Network: estimate"]
    # The two maps share one scale, on which the weaker is pale.
    assert any(map(is_tinted, views)) and all(view.panel.values.max() > 0 for view in views)
    assert "Without the" in ui.compare.evidence.sentence.text()
    assert pick(ui, ui.window.parameters.blend, "Face network").workspace.settings.method.name == "elastic"


def test_a_network_beside_a_pixel_method_shows_where_it_looks(opened, tmp_path):
    ui = pick(
        ui := opened("elastic", {"model": tiny_network(tmp_path)}), ui.compare.explainers, "Face network"
    )
    view = ui.compare.rows[0].panel_grid.views[0][-1]
    assert ui.comparison.settled and view.panel.title == "Network: estimate" and is_tinted(view)
    assert ui.compare.evidence.evidence.exact
