"""One quiet look, in light and dark. Views that paint themselves take their colours and icons from here."""

from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QByteArray, QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from outlierviz.core.files import resource
from outlierviz.gui.widgets import theme


@dataclass(frozen=True)
class Colours:
    dark: bool
    window: str
    card: str
    field: str
    line: str
    text: str
    muted: str
    accent: str
    tint: str
    """The accent, faint enough to lie behind text."""
    good: str
    warning: str
    """Neither orange, which is candidate B, nor red, which is an outlier."""


LIGHT = Colours(
    dark=False, window="#f1f2f5", card="#ffffff", field="#ffffff", line="#d5d8de", text="#1d2129",
    muted="#626a77", accent="#2470c2", tint="#dce9f8", good="#177a4b", warning="#a8246e",
)  # fmt: skip
DARK = Colours(
    dark=True, window="#1a1c21", card="#24272e", field="#2e323b", line="#3c414c", text="#e6e8ec",
    muted="#9ba3b0", accent="#62a8f0", tint="#27405c", good="#52c48c", warning="#f590c6",
)  # fmt: skip

_SHEET = Template("""
QToolTip { color: $text; background: $card; border: 1px solid $line; padding: 4px; }
QFrame[role="card"] { background: $card; border: 1px solid $line; border-radius: 8px; }
QLabel[role="muted"] { color: $muted; }
QLabel[role="heading"] { color: $muted; font-weight: 600; }
QLabel[role="strong"] { font-weight: 600; }
QLabel[role="warning"] { color: $warning; }
QMenuBar { background: transparent; border: 0; }
QToolButton { border: 1px solid transparent; border-radius: 5px; padding: 2px; }
QToolButton:hover, QToolButton:focus { border-color: $line; }
QToolButton:checked, QToolButton:pressed { background: $tint; }
QToolButton::menu-indicator { image: none; }
QToolButton[role="segment"] { padding: 2px 3px; color: $muted; }
QToolButton[role="segment"]:checked { color: $text; border-color: $accent; }
QPushButton::menu-indicator { image: none; width: 0; }
QToolButton[role="segment"]:disabled { color: $line; }
QToolButton[role="quiet"] { padding: 0 2px; color: $accent; }
QToolButton[role="chip"] { padding: 0 4px; background: $field; border-color: $accent; }
QToolButton[role="chip"]:hover, QToolButton[role="chip"]:focus { background: $tint; }
QFrame[role="segments"] { background: $field; border: 1px solid $line; border-radius: 6px; }
QPushButton { background: $field; border: 1px solid $line; border-radius: 5px; padding: 4px 12px; }
QPushButton:hover, QPushButton:focus { border-color: $accent; }
QPushButton:pressed { background: $tint; }
QPushButton[role="primary"] { background: $accent; border-color: $accent; color: $card; font-weight: 600; }
QPushButton:checked { background: $tint; border-color: $accent; }
QPushButton:disabled { background: $window; border-color: $line; color: $muted; }
QTabBar::tab { padding: 6px 16px; color: $muted; border-bottom: 2px solid transparent; }
QTabBar::tab:selected { color: $text; border-color: $accent; }
QTabBar::tab:hover { color: $text; }
QSlider:horizontal { min-height: 18px; }
QSlider::groove:horizontal { height: 4px; background: $line; border-radius: 2px; }
QSlider::sub-page:horizontal { background: $accent; border-radius: 2px; }
QSlider::sub-page:horizontal:disabled { background: $line; }
QSlider::handle:horizontal {
    width: 10px; margin: -5px 0; background: $card; border: 2px solid $accent; border-radius: 7px; }
QSlider::handle:horizontal:hover, QSlider::handle:horizontal:focus { background: $accent; }
QSlider::handle:horizontal:disabled { border-color: $line; }
QProgressBar { background: $line; border: 0; border-radius: 3px; max-height: 6px; }
QProgressBar::chunk { background: $accent; border-radius: 3px; }
QScrollBar { background: transparent; }
QScrollBar:horizontal { height: 9px; }
QScrollBar:vertical { width: 9px; }
QScrollBar::handle { background: $line; border-radius: 3px; margin: 1px; min-width: 7px; min-height: 7px; }
QScrollBar::handle:horizontal { min-width: 28px; }
QScrollBar::handle:vertical { min-height: 28px; }
QScrollBar::handle:hover { background: $muted; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: transparent; }
QCheckBox::indicator:unchecked, QListView::indicator:unchecked {
    width: 12px; height: 12px; border: 1px solid $muted; border-radius: 2px; }
QSplitter::handle { background: transparent; }
QHeaderView::section {
    background: $card; color: $muted; border: 0; border-bottom: 1px solid $line; padding: 4px; }
""")

_SLIDE_HEIGHT = 550
"""In lecture mode, everything grows as if the screen had this many pixels from top to bottom."""


class _Theme(QObject):
    changed = Signal()
    """After the colours or the size of type have changed."""

    colours = LIGHT
    choice = "system"
    large = False
    zoom = 1.0
    """How much larger than usual type, lines and markers are."""
    usual_font: QFont


current = _Theme()


def stroke() -> float:
    """The factor for the width of lines and the size of markers, which a projector thins more than type."""
    return 1.3 * current.zoom if current.large else 1


def screen_pixels(length: float) -> float:
    """A length in the screen's own pixels, in which Qt measures a cosmetic pen even at 200%."""
    return length * max((screen.devicePixelRatio() for screen in QApplication.screens()), default=1)


def colours() -> Colours:
    return current.colours


@cache
def em(scale: float = 1.0) -> int:
    """The height of a line of text, which is the unit of all sizes that should grow with type."""
    return QFontMetrics(font(scale)).height()


@cache
def font(scale: float = 1.0, *, bold: bool = False) -> QFont:
    """Shared, so not to be changed."""
    result = QApplication.font()
    result.setPointSizeF(result.pointSizeF() * scale)
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return result


def install(app: QApplication) -> None:
    app.setStyle("Fusion")
    app.setWindowIcon(QIcon(str(resource("icon.svg"))))
    current.usual_font = app.font()
    app.styleHints().colorSchemeChanged.connect(lambda: choose())
    choose()


def choose(choice: str | None = None, *, large: bool | None = None, screen_height: int = 720) -> None:
    """Follow the `system`, or be `light` or `dark`. If `large`, size everything for a projected screen."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    current.choice = choice or current.choice
    if large is not None:
        current.large, current.zoom = large, min(max(screen_height / _SLIDE_HEIGHT, 1), 2.6) if large else 1
    system = "dark" if app.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
    new = current.colours = (
        DARK if (system if current.choice == "system" else current.choice) == "dark" else LIGHT
    )

    palette, role = QPalette(QColor(new.field), QColor(new.window)), QPalette.ColorRole
    for colour, roles in (
        (new.text, (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText)),
        (new.card, (role.Base, role.ToolTipBase)),
        (new.window, (role.AlternateBase,)),
        (new.tint, (role.Highlight,)),
        (new.accent, (role.Accent, role.Link)),
        (new.muted, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(new.muted))
    text = QFont(current.usual_font)
    text.setPointSizeF(text.pointSizeF() * current.zoom)
    app.setPalette(palette)
    app.setFont(text)
    em.cache_clear()
    font.cache_clear()
    app.setStyleSheet(_SHEET.substitute(asdict(new)))
    current.changed.emit()


_PATHS = {
    "previous": "M10 3 5 8l5 5",
    "next": "M6 3l5 5-5 5",
    "folded": "M6.5 4.5 10 8l-3.5 3.5",
    "unfolded": "M4.5 6.5 8 10l3.5-3.5",
    "reset": "M3.2 6.5a5 5 0 1 1 .1 3.3M3 3v3.5h3.5",
    "link": "M6.5 5h-2a3 3 0 0 0 0 6h2M9.5 5h2a3 3 0 0 1 0 6h-2M5.5 8h5",
    "close": "M4 4l8 8M12 4l-8 8",
    "select": "M5 10.5C1 9 1 3 8 2.5s8 8 0 8.3C3 11 4 8 6 9.5s0 4.5-2 4.5",
    "brush": "M14 2 7 8l1.5 1.5zM6 9.5c-3 0-1.5 3.5-4 4 3 1 6 0 5.5-3z",
    "rectangle": "M2.5 3.5h11v9h-11z",
    "eraser": "M6 13.5 2 9.5l7-7 5 5-6 6zM5.5 6l5 5M6 13.5h8",
    "move": "M8 1.5v13M1.5 8h13M6 3.5l2-2 2 2M6 12.5l2 2 2-2M3.5 6l-2 2 2 2M12.5 6l2 2-2 2",
    "cover": "M1 6h14M2 6c0 6 5 6 5 0M9 6c0 6 5 6 5 0",
    "clear": "M3 4.5h10M6 4.5v-2h4v2M4.5 4.5l.5 9h6l.5-9",
    "columns": "M1.5 3h5v10h-5zM9 8h6M12 5v6",
    "blend": "M8 3.5v9M3.5 8h9",
    "fit": "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
}


def icon(name: str) -> QIcon:
    result = QIcon()
    for mode, colour in (
        (QIcon.Mode.Normal, theme.colours().text),
        (QIcon.Mode.Disabled, theme.colours().line),
    ):
        picture = (
            f'<svg viewBox="0 0 16 16"><path d="{_PATHS[name]}" fill="none" stroke="{colour}" '
            'stroke-width="1.3" stroke-linecap="round" stroke-linejoin="round"/></svg>'
        )
        for side in (16, 32, 64):
            pixmap = QPixmap(side, side)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                QSvgRenderer(QByteArray(picture.encode())).render(painter)
            result.addPixmap(pixmap, mode)
    return result
