"""The Help menu's dialogs: the manual that is installed with the program, and the shortcuts and gestures."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QMargins, Qt, QUrl
from PySide6.QtGui import (
    QAction,
    QDesktopServices,
    QImageReader,
    QKeySequence,
    QTextBlock,
    QTextCursor,
    QTextDocument,
)
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QListWidget, QScrollArea, QTextBrowser, QWidget

from outlierviz.core.files import manual_folder
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import STRETCH, boxed, column, label, row, tip

_GUIDES = "tutorial", "window", "data", "evaluating", "teaching", "plug-ins"
_CONTENTS = *_GUIDES, "methods", "results", "reference", "python", "glossary"
_PICTURE_WIDTH = 36  # In lines of text.


def _title(page: Path) -> str:
    return page.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")


def _anchor(heading: str) -> str:
    """What a link to a heading has after its #."""
    return "".join(each for each in heading.lower().replace(" ", "-") if each.isalnum() or each in "-_")


class ManualDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Manual")
        self.pages = [manual_folder() / f"{name}.md" for name in _CONTENTS]
        self.contents, self.search = QListWidget(), QLineEdit(placeholderText="Find, then press Enter")
        self.contents.addItems([_title(page) for page in self.pages])
        self.contents.setWordWrap(True)
        self.search.setToolTip(tip("Go to the next place where these words stand, on any page"))
        self.text = QTextBrowser(openLinks=False)
        for widget in (self.contents, self.search):
            widget.setFixedWidth(13 * theme.em())
        self.setLayout(row(column(self.search, self.contents), self.text, margin=8))
        self.contents.currentRowChanged.connect(self._show_page)
        self.search.returnPressed.connect(self._find)
        self.text.anchorClicked.connect(self._follow)
        self.contents.setCurrentRow(0)
        room = self.screen().availableSize()
        self.resize(min(58 * theme.em(), room.width()), min(44 * theme.em(), room.height() - 3 * theme.em()))

    def _blocks(self) -> list[QTextBlock]:
        document = self.text.document()
        return [document.findBlockByNumber(number) for number in range(document.blockCount())]

    def _show_page(self, number: int) -> None:
        self.text.setSource(
            QUrl.fromLocalFile(self.pages[number]), QTextDocument.ResourceType.MarkdownResource
        )
        for block in self._blocks():
            for part in block.textFormats():
                if part.format.isImageFormat():
                    self._fit_picture(block.position() + part.start)

    def _fit_picture(self, position: int) -> None:
        """Qt would draw a screenshot at its full width, which is more than the page has."""
        cursor = QTextCursor(self.text.document())
        cursor.setPosition(position)
        cursor.setPosition(position + 1, QTextCursor.MoveMode.KeepAnchor)
        picture = cursor.charFormat().toImageFormat()
        path = (manual_folder() / picture.name()).resolve()
        reader = QImageReader(str(path))
        if not reader.canRead():
            cursor.insertText(" ")
            return
        name = f"scaled:{path.name}"
        width = min(reader.size().width(), _PICTURE_WIDTH * theme.em())
        sharp = reader.read().scaledToWidth(
            round(width * self.devicePixelRatioF()), Qt.TransformationMode.SmoothTransformation
        )
        self.text.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), sharp)
        picture.setName(name)
        picture.setWidth(width)
        cursor.setCharFormat(picture)

    def _follow(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
            return
        names = [page.name for page in self.pages]
        if link.fileName() in names:
            self.contents.setCurrentRow(names.index(link.fileName()))
        for block in self._blocks():
            if block.blockFormat().headingLevel() and _anchor(block.text()) == link.fragment():
                top = self.text.document().documentLayout().blockBoundingRect(block).top()
                self.text.verticalScrollBar().setValue(round(top))

    def _find(self) -> None:
        words, here = self.search.text().strip(), self.contents.currentRow()
        if not words or self.text.find(words):
            return
        for step in range(1, len(self.pages) + 1):
            number = (here + step) % len(self.pages)
            if words.lower() in self.pages[number].read_text(encoding="utf-8").lower():
                self.contents.setCurrentRow(number)
                self.text.moveCursor(QTextCursor.MoveOperation.Start)
                self.text.find(words)
                return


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
