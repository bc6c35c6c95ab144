"""What sets a result apart from the workspace, and how to return to the result's data and settings."""

from collections.abc import Collection
from dataclasses import replace
from enum import Enum, auto

from outlierviz.core.errors import UserError
from outlierviz.core.text import some
from outlierviz.data.dataset import Dataset
from outlierviz.data.files import stamp
from outlierviz.evaluation.sweep.axes import AMOUNT
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Mode, Tab
from outlierviz.gui.model.unsaved import WorkspacePart, unsaved_workspace
from outlierviz.matching.opening import refreshed
from outlierviz.matching.refresh_after_plugin_reload import is_outdated, with_latest_plugins
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace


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
