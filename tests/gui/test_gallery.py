"""Building a gallery in the window."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from outlierviz.data.dataset import Source
from outlierviz.data.gallery import GalleryChange
from outlierviz.gui.model.state import Tab
from outlierviz.matching.opening import open_dataset
from tests.gui.driver import is_red, pixels
from tests.gui.test_files import answer, drop
from tests.gui.test_live import frames_pass, leader
from tests.videos import Cameras, london


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "class"


@pytest.fixture
def bar(ui, folder):
    answer(folder)
    yield ui.key("Ctrl+N").window.menus.gallery_bar
    QApplication.clipboard().clear()


def people(ui):
    return [entry.person for entry in ui.workspace.split.gallery]


def add_file(ui, bar, name, person):
    QTest.keyClicks(bar.name, name)
    answer(london(person).path)
    ui.click(bar.file)


def from_card(ui, person, text, prepare=lambda: None):
    """Press the + on a person's card, and choose from its menu. `prepare` sets up the answer to a dialog."""
    strip = ui.compare.ranking
    ui.click(strip.viewport(), strip.plus(strip.cards()[strip.people.index(person)]).center())
    menu = QApplication.activePopupWidget()
    [action] = [each for each in menu.actions() if each.text().startswith(text)]
    menu.close()
    ui.window.activateWindow()
    prepare()
    action.trigger()
    return ui.settle()


def rename(ui, person, name):
    def type_it():
        dialog = QApplication.activeModalWidget()
        QTest.keyClicks(box := dialog.findChild(QLineEdit), name)
        QTest.keyClick(box, Qt.Key.Key_Return)

    from_card(ui, person, "Rename", lambda: QTimer.singleShot(0, type_it))


def test_three_people_are_enrolled_from_the_camera_and_one_is_known_under_a_scarf(
    ui, bar, folder, monkeypatch
):
    cameras = Cameras(monkeypatch)
    assert "PEM needs two" in bar.hint.text() and bar.hint.isVisible()
    assert bar.isVisible() and "gallery is empty" in ui.session.scene.problem
    assert ui.menu("Eyes").store.state.tab is Tab.COMPARE and not cameras.opened
    for kind in ("press", "release"):
        ui.mouse(kind, bar.camera, bar.camera.rect().center())
    for name, person in (("Ann", "013"), ("Dev", "034"), ("Zoe & Co", "070")):
        cameras.shows = london(person)
        frames_pass(ui, 6)
        ui.until(lambda: ui.workspace.frame.eyes)
        QTest.keyClicks(ui.window.focusWidget(), name)
        QTest.keyClick(ui.window.focusWidget(), Qt.Key.Key_Return)
        ui.until(lambda name=name: name in people(ui))
    cameras.shows, cameras.scarf = london("034", "smiling"), True
    frames_pass(ui, 6)
    ui.until(lambda: leader(ui))
    ui.key("Ctrl+F")
    assert leader(ui) == "Dev" and "Dev" in ui.compare.verdict.text()
    assert is_red(pixels(ui.compare.rows[0])).sum() > 500
    assert open_dataset(Source(gallery=folder)).people == ("Ann", "Dev", "Zoe & Co")
    assert not ui.session.unsaved_work()


def test_people_come_from_a_file_a_drop_and_the_clipboard(ui, bar, folder, tmp_path):
    add_file(ui, bar, "Ann", "013")
    QTest.keyClicks(bar.name, "Bob")
    drop(ui, original := shutil.copy(london("034").path, tmp_path / "IMG_1.jpg"))
    QApplication.clipboard().setImage(QImage(str(london("070").path)))
    assert "name first" in ui.click(bar.paste).window.menus.gallery_bar.hint.text()
    QTest.keyClicks(bar.name, "Cy")
    ui.key("Ctrl+V", bar.name)
    assert people(ui) == ["Ann", "Bob", "Cy"] and (folder / "Bob/1.jpg").read_bytes() == original.read_bytes()
    QApplication.clipboard().setImage(QImage(str(london("034", "smiling").path)))
    assert leader(ui.key("Ctrl+V", bar.name)) == "Bob"
    drop(ui, shutil.copy(london("013", "smiling").path, tmp_path / "who.jpg"))
    assert ui.comparison.ranking[0].person == "Ann" and len(people(ui)) == 3


def test_renaming_and_removing_are_undone_in_order_and_lose_no_photo_or_eye(ui, bar, folder):
    add_file(ui, bar, "Ann", "013")
    add_file(ui, bar, "Bob", "034")
    photos = sorted(path.read_bytes() for path in folder.rglob("*.jpg"))
    tab = ui.menu("Eyes").window.page("Eyes")
    person, eye = tab.entry.person, tab.photo.position_of(tab.entry.eyes[0])
    ui.drag(tab.photo, [eye, eye + QPointF(3, 0), eye + QPointF(6, 0)])
    placed, (other,) = tab.entry.eyes, {"Ann", "Bob"} - {person}
    rename(ui.menu("Compare"), person, "Zed")
    assert people(ui) == [other, "Zed"] and ui.workspace.dataset.named["Zed/1.jpg"].eyes == placed
    assert not ui.workspace.dataset.notes
    from_card(from_card(ui, "Zed", "Remove"), other, "Remove")
    assert not people(ui) and sorted(path.read_bytes() for path in folder.rglob("*.jpg")) == photos
    ui.menu("Undo").menu("Undo").menu("Undo")
    assert people(ui) == ["Ann", "Bob"] and ui.workspace.dataset.named[f"{person}/1.jpg"].eyes == placed
    ui.menu("Undo").menu("Undo")
    assert people(ui) == ["Ann"] and sorted(path.read_bytes() for path in folder.rglob("*.jpg")) == photos
    assert people(ui.menu("Redo")) == ["Ann", "Bob"]


def test_each_person_has_a_card_with_their_face_before_anything_is_tested(ui, bar):
    add_file(ui, bar, "Ann", "013")
    add_file(ui, bar, "Bob", "034")
    strip = ui.compare.ranking
    ui.until(lambda: strip.thumbnails.idle)
    drawn = pixels(ui.settle().compare.ranking.viewport())
    assert ui.session.scene.comparison is None and strip.people == ["Ann", "Bob"]
    for card in strip.cards().values():
        assert len(np.unique(drawn[8:-8, card.left() + 8 : card.left() + 30, 0])) > 80
    from_card(ui, "Ann", "Add a Photo from a File", lambda: answer(london("013", "smiling").path))
    assert people(ui) == ["Ann", "Ann", "Bob"]


def test_with_the_camera_on_a_new_gallerys_faces_are_as_large_as_the_demos(drive, folder, monkeypatch):
    ui = drive(details=False)
    on_demo = ui.compare.rows[0].panel_grid.views[0][1].content.height()
    answer(folder)
    bar = ui.key("Ctrl+N").window.menus.gallery_bar
    add_file(ui, bar, "Ann", "013")
    add_file(ui, bar, "Bob", "034")
    Cameras(monkeypatch).shows = london("034", "smiling")
    ui.window.menus.live_bar.start_camera()
    frames_pass(ui, 6)
    ui.until(lambda: leader(ui))
    ui.key("Ctrl+F").session.warned.emit("Something else needs saying.")
    assert all(each.isVisible() for each in (bar, ui.settle().window.banner, ui.window.menus.live_bar))
    assert ui.compare.rows[0].panel_grid.views[0][1].content.height() >= on_demo


def test_adding_to_the_demo_asks_for_a_gallery_of_ones_own(ui, folder):
    answer(folder)
    ui.click(ui.compare.add_person)
    assert ui.workspace.dataset.source.gallery == folder.resolve() and ui.window.menus.gallery_bar.isVisible()


def test_a_change_that_is_cancelled_after_its_files_have_moved_still_shows(ui, bar, monkeypatch):
    def apply_and_cancel(change, apply=GalleryChange.apply):
        apply(change)
        for job in list(ui.session.jobs.running):
            job.cancel()

    monkeypatch.setattr(GalleryChange, "apply", apply_and_cancel)
    add_file(ui, bar, "Ann", "013")
    assert people(ui) == ["Ann"]
