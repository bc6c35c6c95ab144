"""The body of the window: the left column, the banner, and the tab on show."""

from collections.abc import Callable
from typing import cast

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction, QMouseEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QSplitter, QTabBar

from outlierviz.gui.app.enlarged_panel import Enlargement, PanelActions, panel_around
from outlierviz.gui.app.parameters import ParameterPanel
from outlierviz.gui.app.status import Banner
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Mode, State, Tab
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.gui.tabs.base import Page
from outlierviz.gui.tabs.batch.tab import BatchTab
from outlierviz.gui.tabs.compare.tab import CompareTab
from outlierviz.gui.tabs.eyes.tab import EyesTab
from outlierviz.gui.tabs.sweep.tab import SweepTab
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import STRETCH, boxed, column, tip

_TAB_HELP = {
    Tab.COMPARE: "One photo against the known people, and why the winner won",
    Tab.BATCH: "Test every photo, count how many are recognised, and find the failures",
    Tab.SWEEP: "Test every photo at many values of a setting, and plot how many are recognised",
    Tab.EYES: "Check and correct where the eyes are marked in each photo",
}


class WindowBody(QSplitter):
    lessons_wanted = Signal()

    def __init__(self, session: Session, review: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self.pages: dict[Tab, Page] = {}
        self.enlargement: Enlargement | None = None
        self.banner, self.parameters = Banner(review), ParameterPanel(session)
        self.left, self.right = column(self.parameters, STRETCH, spacing=8), column(self.banner)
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
        session.warned.connect(self.banner.warn)
        session.explained.connect(self.banner.offer_details)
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
        compare = cast(CompareTab, self.page(Tab.COMPARE))
        for panel in (compare.side.photo, compare.ranking):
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
                compare.lessons_wanted.connect(self.lessons_wanted)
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
            bottom = 6 if new.mode is Mode.LESSON else 0  # In place of the status bar, which it hides.
            self.above.setContentsMargins(0, 0, 0, bottom)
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
        self.sidebar.setMinimumWidth(max(284, 16 * theme.em()))
