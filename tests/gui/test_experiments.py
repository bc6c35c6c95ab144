"""The dialog of experiments."""

import json

from PySide6.QtWidgets import QLabel

from outlierviz.evaluation import experiments
from outlierviz.evaluation.run import evaluate
from outlierviz.gui.app.experiments import ExperimentDialog, OutcomeWindow
from outlierviz.gui.widgets import dialogs
from tests.gui.test_batch import opening, spoilt_faces


def reproduce(ui, name):
    dialog = ui.menu("Run an Experiment…").window.findChild(ExperimentDialog)
    item = dialog.titles.item(list(experiments.EXPERIMENTS).index(name))
    ui.click(dialog.titles.viewport(), dialog.titles.visualItemRect(item).center()).click(dialog.run)
    return ui.window.findChildren(OutcomeWindow)


def test_our_table_stands_beside_the_papers_and_is_saved(drive, tmp_path, monkeypatch):
    ui = drive(opening(spoilt_faces(tmp_path / "faces")))
    assert reproduce(ui, "outlier-table2") == []
    assert "it needs the AR set" in ui.window.banner.text.text()

    [window] = reproduce(ui, "outlier-table1")
    tally = evaluate(ui.workspace.dataset, ui.workspace.settings).tally
    ours, low, high = (round(100 * figure, 1) for figure in (tally.accuracy, *tally.interval))
    texts = [each.text() for each in window.findChildren(QLabel) if each.isVisible()]
    assert texts[texts.index("ours") :][:3] == ["ours", "faces", f"{ours} ({low}–{high})"]
    assert texts[texts.index("paper") :][:4] == ["paper", "AR", "91.0", "80.0"]
    assert set(window.outcome.remarks) <= set(texts)
    monkeypatch.setattr(dialogs, "ask_folder", lambda *_: tmp_path / "out")
    ui.click(window.save)
    assert json.loads((tmp_path / "out/outlier-table1.json").read_text())["tables"][0]["rows"][0][2] == ours
    assert window.message.text() == f"Saved in {tmp_path / 'out'}"


def test_a_figure_is_drawn(drive, tmp_path):
    [window] = reproduce(drive(opening(spoilt_faces(tmp_path / "faces"))), "outlier-fig6")
    views = [view for panel_grid in window.panel_grids for view in panel_grid.views[0]]
    assert [view.panel for view in views] == [panel for row in window.outcome.rows for panel in row.panels]
    assert views and all(view.isVisible() and view.content.height() > 60 for view in views)
