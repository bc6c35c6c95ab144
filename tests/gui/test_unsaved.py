"""Nothing unsaved is dropped unasked, by any way out of the window or into other data."""

import pytest
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtWidgets import QApplication

from outlierviz.documents import results
from outlierviz.documents.lessons import built_in
from outlierviz.documents.workspace import open_workspace
from outlierviz.gui.model import history
from outlierviz.gui.widgets import dialogs
from outlierviz.reports.folder import save_results
from tests.gui.student import start
from tests.gui.test_batch import click_cell, opening, ran, spoilt_faces
from tests.gui.test_files import drop, nudged

PAINTING = "Changes to the workspace: the painting"


@pytest.fixture
def folder(tmp_path):
    return spoilt_faces(tmp_path / "faces")


def paint(ui):
    ui.click(ui.compare.tools.tools.buttons["rectangle"])
    view = ui.compare.rows[0].panel_grid.views[0][1]
    return ui.drag(
        view, [view.content.topLeft() + QPoint(5, 5), view.content.center()]
    ).workspace.settings.paint


def press(ui, text):
    """Press this button of the next question. Returns a list that then holds the question's words."""
    ui.ask_for_real()
    asked, timer = [], QTimer(ui.window, interval=5)

    def answer():
        if box := QApplication.activeModalWidget():
            timer.stop()
            asked.append(box.text())
            next(each for each in box.buttons() if each.text() == text).click()
            ui.window.activateWindow()

    timer.timeout.connect(answer)
    timer.start()
    return asked


def marked(ui):
    return "*" in ui.window.windowHandle().title()


def test_looking_around_asks_nothing(ui, folder):
    ui.key("PgDown").key("PgDown").menu("Eyes").menu("Compare")
    start(ui, built_in()[0])
    ui.session.change({"threshold": 1.0})
    ui.key("Ctrl+L")
    nudged(drop(ui, folder))
    assert not marked(ui) and ui.window.close() and ui.questions == []


def test_the_mark_follows_changes_undo_and_saving(ui, tmp_path, monkeypatch):
    ui.type(ui.control("threshold").editor.box, "1.25")
    assert marked(ui) and not marked(ui.menu("Undo")) and marked(ui.menu("Redo"))
    monkeypatch.setattr(dialogs, "_answer", lambda _: tmp_path / "mine.json")
    assert ui.menu("Save Workspace").window.windowHandle().title() == "mine.json – outlierviz"
    nudged(ui)
    ui.window.close()
    assert ui.questions == [["Changes to the workspace: the eyes placed on the demo"]]


@pytest.mark.parametrize("way", ["close", "Ctrl+Q", "demo", "drop", "results", "close in a lesson", "case"])
def test_cancel_keeps_a_painting_on_every_way_out(drive, folder, tmp_path, way):
    ui = drive(opening(folder))
    if way in ("results", "case"):
        tab = ran(ui)
        save_results([tab.run_history.shown.run], tmp_path / "out")
    painting, asked = paint(ui.menu("Compare")), press(ui, "Cancel")
    {
        "close": ui.window.close,
        "Ctrl+Q": lambda: ui.key("Ctrl+Q"),
        "demo": lambda: ui.menu("Open Demo"),
        "drop": lambda: drop(ui, spoilt_faces(tmp_path / "others")),
        "results": lambda: drop(ui, tmp_path / "out"),
        "close in a lesson": lambda: start(ui, built_in()[0]) and ui.window.close(),
        "case": lambda: click_cell(ui.menu("Batch"), tab.cases.table, 0),
    }[way]()
    assert len(asked) == 1 and PAINTING in asked[0]
    assert ui.window.isVisible() and marked(ui) and ui.store.own_workspace.settings.paint is painting


def test_a_painting_that_carries_over_to_a_new_test_image_stays_unsaved(ui, folder):
    painting = paint(ui)
    drop(ui, folder / "p1/1-2.bmp")
    assert ui.workspace.settings.paint is painting and ui.questions == [] and marked(ui)
    drop(ui, folder)
    assert ui.questions == [[PAINTING]] and not marked(ui)


def test_save_saves_every_piece_and_then_closes(drive, folder, tmp_path, monkeypatch):
    ui = drive(opening(folder))
    painting, run = paint(ui), ran(ui).run_history.shown.run
    ui.click(ui.menu("Sweep").window.page().side.run_button.go)
    places = [tmp_path / "mine.json", None, tmp_path / "batch", tmp_path / "sweep"]
    monkeypatch.setattr(dialogs, "_answer", lambda _: places.pop(0))
    first = press(ui, "Save…")
    assert not ui.window.close() and all(each in first[0] for each in (PAINTING, "Batch #1", "The sweep of"))
    second = press(ui, "Save…")
    assert ui.window.close() and PAINTING not in second[0]
    assert open_workspace(tmp_path / "mine.json").settings.paint == painting
    assert results.read_results(tmp_path / "batch").runs[0].correct == run.correct
    assert (tmp_path / "sweep/points.csv").exists()


def test_a_saved_batch_makes_room_first_and_an_unsaved_one_is_asked_for(drive, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(history, "MOST_BATCHES", 2)
    monkeypatch.setattr(dialogs, "_answer", lambda _: tmp_path / "out")
    ui = drive(opening(folder))
    ran(ui)
    tab = ran(ui)
    ran(ui.click(tab.save))
    assert [each.number for each in tab.run_history.batches] == [3, 1] and ui.questions == []
    asked = press(ui, "Cancel")
    assert [each.number for each in ran(ui).run_history.batches] == [3, 1] and "Batch #1" in asked[0]


def test_a_sweep_is_not_replaced_unasked(drive, folder):
    ui = drive(opening(folder)).menu("Sweep")
    go = ui.window.page().side.run_button.go
    first, asked = ui.click(go).session.sweep, press(ui, "Cancel")
    assert ui.click(go).session.sweep is first and "The sweep of Threshold" in asked[0]


def test_quit_asks_about_a_note_that_cannot_be_written(drive, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(dialogs, "_answer", lambda _: tmp_path / "out")
    ui = drive(opening(folder))
    tab = ran(ui)
    ui.click(tab.save)
    (tmp_path / "out/notes.json").write_text("{")
    click_cell(ui, tab.cases.table, 0, 7)
    ui.type(ui.window.focusWidget(), "mine")
    asked = press(ui, "Cancel")
    assert ui.key("Ctrl+Q").window.isVisible() and "notes, which could not be written" in asked[0]
    (tmp_path / "out/notes.json").unlink()
    assert ui.window.close() and "mine" in (tmp_path / "out/notes.json").read_text()


def test_a_workspace_that_another_window_has_saved_is_replaced_only_on_request(drive, tmp_path, monkeypatch):
    first, path = drive(), tmp_path / "shared.json"
    first.window.opener.save(path)
    first.settle()
    second = drop(drive(), path)
    painting = paint(first)
    first.menu("Save Workspace")
    second.session.change({"threshold": 1.5})

    asked = press(second, "Cancel")
    assert marked(second.menu("Save Workspace")) and "has changed shared.json" in asked[0]
    assert open_workspace(path).settings.paint == painting
    press(second, "Replace")
    assert not marked(second.menu("Save Workspace")) and open_workspace(path).settings.paint is None

    monkeypatch.setattr("outlierviz.gui.app.opening.ask_target", lambda *_: tmp_path / "own.json")
    press(first, "Save As…")
    first.menu("Save Workspace")
    assert open_workspace(path).settings.method.threshold == 1.5
    assert open_workspace(tmp_path / "own.json").settings.paint == painting
