"""Keeps the recovery copy of the unsaved work up to date."""

import threading
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from outlierviz.core.app_folders import user_folder
from outlierviz.core.errors import UserError
from outlierviz.core.threads import raise_if_cancelled, task
from outlierviz.documents.recovery import RecoveryFolder, RecoveryIndex, UnwrittenEyes
from outlierviz.documents.workspace import save_workspace
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import State
from outlierviz.gui.model.unsaved import WorkKind
from outlierviz.gui.model.workers import LatestJob
from outlierviz.matching.workspace import Workspace
from outlierviz.reports.folder import save_recovery_copy

_PAUSE = 2000
"""Milliseconds without a change before the copy is written, so that no drag waits for the disk."""


def recovery_root() -> Path:
    return user_folder("data") / "recovery"


class RecoveryWriter(QObject):
    """The window's thread takes a snapshot of the work, and a job writes it while it holds `_writing`."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._folder: RecoveryFolder | None = None
        self._restored: list[RecoveryFolder] = []
        self._job = LatestJob(session.jobs)
        self._writing = threading.Lock()
        self.timer = QTimer(self, singleShot=True, interval=_PAUSE)
        self.timer.timeout.connect(self._write_in_background)
        session.work_changed.connect(self.timer.start)
        session.store.changed.connect(self._wait_for_lasso)

    def take_over(self, restored: RecoveryFolder) -> None:
        """Delete a folder whose work has been restored, once this window has its own copy."""
        self._restored.append(restored)
        self.timer.start()

    def close(self, *, keep: bool) -> None:
        """Delete the copy; or, with `keep`, bring it up to date and leave it for the next window."""
        self.timer.stop()
        self._session.work_changed.disconnect(self.timer.start)
        self._job.cancel()
        try:
            self._snapshot(keep=keep)()
        finally:
            if self._folder:
                self._folder.release()

    def _wait_for_lasso(self, old: State, new: State) -> None:
        if new.selection is not old.selection and self.timer.isActive():
            self.timer.start()

    def _write_in_background(self) -> None:
        if self._job.running:
            self.timer.start()
        elif self._folder or self._restored or self._session.unsaved_work():
            self._job.start("Keeping a recovery copy", self._snapshot(), failed=self._on_failed, quiet=True)

    def _on_failed(self, reason: str) -> None:
        self._session.said.emit(f"No copy of the unsaved work could be kept against a crash. {reason}")

    def _snapshot(self, *, keep: bool = True) -> Callable[[], None]:
        """Take the work as it is now, and return a function that writes it from any thread."""
        session, restored = self._session, list(self._restored)
        work = [each for each in session.unsaved_work() if keep and each.kind is not WorkKind.RUNNING_BATCH]
        workspace, path = session.store.own_workspace, session.baseline.path
        parts = session.baseline.changes(workspace)
        batches = {each.batch.number: each.batch.runs for each in work if each.batch}
        sweep = session.sweep.plan if session.sweep and session.unsaved_sweep() else None
        # No workspace file can name data that a program has put together.
        if workspace and workspace.dataset.source.made_in_python:
            parts = []
        if sweep and sweep.dataset.source.made_in_python:
            sweep = None
        eyes, notes = session.autosaver.unsaved_entries(), session.notebook.unsaved()

        def fill() -> None:
            if self._folder is None:
                self._folder = RecoveryFolder.create(recovery_root())
            folder = self._folder
            if workspace and parts:
                save_workspace(workspace, folder.workspace)
            if sweep:
                for number, settings in enumerate(sweep.settings):
                    save_workspace(Workspace.of(sweep.dataset, settings), folder.sweep_workspace(number))
            for number, runs in batches.items():
                if not folder.batch(number).exists():
                    save_recovery_copy(runs, folder.batch(number))
            index = RecoveryIndex(
                summary=[each.words for each in work],
                changed_parts=[part.name for part in parts],
                workspace_path=path and path.resolve(),
                batches=list(batches),
                sweep=sweep.vary if sweep else {},
                sweep_methods=len(sweep.settings) if sweep else 0,
                sweep_repeats=sweep.repeats if sweep else 1,
                eyes=[(source, UnwrittenEyes.model_validate(entry)) for source, entry in eyes],
                notes=[(where, *key, text) for where, typed in notes.items() for key, text in typed.items()],
            )
            folder.write_index(index)

        def write() -> None:
            with self._writing, task(report=lambda *_: None, jobs=1):  # Nobody is waiting for it.
                raise_if_cancelled()
                if work:
                    try:
                        fill()
                    except OSError as error:
                        raise UserError(f"{recovery_root()} cannot be written ({error.strerror}).") from error
                elif self._folder:
                    self._folder.delete()
                    self._folder = None
                for folder in restored:
                    if folder in self._restored:
                        folder.delete()
                        self._restored.remove(folder)

        return write
