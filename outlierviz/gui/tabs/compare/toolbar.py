"""The bar above the rows: what a drag on a face does, and how strong the red is."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from outlierviz.core.parameters import Number
from outlierviz.data.images import read_picture
from outlierviz.figures import style
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Brush, State
from outlierviz.gui.tabs.compare.paint import PaintGestures
from outlierviz.gui.widgets import dialogs
from outlierviz.gui.widgets.basic import STRETCH, IconButton, Segments, boxed, combo, row, tip
from outlierviz.gui.widgets.controls import LabelledSlider
from outlierviz.imaging.degrade.kinds import BLOCKS, COVERS
from outlierviz.imaging.degrade.painting import PICTURE_SIDE, WIDTH
from outlierviz.imaging.degrade.render import packed

_TOOLS = {
    "select": ("S", "Select: draw around pixels on a face or points in a plot"),
    "brush": ("B", "Brush: paint on the test face"),
    "rectangle": ("R", "Rectangle: paint a block on the test face"),
    "eraser": ("E", "Eraser: take paint and covers off"),
    "move": ("M", "Move a cover, or resize it by a corner"),
}


def _percent(name: str, kind: Number, help: str) -> LabelledSlider:
    editor = LabelledSlider(Number(round(100 * kind.low), round(100 * kind.high), unit="%"), name)
    editor.slider.setFixedWidth(72)
    editor.box.setMinimumWidth(0)
    editor.setToolTip(tip(help))
    return editor


class ToolBar(QWidget):
    def __init__(self, session: Session, painter: PaintGestures) -> None:
        super().__init__()
        self._session, self._store, self._painter = session, session.store, painter
        buttons = {name: IconButton(name, f"{help} ({key})") for name, (key, help) in _TOOLS.items()}
        for name, each in buttons.items():
            QShortcut(QKeySequence(_TOOLS[name][0]), each, each.click)
        self.tools = Segments(buttons)
        self.tools.chosen.connect(lambda tool: self._set_brush(tool=tool))
        self.fill = combo("What to paint with")
        self.fill.addItems(BLOCKS)
        self.fill.setMinimumContentsLength(5)
        self.fill.textActivated.connect(lambda fill: self._set_brush(fill=fill))
        self.width_ = _percent("", WIDTH, "The brush's width, as a share of the crop's")
        self.width_.moved.connect(lambda value: self._set_brush(width=value / 100))
        usual_width = IconButton(
            "reset", "Back to the usual width", partial(self._set_brush, width=Brush.width)
        )
        self._width = boxed(row(self.width_, usual_width, spacing=2))
        self.covers, menu = IconButton("cover", "Add sunglasses, a scarf, a mask or a picture"), QMenu(self)
        for kind in COVERS:
            menu.addAction(kind.title(), partial(painter.add, kind))
        menu.addAction("Picture…", self._ask_picture)
        self.covers.setMenu(menu)
        self.covers.setPopupMode(IconButton.ToolButtonPopupMode.InstantPopup)
        self.clear = IconButton("clear", "Clear the painting", painter.clear)
        self.opacity = _percent(
            "Red opacity",
            Number(0, 1),
            "How strongly the outliers are coloured: at 0%, the face shows through untouched",
        )
        self.opacity.slider.setAccessibleName("Opacity of the red")
        self.opacity.moved.connect(lambda value, dragging: self._set_opacity(value / 100, dragging))
        self.opacity.released.connect(self._store.finish)
        usual = IconButton("reset", "Back to the usual opacity", partial(self._set_opacity, None, False))
        self._paint = boxed(row(self.tools, self.covers, self.clear, self.fill, self._width, spacing=4))
        self._red, self._red_on_show = boxed(row(self.opacity, usual, spacing=2)), True
        self.setLayout(row(self._paint, self._red, STRETCH, spacing=16))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._store.changed.connect(self._on_state_changed)
        self._on_state_changed(State(), self._store.state)

    def add_picture(self, path: Path) -> None:
        self._session.jobs.start(
            "Reading the picture",
            lambda: packed(read_picture(path, PICTURE_SIDE)),
            partial(self._painter.add, "picture"),
        )

    def offer_red(self, on_show: bool) -> None:
        """The overlay's opacity is offered only while there is an overlay."""
        if on_show != self._red_on_show:
            self._red_on_show = on_show
            self._fold()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fold()

    def _fold(self) -> None:
        """The opacity gives way to the brush's options, if there is no room for both."""
        self._paint.layout().activate()  # type: ignore[union-attr]
        room = self.width() - self._paint.sizeHint().width() * self._paint.isVisibleTo(self) - 16
        wanted = self._red_on_show and self._store.state.offers("opacity")
        self._red.setVisible(wanted and room >= self._red.sizeHint().width())

    def _ask_picture(self) -> None:
        if path := dialogs.ask_file(self, "Choose a picture to lay over the face", dialogs.IMAGES):
            self.add_picture(path)

    def _set_brush(self, **changes: Any) -> None:
        self._store.set(brush=replace(self._store.state.brush, **changes))

    def _set_opacity(self, opacity: float | None, dragging: bool) -> None:
        self._store.edit(
            replace(self._store.workspace, opacity=opacity), gesture="opacity" if dragging else None
        )

    def _on_state_changed(self, old: State, new: State) -> None:
        brush: Brush = new.brush
        if brush != old.brush or new.controls != old.controls or old.workspace is None:
            self.tools.press(brush.tool)
            self.fill.setCurrentText(brush.fill)
            self.fill.setVisible(brush.tool in ("brush", "rectangle"))
            self.width_.show_value(100 * brush.width)
            self._width.setVisible(brush.tool in ("brush", "eraser"))
            self._paint.setVisible(new.offers("paint"))
            self._fold()
        if workspace := new.workspace:
            self.clear.setEnabled(workspace.settings.paint is not None)
            self.opacity.show_value(100 * (style.OPACITY if workspace.opacity is None else workspace.opacity))
