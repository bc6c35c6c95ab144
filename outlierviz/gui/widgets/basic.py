"""Small widgets that every tab uses, and their tooltips. None of them reads its text as HTML."""

import html
import re
from collections.abc import Callable, Mapping
from functools import cache

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QStyleOptionComboBox,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from outlierviz.core.files import manual_folder
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.theme import icon

MOST_TERMS = 5


@cache
def _glossary() -> tuple[re.Pattern[str], dict[str, tuple[str, str]]]:
    """A pattern that finds any term, and for each spelling, in lower case, the term and its meaning."""
    page = (manual_folder() / "glossary.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| (?!Term )(.+?) \| (.+) \|$", page)
    entries = {term.lower(): (term, meaning) for terms, meaning in rows for term in terms.split(", ")}
    # An abbreviation counts only in capitals, so that "far" is not taken for FAR.
    spellings = [
        term if term.isupper() else f"(?i:{re.escape(term)})"
        for term, _ in sorted(entries.values(), key=lambda entry: -len(entry[0]))
    ]
    return re.compile(rf"(?<![A-Za-z])(?:{'|'.join(spellings)})(?![A-Za-z])"), entries


def definitions(text: str) -> list[tuple[str, str]]:
    """The first few terms in a text, each with its meaning."""
    pattern, entries = _glossary()
    found: dict[str, str] = {}
    for spelling in pattern.findall(text):
        if entry := entries.get(spelling.lower()):
            found.setdefault(entry[1], entry[0])
    return [(term, meaning) for meaning, term in found.items()][:MOST_TERMS]


STRETCH = None
"""Among the items of `row` or `column`, the space that is left."""


def tip(text: str) -> str:
    """Text as a tooltip that wraps, and in which markup stays text."""
    return f"<p>{html.escape(text).replace(chr(10), '<br>')}</p>" if text else ""


def defining_tip(text: str, terms: str | None = None) -> str:
    """A tooltip of some text, then the meaning of each term in it, or else of each in `terms`."""
    meanings = definitions(text if terms is None else terms)
    return tip(text) + "".join(
        f"<p><b>{html.escape(term)}</b>: {html.escape(words)}</p>" for term, words in meanings
    )


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """`role` is muted, heading, strong or warning."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    return widget


def button(text: str, action: Callable[[], object], *, primary: bool = False, help: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", "primary" if primary else "")
    widget.setToolTip(tip(help))
    widget.clicked.connect(lambda: action())
    return widget


def plain(text: str) -> str:
    """Text for a button or a menu, in which an ampersand would otherwise mark a key."""
    return text.replace("&", "&&")


def small_button(text: str = "", help: str = "", *, role: str = "quiet") -> QToolButton:
    """A button no higher than a line of text. `role` is quiet, or chip for one that stands out."""
    widget = QToolButton()
    widget.setText(text)
    widget.setProperty("role", role)
    widget.setToolTip(tip(help))
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return widget


def _fill(layout: QBoxLayout, items: tuple[QWidget | QLayout | None, ...], spacing: int, margin: int) -> None:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)


def row(*items: QWidget | QLayout | None, spacing: int = 6, margin: int = 0) -> QHBoxLayout:
    layout = QHBoxLayout()
    _fill(layout, items, spacing, margin)
    return layout


def column(*items: QWidget | QLayout | None, spacing: int = 6, margin: int = 0) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, items, spacing, margin)
    return layout


def boxed(layout: QLayout, *, card: bool = False) -> QFrame:
    """A layout as a widget; as a card, on the lighter, outlined ground that pictures and plots expect."""
    frame = QFrame()
    frame.setProperty("role", "card" if card else "")
    frame.setLayout(layout)
    return frame


class _WheelGuard(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel and isinstance(watched, QWidget) and not watched.hasFocus():
            event.ignore()
            return True
        return False


def calm(*widgets: QWidget) -> None:
    """Let the wheel scroll past these controls until they have the focus, lest it change one by accident."""
    for widget in widgets:
        widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        widget.installEventFilter(_WheelGuard(widget))


class _Combo(QComboBox):
    def initStyleOption(self, option: QStyleOptionComboBox) -> None:
        """File names differ at their ends, so a long one loses its start."""
        super().initStyleOption(option)
        if not self.isEditable():
            end = Qt.TextElideMode.ElideLeft if "/" in self.currentText() else Qt.TextElideMode.ElideRight
            option.currentText = self.fontMetrics().elidedText(self.currentText(), end, self.width() - 28)


def combo(help: str = "") -> QComboBox:
    """A combo box that is as wide as there is room, however long its items."""
    widget = _Combo()
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setMinimumContentsLength(4)
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    widget.setMaxVisibleItems(20)
    widget.setToolTip(defining_tip(help))
    calm(widget)
    return widget


class IconButton(QToolButton):
    def __init__(self, name: str, help: str, action: Callable[[], object] | None = None) -> None:
        super().__init__()
        self.setToolTip(tip(help))
        self.setAccessibleName(help)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.use(name)
        theme.current.changed.connect(self._restyle)
        if action:
            self.clicked.connect(lambda: action())

    def use(self, name: str) -> None:
        self._name = name
        self._restyle()

    def _restyle(self) -> None:
        side = 16 if theme.em() < 19 else theme.em()
        self.setIcon(icon(self._name))
        self.setIconSize(QSize(side, side))


class ElidedLine(QLabel):
    """One line of text that ends in … when it must, and never asks for a new layout."""

    def __init__(self, role: str = "", scale: float = 1.0) -> None:
        super().__init__()
        self._text, self._role, self._scale = "", role, scale
        self.text_scale = scale
        """The size of the type, which may be less than the line has room for."""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        return self._text

    def setText(self, text: str, role: str | None = None) -> None:
        """`role` is `strong` or one of the theme's colours."""
        role = self._role if role is None else role
        if (text, role) != (self._text, self._role):
            self._text, self._role = text, role
            self.setToolTip(defining_tip(text))
            self.update()

    def fits(self, text: str) -> bool:
        return QFontMetrics(self.text_font).horizontalAdvance(text) <= self.width()

    @property
    def text_font(self) -> QFont:
        return theme.font(self.text_scale, bold=self._role == "strong" or self._scale > 1)

    def sizeHint(self) -> QSize:
        return QSize(0, round(theme.em() * self._scale) + 1)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(self.text_font)
            painter.setPen(getattr(theme.colours(), self._role, theme.colours().text))
            whole = self._text.replace("\n", " ")
            while not self.fits(whole) and (shorter := whole.rpartition("  ·  ")[0]):  # Whole items go first.
                whole = shorter
            text = painter.fontMetrics().elidedText(whole, Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


class WrappedCaption(QLabel):
    """Muted text that changes during a drag. It asks for a new layout only when it needs another height."""

    def __init__(self) -> None:
        super().__init__()
        self._text = ""
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def text(self) -> str:
        return self._text

    def setText(self, text: str) -> None:
        self._text = text
        if self.heightForWidth(self.width()) != self.height():
            self.updateGeometry()
        self.update()

    def heightForWidth(self, width: int) -> int:
        return self.fontMetrics().boundingRect(0, 0, width, 0, Qt.TextFlag.TextWordWrap, self._text).height()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(theme.colours().muted)
            painter.drawText(self.rect(), Qt.TextFlag.TextWordWrap, self._text)


class Segments(QFrame):
    """A few choices side by side, of which one is pressed."""

    chosen = Signal(str)

    def __init__(self, choices: Mapping[str, str | QToolButton] | None = None) -> None:
        super().__init__()
        self.setProperty("role", "segments")
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self._row, self._group = row(spacing=0), QButtonGroup(self)
        self.setLayout(self._row)
        self.buttons: dict[str, QToolButton] = {}
        self.offer(choices or {})

    def offer(self, choices: Mapping[str, str | QToolButton]) -> None:
        """Show these values, each with its text or its own button, and hide any others."""
        for value, face in choices.items():
            if value not in self.buttons:
                self.buttons[value] = widget = face if isinstance(face, QToolButton) else QToolButton()
                if isinstance(face, str):
                    widget.setText(plain(face))
                    widget.setProperty("role", "segment")
                widget.setCheckable(True)
                widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
                widget.clicked.connect(lambda checked=False, value=value: self.chosen.emit(value))
                self._group.addButton(widget)
                self._row.addWidget(widget)
        for value, widget in self.buttons.items():
            widget.setVisible(value in choices)

    def clear(self) -> None:
        while self.buttons:
            widget = self.buttons.popitem()[1]
            widget.hide()
            widget.deleteLater()

    def describe(self, helps: Mapping[str, str]) -> None:
        """Give these choices their tooltips."""
        for value, help in helps.items():
            self.buttons[value].setToolTip(defining_tip(help))

    def press(self, value: str) -> None:
        if value in self.buttons:
            self.buttons[value].setChecked(True)


class Fold(QWidget):
    """A heading that folds its content away."""

    def __init__(self, title: str, content: QLayout) -> None:
        super().__init__()
        self.handle = IconButton("folded", "Show or hide the settings that are seldom changed")
        self.content = boxed(content)
        self.handle.setText(title)
        self.handle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.handle.clicked.connect(lambda: self.unfold(self.content.isHidden()))
        self.setLayout(column(self.handle, self.content))
        self.content.hide()

    def unfold(self, shown: bool = True) -> None:
        self.content.setVisible(shown)
        self.handle.use("unfolded" if shown else "folded")


class OfferBar(QFrame):
    """`answers` maps the text of each button to what it does. The first is the one that is recommended."""

    def __init__(self, answers: Mapping[str, Callable[[], object]]) -> None:
        super().__init__()
        self.text = ElidedLine("strong")
        self.buttons = [button(text, act, primary=not n) for n, (text, act) in enumerate(answers.items())]
        self.setLayout(layout := row(self.text, *self.buttons))
        layout.setStretch(0, 1)
        self.hide()

    def offer(self, text: str) -> None:
        self.text.setText(text)
        self.show()
