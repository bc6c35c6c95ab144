"""The bar above the rows: what a drag does, how strong the red is, other methods' pictures, and the note."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QFormLayout, QLineEdit, QMenu, QSizePolicy, QToolButton, QWidget, QWidgetAction

from outlierviz.core.parameters import Number
from outlierviz.data.images import read_picture
from outlierviz.figures import style
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Brush, Mode, State, Store
from outlierviz.gui.tabs.compare.paint import PaintGestures
from outlierviz.gui.widgets import dialogs, theme
from outlierviz.gui.widgets.basic import (
    STRETCH,
    IconButton,
    Segments,
    boxed,
    combo,
    plain,
    row,
    small_button,
    tip,
)
from outlierviz.gui.widgets.controls import LabelledSlider
from outlierviz.imaging.degrade.kinds import BLOCKS, COVERS
from outlierviz.imaging.degrade.painting import PICTURE_SIDE, WIDTH
from outlierviz.imaging.degrade.render import packed


class ExplainerButton(IconButton):
    def __init__(self, store: Store) -> None:
        super().__init__("columns", "Add to the rows: other methods' pictures, or the score at each shift")
        self._store = store
        self.small_maps = QAction("The score at each shift of the eyes", self, checkable=True)
        self.setMenu(QMenu(self))
        self.setPopupMode(IconButton.ToolButtonPopupMode.InstantPopup)
        self.menu().aboutToShow.connect(self._list_methods)

    def _list_methods(self) -> None:
        workspace, menu = self._store.workspace, self.menu()
        shown = [each.name for each in workspace.columns]
        menu.clear()
        for each in workspace.methods:
            action = menu.addAction((each.title or each.name).replace("&", "&&"))
            action.setCheckable(True)
            action.setChecked(each.name in shown)
            action.setEnabled(each.name != workspace.settings.method.name)
            action.toggled.connect(partial(self._set_shown, each.name))
        menu.addSeparator()
        menu.addAction(self.small_maps)

    def _set_shown(self, name: str, shown: bool) -> None:
        workspace = self._store.workspace
        others = [m.name for m in workspace.columns if m.name not in (name, workspace.settings.method.name)]
        self._store.edit(replace(workspace, explainers=(*others, *[name] * shown), view=""))


class NoteEditor:
    """A button that opens two boxes. What is typed in them is saved at once, as in the Batch tab."""

    def __init__(self, session: Session) -> None:
        self._session, self._notebook = session, session.notebook
        self.button = small_button(
            "Note…", "Give this test image a tag and a note, which the Batch tab lists"
        )
        self.boxes = {"tag": QLineEdit(), "note": QLineEdit()}
        self.boxes["tag"].setToolTip(tip("A word by which the Batch tab can list such images together"))
        self.boxes["note"].setToolTip(tip("Anything that you want to remember about this image"))
        self._opened = False
        form, menu = QFormLayout(), QMenu(self.button)
        for field, box in self.boxes.items():
            form.addRow(field.title(), box)
            box.setMinimumWidth(18 * theme.em())
            box.textEdited.connect(partial(self._write, field))
            box.returnPressed.connect(menu.close)
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(boxed(form))
        menu.addAction(holder)
        self.button.setMenu(menu)
        self.button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.button.hide()
        menu.aboutToShow.connect(self._on_opened)
        menu.aboutToHide.connect(self._show)
        session.drawn.connect(self._show)
        self._notebook.loaded.connect(self._show)

    def _on_opened(self) -> None:
        self._opened = True
        self._show()
        self.boxes["tag"].setFocus()

    def _show(self) -> None:
        state = self._session.store.state
        test = state.workspace.test if state.workspace and state.mode is Mode.WORK else None
        if state.workspace and state.workspace.frame:  # A note is stored, and a frame is not.
            test = None
        self.button.setVisible(test is not None)
        # Reading the notes loads slow modules, so it waits until they are wanted here or by a batch.
        if not (state.workspace and test and (self._opened or self._session.run_history.shown)):
            return
        note = self._notebook.of(state.workspace.dataset).get(test.name)
        for field, box in self.boxes.items():
            if (text := getattr(note, field, "")) != box.text():
                box.setText(text)
        words = note and (note.tag or note.note)
        short = self.button.fontMetrics().elidedText(words or "", Qt.TextElideMode.ElideRight, 6 * theme.em())
        self.button.setText(plain(f"Note: {short}") if words else "Note…")

    def _write(self, field: str, text: str) -> None:
        workspace, shown = self._session.store.workspace, self._session.run_history.shown
        if workspace.test:
            of_run = shown and shown.run.dataset.source == workspace.dataset.source
            folder = shown.batch.folder or shown.first.batch.folder if shown and of_run else None
            self._notebook.write(workspace.dataset, folder, workspace.test.name, field, text)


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
    def __init__(self, session: Session, painter: PaintGestures, tab: QWidget) -> None:
        super().__init__()
        self._session, self._store, self._painter = session, session.store, painter
        buttons = {name: IconButton(name, f"{help} ({key})") for name, (key, help) in _TOOLS.items()}
        for name, (key, _) in _TOOLS.items():  # They work while the bar is put away, and bring it out.
            QShortcut(QKeySequence(key), tab, partial(self.take, name))
        self.tools = Segments(buttons)
        self.tools.chosen.connect(self.take)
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

    def take(self, tool: str) -> None:
        if self._store.state.offers("paint"):
            self._set_brush(tool=tool)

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
