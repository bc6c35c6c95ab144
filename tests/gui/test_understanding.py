"""The window says what was understood, and a stopped opening can be corrected in it."""

import shutil

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPlainTextEdit

from outlierviz.cli.main import main
from outlierviz.data.dataset import Source
from outlierviz.gui.widgets import dialogs
from outlierviz.matching.opening import open_dataset
from tests.gui.driver import Driver
from tests.small import write_faces


@pytest.fixture
def stopped(tmp_path, demo_folder):
    """A window that was started on serially numbered files, and has nothing open."""
    (folder := tmp_path / "faces").mkdir()
    for number in range(24):
        name = f"s{1 + number // 4}/{1 + number % 4}.png"
        shutil.copyfile(demo_folder / name, folder / f"IMG_{number:04}.png")
    ui = Driver(lambda: open_dataset(Source(folder)))
    assert ui.store.state.workspace is None
    assert "manifest" in ui.window.banner.text.text() and ui.window.data_dialog.isVisible()
    yield ui
    ui.close()


def people(ui):
    return len({entry.person for entry in ui.settle().workspace.dataset.entries})


def test_a_stop_is_corrected_with_a_manifest(stopped, tmp_path, monkeypatch):
    rows = "".join(f"faces/IMG_{number:04}.png;{number // 4}\n" for number in range(24))
    (tmp_path / "list.csv").write_text(rows)
    monkeypatch.setattr(dialogs, "ask_file", lambda *_: tmp_path / "list.csv")
    stopped.window.data_dialog.close()
    stopped.click(stopped.window.banner.review).click(stopped.window.data_dialog.choose_manifest)
    assert people(stopped) == 6
    assert "6 people" in stopped.window.data_dialog.summary.toPlainText()


def test_a_stop_is_corrected_with_a_pattern(stopped):
    QTest.keyClicks(stopped.window.data_dialog.pattern, r"(\d)\.")
    QTest.keyClick(stopped.window.data_dialog.pattern, Qt.Key.Key_Return)
    assert people(stopped) == 10


def test_a_stop_is_overruled_by_trust(stopped):
    box = stopped.window.data_dialog.trust
    QTest.mouseClick(box, Qt.MouseButton.LeftButton, pos=QPoint(8, box.height() // 2))
    assert people(stopped) == 24


def test_the_status_has_the_first_problem_and_review_has_the_commands_lines(ui, tmp_path, capsys):
    folder = write_faces(tmp_path / "faces")
    (folder / "s1/9.png").write_bytes(b"")
    ui.window.opener.open_path(folder)
    ui.settle().session.change({"protocol": "first:2"})
    banner = ui.settle().window.banner
    assert banner.text.text() == "⚠  Skipped s1/9.png: the file is empty."
    lines = ui.click(banner.review).window.data_dialog.summary.toPlainText().splitlines()
    assert lines == [
        "⚠ Skipped s1/9.png: the file is empty.",
        "25 images of 6 people, 4 to 5 each, named by the folders: s1, s2, s3 and 3 more.",
        "Protocol first:2 enrols 12 images of 6 people: s1/1.png, s1/2.png and 10 more. "
        "It leaves 13 test images.",
        "Eyes: 24 model-labelled.",
    ]
    main(["batch", str(folder), "--protocol", "first:2", "--size", "48x36", "--shifts", "0"])
    assert capsys.readouterr().err.splitlines()[:4] == lines


def test_a_long_message_takes_one_line_and_is_a_click_from_being_read_whole(ui):
    banner, height = ui.window.banner, ui.compare.height()
    ui.session.warned.emit(text := "\n".join(f"Line {number}. {'word ' * 25}" for number in range(40)))
    assert ui.settle().compare.height() == height
    assert text in ui.click(banner.details).window.banner.findChild(QPlainTextEdit).toPlainText()
