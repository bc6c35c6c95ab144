"""From one failure to all of them: the Batch tab's causes, faces, tags and mean maps."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from outlierviz.evaluation.maps import group_maps
from tests.gui.driver import pixels
from tests.gui.test_batch import SPOILT, click_cell, opening, ran, shown, spoilt_faces


@pytest.fixture
def ui(drive, tmp_path):
    return drive(opening(spoilt_faces(tmp_path / "faces")))


def view(ui, name):
    ui.click(ui.window.page().views.buttons[name])


def test_failures_are_grouped_only_on_request_and_a_group_opens_as_faces(ui):
    tab = ran(ui)
    run, causes = tab.run_history.shown.run, tab.findings
    assert causes.diagnosed is None
    view(ui, "findings")
    for table in (causes.remedies, causes.people, causes.winners):
        assert sum(map(int, shown(table, 1))) == len(run.failures) >= len(SPOILT)
    assert set(shown(causes.people)) == {each.entry.person for each in run.failures}
    assert set(shown(causes.winners)) == {each.winner.entry.name for each in run.failures}
    assert tab.exportable().name == "causes"

    person = shown(causes.people)[0]
    click_cell(ui, causes.people, 0)
    assert tab.cases.faces.isVisible() and person in tab.cases.group.text()
    assert set(shown(tab.cases.table)) == {f.entry.name for f in run.failures if f.entry.person == person}
    ui.click(tab.cases.group)
    assert len(shown(tab.cases.table)) == len(run.failures) and not tab.cases.group.isVisible()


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
