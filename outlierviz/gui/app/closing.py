"""Sees to it that nothing unsaved is dropped unasked: the question, the saving, and the recovery copy."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto

from PySide6.QtCore import QEventLoop, QObject, Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from outlierviz.core.errors import UserError
from outlierviz.core.text import plural
from outlierviz.data.files import stamp
from outlierviz.gui.app.body import WindowBody
from outlierviz.gui.app.opening import Opener
from outlierviz.gui.app.recovery_offer import RecoveryOffer
from outlierviz.gui.app.recovery_writer import RecoveryWriter, recovery_root
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.unsaved import UnsavedWork, WorkKind
from outlierviz.gui.tabs.saving import save_batch
from outlierviz.gui.widgets import dialogs
from outlierviz.gui.widgets.basic import tip
from outlierviz.gui.widgets.inline_confirmation_bar import OfferBar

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
        body.right.insertWidget(0, self.missing_folder)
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
