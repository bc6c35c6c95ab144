"""Eyes that are placed in the window reach their one home, whatever goes wrong."""

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from outlierviz.core.errors import UserError
from outlierviz.data.dataset import Source
from outlierviz.data.eyes.read import own_table
from outlierviz.data.loading import load
from outlierviz.gui.model import autosave
from tests.data.conftest import Maker
from tests.gui.driver import NO_KEY
from tests.gui.test_eyes import click_eyes, eyes_tab, on, saved

EYES = (25.0, 50.0), (62.0, 52.0)


@pytest.fixture
def make(tmp_path):
    return Maker(tmp_path.resolve(), load(Source()))


@pytest.fixture
def work(drive, make):
    """The window on a folder with listed eyes, at `s1/2.png`; and that folder's table."""
    ui = drive(on(folder := make.people("one", 2)))
    return ui, eyes_tab(ui), folder / "eyes.csv"


@pytest.fixture
def full(monkeypatch):
    """The folders that are put in this set cannot be saved to, nor can the user's own stand in."""
    folders, save = set(), autosave.save_eyes

    def save_eyes(dataset, entries):
        if dataset.source.data in folders:
            raise UserError("No space is left.")
        return save(dataset, entries)

    monkeypatch.setattr(autosave, "save_eyes", save_eyes)
    return folders


def test_undo_and_going_back_restore_the_row_that_was_given(work):
    ui, tab, table = work
    before = saved(table)["s1/2.png"][0], "listed"
    click_eyes(ui, tab.photo, EYES)
    assert saved(table)["s1/2.png"] == (EYES, "placed")
    ui.key("Ctrl+Z")
    assert saved(table)["s1/2.png"] == before
    assert tab.entry.name == "s1/2.png"
    ui.key("Ctrl+Y")
    assert tab.revert.text() == "Back to given"
    ui.click(tab.revert)
    assert saved(table)["s1/2.png"] == before


def test_a_read_only_folder_is_left_alone_and_the_window_says_so_once(work):
    ui, tab, table = work
    before = table.read_bytes()
    table.parent.chmod(0o555)
    table.chmod(0o444)
    click_eyes(ui, tab.photo, EYES)
    assert ui.window.banner.isVisible() and str(own_table()) in ui.window.banner.text.text()
    ui.window.banner.hide()
    click_eyes(ui.settle(), tab.photo, EYES)
    assert not ui.window.banner.isVisible() and table.read_bytes() == before
    assert [entry.eyes == EYES for entry in load(Source(table.parent)).entries] == [False, True, True, False]
    ui.key("Ctrl+Z").key("Ctrl+Z")
    assert saved(own_table()) == {}
    table.parent.chmod(0o755)


def test_an_undo_that_cannot_reach_the_table_is_not_passed_over(work):
    ui, tab, table = work
    table.write_text("path,left_x,left_y,right_x,right_y,source\n")
    ui.window.opener.open(on(Source(table.parent, align="none")))
    click_eyes(ui.settle(), tab.photo, EYES)
    table.with_name("~$eyes.csv").touch()
    ui.key("Ctrl+Z")
    assert "It keeps the eyes that it has" in ui.window.banner.text.text()


def test_the_demo_is_never_written(ui, demo_folder):
    before = (demo_folder / "eyes.csv").read_bytes()
    click_eyes(ui, eyes_tab(ui).photo, EYES)
    assert ui.workspace.dataset.named["s7/8.png"].eyes == EYES
    assert (demo_folder / "eyes.csv").read_bytes() == before and not own_table().exists()
    assert "until it is closed" in ui.window.status.message.text()


@pytest.mark.parametrize("ending", ["close", "PgDown", "Ctrl+1"])
def test_a_drag_that_is_cut_short_is_saved(work, ending):
    ui, tab, table = work
    left, right = tab.entry.eyes
    ui.drag(tab.photo, [tab.photo.position_of(left), tab.photo.position_of(EYES[0])], release=False)
    ui.window.close() if ending == "close" else ui.key(ending)
    assert saved(table)["s1/2.png"] == ((EYES[0], right), "placed")
    assert [source for _, source in saved(table).values()].count("placed") == 1


def test_a_held_arrow_is_one_step_to_undo(work):
    ui, tab, table = work
    start, kinds = tab.entry.eyes, QEvent.Type
    repeats = [(kinds.KeyRelease, True), (kinds.KeyPress, True)] * 4
    for kind, again in [(kinds.KeyPress, False), *repeats, (kinds.KeyRelease, False)]:
        QApplication.sendEvent(tab.photo, QKeyEvent(kind, Qt.Key.Key_Down, NO_KEY, "", again))
    ui.settle()
    assert saved(table)["s1/2.png"][0][0] == pytest.approx((start[0][0], start[0][1] + 5))
    ui.key("Ctrl+Z")
    assert tab.entry.eyes == start and not ui.store.can_undo


def test_a_failed_save_is_tried_again_unasked(work, full):
    ui, tab, table = work
    full.add(table.parent)
    click_eyes(ui, tab.photo, EYES)
    assert "not saved yet" in ui.window.banner.text.text() and saved(table)["s1/2.png"][0] != EYES
    assert ui.session.autosaver.retry.isActive()
    full.clear()
    ui.session.autosaver.retry.setInterval(1)
    ui.until(lambda: "now been saved" in ui.window.banner.text.text())
    assert saved(table)["s1/2.png"] == (EYES, "placed")


def test_a_failed_save_never_goes_to_another_sets_table(work, full, make):
    ui, tab, table = work
    full.add(table.parent)
    click_eyes(ui, tab.photo, EYES)
    ui.window.opener.open_path(other := make.people("two", 2))
    ui.settle()
    click_eyes(ui, tab.photo, shifted := ((26.0, 51.0), EYES[1]))
    assert {name: row for name, row in saved(other / "eyes.csv").items() if row[1]} == {
        tab.order[tab.index - 1]: (shifted, "placed")
    }
    assert ui.session.autosaver.unsaved == 1
    full.clear()
    ui.window.close()
    assert saved(table)["s1/2.png"] == (EYES, "placed") and len(saved(other / "eyes.csv")) == 4
    assert sorted(make.root.rglob("eyes.csv")) == [table, other / "eyes.csv"]


def test_what_cannot_be_saved_at_all_is_logged_on_closing(work, full, caplog):
    ui, tab, table = work
    full.add(table.parent)
    click_eyes(ui, tab.photo, EYES)
    ui.session.close()
    assert f"{table.parent / 's1' / '2.png'}\t25.0\t50.0\t62.0\t52.0\tplaced" in caplog.text
