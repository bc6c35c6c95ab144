"""The dialog that shows a problem's traceback."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QTextCursor
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QWidget

from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import STRETCH, button, column, label, row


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
