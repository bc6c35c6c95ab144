"""What would have changed the result, and notes, in the Compare tab."""

import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest

from outlierviz.documents.notes import own_notes
from outlierviz.explain.remedies import NOTHING, Cause
from outlierviz.explain.search import remedies
from outlierviz.gui.model.state import Selection
from tests.gui.driver import pixels
from tests.gui.test_batch import opening, ran, shown, spoilt_faces


@pytest.fixture
def ui(drive, tmp_path):
    """On a test image that is recognised."""
    ui = drive(opening(spoilt_faces(tmp_path / "faces")))
    ui.store.edit(ui.workspace.showing("p3/3-2.bmp"))
    assert ui.settle().comparison.correct
    return ui


def answered(ui):
    line = ui.compare.remedies
    ui.until(lambda: line.finder.found is not None)
    ui.settle()
    return line


def slip_eyes(ui, **options):
    eyes = np.add(ui.workspace.test.eyes, (0, 5)).tolist()
    ui.store.edit(ui.workspace.placed(eyes).changed({"shifts": 1}), **options)
    assert ui.settle().comparison.correct is False


def test_a_failure_gets_its_remedy_unasked_and_a_click_tries_it_until_undone(ui):
    assert not ui.compare.remedies.isVisible()
    slip_eyes(ui)
    height, spoilt = ui.compare.rows[0].height(), ui.workspace
    line = answered(ui)
    assert line.finder.found == remedies(ui.comparison) and line.finder.found.decisive[0].cause is Cause.EYES
    assert ui.compare.rows[0].height() == height
    assert line.lead_in.text() == "p3 would win with" and "eyes" in line.buttons[0].text()
    assert np.ptp(pixels(line.buttons[0])[..., :3]) > 100
    assert line.everything.geometry().right() <= line.width()
    assert len([each for each in line.everything.menu().actions() if each.isEnabled()]) == len(
        line.finder.found
    )

    ui.click(line.buttons[0])
    assert ui.comparison.correct and not line.isVisible()
    ui.key("Ctrl+Z")
    assert ui.workspace is spoilt and answered(ui).isVisible()


def test_nothing_is_searched_or_moved_during_a_drag(ui):
    line, timeouts = ui.compare.remedies, []
    line.finder.pause.timeout.connect(lambda: timeouts.append(bool(ui.session.jobs.running)))
    slip_eyes(ui, gesture="eye")
    ui.until(lambda: len(timeouts) == 2)
    assert line.finder.found is None and not line.isVisible() and not timeouts[-1]
    ui.store.finish()
    assert answered(ui).isVisible()


def test_a_lasso_drops_the_search_which_then_starts_again(ui):
    line, begun = ui.compare.remedies, []

    def lasso():
        """At the moment that the search has begun."""
        if not begun and (jobs := list(ui.session.jobs.running)):
            begun.extend(jobs)
            ui.store.set(selection=Selection(np.ones(ui.workspace.template.size, bool)))

    line.finder.pause.timeout.connect(lasso)
    slip_eyes(ui)
    assert answered(ui).finder.found == remedies(ui.comparison)
    assert any(job.cancelled for job in begun)


def test_an_answer_never_outlasts_its_case(ui):
    slip_eyes(ui)
    line = answered(ui)
    ui.session.change({"threshold": 2.5})
    assert line.finder.found is None and not any(each.isVisible() for each in line.buttons)


def test_a_case_that_is_right_is_searched_only_on_request(ui):
    line = ui.compare.remedies
    assert not line.finder.pause.isActive() and line.finder.found is None
    ui.click(line.ask)
    assert answered(ui).isVisible() and line.lead_in.text() == line.finder.found.lead_in != NOTHING
    [closer] = [each for each in line.everything.menu().actions() if "hair and background" in each.text()]
    closer.trigger()
    assert ui.settle().workspace.settings.crop == "face" and not line.isVisible()


def test_a_tag_typed_in_compare_is_saved_and_filters_the_batch(ui):
    editor = ui.compare.note_editor

    def type_tag():
        QTest.keyClicks(editor.boxes["tag"], "R&D")
        editor.boxes["tag"].returnPressed.emit()

    QTimer.singleShot(0, type_tag)  # The menu has an event loop of its own.
    ui.click(editor.button)
    assert own_notes(ui.workspace.dataset)["p3/3-2.bmp"].tag == "R&D"
    assert editor.button.text() == "Note: R&&D"
    cases = ran(ui).cases
    ui.choose(cases.kind, "All test images")
    ui.choose(cases.tag, "R&D")
    assert shown(cases.table) == ["p3/3-2.bmp"]
