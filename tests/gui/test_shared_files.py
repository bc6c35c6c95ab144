"""Eyes and notes outlast what happens to their files behind the window's back."""

import shutil

import pytest

from outlierviz.documents import results
from outlierviz.documents.notes import CaseNote
from outlierviz.gui.widgets import dialogs
from outlierviz.reports.folder import save_results
from tests.gui.test_batch import click_cell, opening, ran, shown, spoilt_faces
from tests.gui.test_files import filed, nudged
from tests.gui.test_unsaved import press

TAG, NOTE = 6, 7


@pytest.fixture
def folder(tmp_path):
    return spoilt_faces(tmp_path.resolve() / "faces")


def typed(ui, column, text):
    click_cell(ui, ui.window.page().cases.table, 0, column)
    return ui.type(ui.window.focusWidget(), text)


def test_older_results_do_not_replace_a_newer_note(drive, folder, tmp_path):
    ui = drive(opening(folder))
    tab = ran(ui)
    name = shown(tab.cases.table)[0]
    save_results([tab.run_history.shown.run], tmp_path / "out", annotations={name: CaseNote("", "old")})
    typed(ui, NOTE, "new").window.close()
    later = typed(drive(lambda: results.read_results(tmp_path / "out")), TAG, "pose")
    assert shown(later.window.page().cases.table, NOTE)[0] == "new"
    later.window.close()
    table = ran(drive(opening(folder))).cases.table
    assert (shown(table, TAG)[0], shown(table, NOTE)[0]) == ("pose", "new")


def test_notes_follow_a_renamed_folder_and_not_a_copy(drive, folder):
    ran(ui := drive(opening(folder)))
    typed(ui, NOTE, "mine").window.close()
    copy = shutil.copytree(folder, folder.with_name("copy"))
    assert shown(ran(drive(opening(copy))).cases.table, NOTE)[0] == ""
    assert (
        shown(ran(drive(opening(folder.rename(folder.with_name("renamed"))))).cases.table, NOTE)[0] == "mine"
    )


def test_eyes_wait_for_a_renamed_folder_and_the_user_is_asked_where_it_is(drive, folder, monkeypatch):
    ui = drive(opening(folder))
    ran(ui)
    renamed, bar = folder.rename(folder.with_name("renamed")), ui.window.guard.missing_folder
    name = nudged(ui.menu("Compare")).name
    assert bar.isVisible() and str(folder) in bar.text.text() and not (folder.parent / "eyes.csv").exists()
    asked = press(ui, "Cancel")
    assert ui.key("Ctrl+Q").window.isVisible() and "The eyes of 1 image" in asked[0]
    places = [folder.parent, renamed]
    monkeypatch.setattr(dialogs, "_answer", lambda _: places.pop(0))
    assert "does not hold the same" in ui.click(bar.buttons[0]).window.banner.text.text()
    ui.click(bar.buttons[0])
    assert not bar.isVisible() and filed(renamed, name) == ui.workspace.test.eyes and ui.comparison
    assert ui.session.run_history.shown.run.dataset.source.data == renamed
    moved = ui.workspace.test.eyes
    assert ui.menu("Undo").workspace.test.eyes == filed(renamed, name) != moved


@pytest.mark.parametrize("noticed", [False, True])
def test_an_undo_spares_a_correction_from_another_window(drive, folder, noticed, monkeypatch):
    one = drive(opening(folder))
    nudged(one)
    if not noticed:
        monkeypatch.setattr(one.window.opener, "refresh", lambda: None)
    correction = nudged(drive(opening(folder)))
    one.settle().window.opener.refresh()
    one.settle().menu("Undo")
    assert filed(folder, correction.name) == correction.eyes
    assert (one.workspace.test.eyes == correction.eyes) is noticed
    assert ("corrected elsewhere" in one.window.banner.text.text()) is not noticed


def test_undo_and_redo_work_after_a_new_file_has_been_read(drive, folder):
    ui = drive(opening(folder))
    before, after = ui.workspace.test, nudged(ui)
    shutil.copy(folder / "p8/8-4.bmp", folder / "p8/8-9.bmp")
    ui.window.opener.refresh()
    assert "p8/8-9.bmp" in ui.settle().workspace.dataset.named
    assert ui.menu("Undo").workspace.test.eyes == filed(folder, before.name) == before.eyes
    assert ui.menu("Redo").workspace.test.eyes == filed(folder, before.name) == after.eyes
