"""The body of the window: the left column, the tab on show, and any panel enlarged over it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtGui import QAction, QMouseEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QSplitter, QTabBar, QWidget

from outlierviz.core.text import ordinal, score_text
from outlierviz.gui.app.parameters import ParameterPanel
from outlierviz.gui.app.status import StatusLine
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Mode, State, Tab
from outlierviz.gui.panels.base import PanelView
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.gui.tabs.base import Page
from outlierviz.gui.tabs.batch.tab import BatchTab
from outlierviz.gui.tabs.compare.tab import CompareTab
from outlierviz.gui.tabs.eyes.tab import EyesTab
from outlierviz.gui.tabs.sweep.tab import SweepTab
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import STRETCH, boxed, column, label, row, small_button, tip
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


_TAB_HELP = {
    Tab.COMPARE: "One photo against the known people, and why the winner won",
    Tab.BATCH: "Test every photo, count how many are recognised, and find the failures",
    Tab.SWEEP: "Test every photo at many values of a setting, and plot how many are recognised",
    Tab.EYES: "Check and correct where the eyes are marked in each photo",
}


class WindowBody(QSplitter):
    def __init__(self, session: Session, review: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self.pages: dict[Tab, Page] = {}
        self.enlargement: Enlargement | None = None
        self.status, self.parameters = StatusLine(session, review), ParameterPanel(session)
        self.banner = self.status.banner
        self.left, self.right = column(self.parameters, STRETCH, spacing=8), column()
        """The columns, into which pages put their parts."""
        self.above = column(spacing=0)
        """The window lays the body out in this column, so that a lesson can put its bar across the top."""
        self.left.setStretch(1, 0)
        self.left.setContentsMargins(10, 4, 6, 0)
        self.right.setContentsMargins(0, 4, 10, 0)
        self.sidebar = QScrollArea(widgetResizable=True)
        self.sidebar.setFrameShape(QFrame.Shape.NoFrame)
        self.sidebar.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.sidebar.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.sidebar.setWidget(boxed(self.left))
        self.addWidget(self.sidebar)
        self.addWidget(boxed(self.right))
        self.setStretchFactor(1, 1)
        self.setCollapsible(1, False)
        # Less than a tab asks for, so that a lesson's bar cannot push the window off a low screen.
        self.setMinimumHeight(300)
        self.sidebar_shown = QAction("Left Column", self, checkable=True, checked=True)
        self.sidebar_shown.toggled.connect(self.sidebar.setVisible)

        self.tab_bar = QTabBar(drawBase=False, expanding=False)
        self.tab_bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for tab in Tab:
            self.tab_bar.setTabToolTip(self.tab_bar.addTab(tab.value), tip(_TAB_HELP[tab]))
        self.tab_bar.currentChanged.connect(lambda index: session.store.set(tab=list(Tab)[index]))

        session.store.changed.connect(self._on_state_changed)
        session.store.opened.connect(self.shrink)
        theme.current.changed.connect(self._fit_sidebar)
        self._fit_sidebar()

    def page(self, tab: Tab | None = None) -> Page:
        """A tab's page, by default the present one's. It is made on its first use."""
        tab = Tab(tab or self._session.store.state.tab)
        if tab not in self.pages:
            self.pages[tab] = page = self._make_page(tab)
            self.right.addWidget(page, 1)
            self.left.insertWidget(0, page.side, 1)
            for widget in (page, page.side):
                widget.hide()
        return self.pages[tab]

    @property
    def compare_tab(self) -> CompareTab:
        return cast(CompareTab, self.page(Tab.COMPARE))

    @property
    def batch_tab(self) -> BatchTab:
        return cast(BatchTab, self.page(Tab.BATCH))

    @property
    def sweep_tab(self) -> SweepTab:
        return cast(SweepTab, self.page(Tab.SWEEP))

    def show_tab(self, tab: Tab) -> None:
        shown = self.page(tab)
        # The others are hidden first, so that two pages never share the room.
        for page in sorted(self.pages.values(), key=lambda page: page is shown):
            page.setVisible(page is shown)
            page.side.setVisible(page is shown)
        self.parameters.setVisible(shown.uses_parameters)
        shown.setFocus()

    def enlarge(self, panel: PanelActions) -> None:
        self.shrink()
        self.enlargement = panel.enlarged()
        self.enlargement.back.clicked.connect(self.shrink)

    def shrink(self) -> None:
        """Go back from an enlarged panel to the whole tab."""
        if self.enlargement:
            self.enlargement.dismiss()
            self.enlargement = None

    def show_all_panels(self) -> None:
        self.shrink()
        for grid in self.findChildren(PanelGrid):
            grid.set_hidden(frozenset())
        for panel in (self.compare_tab.side.photo, self.compare_tab.ranking):
            panel.show()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        found = panel_around(self.childAt(event.position().toPoint()), self.page())
        if found and event.button() == Qt.MouseButton.LeftButton:
            if self.enlargement:
                self.shrink()
            else:
                self.enlarge(found)

    def _make_page(self, tab: Tab) -> Page:
        match tab:
            case Tab.COMPARE:
                compare = CompareTab(self._session)
                compare.view_grid.staged.connect(self.parameters.lend)
                self.status.add(compare.notes)
                return compare
            case Tab.BATCH:
                return BatchTab(self._session)
            case Tab.SWEEP:
                page = SweepTab(self._session)
                page.profiled.connect(self.parameters.show_profile)
                return page
            case Tab.EYES:
                return EyesTab(self._session)

    def _on_state_changed(self, old: State, new: State) -> None:
        if new.mode is not old.mode:  # A lesson's photo and controls are in the left column, so it stays.
            self.sidebar_shown.setEnabled(new.mode is Mode.WORK)
            self.sidebar_shown.setChecked(self.sidebar_shown.isChecked() or new.mode is Mode.LESSON)
        if new.workspace and old.workspace and new.workspace.view != old.workspace.view:
            self.shrink()
        if new.workspace is not old.workspace:
            empty = new.workspace is not None and not new.workspace.dataset.entries
            for number, tab in enumerate(Tab):
                usable = tab is Tab.COMPARE or not empty
                if self.tab_bar.isTabEnabled(number) != usable:
                    with QSignalBlocker(self.tab_bar):
                        self.tab_bar.setTabEnabled(number, usable)
        if new.tab != old.tab:
            self.shrink()
            with QSignalBlocker(self.tab_bar):
                self.tab_bar.setCurrentIndex(list(Tab).index(new.tab))
            self.show_tab(new.tab)

    def _fit_sidebar(self) -> None:
        self.sidebar.setMinimumWidth(max(260, 13 * theme.em()))
