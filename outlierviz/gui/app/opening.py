"""Opening data, pairs, pasted photos, workspaces and results, saving workspaces, and the recent files."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from PySide6.QtCore import QMimeData, QObject, Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QMessageBox, QWidget

from outlierviz.core.errors import UserError
from outlierviz.core.files import in_demo, london_folder
from outlierviz.data.dataset import PLACED, Dataset, Entry, Source
from outlierviz.data.eyes.detect import guessed
from outlierviz.data.files import current_digest, is_video
from outlierviz.data.video import frame_entry
from outlierviz.documents.results import Results, is_results, read_results
from outlierviz.documents.workspace import missing_method, open_workspace, read_document, save_workspace
from outlierviz.evaluation.pairs import PairRun, evaluate_pairs
from outlierviz.evaluation.verification import two_photos
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Mode
from outlierviz.gui.model.unsaved import unsaved_workspace
from outlierviz.gui.model.workers import Job, LatestJob
from outlierviz.gui.widgets import dialogs
from outlierviz.gui.widgets.dialogs import ask_target, preferences
from outlierviz.matching.gallery import Enrolment
from outlierviz.matching.opening import OpeningStopped, open_dataset, up_to_date
from outlierviz.matching.opening import demo as demo
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.registry import FOR_PAIRS, method

Opened: TypeAlias = Workspace | Results | PairRun

RECENT = 10
LESSONS = ".toml", ".zip"
_TABLES = (".csv", ".tsv", ".txt")


def colour_demo() -> Workspace:
    """A three-quarter view against a frontal gallery, which is lost with two eyes and won with the mesh."""
    return Workspace.of(open_dataset(Source(london_folder())), Settings()).showing(
        "034/neutral_left_3quarter.jpg"
    )


def stored(path: Path | None) -> Results | None:
    """The results at this path, if that is what it holds."""
    if path is None:
        return None
    return read_results(path) if is_results(path) else None


def _with_demo_edits(dataset: Dataset, old: Dataset) -> Dataset:
    """The data set with the eyes that were placed on the demo, which exist nowhere but in the window."""
    placed = {each.path: each for each in old.entries if each.source == PLACED and in_demo(each.path)}
    return dataset.updated(
        *(each.with_eyes_of(placed[each.path]) for each in dataset.entries if each.path in placed)
    )


class Opener(QObject):
    results = Signal(object)
    """Stored results have been read, or a list of pairs has been scored."""
    lesson = Signal(object)
    """A lesson is to be taken. It carries the path."""
    video = Signal(object)
    """A video is to be the test image. It carries the path."""
    stopped = Signal(object)
    """Data could not be opened, and another way of reading them may help. It carries the `OpeningStopped`."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._job = LatestJob(session.jobs)
        self._saving: Job | None = None
        self._enrolled: Enrolment | None = None
        """The cache finds a large gallery only while it is held, so it is held here until it is compared."""
        session.drawn.connect(self._release_enrolment)

    @property
    def path(self) -> Path | None:
        """The workspace's file. Saving must not put a lesson or other data in it."""
        return self._session.baseline.path if self._own else None

    def open(self, work: Callable[[], Opened], *, path: Path | None = None) -> None:
        """Show what `work` reads, in place of anything that is still opening."""
        session = self._session
        session.store.finish()
        file = path if path and path.suffix.lower() == ".json" else None
        digest = warning = ""

        def read() -> Opened | OpeningStopped:
            nonlocal digest, warning
            session.autosaver.flush()
            digest = current_digest(file) if file else ""
            try:
                opened = work()
            except OpeningStopped as error:
                if not error.setting:
                    raise
                return error
            if isinstance(opened, Workspace):
                warning = missing_method(read_document(file)) if file and digest else ""
                with suppress(UserError):  # The Compare tab will say so, with the photos there to be mended.
                    self._enrolled = opened.case().enrolment()
            return opened

        def done(opened: Opened | OpeningStopped) -> None:
            if isinstance(opened, OpeningStopped):
                self.stopped.emit(opened)
                return
            if not isinstance(opened, Workspace):
                self.results.emit(opened)
            elif session.may_lose(unsaved_workspace(session.parts_replaced_by(opened))):
                # Without its plug-in, saving must not replace the file that holds the method's settings.
                session.open_workspace(opened, None if warning else file)
                session.baseline.digest = digest
                if warning:
                    session.warned.emit(warning)
            named = path or (opened.dataset.source.data if isinstance(opened, Workspace) else None)
            if named:
                self._remember(named)

        self._job.start("Opening", read, done)

    def open_path(self, path: Path) -> None:
        """A folder or manifest of faces, a workspace, or results."""
        current = self._own

        def work() -> Opened:
            if results := stored(path):
                return results
            return open_workspace(path) if path.suffix.lower() == ".json" else _on(Source(path), current)

        self.open(work, path=path)

    def open_source(self, source: Source) -> None:
        self.open(partial(_on, source, self._own))

    def open_gallery(self, folder: Path) -> None:
        """Another gallery for the test images that were opened by themselves, if any."""
        self.open_source(Source(gallery=folder, probes=self._source.probes))

    def open_tests(self, path: Path) -> None:
        """An image, a video or a folder, to test against the present gallery."""
        if is_video(path):
            self.video.emit(path)
        else:
            self.open_source(replace(self._source, probes=path))

    def open_dropped(self, paths: Sequence[Path]) -> None:
        folders = [path for path in paths if path.is_dir()]
        if len(paths) == 2 and len(folders) == 1:
            self.open_source(
                Source(gallery=folders[0], probes=next(path for path in paths if path not in folders))
            )
        elif len(paths) > 1:
            self._session.warned.emit(
                "Drop one folder or file at a time, or a gallery folder with one test image."
            )
        else:
            self.open_anything(paths[0])

    def open_anything(self, path: Path) -> None:
        """A folder, a manifest, a workspace, results or a lesson. Other files are test images or videos."""
        if path.is_dir() or path.suffix.lower() in (".json", *_TABLES):
            self.open_path(path)
        elif path.suffix.lower() in LESSONS:
            self.lesson.emit(path)
        else:
            self.open_tests(path)

    def refresh(self) -> None:
        """Take in images and eye tables that have changed since they were read."""
        session, workspace = self._session, self._own
        if (
            workspace is None
            or not workspace.dataset.watched
            or any(not job.quiet for job in session.jobs.running)
        ):
            return

        def work() -> Dataset:
            session.autosaver.flush()
            fresh = workspace.dataset if session.autosaver.unsaved else up_to_date(workspace.dataset)
            return replace(workspace, dataset=fresh).checked().dataset

        def done(dataset: Dataset) -> None:
            store = session.store
            if dataset is not workspace.dataset and store.workspace.dataset is workspace.dataset:
                store.replace_data(lambda step: step.rebased(dataset))
                session.said.emit("Some files have changed, and were read again.")

        session.jobs.start("Looking for changed files", work, done, failed=session.said.emit, quiet=True)

    def save(self, path: Path | None) -> None:
        """Save the workspace on show. Without a path, ask for one."""
        self._save(self._session.store.workspace, path, own=self._own is not None)

    def save_own(self) -> None:
        """Save the user's own workspace, even while a lesson is on show."""
        if workspace := self._session.store.own_workspace:
            self._save(workspace, self._session.baseline.path, own=True)

    def _save(self, workspace: Workspace, path: Path | None, *, own: bool) -> None:
        session = self._session
        if path and self._was_changed_elsewhere(path):
            answer = _ask_about_changed_file(self._window, path)
            if answer is QMessageBox.ButtonRole.RejectRole:
                return
            if answer is QMessageBox.ButtonRole.AcceptRole:
                path = None
        target = path or ask_target(self._window, "Save workspace", "workspace", {"Workspace": "json"})
        if target is None:
            return

        def work() -> str:
            save_workspace(workspace, target)
            return current_digest(target)

        def done(digest: str) -> None:
            now = session.store.own_workspace
            if own and now and now.dataset.source == workspace.dataset.source:
                session.baseline.reset(workspace, target)
                session.baseline.digest = digest
                session.work_changed.emit()
            self._remember(target)
            session.said.emit(f"Saved {target}")

        self._saving = session.jobs.start("Saving", work, done, essential=True)

    def _was_changed_elsewhere(self, path: Path) -> bool:
        baseline, still_saving = self._session.baseline, self._saving in self._session.jobs.running
        if path != baseline.path or still_saving:
            return False
        return current_digest(path) not in ("", baseline.digest)

    @property
    def recent(self) -> list[Path]:
        paths: Any = preferences().value("recent", [], list)
        return [Path(str(path)) for path in paths]

    @property
    def _own(self) -> Workspace | None:
        """The workspace, unless it is a lesson's, from which nothing carries over."""
        state = self._session.store.state
        return state.workspace if state.mode is Mode.WORK else None

    @property
    def _source(self) -> Source:
        workspace = self._session.store.state.workspace
        return workspace.dataset.source if workspace else Source()

    def _release_enrolment(self) -> None:
        scene = self._session.scene
        if scene and scene.comparison and scene.comparison.enrolment is self._enrolled:
            self._enrolled = None

    def _remember(self, path: Path) -> None:
        paths = dict.fromkeys([path.resolve(), *self.recent])
        preferences().setValue("recent", [str(each) for each in paths][:RECENT])


def _ask_about_changed_file(window: QWidget, path: Path) -> QMessageBox.ButtonRole:
    """The role of the button that the user pressed."""
    box, roles = QMessageBox(window), QMessageBox.ButtonRole
    box.setIcon(QMessageBox.Icon.Warning)
    box.setWindowTitle("The file has changed")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"Another window or program has changed {path.name}. Replacing it would lose those changes.")
    box.setDefaultButton(box.addButton("Save As…", roles.AcceptRole))
    box.addButton("Replace", roles.DestructiveRole)
    box.addButton("Cancel", roles.RejectRole)
    box.exec()
    box.deleteLater()
    return box.buttonRole(box.clickedButton()) if box.clickedButton() else roles.RejectRole


def _on(source: Source, current: Workspace | None) -> Workspace:
    """Other data under the present method. The protocol and the painting stay if only the tests change."""
    dataset = open_dataset(source)
    if current is None:
        return Workspace.of(dataset, Settings())
    old = current.dataset.source
    settings = Settings(current.settings.method)
    if replace(old, probes=source.probes) == source:
        settings = replace(current.settings, degrade=None)
    return Workspace(
        _with_demo_edits(dataset, current.dataset), settings, current.methods, opacity=current.opacity
    )


def _settings(current: Workspace | None) -> Settings:
    """The usual method for pairs, unless the user has chosen another for the two photos on show."""
    if current is None:
        return Settings(method(FOR_PAIRS))
    return Settings(current.settings.method if current.pair else current.method(FOR_PAIRS))


def _two_photos(first: Path, second: Path, current: Workspace | None) -> Workspace:
    pair = two_photos(first, second, _settings(current))
    return replace(pair, methods=current.methods, opacity=current.opacity) if current else pair


def ask_two_photos(window: QWidget, opener: Opener, current: Workspace | None) -> None:
    first = dialogs.ask_file(window, "The first photo", dialogs.IMAGES)
    if first and (second := dialogs.ask_file(window, "The second photo", dialogs.IMAGES)):
        opener.open(partial(_two_photos, first, second, current))


def ask_pair_list(window: QWidget, opener: Opener, current: Workspace | None) -> None:
    path = dialogs.ask_file(window, "The list of pairs", "Lists (*.txt *.csv *.tsv);;All files (*)")
    if path and (folder := dialogs.ask_folder(window, "The folder of the listed images")):
        opener.open(partial(evaluate_pairs, path, Source(folder), _settings(current)))


NO_PICTURE = "The clipboard holds no picture: copy a photo or its file first."


def local_files(data: QMimeData | None) -> list[Path]:
    """The files that were copied or dragged. An address on the web is never followed."""
    return [Path(url.toLocalFile()) for url in (data.urls() if data else ()) if url.isLocalFile()]


def pasted_entry(image: QImage) -> Entry:
    """A picture as a test image with guessed eyes. It is slow, and any thread may call it."""
    rgba = image.convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(rgba.constBits(), np.uint8).reshape(rgba.height(), rgba.width(), 4)
    return guessed(frame_entry(pixels if (pixels[..., 3] < 255).any() else pixels[..., :3], "Pasted image"))
