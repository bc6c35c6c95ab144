"""From one failure to all of them: the Batch tab's findings, faces, tags and mean maps."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QPushButton

import outlierviz as ov
from outlierviz.evaluation.maps import group_maps
from outlierviz.gui.widgets import dialogs
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from tests.gui.driver import pixels
from tests.gui.test_batch import click_cell, opening, ran, shown, spoilt_faces
from tests.small import small


@pytest.fixture
def ui(drive, tmp_path):
    return drive(opening(spoilt_faces(tmp_path / "faces")))


def view(ui, name):
    ui.click(ui.window.page().views.buttons[name])


def press(ui, finding, text):
    """Click a button on the line of a finding."""
    page = ui.window.page().findings
    [sentence] = [each for each in page.list.widget().findChildren(QLabel) if each.text() == finding.sentence]
    [button] = [each for each in sentence.parent().findChildren(QPushButton) if each.text() == text]
    ui.click(button)


def test_findings_come_on_request_and_lead_to_their_faces_and_to_the_next_run(ui):
    tab = ran(ui)
    first = tab.run_history.shown
    assert tab.findings.report is None
    view(ui, "findings")
    change = tab.findings.report.diagnosis.changes[0]
    assert change.fixed and tab.exportable().name == "findings"

    press(ui, change, "Show")
    assert tab.cases.faces.isVisible() and set(shown(tab.cases.table)) == set(change.names)
    assert tab.cases.maps.rows[0].title.startswith(f"The mean of {change.fixed} test image")
    ui.click(tab.cases.group)
    assert len(shown(tab.cases.table)) == len(first.run.failures)

    view(ui, "findings")
    press(ui, change, "Run")
    assert tab.run_history.beside == first and tab.findings.report is None
    assert f"{change.fixed} fixed, {change.broke} broke" in tab.line.text()
    assert ui.workspace.settings == tab.run_history.shown.run.settings


def test_a_wrong_label_is_corrected_by_a_click_and_kept_in_a_manifest(drive, tmp_path, monkeypatch):
    folder = small(tmp_path, people=12, images=4).source.data
    one, other = "s2/3.png", "s5/9.png"
    (folder / one).rename(folder / other)
    (folder / "eyes.csv").write_text((folder / "eyes.csv").read_text().replace(one, other))
    files = sorted(folder.rglob("*"))
    ui = drive(lambda: Workspace.of(ov.load(folder), Settings(protocol="first:1")))
    tab = ran(ui)
    history, first = tab.run_history, tab.run_history.shown.run
    view(ui, "findings")
    suspect = tab.findings.report.diagnosis.suspects[0]
    assert (suspect.image, suspect.looks_like) == ("s5/9.png", "s2")

    press(ui, suspect, "Leave Out")
    assert history.shown.run.tally.probes == first.tally.probes - 1
    press(ui, suspect, "Leave Out")
    assert history.shown.run is first
    press(ui, suspect, "Relabel as s2")
    corrected = history.shown.run
    assert corrected.correct == first.correct + 1 and "relabelled" in corrected.notes[-1]
    assert tab.line.text().startswith("Corrected") and f"{first.accuracy:.1%}" in tab.line.text()
    assert not tab.notes.isVisible()

    monkeypatch.setattr(dialogs, "_answer", lambda _: tmp_path / "corrected.csv")
    ui.click(tab.findings.keep)
    again = ov.evaluate(ov.load(tmp_path / "corrected.csv"))
    assert again.tally == corrected.tally and sorted(folder.rglob("*")) == files

    view(ui, "cases")
    click_cell(ui, tab.cases.table, shown(tab.cases.table).index("s5/9.png"))
    assert ui.comparison.correct and ui.workspace.test.person == "s2"


def test_the_faces_are_large_and_a_click_opens_one(ui):
    tab = ran(ui)
    ui.click(tab.cases.as_faces, QPoint(8, 8))
    grid = tab.cases.faces
    grid.grab()
    ui.settle()
    tile = grid.visualRect(grid.model().index(1, 0))
    drawn = pixels(grid.viewport())[tile.top() + 40, tile.left() : tile.right(), :3]
    assert ((np.ptp(drawn, axis=1) == 0) & (drawn[:, 0] < 250)).sum() > 150  # Grey pixels, of faces.
    ui.click(grid.viewport(), tile.center())
    assert ui.store.state.tab == "Compare" and ui.workspace.test.name == shown(tab.cases.table)[1]


def test_the_maps_are_of_the_images_that_pass_the_filters(ui):
    tab = ran(ui)
    run, cases = tab.run_history.shown.run, tab.cases
    ui.click(cases.with_map, QPoint(8, 8))
    assert cases.maps.rows[0].title.startswith(f"The mean of {len(run.failures)} test images")
    ui.choose(cases.kind, "All test images")
    ui.choose(cases.person, "p1")
    evidence, _, outliers = cases.maps.rows[0].panels
    wanted = group_maps(run, [each.entry.name for each in run.outcomes if each.entry.person == "p1"])
    assert np.allclose(evidence.values, wanted.evidence.picture.values)
    assert np.allclose(outliers.values, 100 * wanted.outliers)
    assert all(each.isVisible() for each in cases.maps.views[0])
    assert tab.exportable().content == cases.maps.rows


def test_one_tag_filters_the_list(ui):
    tab = ran(ui)
    table = tab.cases.table
    for number, tag in enumerate(("blur", "pose")):
        click_cell(ui, table, number, 6)
        QTest.keyClicks(ui.window.focusWidget(), tag)
        ui.key("Return")
    second = shown(table)[1]
    ui.choose(tab.cases.tag, "pose")
    assert shown(table) == [second]
