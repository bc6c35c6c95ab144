"""One panel, enlarged over its tab. It follows the original, and what the mouse does in it still counts."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QFrame, QWidget

from outlierviz.core.text import ordinal, score_text
from outlierviz.gui.panels.base import PanelView
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.gui.tabs.base import Page
from outlierviz.gui.tabs.compare.tab import CompareTab
from outlierviz.gui.widgets.basic import STRETCH, column, label, row, small_button
from outlierviz.methods.panels import Picture, Row

_MOUSE_SIGNALS = "pointed", "selected", "painted", "adjusted", "released", "picked"
_RANKED = 6


class Enlargement(QFrame):
    def __init__(self, page: Page, title: str, content: QWidget) -> None:
        super().__init__(page)
        self._page, self.content = page, content
        self.setProperty("role", "card")
        self.back = small_button("Back to all panels (Esc)", "A double click on the panel does the same")
        self.setLayout(column(row(label(title, "strong"), STRETCH, self.back), content, spacing=0, margin=8))
        page.installEventFilter(self)
        self.setGeometry(page.room_for_enlargement())
        self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self.setGeometry(self._page.room_for_enlargement())
        return False

    def dismiss(self) -> None:
        self.hide()
        self.deleteLater()


class _EnlargedView(Enlargement):
    def __init__(self, page: Page, source: PanelGrid, view: PanelView) -> None:
        self.grid = PanelGrid("This panel has nothing to show now.")
        super().__init__(page, source.accessibleName(), self.grid)
        self._source, self._number = source, source.all_views.index(view)
        for name in _MOUSE_SIGNALS:
            getattr(self.grid, name).connect(getattr(source, name))
        source.marked.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        source, grid = self._source, self.grid
        grid.marks, grid.painting, grid.provisional = source.marks, source.painting, source.provisional
        grid.show_rows([Row("", (view.panel,)) for view in source.all_views[self._number :][:1]])


class _EnlargedRanking(Enlargement):
    def __init__(self, tab: CompareTab) -> None:
        self.grid = PanelGrid("There is no ranking now.")
        super().__init__(tab, "The best matches", self.grid)
        self._session = tab.session
        tab.session.drawn.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        scene, pictures = self._session.scene, list[Picture]()
        if scene and (comparison := scene.comparison):
            faces = comparison.enrolment.gallery.faces
            for rank, each in enumerate(comparison.ranking[:_RANKED], 1):
                title = f"{ordinal(rank)}: {each.person}"
                if rank == comparison.true_rank:
                    title += " (true person)"
                pictures.append(Picture(title, faces[each.index].crop, caption=score_text(each.score)))
        self.grid.provisional = not self._session.up_to_date
        self.grid.show_rows([Row("", tuple(pictures))] if pictures else [])


class _EnlargedPhoto(Enlargement):
    """It borrows the photo itself, so that its eyes can still be dragged."""

    def __init__(self, tab: CompareTab) -> None:
        super().__init__(tab, "", tab.side.photo)
        self._side = tab.side

    def dismiss(self) -> None:
        self._side.take_photo_back()
        super().dismiss()


class PanelActions(NamedTuple):
    enlarged: Callable[[], Enlargement]
    hide: Callable[[], None]


def panel_around(widget: QWidget | None, page: Page) -> PanelActions | None:
    """What can be done with the panel in which this widget lies, if it lies in one."""
    while widget is not None:
        parent = widget.parentWidget()
        if isinstance(widget, PanelView) and isinstance(parent, PanelGrid):
            return PanelActions(
                partial(_EnlargedView, page, parent, widget), partial(parent.hide_view, widget)
            )
        if isinstance(page, CompareTab) and widget is page.side.photo:
            return PanelActions(partial(_EnlargedPhoto, page), widget.hide)
        if isinstance(page, CompareTab) and widget is page.ranking:
            return PanelActions(partial(_EnlargedRanking, page), widget.hide)
        widget = parent
    return None
