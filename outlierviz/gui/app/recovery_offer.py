"""Offers back the unsaved work of a window that crashed or was ended from outside."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from outlierviz.core.errors import UserError
from outlierviz.data.dataset import Dataset, EyeEdit
from outlierviz.documents import results_reader
from outlierviz.documents.recovery import RecoveryFolder, RecoveryIndex
from outlierviz.documents.workspace import open_workspace
from outlierviz.gui.app.body import WindowBody
from outlierviz.gui.app.recovery_writer import RecoveryWriter, recovery_root
from outlierviz.gui.model.current_sweep import SweepPlan
from outlierviz.gui.model.note_autosave import Typed
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Tab
from outlierviz.gui.model.unsaved import WorkspacePart, unsaved_workspace
from outlierviz.gui.widgets.inline_confirmation_bar import OfferBar
from outlierviz.imaging.geometry import CropTemplate
from outlierviz.matching.workspace import Workspace


class _Recovered(NamedTuple):
    listing: RecoveryIndex
    workspace: Workspace | None
    batches: list[results_reader.Results]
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

    own = workspace(folder.workspace) if index.changed_parts else None
    swept = [each for n in range(index.sweep_methods) if (each := workspace(folder.sweep_workspace(n)))]
    batches = [
        results_reader.read_results(folder.batch(number), suffix=results_reader.BINARY)
        for number in index.batches
    ]
    plan = [each.settings for each in swept]
    sweep = SweepPlan(swept[0].dataset, plan, index.sweep, index.sweep_repeats) if swept else None
    return _Recovered(index, own, batches, sweep, problems)


class RecoveryOffer(OfferBar):
    """It holds the lock on the folder that it offers, so that no other window offers the same work."""

    def __init__(self, session: Session, body: WindowBody, writer: RecoveryWriter) -> None:
        super().__init__({"Restore": self._restore, "Discard": self._discard, "Later": self.withdraw})
        self._session, self._body, self._writer = session, body, writer
        self._folder: RecoveryFolder | None = None
        body.right.insertWidget(0, self)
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
