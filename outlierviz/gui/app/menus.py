"""The menus, and with them every shortcut.

Every menu has its items from the start, because macOS hides an empty one.
"""

from collections.abc import Callable
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QMenuBar, QMessageBox

from outlierviz.core.text import plural
from outlierviz.data.cache import clear_disk_cache
from outlierviz.documents.lessons import built_in, export_lesson, read_lesson
from outlierviz.gui.app import opening
from outlierviz.gui.app.body import WindowBody
from outlierviz.gui.app.experiments import ExperimentDialog
from outlierviz.gui.app.export import Exporter
from outlierviz.gui.app.gallery import GalleryBar
from outlierviz.gui.app.help import (
    LEAVE_LESSON,
    NEXT_STEP,
    PREVIOUS_STEP,
    RESTART_STEP,
    ManualDialog,
    ShortcutsDialog,
)
from outlierviz.gui.app.lessons import LessonBar, StepDialog, record_answer
from outlierviz.gui.app.live import LiveBar
from outlierviz.gui.app.opening import ask_pair_list, ask_two_photos
from outlierviz.gui.app.parameters import PluginLoader
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Mode, State, Tab
from outlierviz.gui.widgets import dialogs, theme
from outlierviz.reports.command import quoted

_ABOUT = """outlierviz {}

A workbench for studying face recognition under occlusion. It is not made for identifying people in the field.

Inter-image outliers: A. P. James and S. Dimitrijev, 2010.
Probabilistic error model: W. Liu, X. Xie and K.-M. Lam, 2012.
Demo faces: Olivetti Research Laboratory / AT&T Laboratories Cambridge.
Colour demo: Face Research Lab London Set, L. DeBruine and B. Jones, 2017 (CC BY 4.0).
Face finder: YuNet, by W. Wu, H. Peng and S. Yu, and Google's MediaPipe (both Apache 2.0)."""


class Menus(QObject):
    def __init__(
        self,
        bar: QMenuBar,
        session: Session,
        body: WindowBody,
        opener: opening.Opener,
        exporter: Exporter,
        review: Callable[[], object],
    ) -> None:
        super().__init__(window := body.window())
        self._window, self._session, self._body = window, session, body
        self._opener, self._exporter, self._review = opener, exporter, review
        self._plugins = PluginLoader(session, self)
        self._plugins.mended.connect(body.banner.hide)
        self.actions: list[QAction] = []
        self.step_dialog: StepDialog | None = None
        self._needing_data: list[QAction] = []
        self._fill_file(bar.addMenu("&File"))
        self._fill_edit(bar.addMenu("&Edit"))
        opener.video.connect(lambda path: self.live_bar.feed.start(path))
        self._fill_view(bar.addMenu("&View"))
        self.lessons = bar.addMenu("&Lessons")
        self._fill_lessons(self.lessons)
        help = bar.addMenu("&Help")
        self._add(help, "Manual", lambda: self.manual.show(), "Shift+F1", always=True)
        opener.lesson.connect(lambda path: self.lesson_bar.start(path))
        self._add(
            help,
            "Shortcuts",
            lambda: ShortcutsDialog(self.actions, window).show(),
            "F1",
            always=True,
        )
        self._add(help, "About", self._about, always=True)
        session.store.changed.connect(self._on_state_changed)
        self._on_state_changed(State(), State())

    @cached_property
    def lesson_bar(self) -> LessonBar:
        return LessonBar(self._session, self._body, self._opener)

    @cached_property
    def manual(self) -> ManualDialog:
        return ManualDialog(self._window)

    def open(self) -> None:
        if path := dialogs.ask_anything(self._window):
            self._opener.open_anything(path)

    @cached_property
    def live_bar(self) -> LiveBar:
        return LiveBar(self._session, self._body, self._opener)

    @cached_property
    def gallery_bar(self) -> GalleryBar:
        return GalleryBar(self._session, self._body, self._opener, self.live_bar)

    def _add(
        self, menu: QMenu, text: str, act: Callable[[], object], *keys: str, always: bool = False
    ) -> QAction:
        self.actions.append(action := menu.addAction(text))
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.triggered.connect(lambda: act())
        if not always:
            self._needing_data.append(action)
        return action

    def _fill_file(self, menu: QMenu) -> None:
        opener = self._opener
        self._add(menu, "Open…", self.open, "Ctrl+O", "Ctrl+Shift+O", always=True)
        self.recent = menu.addMenu("Open Recent")
        self._fill_recent()
        menu.aboutToShow.connect(self._fill_recent)
        self._fill_open_other(menu.addMenu("Open Other"))
        self._add(menu, "Compare Two Photos…", partial(self._ask_pairs, listed=False), always=True)
        self._add(menu, "New Gallery…", lambda: self.gallery_bar.new_gallery(), "Ctrl+N", always=True)
        menu.addSeparator()
        self._add(menu, "Save Workspace", lambda: opener.save(opener.path), "Ctrl+S")
        self._add(menu, "Save Workspace As…", lambda: opener.save(None), "Ctrl+Shift+S")
        self._add(menu, "Export…", lambda: self._exporter.export_tab(self.lesson_bar.path), "Ctrl+E")
        menu.addSeparator()
        self._add(menu, "Run an Experiment…", self._choose_experiment, always=True)
        self._add(menu, "Quit", self._window.close, "Ctrl+Q", always=True)

    def _fill_open_other(self, menu: QMenu) -> None:
        opener = self._opener
        self._add(menu, "Open Demo", partial(opener.open, opening.demo), always=True)
        open_colour_demo = partial(opener.open, opening.colour_demo)
        self._add(menu, "Open Colour Demo (Turned Heads)", open_colour_demo, always=True)
        menu.addSeparator()
        for text, kinds, use, keys in (
            ("Open Gallery Folder", "", opener.open_gallery, "Ctrl+G"),
            ("Open Test Image", dialogs.IMAGES, opener.open_tests, "Ctrl+T"),
            ("Open Folder of Test Images", "", opener.open_tests, ""),
        ):
            self._add(menu, f"{text}…", partial(self._ask, text, kinds, use), keys, always=True)
        self._add(menu, "Open Video…", partial(self._ask, "Open Video", dialogs.VIDEOS, opener.open_tests))
        self._add(menu, "Verify a List of Pairs…", partial(self._ask_pairs, listed=True), always=True)
        menu.addSeparator()
        ask = partial(self._ask, "Load Plug-in", "Python files (*.py);;All files (*)", self._plugins.load)
        self._add(menu, "Load Plug-in…", ask)

    def _fill_edit(self, menu: QMenu) -> None:
        store = self._session.store
        self._undo = self._add(menu, "Undo", store.undo, "Ctrl+Z")
        self._redo = self._add(menu, "Redo", store.redo, "Ctrl+Shift+Z", "Ctrl+Y")
        menu.addSeparator()
        copy_figure = partial(self._exporter.copy_figure, lambda: self._body.page().exportable())
        self._add(menu, "Copy Figure", copy_figure, "Ctrl+Shift+E")
        self._add(menu, "Copy as Command", self._copy_command, "Ctrl+Shift+C")
        self._add(menu, "Paste Test Image", lambda: self.live_bar.paste(), "Ctrl+V")
        menu.addSeparator()
        self._add(menu, "Add Person…", lambda: self.gallery_bar.add_person(), "Ctrl+Shift+N")
        self._add(menu, "Start Camera", lambda: self.live_bar.start_camera(), "Ctrl+K")
        self._add(menu, "Freeze or Resume", lambda: self.live_bar.feed.toggle(), "Ctrl+F")
        menu.addSeparator()
        self._add(menu, "Clear Cached Faces", self._clear_cache, always=True)

    def _fill_view(self, menu: QMenu) -> None:
        store = self._session.store
        for number, tab in enumerate(Tab, 1):
            self._add(menu, tab.value, partial(store.set, tab=tab), f"Ctrl+{number}", always=True)
        menu.addSeparator()
        self._image_steps = (
            self._add(menu, "Next Image", lambda: self._body.page().step(1), "PgDown", "]", always=True),
            self._add(menu, "Previous Image", lambda: self._body.page().step(-1), "PgUp", "[", always=True),
        )
        self._add(menu, "Next Failure", lambda: self._body.batch_tab.step_failure(1), "F")
        self._add(menu, "Previous Failure", lambda: self._body.batch_tab.step_failure(-1), "Shift+F")
        menu.addSeparator()
        self._add(menu, "What Was Read…", self._review, "Ctrl+I")
        self._body.sidebar_shown.setShortcut(QKeySequence("F9"))
        self.actions.append(self._body.sidebar_shown)
        menu.addAction(self._body.sidebar_shown)
        self._add(menu, "Show All Panels", self._body.show_all_panels, always=True)
        self.lecture_mode = QAction("Lecture Mode", self, checkable=True)
        self.lecture_mode.setShortcut(QKeySequence("F5"))
        self.lecture_mode.toggled.connect(self._lecture)
        self.actions.append(self.lecture_mode)
        menu.addAction(self.lecture_mode)
        themes, group = menu.addMenu("Theme"), QActionGroup(self)
        for choice in ("system", "light", "dark"):
            action = self._add(themes, choice.title(), partial(self._choose_theme, choice), always=True)
            action.setCheckable(True)
            group.addAction(action)
            if choice == dialogs.preferences().value("theme", theme.current.choice):
                action.setChecked(True)
                if choice != theme.current.choice:
                    theme.choose(choice)

    def _on_state_changed(self, old: State, new: State) -> None:
        if old.workspace is None:
            for action in self._needing_data:
                action.setEnabled(new.workspace is not None)
        for action in self.lesson_steps:
            action.setEnabled(new.mode is Mode.LESSON)
        for action in self._image_steps:  # In a lesson, Page Down and Page Up turn its steps.
            action.setEnabled(new.workspace is not None and new.mode is Mode.WORK)
        self._undo.setEnabled(self._session.store.can_undo)
        self._redo.setEnabled(self._session.store.can_redo)

    def _ask(self, title: str, kinds: str, use: Callable[[Path], None]) -> None:
        """Ask for a file of these kinds or, without any, for a folder."""
        if kinds:
            path = dialogs.ask_file(self._window, title, kinds)
        else:
            path = dialogs.ask_folder(self._window, title)
        if path:
            use(path)

    def _ask_pairs(self, *, listed: bool) -> None:
        ask = ask_pair_list if listed else ask_two_photos
        ask(self._window, self._opener, self._session.store.own_workspace)

    def _fill_recent(self) -> None:
        self.recent.clear()
        for path in self._opener.recent:
            self.recent.addAction(str(path).replace("&", "&&"), partial(self._opener.open_path, path))
        if self.recent.isEmpty():
            self.recent.addAction("Nothing yet").setEnabled(False)

    def _choose_experiment(self) -> None:
        ExperimentDialog(self._session, self._exporter, self._window).show()

    def _fill_lessons(self, menu: QMenu) -> None:
        def start(path: Path) -> None:
            self.lesson_bar.start(path)

        for number, path in enumerate(built_in(), 1):
            self._add(menu, f"{number}. {read_lesson(path).title}", partial(start, path), always=True)
        menu.addSeparator()
        ask = partial(self._ask, "Open Lesson", dialogs.LESSONS, start)
        self._add(menu, "Open Lesson…", ask, always=True)
        self._add(menu, "Add This View as a Step…", self._add_step)
        self._add(menu, "Use This View as That Step's Answer", self._add_answer)
        self._add(menu, "Export Lesson with Its Photos…", self._export_lesson, always=True)
        menu.addSeparator()
        self.lesson_steps = [
            self._add(
                menu, "Next Step", lambda: self.lesson_bar.advance(), NEXT_STEP, "Alt+Right", always=True
            ),
            self._add(
                menu,
                "Previous Step",
                lambda: self.lesson_bar.retreat(),
                PREVIOUS_STEP,
                "Alt+Left",
                always=True,
            ),
            self._add(menu, "Restart Step", lambda: self.lesson_bar.go(0), RESTART_STEP, always=True),
            self._add(menu, "Leave Lesson", lambda: self.lesson_bar.leave(), LEAVE_LESSON, always=True),
        ]

    def _add_step(self) -> None:
        self._session.store.set(tab=Tab.COMPARE)
        if last := self.step_dialog:
            last.deleteLater()
        self.step_dialog = StepDialog(self._session, self._body, last.path if last else None)
        self.step_dialog.show()

    def _add_answer(self) -> None:
        last = self.step_dialog.path if self.step_dialog else None
        if path := last or dialogs.ask_file(self._window, "Lesson to add to", dialogs.LESSONS):
            record_answer(self._session, self._body, path)

    def _export_lesson(self) -> None:
        """Pack the lesson on show, or else one that the user chooses."""
        session, window = self._session, self._window
        lesson = self.lesson_bar.path or dialogs.ask_file(window, "Lesson to export", dialogs.LESSONS)
        if lesson is None:
            return
        path = dialogs.ask_target(window, "Export lesson", lesson.stem, {"Packed lesson": "zip"})
        if path is None:
            return

        def work() -> str:
            return f"Saved {path}, with {plural(export_lesson(lesson, path), 'photo')} of your own"

        session.jobs.start("Packing the lesson", work, session.said.emit, essential=True)

    def _copy_command(self) -> None:
        words = self._body.page().command()

        def work() -> str:
            self._session.autosaver.flush()
            return quoted(words())

        def done(line: str) -> None:
            QApplication.clipboard().setText(line)
            self._session.said.emit(f"Copied: {line}")

        self._session.jobs.start("Copying", work, done)

    def _clear_cache(self) -> None:
        self._session.jobs.start("Clearing the cache", clear_disk_cache, self._session.said.emit)

    def _choose_theme(self, choice: str) -> None:
        dialogs.preferences().setValue("theme", choice)
        theme.choose(choice)

    def _lecture(self, on: bool) -> None:
        theme.choose(large=on, screen_height=self._window.screen().size().height())
        state, full = self._window.windowState(), Qt.WindowState.WindowFullScreen
        self._window.setWindowState(state | full if on else state & ~full)

    def _about(self) -> None:
        QMessageBox.about(self._window, "About outlierviz", _ABOUT.format(version("outlierviz")))
