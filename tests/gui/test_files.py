"""Opening, saving and exporting through the window."""

import json
import shutil

import numpy as np
import PySide6
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QContextMenuEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QLabel

import outlierviz as ov
from outlierviz.cli.main import main
from outlierviz.gui.widgets import dialogs
from tests.gui.driver import LEFT, NO_KEY, is_red, pixels
from tests.small import write_faces
from tests.systems import WINDOWS, words_of


@pytest.fixture
def folder(tmp_path):
    return write_faces(tmp_path / "faces")


def drop(ui, *paths):
    data, actions = QMimeData(), Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    entering = QPointF if PySide6.__version_info__ >= (6, 12) else QPoint  # 6.12 deprecates QPoint here.
    for kind, point in ((QDragEnterEvent, entering), (QDropEvent, QPointF)):
        event = kind(point(600, 300), actions, data, LEFT, NO_KEY)
        QApplication.sendEvent(ui.window, event)
        assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction
    return ui.settle()


def answer(path):
    """Give this path to the next file dialog."""

    def accept():
        dialog = QApplication.activeModalWidget()
        dialog.findChild(object, "fileNameEdit").setText(str(path))
        dialog.accept()

    QTimer.singleShot(0, accept)


def test_a_dropped_folder_and_test_image_are_opened_and_described(ui, folder, demo_folder, tmp_path):
    drop(ui, folder)
    assert "6 people" in ui.window.status.message.text() and ui.workspace.settings.degrade is None
    drop(ui, shutil.copy(demo_folder / "s4/9.png", tmp_path / "who.png"))
    assert ui.compare.verdict.text().startswith("Closest match: s4")
    assert [row.heading.lines[1] for row in ui.compare.rows] == ["closest match", "next closest"]


def test_a_gallery_and_a_test_image_by_menu(ui, folder, demo_folder):
    answer(folder)
    ui.menu("Open Gallery Folder…")
    assert "There is no test image" in ui.compare.rows[0].panel_grid.empty
    answer(demo_folder / "s2/9.png")
    ui.menu("Open Test Image…")
    assert (
        ui.compare.verdict.text().startswith("✓  Recognised as s2")
        and len(ui.comparison.enrolment.gallery) == 24
    )


def test_a_bad_file_is_named_and_nothing_is_lost(ui, tmp_path):
    before = ui.workspace
    (tmp_path / "broken.json").write_text("{")
    (tmp_path / "empty").mkdir()
    for name in ("broken.json", "empty"):
        drop(ui, tmp_path / name)
        assert (
            ui.window.banner.isVisible() and name in ui.window.banner.text.text() and ui.workspace is before
        )


def test_a_photo_with_no_face_waits_for_two_clicks(ui, tmp_path):
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (300, 400), np.uint8)).save(
        tmp_path / "fog.png"
    )
    photo = drop(ui, tmp_path / "fog.png").compare.side.photo
    assert "no face was found" in ui.compare.rows[0].panel_grid.empty and photo.photo is not None
    ui.click(photo, photo.position_of((150, 120))).click(photo, photo.position_of((250, 120)))
    assert ui.compare.verdict.text().startswith("Not named: nobody in the gallery stands out")


def test_what_was_read_is_listed_and_can_be_corrected(ui, demo_folder, tmp_path):
    for person, number in ((1, 1), (1, 2), (2, 1), (2, 2)):
        shutil.copy(
            demo_folder / f"s{person}/{number}.png", tmp_path / f"{'xy'[number - 1]}{'ab'[person - 1]}z.png"
        )
    drop(ui, tmp_path).click(ui.window.banner.review)
    dialog = ui.window.data_dialog
    ui.type(dialog.pattern, "(a|b)z")
    assert [row[:2] + row[3:4] for row in dialog.images.rows] == [
        ("xaz.png", "a", "gallery"),
        ("xbz.png", "b", "gallery"),
        ("yaz.png", "a", "test"),
        ("ybz.png", "b", "test"),
    ]
    assert "2 people" in dialog.summary.toPlainText()


@pytest.mark.skipif(WINDOWS, reason="No name on Windows has < or >")
def test_names_stay_text(ui, folder):
    (folder / "s1").rename(folder / "<b>x&y")
    drop(ui, folder)
    assert "<b>x&y" in ui.compare.verdict.text() and "&lt;b&gt;x&amp;y" in ui.compare.verdict.toolTip()
    marked_up = [each for each in ui.window.findChildren(QLabel) if "<b>" in QLabel.text(each)]
    assert all(each.textFormat() == Qt.TextFormat.PlainText for each in marked_up)


def test_a_changed_image_gives_the_result_of_a_fresh_start(ui, folder, demo_folder):
    before = drop(ui, folder).comparison.ranking
    shutil.copy(demo_folder / "s9/1.png", folder / "s1/1.png")
    ui.window.opener.refresh()
    assert (
        ui.settle().comparison.ranking == ov.match(ov.load(folder), ui.workspace.test.name).ranking != before
    )


def test_a_saved_workspace_the_layout_and_recent_files_come_back(drive, tmp_path):
    ui = drive()
    ui.type(ui.control("threshold").editor.box, "1.25").key("PgDown")
    ui.window.body.setSizes([340, 900])
    answer(tmp_path / "mine")
    ranking, sizes = ui.menu("Save Workspace").comparison.ranking, ui.window.body.sizes()
    ui.window.close()

    again = drive()
    assert again.window.opener.recent == [tmp_path / "mine.json"]
    assert abs(again.window.body.sizes()[0] - sizes[0]) < 10
    again.window.menus.recent.parent().aboutToShow.emit()
    again.window.menus.recent.actions()[0].trigger()
    assert again.settle().comparison.ranking == ranking and again.window.windowTitle().startswith("mine.json")


def test_the_copied_command_runs(ui, capsys):
    ui.key("Ctrl+Shift+C")
    main([*words_of(QApplication.clipboard().text())[1:], "--json"])
    assert json.loads(capsys.readouterr().out)["ranking"][1]["score"] == ui.comparison.ranking[1].score


def test_the_comparison_is_exported_and_copied(ui, tmp_path):
    dialog = ui.export("Figure")
    answer(tmp_path / "whole.svg")
    ui.click(dialog.save)
    assert ui.comparison.verdict in (tmp_path / "whole.svg").read_text(encoding="utf-8")
    ui.menu("Copy Figure")
    assert is_red(pixels(QApplication.clipboard().image())).sum() > 10_000
    assert dialogs.preferences().value("folder") == str(tmp_path)


def test_exported_numbers_never_replace_the_eye_table(ui, folder, monkeypatch):
    drop(ui, folder)
    before, warnings = (folder / "eyes.csv").read_bytes(), []
    ui.session.warned.connect(warnings.append)
    monkeypatch.setattr(dialogs, "ask_target", lambda *_: folder / "eyes.csv")
    ui.click(ui.export("Numbers").save)
    assert (folder / "eyes.csv").read_bytes() == before and "is an input" in warnings[0]


def test_a_right_click_exports_one_panels_numbers(ui, tmp_path):
    view = ui.compare.rows[1].panel_grid.views[0][2]
    target = view.plot.viewport()
    middle = target.rect().center()
    QApplication.sendEvent(
        target, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, middle, target.mapToGlobal(middle))
    )
    menu = QApplication.activePopupWidget()
    action = next(each for each in menu.actions() if each.text() == "Export this panel…")
    menu.hide()
    action.trigger()
    dialog = ui.export("Numbers")
    answer(tmp_path / "pairs.npz")
    ui.click(dialog.save)
    with np.load(tmp_path / "pairs.npz") as saved:
        assert any(np.array_equal(saved[name], view.panel.gallery) for name in saved)


def filed(folder, name):
    return ov.load(folder).named[name].eyes


def nudged(ui):
    ui.compare.side.photo.setFocus()
    return ui.key("Right").workspace.test


def test_an_old_workspace_never_costs_the_eyes_that_were_placed_since(ui, folder, tmp_path):
    old = drop(ui, folder).workspace.test
    ui.window.opener.save(tmp_path / "old.json")
    newer = nudged(ui.settle()).eyes
    assert drop(ui, tmp_path / "old.json").workspace.test.eyes == old.eyes != newer
    assert "placed since" in ui.window.banner.text.text()
    nudged(ui)
    assert nudged(ui).eyes == filed(folder, old.name) != newer
    ui.key("Ctrl+Z").key("Ctrl+Z")
    assert ui.workspace.test.eyes == old.eyes and filed(folder, old.name) == newer


@pytest.mark.parametrize("again", ["reopened", "refreshed"])
def test_an_edited_eye_table_is_taken_in(ui, folder, again):
    entry = nudged(drop(ui, folder))
    table, row = folder / "eyes.csv", f"{entry.name},30,55,60,55,placed"
    table.write_text(
        "\n".join(row if entry.name in line else line for line in table.read_text().splitlines())
    )
    if again == "reopened":
        drop(ui, folder)
    else:
        ui.window.opener.refresh()
    assert ui.settle().workspace.test.eyes == ((30, 55), (60, 55))


def test_the_windows_own_saves_are_not_taken_for_changes(ui, folder):
    nudged(drop(ui, folder))
    before = ui.workspace
    ui.window.opener.refresh()
    assert ui.settle().workspace is before


def test_a_test_image_from_within_the_data_counts_once_and_has_one_pair_of_eyes(ui, folder):
    count = len(drop(ui, folder).workspace.split.probes)
    entry = nudged(drop(ui, folder / "s2/3.png"))
    assert len(ui.workspace.split.probes) == count
    assert {each.eyes for each in ui.workspace.dataset.entries if each.path == entry.path} == {entry.eyes}


def test_closing_waits_for_an_export(ui, tmp_path):
    dialog = ui.export("Figure")
    answer(tmp_path / "late.pdf")
    dialog.save.click()
    ui.window.close()
    assert [path.read_bytes()[:4] for path in tmp_path.iterdir()] == [b"%PDF"]
