"""The menus, the banner's details, and the one announcement of an edit to the eyes."""

import gc
import threading
import weakref

from PySide6.QtWidgets import QMenu, QPlainTextEdit


def test_no_menu_is_empty_before_it_is_opened(ui):
    menus = [menu for menu in ui.window.menuWidget().findChildren(QMenu) if menu.title()]
    assert len(menus) >= 8 and not any(menu.isEmpty() for menu in menus)


def test_the_window_collects_garbage_on_its_own_thread(ui):
    class Loop:
        pass

    assert not gc.isenabled()
    loops, gone = [], []

    def litter():
        """More at each look, in case an import has just spared the last."""
        for _ in range(300):
            loop = Loop()
            loop.itself = loop
            loops.append(weakref.ref(loop, lambda _: gone.append(threading.current_thread())))
        return gone

    ui.until(litter)
    assert set(gone) == {threading.main_thread()}


def test_a_failed_job_offers_its_traceback_and_the_next_message_does_not(ui, caplog):
    def divide():
        return 1 / 0

    ui.session.jobs.start("Dividing", divide)
    banner = ui.settle().window.banner
    assert "ZeroDivisionError" in banner.text.text() and "in divide" in caplog.text
    text = ui.click(banner.details).window.banner.findChild(QPlainTextEdit)
    assert text.isVisible() and "in divide" in text.toPlainText()
    ui.session.change({"protocol": "nonsense"})
    assert banner.isVisible() and not banner.details.isVisible()


def test_a_drag_its_undo_and_its_redo_are_each_announced_once(ui):
    ui.store.eyes_edited.connect((heard := []).append)
    photo, before = ui.compare.side.photo, ui.workspace.test
    x, y = before.eyes[0]
    ui.drag(photo, [photo.position_of((x, y + down)) for down in range(6)])
    after = ui.workspace.test
    ui.key("Ctrl+Z").key("Ctrl+Y").key("PgDown").key("Ctrl+Z")
    told = [(edit.before.eyes, edit.after.eyes, each.from_history) for each in heard for edit in each.edits]
    there, back = (before.eyes, after.eyes), (after.eyes, before.eyes)
    assert told == [(*there, False), (*back, True), (*there, True)]
