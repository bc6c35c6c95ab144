"""What the tabs share: the state, the results, the background work, and the newest scene.

The session belongs to the window's thread.
"""

import ctypes
import sys
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from outlierviz.core.errors import UserError
from outlierviz.core.text import plural, some
from outlierviz.core.types import Point
from outlierviz.data.dataset import Dataset
from outlierviz.data.files import stamp
from outlierviz.evaluation.sweep.axes import AMOUNT
from outlierviz.evaluation.sweep.result import Holdout, SweepGroup
from outlierviz.gui.model.autosave import EyeAutosaver, Notebook
from outlierviz.gui.model.decider import Decider
from outlierviz.gui.model.history import RunHistory
from outlierviz.gui.model.pipeline import ComparePipeline, Scene
from outlierviz.gui.model.state import Mode, State, Store, Tab
from outlierviz.gui.model.unsaved import (
    UnsavedWork,
    WorkKind,
    WorkspaceBaseline,
    WorkspacePart,
    unsaved_batch,
    unsaved_workspace,
)
from outlierviz.gui.model.workers import Jobs, LatestWorker, Problem
from outlierviz.matching.opening import refreshed
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace, is_outdated, with_latest_plugins


class SweepPlan(NamedTuple):
    dataset: Dataset
    settings: list[Settings]
    """One for each method."""
    vary: dict[str, str]
    repeats: int


@dataclass(eq=False)
class SweepRecord:
    plan: SweepPlan
    result: SweepGroup
    holdouts: tuple[Holdout, ...] = ()
    """One for each method, if people are held out."""
    folder: Path | None = None
    """Where it is saved."""

    @property
    def complete(self) -> bool:
        return len(self.result.points) == self.result.planned


_LULL = 1500
"""Milliseconds of quiet before memory is handed back, which would be felt between two drags."""
_CLOSING = 0.7
"""Seconds for which closing waits for cancelled work. Work in a library's long call is left behind."""


def _return_memory() -> None:
    """Hand freed memory back to the system. glibc would keep hundreds of megabytes of it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _is_next_frame(old: Workspace | None, new: Workspace | None) -> bool:
    return bool(old and new and old.frame and new.frame and old.frame.array is not new.frame.array)


class Session(QObject):
    drawn = Signal()
    """There is a new `scene`."""
    said = Signal(str)
    """A passing message for the status bar."""
    warned = Signal(str)
    """A message that stays until the user closes it."""
    explained = Signal(str)
    """The traceback that belongs to the warning just given."""
    closing = Signal()
    work_changed = Signal()
    """What `unsaved_work` returns may have changed."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.store = Store(self)
        self.worker = LatestWorker(self)
        self.jobs = Jobs(self.worker, self)
        self.decider = Decider(self.jobs, self)
        self.autosaver = EyeAutosaver(self.store, self)
        self.run_history = RunHistory(self.store, self.jobs, self)
        self.notebook = Notebook(self.jobs, self)
        self.sweep: SweepRecord | None = None
        self.baseline = WorkspaceBaseline()
        self.confirm_loss: Callable[[Sequence[UnsavedWork]], bool] = lambda work: False
        """Asks the user whether this work may go, and lets them save it first. The window sets it."""
        self.scene: Scene | None = None
        self.ended = False
        self._pipeline = ComparePipeline()
        self.spot: Point = (0.5, 0.5)
        self.lull = QTimer(self, singleShot=True, interval=_LULL)
        """Runs out once nothing has happened for a while."""
        self.lull.timeout.connect(_return_memory)
        for activity in (self.drawn, self.jobs.progressed):
            activity.connect(self._postpone_lull)
        self.store.changed.connect(self._on_state_changed)
        self.worker.produced.connect(self._on_scene_produced)
        self.jobs.failed.connect(self._on_job_failed)
        for signal in (self.run_history.changed, self.autosaver.tried, self.notebook.tried):
            signal.connect(self.work_changed)
        self.autosaver.said.connect(self.said)
        self.autosaver.warned.connect(self.warned)

    @property
    def up_to_date(self) -> bool:
        """Whether the scene is complete and of the present workspace."""
        return bool(self.scene and self.scene.complete and self.scene.workspace is self.store.state.workspace)

    @property
    def idle(self) -> bool:
        return self.worker.idle and not self.jobs.running and self.autosaver.idle and self.decider.idle

    def change(self, values: Mapping[str, Any], *, gesture: str | None = None) -> None:
        """Set parameters, the method or the protocol, or say why not."""
        try:
            workspace = self.store.workspace.changed(values)
            workspace.checked()
        except UserError as error:
            self.warned.emit(str(error))
            self.store.set()  # The controls go back.
        else:
            self.store.edit(workspace, gesture=gesture)

    def point(self, spot: Point | None) -> None:
        if spot != self.store.state.spot:
            self.store.set(spot=spot)

    def unsaved_work(self) -> list[UnsavedWork]:
        """Everything that closing the window would lose."""
        work = unsaved_workspace(self.baseline.changes(self.store.own_workspace))
        work += [each for batch in reversed(self.run_history.batches) for each in unsaved_batch(batch)]
        if self.run_history.running:
            work.append(UnsavedWork(WorkKind.RUNNING_BATCH, "The batch that is still running"))
        work += self.unsaved_sweep()
        if self.autosaver.failing:
            words = f"The eyes of {plural(self.autosaver.unsaved, 'image')}, which could not be written"
            work.append(UnsavedWork(WorkKind.EYES, words))
        if self.notebook.failing:
            work.append(UnsavedWork(WorkKind.NOTES, "Tags or notes, which could not be written"))
        return work

    def unsaved_sweep(self) -> list[UnsavedWork]:
        """An unfinished sweep is no loss, because it resumes from its finished passes."""
        if self.sweep is None or self.sweep.folder or not self.sweep.complete:
            return []
        varied = " and ".join(axis.parameter.label for axis in self.sweep.result[0].axes)
        return [UnsavedWork(WorkKind.SWEEP, f"The sweep of {varied}")]

    def may_lose(self, work: Sequence[UnsavedWork]) -> bool:
        """Ask before this work is dropped. Whatever drops any work must come through here."""
        return not work or self.confirm_loss(work)

    def parts_replaced_by(self, workspace: Workspace) -> list[WorkspacePart]:
        """The unsaved parts of the user's workspace that would not carry over to this one."""
        if (own := self.store.own_workspace) is None:
            return []
        old, new = own.dataset.source, workspace.dataset.source
        same_data = (old.data, old.gallery) == (new.data, new.gallery)
        return [
            part for part in self.baseline.changes(own) if not (same_data and part.agrees(own, workspace))
        ]

    def open_workspace(self, workspace: Workspace, path: Path | None, **changes: Any) -> None:
        """Replace the user's workspace without asking. `path` is its file, and `changes` go to the state."""
        changed = self.baseline.changes(self.store.own_workspace)
        carried = set(changed) - set(self.parts_replaced_by(workspace))
        self.baseline.reset(workspace, path, unsaved=() if path else carried)
        self.store.open(workspace, **changes)

    def relocate(self, old: Path, new: Path) -> None:
        """Follow data whose folder `old` has become `new`, and save the eyes that were waiting for that."""
        self.store.replace_data(lambda dataset: dataset.relocated(old, new))
        for batch in self.run_history.batches:
            batch.relocate(old, new)
        self.autosaver.relocate(old, new)

    def close(self) -> None:
        """Save what is to be saved, stop all work, and wait for it for a moment."""
        self.closing.emit()
        self.store.finish()
        self.autosaver.close()
        self.worker.close()
        self.jobs.close()
        threads, deadline = [self.worker.thread_, *self.jobs.running.values()], time.monotonic() + _CLOSING
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
        self.ended = not any(thread.is_alive() for thread in threads)

    def _postpone_lull(self) -> None:
        """A video never rests, and its frames leave holes in the heap, so it does not hold the lull off."""
        workspace = self.store.state.workspace
        if not (workspace and workspace.playing and self.lull.isActive()):
            self.lull.start()

    def _on_job_failed(self, problem: Problem) -> None:
        self.warned.emit(problem.message)
        self.explained.emit(problem.details)

    def _on_state_changed(self, old: State, new: State) -> None:
        self.spot = new.spot or self.spot
        if new.workspace is not old.workspace and not _is_next_frame(old.workspace, new.workspace):
            self.work_changed.emit()
        if new.workspace is None or new.tab != Tab.COMPARE:
            return
        # Only a method's own view is computed from the spot. The rows just mark it.
        moved = new.spot is not None and new.spot != old.spot
        pointed = new.workspace.view and (moved or new.viewed_row != old.viewed_row)
        if new.workspace is not old.workspace or new.tab != old.tab or pointed:
            self.worker.submit(partial(self._pipeline.steps, new.workspace, self.spot, new.viewed_row))

    def _on_scene_produced(self, scene: Scene) -> None:
        self.scene = scene
        self.decider.follow(scene)
        self.drawn.emit()


def scores_agree(one: Dataset, other: Dataset) -> bool:
    """Whether a result on one data set holds for the other."""
    return one is other or (
        one.source == other.source and one.alignment == other.alignment and one.pictures == other.pictures
    )


def differences(
    workspace: Workspace, dataset: Dataset, settings: Settings, *, ignoring: Collection[str] = ()
) -> list[str]:
    """Name, for the user, what has changed since a result. A painting counts only if it was applied."""
    if workspace.dataset.source != dataset.source:
        return ["the data"]
    now, size, found = workspace.settings, workspace.template.size, []
    if not scores_agree(workspace.dataset, dataset):
        found.append("the eyes" if workspace.dataset.pictures == dataset.pictures else "the image files")
    if workspace.split.name != settings.protocol:
        found.append("the protocol")
    if now.method.name != settings.method.name and "method" not in ignoring:
        found.append("the method")
    if is_outdated(settings):
        found.append("the plug-in")
    if AMOUNT in ignoring and now.degrade and settings.degrade:
        now = replace(now, degrade=replace(now.degrade, amount=settings.degrade.amount))
    now = replace(now, paint=settings.paint and now.paint, size=size)
    then = replace(settings, size=dataset.template.resized(settings.size).size)
    method = next((each for each in workspace.methods if type(each) is type(then.method)), then.method)
    for ours, theirs in ((method, then.method), (now, then)):
        for parameter in ours.parameters():
            value_now = parameter.resolve(getattr(ours, parameter.name), size)
            value_then = parameter.resolve(getattr(theirs, parameter.name), size)
            if value_now != value_then and parameter.name not in ignoring:
                found.append(parameter.label)
    return found


class Restored(Enum):
    DONE = auto()
    DECLINED = auto()
    """The user would rather keep their unsaved work."""
    FAILED = auto()


def restore_result(
    session: Session, dataset: Dataset, settings: Settings, probe: str | None, tab: Tab
) -> Restored:
    """Give the workspace a result's data and settings.

    Other data or eyes are opened rather than edited in, so that neither this nor an undo writes any eyes.
    """
    store, baseline, current = session.store, session.baseline, session.store.state.workspace
    working = current is not None and store.state.mode is Mode.WORK
    same_data = current is not None and working and current.dataset.source == dataset.source
    same_eyes = current is not None and working and scores_agree(current.dataset, dataset)
    try:
        workspace = current or Workspace.of(dataset, settings)
        if not same_eyes:
            workspace = replace(workspace, dataset=dataset)
        workspace = workspace.using(settings)
        if is_outdated(settings):
            workspace = with_latest_plugins(workspace)
        if probe:
            workspace = workspace.showing(probe)
        workspace.checked()
    except UserError as error:
        session.warned.emit(str(error))
        return Restored.FAILED
    # On the same data, setting the sliders is the very thing that the user has asked for.
    sliders = (WorkspacePart.METHODS, WorkspacePart.SETTINGS) if same_data else ()
    lost = [part for part in session.parts_replaced_by(workspace) if part not in sliders]
    if not session.may_lose(unsaved_workspace(lost)):
        return Restored.DECLINED
    if same_data:
        baseline.accept(workspace, set(WorkspacePart) - set(baseline.changes(current)) | set(lost))
    if same_eyes:
        store.edit(workspace)
        store.set(tab=tab, selection=None)
    elif same_data:
        store.open(workspace, tab=tab)
    else:
        session.open_workspace(workspace, None, tab=tab)
    if probe:
        _refit_changed_pictures(session)
    return Restored.DONE


def _refit_changed_pictures(session: Session) -> None:
    """Give the pictures that have changed since the result their own eyes, in place of the result's."""
    store, workspace = session.store, session.store.workspace
    dataset, shown = workspace.dataset, (*workspace.split.gallery, *filter(None, [workspace.test]))

    def work() -> Dataset:
        now = [(stamp(entry.path), entry.stamp) for entry in shown]
        if all(found == then for found, then in now) or not all(any(found) for found, _ in now):
            return dataset  # With a file gone, the result's own list of images says more than a new one.
        return replace(workspace, dataset=refreshed(dataset)).checked().dataset

    def done(fresh: Dataset) -> None:
        if fresh is not dataset and store.workspace.dataset is dataset:
            store.replace_data(lambda step: fresh if step is dataset else step)
            names = some(entry.name for entry in shown if stamp(entry.path) != entry.stamp)
            session.warned.emit(f"{names} has changed or gone, so these scores are not the run's.")

    session.jobs.start("Looking for changed files", work, done, failed=session.said.emit, quiet=True)
