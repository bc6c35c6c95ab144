"""Saving to a folder of the user's choice, where nothing is replaced unasked."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from outlierviz.core.errors import UserError
from outlierviz.gui.model.session import Session
from outlierviz.gui.widgets import dialogs


def save_folder(
    parent: QWidget,
    session: Session,
    check: Callable[..., None],
    save: Callable[..., None],
    *,
    title: str = "Save in a folder",
    saved: Callable[[Path], object] | None = None,
) -> None:
    """Ask for a folder, and fill it in the background. `check` and `save` take it, and `overwrite`."""
    if (folder := dialogs.ask_folder(parent, title)) is None:
        return
    overwrite = False

    def work() -> None:
        save(folder, overwrite=overwrite)

    def done(_: None) -> None:
        session.said.emit(f"Saved in {folder}")
        if saved:
            saved(folder)
            session.work_changed.emit()

    try:
        check(folder, overwrite=True)
    except UserError as error:
        session.warned.emit(str(error))
        return
    try:
        check(folder, overwrite=False)
    except UserError:
        if not (overwrite := _may_replace(parent, folder)):
            return
    session.jobs.start("Saving", work, done, essential=True)


def _may_replace(parent: QWidget, folder: Path) -> bool:
    buttons = QMessageBox.StandardButton
    text = f"{folder} has files of the names that would be saved. Replace them?"
    box = QMessageBox(QMessageBox.Icon.Question, "Replace files?", text, buttons.Yes | buttons.No, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(buttons.No)
    answer = box.exec()
    box.deleteLater()
    return answer == buttons.Yes
