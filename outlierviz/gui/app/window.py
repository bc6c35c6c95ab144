"""The main window, which joins the body to the menus and answers the desktop's events."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, Qt
from PySide6.QtGui import (
    QCloseEvent,
    QContextMenuEvent,
    QDragEnterEvent,
    QDropEvent,
    QKeyEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import (
    QApplication,
    QMainWindow,
    QMenu,
    QMenuBar,
    QSizePolicy,
    QWidget,
)

from outlierviz.documents.lessons import built_in
from outlierviz.documents.results import Results
from outlierviz.evaluation.pairs import PairRun
from outlierviz.gui.app.body import WindowBody, panel_around
from outlierviz.gui.app.closing import WorkGuard
from outlierviz.gui.app.export import Exporter
from outlierviz.gui.app.menus import Menus
from outlierviz.gui.app.opening import Opener
from outlierviz.gui.app.review import DataDialog
from outlierviz.gui.app.status import is_demo
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Mode
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import STRETCH, boxed, row
from outlierviz.gui.widgets.dialogs import preferences
from outlierviz.matching.opening import OpeningStopped

_NARROW = 760
"""Pixels. In a narrower window the left column would leave the faces no room."""


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("outlierviz")
        self.setAcceptDrops(True)
        self.session = session = Session(self)
        self.opener = Opener(session, self)
        self.data_dialog: DataDialog | None = None
        self.body = WindowBody(session, self.review)
        self.status = self.body.status
        self.banner, self.parameters, self.page = self.body.banner, self.body.parameters, self.body.page
        self.exporter = Exporter(session, self.body)
        self.guard = WorkGuard(session, self.body, self.opener)
        self._named: Path | None = None
        self._ended_by_signal = self._closed = False
        self.setCentralWidget(boxed(self.body.above))
        self.body.above.addWidget(self.body, 1)
        self.body.above.addWidget(self.status)

        bar = QMenuBar()
        bar.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.setMenuWidget(boxed(row(bar, STRETCH, self.body.tab_bar, STRETCH, STRETCH)))
        self.menus = Menus(bar, session, self.body, self.opener, self.exporter, self.review)

        session.store.opened.connect(self._introduce)
        session.work_changed.connect(self._update_title)
        session.store.opened.connect(self._update_title)
        session.store.reread.connect(self._introduce)
        self.opener.stopped.connect(self._offer_correction)
        self.opener.results.connect(self._show_results)
        self._connect_ways_in()
        self.body.show_tab(session.store.state.tab)
        self._restore_layout()

    def _connect_ways_in(self) -> None:
        menus, compare = self.menus, self.body.compare_tab
        self.status.tour_wanted.connect(lambda: menus.lesson_bar.start(built_in()[0]))
        own_photos = QMenu(self)
        own_photos.addAction("Open a Folder of Faces…", menus.open)
        own_photos.addAction("Add People from the Camera or Files…", lambda: menus.gallery_bar.new_gallery())
        self.status.own_photos.setMenu(own_photos)
        compare.add_person.clicked.connect(lambda: menus.gallery_bar.add_person())
        compare.ranking.editing_wanted.connect(
            lambda person, at: menus.gallery_bar.menu_for(person).popup(at)
        )

    def review(self, stopped: OpeningStopped | None = None) -> None:
        self.data_dialog = self.data_dialog or DataDialog(self.session, self.opener, self)
        self.data_dialog.present(stopped)

    def _offer_correction(self, stopped: OpeningStopped) -> None:
        self.banner.warn(str(stopped), review=True)
        self.review(stopped)

    def _update_title(self) -> None:
        """Qt turns the title's [*] into a mark while there is unsaved work."""
        workspace = self.session.store.state.workspace
        if workspace is None:
            return
        source = workspace.dataset.source
        path = self.opener.path or source.data or source.gallery
        if path is None:
            self.setWindowTitle(f"{'Arrays' if source.arrays else 'Demo'}[*] – outlierviz")
        elif path != self._named:  # Resolving asks the disk, which no frame of a drag should wait for.
            name = path.resolve().name.replace("[*]", "[*][*]")
            self.setWindowTitle(f"{name}[*] – outlierviz")
        self._named = path
        self.setWindowModified(bool(self.session.unsaved_work()))

    def _introduce(self) -> None:
        workspace = self.session.store.workspace
        if (
            is_demo(workspace)
            or workspace.pair
            or not workspace.dataset.entries
            or self.session.store.state.mode is Mode.LESSON
        ):
            self.banner.dismiss()
        else:
            self.banner.introduce(self.session.store.workspace)

    def _show_results(self, results: Results | PairRun) -> None:
        self.body.batch_tab.open_results(results)

    def _restore_layout(self) -> None:
        saved, screen = preferences(), self.screen().availableGeometry()
        title_bar = 3 * theme.em()
        self.resize(min(1440, screen.width()), min(860, screen.height() - title_bar))
        self.body.setSizes([16 * theme.em(), self.width() - 16 * theme.em()])
        self.restoreGeometry(saved.value("geometry", QByteArray(), QByteArray))  # type: ignore[arg-type]
        self.body.restoreState(saved.value("splitter", QByteArray(), QByteArray))  # type: ignore[arg-type]

    def resizeEvent(self, event: QResizeEvent) -> None:
        """On a narrow screen the left column folds away. The View menu brings it back."""
        was_narrow = 0 < event.oldSize().width() < _NARROW
        is_narrow = 0 < event.size().width() < _NARROW
        if was_narrow != is_narrow and self.body.sidebar_shown.isEnabled():
            self.body.sidebar_shown.setChecked(not is_narrow)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.opener.refresh()
        super().changeEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        widget: QWidget | None = self.childAt(event.pos())
        panel = panel_around(widget, self.page())
        if menu := self.exporter.menu_for(widget) or (panel and QMenu(self)):
            if panel and not self.body.enlargement:
                menu.addAction("Enlarge this panel", partial(self.body.enlarge, panel))
                menu.addAction("Hide this panel", panel.hide)
            menu.addAction("Show all panels", self.body.show_all_panels)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """An Esc that nothing else has used undoes one thing: an enlargement, or else lecture mode."""
        if event.key() != Qt.Key.Key_Escape:
            event.ignore()
        elif self.body.enlargement:
            self.body.shrink()
        else:
            self.menus.lecture_mode.setChecked(False)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if (urls := event.mimeData().urls()) and all(url.isLocalFile() for url in urls):
            event.setDropAction(Qt.DropAction.CopyAction)  # Never a move, after which the source is deleted.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.opener.open_dropped([Path(url.toLocalFile()) for url in event.mimeData().urls()])
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def close_unasked(self) -> None:
        """Close for a signal such as Ctrl-C. Nobody may be there to ask, so unsaved work is kept."""
        self._ended_by_signal = True
        if dialog := QApplication.activeModalWidget():
            dialog.close()
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._closed:
            return
        agreed = not self._ended_by_signal and self.guard.may_close()
        if not (agreed or self._ended_by_signal):  # The signal may have come during the question.
            event.ignore()
            return
        self._closed = True
        self.guard.close(keep=not agreed)
        saved = preferences()
        saved.setValue("geometry", self.saveGeometry())
        saved.setValue("splitter", self.body.saveState())
        saved.sync()
        self.session.close()
