"""What the Batch tab shows, saves and exports is what was scored."""

import csv

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from outlierviz.documents import results
from outlierviz.evaluation.run import evaluate
from outlierviz.gui.widgets import dialogs
from outlierviz.matching.settings import Settings
from outlierviz.reports.folder import save_results
from tests.gui.test_batch import SPOILT, Gated, click_cell, opening, ran, shown, spoilt_faces, tick
from tests.gui.test_batch_keeping import mend


@pytest.fixture
def folder(tmp_path):
    return spoilt_faces(tmp_path / "faces")


def test_a_correction_rescores_both_methods_and_is_declared_when_saved(drive, folder, tmp_path, monkeypatch):
    ui = drive(opening(folder))
    tick(ui, ui.menu("Batch").window.page().side, "Nearest neighbour")
    tab = ran(ui)
    firsts = tab.run_history.shown.batch.runs
    click_cell(ui, tab.cases.table, shown(tab.cases.table).index(SPOILT[0]))
    mend(ui)
    history = ui.menu("Batch").session.run_history
    assert (history.shown.name, history.beside.name) == (
        "Batch #1 (outlier), corrected",
        "Batch #1 (nearest), corrected",
    )
    for record in (history.shown, history.beside):
        assert np.array_equal(record.run.scores, evaluate(ui.workspace.dataset, record.run.settings).scores)
    of_eyes, of_methods = tab.charts.change.text().splitlines()
    assert of_eyes.startswith(f"{100 * firsts[0].accuracy:.1f} → ") and "after 1 correction" in of_eyes
    assert of_methods.startswith("From Batch #1 (nearest), corrected") and "correction" not in of_methods

    monkeypatch.setattr(dialogs, "_answer", lambda _: tmp_path / "out")
    ui.click(tab.save)
    said = [f"{run.settings.method.name} got {run.accuracy:.1%} right" for run in firsts]
    report, reopened = (
        (tmp_path / "out/report.html").read_text(),
        drive(lambda: results.read_results(tmp_path / "out")),
    )
    assert all(words in report for words in ("the eyes of 1 image were moved", *said))
    assert all(words in reopened.window.page().notes.text() for words in ("1 image were moved", said[0]))


def test_a_case_of_a_method_that_is_not_installed_shows_its_saved_ranking(drive, folder, tmp_path):
    Gated.gate.set()
    workspace = opening(folder, Settings(Gated()))()
    save_results([run := evaluate(workspace.dataset, workspace.settings)], tmp_path / "out")
    ui = drive(lambda: results.read_results(tmp_path / "out"))
    tab, failure = ui.window.page(), run.failures[0]
    click_cell(ui, tab.cases.table, 0)
    ranking, people = tab.saved_ranking, shown(tab.saved_ranking.table, 1)
    assert ranking.isVisible() and ranking.headline.text() == f"{failure.entry.name}, by gated"
    assert (people[0], people[failure.rank - 1]) == (failure.winner.person, failure.entry.person)
    assert float(shown(ranking.table, 2)[0]) == pytest.approx(failure.winner.score, abs=1e-3)


def test_a_view_that_shows_a_table_exports_that_table(drive, folder, tmp_path, monkeypatch):
    def exported():
        dialog = ui.export("Table")
        ui.click(dialog.save).key("Esc", dialog)
        return list(csv.reader((tmp_path / "table.csv").read_text(encoding="utf-8-sig").splitlines()))

    monkeypatch.setattr(dialogs, "_answer", lambda _: tmp_path / "table.csv")
    tab = ran(ui := drive(opening(folder)))
    assert [line[0] for line in exported()] == ["Test image", *shown(tab.cases.table)]
    ui.click(tab.views.buttons["charts"]).key("End", tab.charts.verticalScrollBar())
    line = ["outlier", "first:1", f"{100 * tab.run_history.shown.run.accuracy:.1f}", "32"]
    assert line in [each[:4] for each in exported()]
    ui.menu("Copy Figure")
    assert "\t".join(line) in QApplication.clipboard().text()
