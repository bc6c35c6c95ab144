"""The common dialogs: for files, which remember where the user was, and for a problem's traceback."""

from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QFontDatabase, QTextCursor
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QPlainTextEdit,
    QTreeView,
    QWidget,
)

from outlierviz.core.files import user_folder
from outlierviz.data.files import VIDEO_SUFFIXES
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import STRETCH, button, column, label, row

IMAGES = "Images (*.jpg *.jpeg *.png *.pgm *.bmp *.tif *.tiff *.gif *.webp *.heic);;All files (*)"
LESSONS = "Lessons (*.toml *.zip);;All files (*)"
VIDEOS = f"Videos (*{' *'.join(VIDEO_SUFFIXES)})"


def preferences() -> QSettings:
    return QSettings(str(user_folder("config") / "window.ini"), QSettings.Format.IniFormat)


def _last_folder() -> str:
    return str(preferences().value("folder", str(Path.cwd())))


def _dialog(parent: QWidget, title: str, kinds: str, mode: QFileDialog.FileMode) -> QFileDialog:
    dialog = QFileDialog(parent, title, _last_folder(), kinds)
    dialog.setFileMode(mode)
    return dialog


def _answer(dialog: QFileDialog) -> Path | None:
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path:
        preferences().setValue("folder", str(path.parent))
    return path


def ask_folder(parent: QWidget, title: str) -> Path | None:
    return _answer(_dialog(parent, title, "", QFileDialog.FileMode.Directory))


def ask_new_folder(parent: QWidget, title: str, name: str) -> Path | None:
    """The place and name of a folder to make."""
    dialog = _dialog(parent, title, "", QFileDialog.FileMode.AnyFile)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.selectFile(name)
    return _answer(dialog)


def ask_file(parent: QWidget, title: str, kinds: str) -> Path | None:
    return _answer(_dialog(parent, title, kinds, QFileDialog.FileMode.ExistingFile))


class _OpenAnything(QFileDialog):
    """The systems' own dialogs choose either a file or a folder, so this is Qt's, which can do both."""

    _whole_folder = False

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Open a folder of faces, or any file", _last_folder())
        self.setOption(QFileDialog.Option.DontUseNativeDialog)
        self.setFileMode(QFileDialog.FileMode.ExistingFile)
        if buttons := self.findChild(QDialogButtonBox):
            whole = buttons.addButton("Open This Folder", QDialogButtonBox.ButtonRole.ActionRole)
            whole.setToolTip("Use everything that is listed here as one set of faces")
            whole.clicked.connect(self._accept_folder)
        # Qt selects what has been typed so far, and would keep a folder on the way to the file selected.
        name, files = self.findChild(QLineEdit, "fileNameEdit"), self.findChild(QTreeView)
        if name and files:
            name.textEdited.connect(files.clearSelection)

    def _accept_folder(self) -> None:
        self._whole_folder = True
        QDialog.accept(self)

    def selectedFiles(self) -> list[str]:
        return [self.directory().absolutePath()] if self._whole_folder else super().selectedFiles()

    def accept(self) -> None:
        """Open chooses a folder as it does a file. A double click still goes into it."""
        chosen = self.selectedFiles()
        if chosen and Path(chosen[0]).is_dir():
            QDialog.accept(self)
        else:
            super().accept()


def ask_anything(parent: QWidget) -> Path | None:
    return _answer(_OpenAnything(parent))


def ask_target(
    parent: QWidget, title: str, name: str, kinds: dict[str, str], *, replacing: bool = True
) -> Path | None:
    """A file to write, of one of the kinds (name: suffix). The dialog asks before `replacing` one."""
    filters = {f"{kind} (*.{suffix})": suffix for kind, suffix in kinds.items()}
    dialog = _dialog(parent, title, ";;".join(filters), QFileDialog.FileMode.AnyFile)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not replacing)
    dialog.setDefaultSuffix(next(iter(filters.values())))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
    dialog.selectFile(name)
    return _answer(dialog)


def agrees(parent: QWidget, title: str, question: str) -> bool:
    buttons = QMessageBox.StandardButton
    box = QMessageBox(QMessageBox.Icon.Question, title, question, buttons.Yes | buttons.No, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(buttons.No)
    answer = box.exec()
    box.deleteLater()
    return answer == buttons.Yes


def show_details(parent: QWidget, message: str, details: str) -> None:
    """Show the message above its details, scrolled to their end, where the cause is."""
    dialog = QDialog(parent)
    dialog.setWindowTitle("Details")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    text = QPlainTextEdit(details, readOnly=True)
    text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    text.moveCursor(QTextCursor.MoveOperation.End)
    copy = button("Copy", lambda: QApplication.clipboard().setText(details))
    buttons = row(STRETCH, copy, button("Close", dialog.close))
    dialog.setLayout(column(label(message, "strong", wrap=True), text, buttons, margin=12, spacing=8))
    dialog.resize(50 * theme.em(), 26 * theme.em())
    dialog.show()
