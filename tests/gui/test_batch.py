"""The Batch tab: running, the table of cases, and the way from a case to Compare."""

import csv
import threading
from dataclasses import dataclass, replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QLabel

from outlierviz.data.dataset import Source
from outlierviz.data.loading import load
from outlierviz.evaluation.run import evaluate
from outlierviz.gui.model import history
from outlierviz.gui.widgets import photo
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.base import Method, Model
from outlierviz.reports.text import accuracy_text
from tests.benchmarks.inputs import make_faces
from tests.gui.driver import pixels
from tests.systems import words_of

SPOILT = ("p2/2-2.bmp", "p5/5-3.bmp", "p7/7-2.bmp")
SLIP = 11


def spoilt_faces(folder):
    """8 people with 4 test images each, of which three have their eyes too low."""
    make_faces(folder, people=8, images=5, size=(64, 48))
    rows = list(csv.reader((folder / "eyes.csv").read_text().splitlines()))
    for row in rows:
        if row[0] in SPOILT:
            row[2], row[4] = (float(row[each]) + SLIP for each in (2, 4))
    with (folder / "eyes.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder


def opening(folder, settings=None, **values):
    return lambda: Workspace.of(
        load(Source(folder)), (settings or Settings()).changed({"size": "64x48", **values})
    )


def ran(ui):
    tab = ui.menu("Batch").window.page()
    ui.click(tab.side.run_button.go)
    return tab


def click_cell(ui, table, row, column=0):
    ui.click(table.viewport(), table.visualRect(table.model().index(row, column)).center())


def shown(table, column=0):
    return [table.model().index(row, column).data() for row in range(table.model().rowCount())]


def assert_scores_are(ui, run):
    row = [entry.name for entry in run.split.probes].index(ui.workspace.test.name)
    ranking = ui.comparison.ranking
    assert len(ranking) == len(run.people)
    assert [each.score for each in ranking] == [run.scores[row, each.index] for each in ranking]


def tick(ui, side, title):
    [action] = [each for each in side.methods.menu().actions() if each.text() == title]
    action.trigger()
    ui.settle()


def copied(ui):
    ui.menu("Copy as Command")
    return words_of(QApplication.clipboard().text())


@dataclass(frozen=True)
class Gated(Method):
    """A user's own method, whose fit waits for `gate`."""

    name = "gated"
    gate = threading.Event()

    def fit(self, gallery):
        class Distances(Model):
            def scores(self, sample):
                return np.array([np.abs(face.crop - sample.crop).mean() for face in gallery.faces])

        assert self.gate.wait(60)
        return Distances()


@pytest.fixture
def folder(tmp_path):
    return spoilt_faces(tmp_path / "faces")


def test_a_run_shows_the_engines_figures_and_a_click_opens_the_same_scores(drive, folder):
    ui = drive(opening(folder, degrade="black:0.1"))
    ui.key("F")
    assert "Run a batch first" in ui.window.status.message.text()
    tab = ran(ui)
    run, table = evaluate(ui.workspace.dataset, ui.workspace.settings), tab.cases.table
    assert tab.headline.text() == accuracy_text(run.tally)
    assert (
        tab.charts.accounting.text().splitlines()[0]
        == "Protocol first:1; 0 files skipped; 0 faces not found; test images under black:0.1; "
        "aligned by two eyes; enrolled 8 images of 8 people: p1/1-1.bmp, p2/2-1.bmp and 6 more"
    )
    assert shown(table) == [each.entry.name for each in run.failures]
    assert shown(table, 2) == [each.winner.person for each in run.failures]
    assert set(SPOILT) <= set(shown(table))
    assert not tab.notes.isVisible() and not tab.side.paint_all.isVisible()
    for column in range(3):
        corner = table.visualRect(table.model().index(0, column)).topLeft()
        face = pixels(table.viewport())[corner.y() + 6 :, corner.x() + 6 :][:30, :22, 0]
        assert len(np.unique(face)) > 30

    ui.slide(ui.control("threshold").editor.slider, 20)
    ui.choose(ui.control("degrade").kind, "none")
    assert tab.notes.text() == "This run no longer matches the present settings (Threshold θ, Degrade)."
    click_cell(ui, table, 1)
    assert (ui.store.state.tab, ui.workspace.test.name) == ("Compare", run.failures[1].entry.name)
    assert_scores_are(ui, run)
    for key, place in (("F", 2), ("Shift+F", 1), ("Shift+F", 0), ("Shift+F", -1), ("F", 0)):
        assert ui.key(key).workspace.test.name == run.failures[place].entry.name
    ui.menu("Batch")
    assert not tab.notes.isVisible()

    ui.click(tab.views.buttons["charts"])
    views = [view for row in tab.charts.grid.views for view in row]
    assert len(views) == 6 and all(view.isVisible() for view in views)
    assert views[0].items[0].yData[0] == pytest.approx(100 * run.accuracy)
    assert tab.exportable().content == tab.charts.grid.rows


def own_thumbnails(table):
    kept = photo.IMAGES.kept.items()
    return [each for key, each in kept if isinstance(key, tuple) and key[0] is table.thumbnails._view]


def test_sorting_and_filtering(drive, folder, monkeypatch):
    monkeypatch.setattr(photo, "BUDGET", 100_000)
    photo.IMAGES.clear()
    source = Source(folder, person_pattern=r"(?P<person>p\d)/\d-(?P<condition>\d)")
    ui = drive(lambda: Workspace.of(load(source), Settings(size=(64, 48))))
    tab = ran(ui)
    cases, table, run = tab.cases, tab.cases.table, tab.run_history.shown.run
    ui.choose(cases.kind, "All test images")
    assert len(shown(table)) == 32 and len(own_thumbnails(table)) < 25
    header = table.horizontalHeader()
    for _ in range(2):
        ui.click(header.viewport(), QPoint(header.sectionPosition(0) + 20, 8))
    assert shown(table) == [entry.name for entry in reversed(run.split.probes)]
    assert header.model().headerData(0, Qt.Orientation.Horizontal) == "Test image ↓"
    for _ in range(3):
        ui.wheel(table.viewport(), QPoint(50, 50), -10)
    assert 90_000 < sum(each.nbytes for each in own_thumbnails(table)) <= 100_000
    ui.choose(cases.person, "p5")
    assert shown(table) == [f"p5/5-{number}.bmp" for number in (5, 4, 3, 2)]
    ui.choose(cases.condition, "3")
    assert shown(table) == ["p5/5-3.bmp"]
    ui.choose(cases.kind, "Right")
    assert shown(table) == [] and "passes these filters" in table.empty


def test_several_methods_and_repeats_stand_side_by_side(drive, folder):
    Gated.gate.set()
    ui = drive(opening(folder, Settings(Gated())))
    tab = ui.menu("Batch").window.page()
    tick(ui, tab.side, "Inter-image outliers")
    assert not tab.side.repeats.isEnabled()
    ui.choose(tab.side.protocol, "random:2").type(tab.side.protocol.lineEdit(), "random:1")
    ui.type(tab.side.repeats, "2")
    ui.click(tab.side.run_button.go)
    plans = [(kept.run.settings.method.name, kept.run.settings.seed) for kept in tab.run_history.records]
    assert plans == [("gated", 0), ("gated", 1), ("outlier", 0), ("outlier", 1)]
    assert "over 2 repeats" in tab.charts.accounting.text()
    own, other = (
        {e.entry.name for e in kept.run.failures} for kept in (tab.run_history.shown, tab.run_history.beside)
    )
    assert own != other
    assert f"{len(other - own)} fixed, {len(own - other)} broke (p " in tab.charts.change.text()
    ui.choose(tab.cases.kind, "Broke")
    assert set(shown(tab.cases.table)) == own - other
    ui.click(tab.views.buttons["charts"])
    texts = [each.text() for each in tab.charts.findChildren(QLabel)]
    for kept in tab.run_history.records:
        low, high = (100 * end for end in kept.run.tally.interval)
        assert f"{100 * kept.run.accuracy:.1f} ({low:.1f}–{high:.1f})" in texts

    ui.choose(tab.runs, tab.runs.itemText(3))
    ui.click(tab.views.buttons["cases"]).choose(tab.cases.kind, "Failures")
    ui.key("F")
    assert_scores_are(ui, tab.run_history.records[3].run)


def test_the_command_names_every_method(drive, folder):
    ui = drive(opening(folder, threshold=1.5))
    tab = ui.menu("Batch").window.page()
    tick(ui, tab.side, "Nearest neighbour")
    ui.click(tab.side.run_button.go)
    options = "--threshold 1.5 --size 64x48 --protocol first:1 --method outlier,nearest"
    assert sorted(copied(ui)) == sorted(["outlierviz", "batch", str(folder), *options.split()])


def test_cancelling_leaves_no_run_and_old_batches_are_forgotten(drive, folder, monkeypatch):
    Gated.gate.clear()
    ui = drive(lambda: opening(folder, Settings(Gated()))().changed({"method": "outlier"}))
    tab = ui.menu("Batch").window.page()
    tick(ui, tab.side, "gated")
    run_button = tab.side.run_button
    for widget in (run_button.go, run_button.cancel):
        assert widget.isVisible()
        for kind in ("press", "release"):
            ui.mouse(kind, widget, widget.rect().center())
    Gated.gate.set()
    ui.settle()
    assert tab.run_history.records == [] and run_button.go.isVisible() and tab.empty.isVisible()

    monkeypatch.setattr(history, "MOST_BATCHES", 2)
    tick(ui, tab.side, "gated")
    for _ in range(3):
        ui.click(run_button.go)
    assert [kept.name for kept in tab.run_history.records] == ["Batch #3 (outlier)", "Batch #2 (outlier)"]


def test_a_painting_is_applied_only_when_asked(drive, folder):
    ui = drive(opening(folder))
    ui.click(ui.compare.tools.tools.buttons["rectangle"])
    view = ui.compare.rows[0].panel_grid.views[0][1]
    ui.drag(view, [view.content.topLeft() + QPoint(5, 5), view.content.center()])
    painting = ui.workspace.settings.paint
    assert painting is not None
    tab = ran(ui)
    plain = tab.run_history.shown.run
    assert tab.side.paint_all.isVisible() and plain.settings.paint is None and not tab.notes.isVisible()
    ui.click(tab.side.paint_all, QPoint(8, tab.side.paint_all.height() // 2))
    ui.click(tab.side.run_button.go)
    expected = evaluate(plain.dataset, replace(plain.settings, paint=painting))
    assert np.array_equal(tab.run_history.shown.run.scores, expected.scores)
    assert not np.array_equal(plain.scores, expected.scores)
