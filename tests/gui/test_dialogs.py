import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from outlierviz.gui.widgets import dialogs


@pytest.mark.parametrize("name", ["mine.json", "s1", "s10", "s1.json"])
def test_a_typed_path_in_the_folder_on_show_is_what_opens(qapp, tmp_path, name):
    for folder in ("s1", "s10"):
        (tmp_path / folder).mkdir()
    for file in ("mine.json", "s1.json"):
        (tmp_path / file).touch()
    dialogs.preferences().setValue("folder", str(tmp_path))

    def type_path():
        box = QApplication.activeModalWidget().findChild(QLineEdit, "fileNameEdit")
        box.setFocus()
        for letter in str(tmp_path / name):
            QTest.keyClicks(box, letter)
            QTest.qWait(2)
        QTest.keyClick(QApplication.activePopupWidget() or box, Qt.Key.Key_Return)

    QTimer.singleShot(100, type_path)
    assert dialogs.ask_anything(None) == tmp_path / name
