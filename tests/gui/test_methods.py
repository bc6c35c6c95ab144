"""Any method is a full citizen of the window: a user's own, and one with no pictures."""

from dataclasses import dataclass

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QPlainTextEdit

import outlierviz as ov
from outlierviz.data.faces import face
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.panels import Explanation, Picture
from tests.gui.driver import is_red, pixels

THRESHOLD = ov.Parameter("threshold", "Grey level", ov.Number(0, 255), 128, "Brighter pixels are white.")


class BinaryModel(ov.Model):
    def __init__(self, method, gallery):
        self.method, self.crops = method, np.array([each.crop for each in gallery.faces])

    def scores(self, sample):
        if self.method.fault == "scores":
            raise KeyError("lost")
        level = self.method.threshold / 255
        return ((self.crops > level) != (sample.crop > level)).reshape(len(self.crops), -1).mean(axis=1)

    def explain(self, sample, index):
        mask = np.ones((5, 5) if self.method.fault == "mask" else sample.crop.shape[:2], bool)
        mask[1:] = False
        return Explanation(self.scores(sample)[index], (Picture("Mine", sample.crop, outliers=mask),))


@dataclass(frozen=True)
class Binary(ov.Method):
    name = "binary"
    threshold: int = THRESHOLD.field()
    fault: str = ""

    def fit(self, gallery):
        return BinaryModel(self, gallery)


@dataclass(frozen=True)
class InColour(Binary):
    name = "colour"
    input = ov.Input(colour=True, size=(64, 64), eyes=((20, 28), (44, 28)))


def using(drive, method):
    return drive(lambda: Workspace.of(ov.load(), Settings(method)))


def panels(ui, row=0):
    return [view.panel for view in ui.compare.rows[row].panel_grid.views[0]]


def test_a_method_without_pictures_shows_the_image_that_earned_the_score_and_no_red(drive):
    ui = using(drive, ov.method("pca"))
    for _ in range(10):
        shown = ui.key("PgDown").comparison
        for number, row in enumerate(shown.rows):
            best = shown.enrolment.entries[row.candidate.index]
            assert ui.compare.rows[number].heading.lines[3] == best.name
            assert np.array_equal(panels(ui, number)[0].values, face(best, shown.case.template).crop)
            assert not is_red(pixels(ui.compare.rows[number])).any()


def test_another_method_can_explain_beside_it_and_says_so(drive):
    ui = using(drive, ov.method("pca"))
    menu = ui.compare.explainers.menu()
    menu.aboutToShow.emit()
    menu.actions()[0].trigger()
    ui.settle()
    red = [panel.title for panel in panels(ui) if isinstance(panel, Picture) and panel.outliers is not None]
    assert red == ["Outlier method: Test, with outliers"] and is_red(pixels(ui.compare.rows[0])).any()
    assert ui.workspace.settings.method.name == "pca"


def test_a_users_threshold_is_not_the_outlier_methods(drive):
    ui = using(drive, Binary())
    before = ui.comparison.scores
    ui.type(ui.control("threshold").editor.box, "200")
    assert ui.workspace.settings.method.threshold == 200 and ui.workspace.method("outlier").threshold == 2
    assert not ui.window.banner.isVisible() and not np.array_equal(ui.comparison.scores, before)
    ui.choose(ui.window.parameters.method, "Inter-image outliers")
    ui.type(ui.control("threshold").editor.box, "3")
    assert [ui.workspace.method(name).threshold for name in ("outlier", "binary")] == [3, 200]
    assert (
        Workspace.of(ov.load(), Settings(Binary())).changed(ui.workspace.values()).methods
        == ui.workspace.methods
    )


@pytest.mark.parametrize(
    ("fault", "words"), [("mask", "Picture.outliers has the shape"), ("scores", "KeyError")]
)
def test_a_failing_method_is_named_with_its_traceback_one_click_away(drive, fault, words):
    ui = using(drive, Binary(fault=fault))
    assert "The method binary failed" in ui.compare.notes.text() and words in ui.compare.notes.text()
    assert ui.compare.notes.isVisible()
    if fault == "mask":  # The ranking needs no pictures.
        assert [panel.title for panel in panels(ui)] == ["Gallery", "Test"] and ui.comparison.ranking
    ui.click(ui.compare.notes.details)
    (text,) = [
        box for box in QApplication.allWidgets() if isinstance(box, QPlainTextEdit) and box.isVisible()
    ]
    assert "test_methods.py" in text.toPlainText()


def test_a_method_gets_the_crop_that_it_declares(drive):
    ui = using(drive, InColour())
    assert panels(ui)[0].values.shape == ui.comparison.fit.model.crops.shape[1:] == (64, 64, 3)
    drawn = is_red(pixels(ui.compare.rows[0].panel_grid.views[0][0].image))
    assert drawn[0].all() and not drawn[1:].any()
    assert ov.figure(ui.comparison).axes
