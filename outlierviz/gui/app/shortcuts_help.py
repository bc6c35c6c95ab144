"""The list of shortcuts and gestures."""

from collections.abc import Iterable

from PySide6.QtCore import QMargins, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QFormLayout, QScrollArea, QWidget

from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import STRETCH, boxed, column, label, row

NEXT_STEP, PREVIOUS_STEP, RESTART_STEP, LEAVE_LESSON = "PgDown", "PgUp", "Ctrl+R", "Ctrl+L"

GESTURES = {
    "On a photo": {
        "Click, click": "Place both eyes",
        "Drag an eye": "Move it; with Shift, by tenths of a pixel",
        "1, 2, arrows": "Choose an eye and nudge it",
        "U": "Turn the crop over, if it is upside down",
        "Wheel or + −, drag, 0": "Zoom, pan, show all",
    },
    "In Compare": {
        "←, →": "Previous or next test image",
        "Drag on a face or plot": "Select pixels; Esc or a click clears",
        "X": "Blink between the gallery face and the test face",
        "Click a bar of the evidence": "Select that region of the face",
        "Drag the band's edge": "Set θ",
        "Wheel on a plot": "Zoom; a double click zooms out again",
        "Double-click a panel": "Enlarge it; Esc goes back",
        "Click in the ranking": "Put that person in row B; with Shift, in A",
        "S, B, R, E, M": "Select, brush, rectangle, eraser, move a cover",
        "Right-click a panel": "Hide, export or copy it",
    },
    "In Eyes": {
        "Enter": "The eyes are right: go on",
        "Backspace": "Back to the guess",
        "O": "Another face in the photo",
        "N": "Next photo that is left to check",
        "G": "Contact sheet alone; arrows move in it",
        "C": "Show this image in Compare",
    },
}


def _group(title: str, pairs: dict[str, str]) -> QWidget:
    form = QFormLayout(horizontalSpacing=16, verticalSpacing=3)
    for keys, meaning in pairs.items():
        form.addRow(label(keys, "muted"), label(meaning))
    return boxed(column(label(title, "strong"), form))


class ShortcutsDialog(QDialog):
    def __init__(self, actions: Iterable[QAction], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Shortcuts")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        native = QKeySequence.SequenceFormat.NativeText
        named = {
            ", ".join(key.toString(native) for key in action.shortcuts()): action.text() for action in actions
        }
        menus = _group("Anywhere", {keys: text.removesuffix("…") for keys, text in named.items() if keys})
        others = column(*(_group(*each) for each in GESTURES.items()), STRETCH, spacing=14)
        area = QScrollArea(widgetResizable=True)
        area.setWidget(content := boxed(row(column(menus, STRETCH), others, spacing=28, margin=16)))
        self.setLayout(column(area))
        self.resize(
            (content.sizeHint().grownBy(QMargins(0, 0, theme.em(), 4))).boundedTo(
                self.screen().availableSize()
            )
        )
