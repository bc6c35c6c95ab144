"""The threshold on the ROC, two photos, and lists of pairs."""

import numpy as np
import pytest

import outlierviz as ov
from outlierviz.core.files import resource
from outlierviz.gui.model.state import Tab
from outlierviz.gui.tabs.batch.cases import CaseFilter
from outlierviz.gui.widgets import dialogs
from outlierviz.matching.workspace import Workspace
from tests.evaluation.test_pairs import write_pairs
from tests.gui.driver import pixels
from tests.small import QUICK, small, write_faces


def point_on(curve, place):
    x, y = curve.placed(curve.panel.series[0])
    return curve.position_of(x[place], y[place])


def click_row(ui, table, number=0):
    ui.click(table.viewport(), table.visualRect(table.cells.index(number, 0)).center())


def run_batch(drive, tmp_path, people=8, **settings):
    ui = drive(lambda: Workspace.of(small(tmp_path, people=people), QUICK.changed(settings)))
    tab = ui.menu("Batch").window.page("Batch")
    ui.click(tab.side.run_button.go)
    return ui, tab


def test_dragging_the_threshold_lists_the_errors_there_and_a_click_opens_one(drive, tmp_path):
    ui, tab = run_batch(drive, tmp_path, degrade="black:0.3")
    run, page = tab.run_history.shown.run, tab.charts.errors
    assert f"EER {run.verification.eer:.1%}" in tab.charts.accounting.text()
    ui.click(tab.views.buttons["charts"])
    (accepted, rejected), curve = page.tables, page.curve
    assert len(accepted.rows) / 168 == pytest.approx(len(rejected.rows) / 24, abs=0.05)
    before = pixels(curve)
    ui.drag(curve.plot.viewport(), [point_on(curve, curve.place), point_on(curve, 0)])
    assert curve.place == 0 and not np.array_equal(pixels(curve), before)
    (worst,) = accepted.rows
    assert page.titles[0].text() == "Other people accepted: 1"
    own = run.scores[np.arange(24), run.truths]
    assert len(rejected.rows) == (own > worst.cost).sum()
    ui.key("Right", curve)
    assert curve.place == 1
    click_row(ui, accepted)
    b = ui.comparison.rows[1]
    assert (ui.store.state.tab, ui.comparison.case.probe.name) == (Tab.COMPARE, worst.test.name)
    assert (b.entry.name, b.score) == (worst.enrolled.name, pytest.approx(worst.cost))


def test_a_batch_lists_the_strangers_who_are_named(drive, tmp_path):
    ui, tab = run_batch(drive, tmp_path, people=30, strangers=0.5, risk=0.99)
    found = tab.run_history.shown.run.open_set
    ui.choose(tab.cases.kind, CaseFilter.STRANGERS_NAMED.value)
    assert 0 < len(tab.cases.table.rows) == found.strangers_named * 60 < 60
    assert f"Named: {found.strangers_named:.1%} of 60 images of strangers" in tab.charts.accounting.text()


@pytest.mark.parametrize(
    ("second", "words"), [("s7/8.png", "The same person"), ("s9/1.png", "Different people")]
)
def test_two_photos_are_compared_by_elastic(ui, monkeypatch, second, words):
    paths = [resource("demo") / name for name in ("s7/1.png", second)]
    monkeypatch.setattr(dialogs, "ask_file", lambda *_: paths.pop(0))
    ui.menu("Compare Two Photos…")
    assert words in ui.compare.verdict.text() and ui.comparison.case.method.name == "elastic"
    assert [row.heading.lines[1] for row in ui.compare.rows] == ["first photo", "closest stranger"]


def test_the_errors_of_a_list_open_as_two_photos(drive, tmp_path):
    faces = write_faces(tmp_path / "faces", people=4, images=3)
    run = ov.verify_pairs(write_pairs(faces), faces, "nearest", size="48x36")
    ui = drive(lambda: run)
    page = ui.window.page("Batch").pairs
    assert page.isVisible() and f"{run.accuracy:.1%} right" in page.headline.text()
    listed = [trial for table in page.errors.tables for trial in table.rows]
    assert len(listed) == (~run.right).sum() > 1
    click_row(ui, next(table for table in page.errors.tables if table.rows))
    for trial in listed[:2]:
        case = ui.comparison.case
        assert case.pair and (case.gallery[0].path, case.probe.path) == (trial.enrolled.path, trial.test.path)
        assert case.settings == run.settings
        ui.menu("Next Failure")
