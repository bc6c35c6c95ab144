"""Seeing to it that no unsaved work is lost: the question, the saving, the recovery copy and its offer."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

from outlierviz.core.errors import UserError
from outlierviz.core.files import user_folder
from outlierviz.core.text import plural
from outlierviz.core.threads import raise_if_cancelled, task
from outlierviz.data.dataset import Dataset, EyeEdit
from outlierviz.data.files import stamp
from outlierviz.documents import results
from outlierviz.documents.recovery import RecoveryFolder, RecoveryIndex, UnwrittenEyes
from outlierviz.documents.workspace import open_workspace, read_document, save_workspace
from outlierviz.gui.app.body import WindowBody
from outlierviz.gui.app.opening import Opener
from outlierviz.gui.model.autosave import Typed
from outlierviz.gui.model.session import Session, SweepPlan
from outlierviz.gui.model.state import State, Tab
from outlierviz.gui.model.unsaved import UnsavedWork, WorkKind, WorkspacePart, unsaved_workspace
from outlierviz.gui.model.workers import LatestJob
from outlierviz.gui.tabs.export import save_batch
from outlierviz.gui.widgets import dialogs
from outlierviz.gui.widgets.basic import OfferBar, tip
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.matching.workspace import Workspace
from outlierviz.methods.registry import DEFAULT, method_class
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
        parts, digest = session.baseline.changes(workspace), session.baseline.digest
        methods = workspace.methods if workspace else ()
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
                workspace_digest=digest,
                changed_methods=[each.name for each in methods if each != type(each)()],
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


class _Recovered(NamedTuple):
    listing: RecoveryIndex
    workspace: Workspace | None
    batches: list[results.Results]
    sweep: SweepPlan | None
    problems: list[str]


def _read(folder: RecoveryFolder) -> _Recovered:
    """Read as much as can be read, so that one piece whose data are gone does not hold up the others."""
    index, problems = folder.read_index(), []

    def workspace(path: Path) -> Workspace | None:
        try:
            return open_workspace(path)
        except UserError as error:
            problems.append(str(error))
            return None

    def is_whole(path: Path) -> bool:
        """Whether the plug-ins are loaded without which the workspace would come back with other settings."""
        ranker = str(read_document(path).settings.get("method", DEFAULT))
        missing = [name for name in (ranker, *index.changed_methods) if not method_class(name)]
        if missing:
            problems.append(f"The method {missing[0]} is not installed: load its plug-in before you restore.")
        return not missing

    own = workspace(folder.workspace) if index.changed_parts else None
    if own and not is_whole(folder.workspace):
        index.workspace_path = None
    paths = map(folder.sweep_workspace, range(index.sweep_methods))
    swept = [each for path in paths if (each := workspace(path)) and is_whole(path)]
    batches = [results.read_results(folder.batch(number), suffix=results.BINARY) for number in index.batches]
    plan = [each.settings for each in swept]
    sweep = SweepPlan(swept[0].dataset, plan, index.sweep, index.sweep_repeats) if swept else None
    return _Recovered(index, own, batches, sweep, problems)


class RecoveryOffer(OfferBar):
    """It holds the lock on the folder that it offers, so that no other window offers the same work."""

    def __init__(self, session: Session, body: WindowBody, writer: RecoveryWriter) -> None:
        super().__init__({"Restore": self._restore, "Discard": self._discard, "Later": self.withdraw})
        self._session, self._body, self._writer = session, body, writer
        self._folder: RecoveryFolder | None = None
        body.status.add(self)
        self._offer_next()

    def withdraw(self) -> None:
        """Leave the work for the next window to offer."""
        self.hide()
        if self._folder:
            self._folder.release()
        self._folder = None

    def _offer_next(self) -> None:
        self.hide()
        self._folder = RecoveryFolder.abandoned(recovery_root())
        if self._folder:
            summary = []
            with suppress(UserError):  # Restoring says what is wrong with it.
                summary = self._folder.read_index().summary
            self.offer(" ".join(["outlierviz ended with unsaved work.", *(f"{line}." for line in summary)]))

    def _discard(self) -> None:
        if self._folder:
            self._folder.delete()
        self._offer_next()

    def _restore(self) -> None:
        if folder := self._folder:
            self.setEnabled(False)
            self._session.jobs.start(
                "Restoring",
                lambda: _read(folder),
                lambda work: self._take_in(folder, work),
                ended=lambda: self.setEnabled(True),
            )

    def _take_in(self, folder: RecoveryFolder, work: _Recovered) -> None:
        session, index = self._session, work.listing
        replaced = session.baseline.changes(session.store.own_workspace) if work.workspace else []
        if not session.may_lose(
            unsaved_workspace(replaced) + (session.unsaved_sweep() if work.sweep else [])
        ):
            return
        self._write_waiting(index)
        for stored in work.batches:
            self._body.batch_tab.add_results(stored, folder=None)
        if work.workspace:
            parts = [part for part in WorkspacePart if part.name in index.changed_parts]
            session.open_workspace(work.workspace, index.workspace_path, tab=Tab.COMPARE)
            session.baseline.digest = index.workspace_digest
            session.baseline.forget(parts)
        elif work.batches:
            session.store.set(tab=Tab.BATCH)
        if work.sweep:
            self._body.sweep_tab.start(work.sweep)
        session.work_changed.emit()
        if work.problems:
            session.warned.emit(f"Some of the work will be offered again next time. {work.problems[0]}")
            self.withdraw()
        else:
            self._writer.take_over(folder)
            self._offer_next()

    def _write_waiting(self, index: RecoveryIndex) -> None:
        """Queue again the eyes and the notes that could not be written."""
        session = self._session
        for source, eyes in index.eyes:
            entry = eyes.entry()
            session.autosaver.save(
                Dataset(source, (entry,), CropTemplate.standard(), ""), [EyeEdit(entry, entry)]
            )
        notes: dict[Path, Typed] = defaultdict(dict)
        for folder, name, field, text in index.notes:
            notes[folder][name, field] = text
        session.notebook.queue(notes)
        session.jobs.start(
            "Saving notes",
            session.notebook.flush,
            ended=session.work_changed.emit,
            quiet=True,
            essential=True,
        )


_log = logging.getLogger(__name__)


class Answer(Enum):
    SAVE = auto()
    DISCARD = auto()
    CANCEL = auto()


class WorkGuard(QObject):
    def __init__(self, session: Session, body: WindowBody, opener: Opener) -> None:
        super().__init__(body)
        self._session, self._body, self._opener = session, body, opener
        self.recovery_writer = RecoveryWriter(session, self)
        self.recovery_offer: RecoveryOffer | None = None
        self.missing_folder = OfferBar({"Find the Folder…": self._locate})
        self.missing_folder.setToolTip(
            tip("Say where the photos are now, so that the eyes can be saved beside them")
        )
        body.status.add(self.missing_folder)
        session.confirm_loss = self._confirm_loss
        session.autosaver.tried.connect(self._on_eyes_tried)
        session.jobs.post(self._offer_recovery)

    def may_close(self) -> bool:
        """Try once more to write what is waiting, and ask about whatever is unsaved even then."""
        self._session.store.finish()
        self._write_waiting()
        return self._session.may_lose(self._session.unsaved_work())

    def close(self, *, keep: bool) -> None:
        """With `keep`, nobody was asked, so the unsaved work is left for the next window to offer."""
        if keep:
            self._session.store.finish()
            self._write_waiting()
        try:
            self.recovery_writer.close(keep=keep)
        except UserError as error:
            _log.error("outlierviz: the unsaved work could not be kept. %s", error)
        else:
            if keep and any(each.kind is not WorkKind.RUNNING_BATCH for each in self._session.unsaved_work()):
                _log.warning("outlierviz: your unsaved work will be offered when the window next opens.")
        if self.recovery_offer:
            self.recovery_offer.withdraw()

    def ask(self, work: Sequence[UnsavedWork]) -> Answer:
        box = QMessageBox(self._body.window())
        box.setIcon(QMessageBox.Icon.Warning)
        box.setWindowTitle("Unsaved work")
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText("This is not saved, and would be lost:\n\n" + "\n".join(f"•  {w.words}" for w in work))
        roles, answers = QMessageBox.ButtonRole, {}
        if all(each.kind is not WorkKind.RUNNING_BATCH for each in work):
            answers[box.addButton("Save…", roles.AcceptRole)] = Answer.SAVE
        answers[box.addButton("Discard", roles.DestructiveRole)] = Answer.DISCARD
        cancel = box.addButton("Cancel", roles.RejectRole)
        box.setDefaultButton(next((each for each in answers if answers[each] is Answer.SAVE), cancel))
        box.exec()
        answer = next((answers[each] for each in answers if each is box.clickedButton()), Answer.CANCEL)
        box.deleteLater()
        return answer

    def _confirm_loss(self, work: Sequence[UnsavedWork]) -> bool:
        answer = self.ask(work)
        if answer is Answer.SAVE:
            return all(self._save(each) for each in work)
        return answer is Answer.DISCARD

    def _save(self, work: UnsavedWork) -> bool:
        """Save one piece of work, wait for that, and say whether it succeeded."""
        session = self._session
        match work.kind:
            case WorkKind.WORKSPACE:
                self._opener.save_own()
            case WorkKind.BATCH if work.batch:
                save_batch(work.batch.derived or work.batch, session, self._body)
            case WorkKind.SWEEP:
                self._body.sweep_tab.save_sweep()
            case WorkKind.EYES | WorkKind.NOTES:
                if work.kind is WorkKind.EYES and session.autosaver.missing:
                    self._locate()
                self._write_waiting()
                if work in session.unsaved_work():
                    session.warned.emit(f"{work.words}, are still not saved.")
        flags = QEventLoop.ProcessEventsFlag
        while any(job.essential for job in session.jobs.running):
            QApplication.processEvents(flags.ExcludeUserInputEvents | flags.WaitForMoreEvents)
        return work not in session.unsaved_work()

    def _write_waiting(self) -> None:
        self._session.autosaver.try_again()
        self._session.autosaver.flush()
        with suppress(UserError):  # The notes then count as unsaved work.
            self._session.notebook.flush()

    def _on_eyes_tried(self) -> None:
        autosaver = self._session.autosaver
        if folder := autosaver.missing:
            self.missing_folder.offer(
                f"⚠  The eyes of {plural(autosaver.unsaved, 'image')} are not saved yet, because the folder "
                f"{folder} is no longer there. Where is it now?"
            )
        else:
            self.missing_folder.hide()

    def _locate(self) -> None:
        session, old = self._session, self._session.autosaver.missing
        if old is None or (new := dialogs.ask_folder(self._body, f"Where is {old.name} now?")) is None:
            return
        for _, entry in session.autosaver.unsaved_entries():
            if entry.path.is_relative_to(old) and stamp(entry.relocated(old, new).path)[0] != entry.stamp[0]:
                session.warned.emit(f"{new} does not hold the same {entry.name}: choose another folder.")
                return
        session.relocate(old, new.resolve())

    def _offer_recovery(self) -> None:
        with suppress(OSError):
            if any(recovery_root().iterdir()):
                self.recovery_offer = RecoveryOffer(self._session, self._body, self.recovery_writer)
