"""What counts as unsaved work, and how far the user's workspace is from the one that was opened or saved."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from outlierviz.core.files import in_demo
from outlierviz.data.dataset import PLACED
from outlierviz.gui.model.history import Batch
from outlierviz.matching.workspace import Workspace


class WorkKind(Enum):
    WORKSPACE = auto()
    BATCH = auto()
    RUNNING_BATCH = auto()
    SWEEP = auto()
    EYES = auto()
    NOTES = auto()


@dataclass(frozen=True)
class UnsavedWork:
    kind: WorkKind
    words: str = field(compare=False)
    """What the question calls it."""
    batch: Batch | None = None


class WorkspacePart(Enum):
    """The parts of a workspace that take work to make. Which image or view is on show is not among them."""

    PAINTING = "the painting"
    METHODS = "the methods' parameters"
    SETTINGS = "the settings"
    DEMO_EYES = "the eyes placed on the demo"

    def agrees(self, one: Workspace, other: Workspace) -> bool:
        match self:
            case WorkspacePart.PAINTING:
                return one.settings.paint == other.settings.paint
            case WorkspacePart.METHODS:
                pairs = zip(one.methods, other.methods, strict=False)
                return all(a is b or a.key == b.key for a, b in pairs)
            case WorkspacePart.SETTINGS:
                return _settings(one) == _settings(other)
            case WorkspacePart.DEMO_EYES:
                return one.dataset is other.dataset or _demo_eyes(one) == _demo_eyes(other)


def _settings(workspace: Workspace) -> tuple[object, ...]:
    settings = workspace.settings
    protocol = settings.protocol or workspace.dataset.protocol
    values = {each.name: getattr(settings, each.name) for each in settings.parameters()}
    return settings.method.name, protocol, values | {"paint": None, "size": workspace.template.size}


def _demo_eyes(workspace: Workspace) -> dict[Path, object]:
    """Other eyes are saved as they are placed, but the demo's exist only in the workspace."""
    dataset = workspace.dataset
    if not any(in_demo(each.path) for each in (*dataset.entries[:1], *dataset.entries[-1:])):
        return {}  # The demo is neither the gallery nor the test images, so a drag need not check each edit.
    edited = (edit.after for edit in dataset.edits.values())
    return {each.path: each.eyes for each in edited if each.source == PLACED and in_demo(each.path)}


class WorkspaceBaseline:
    """The file of the user's workspace, and the versions of each part that would be no loss."""

    def __init__(self) -> None:
        self.path: Path | None = None
        self.digest = ""
        """Of the file as it was last read or written here, to tell whether it has been changed elsewhere."""
        self._safe: dict[WorkspacePart, list[Workspace]] = {part: [] for part in WorkspacePart}

    def changes(self, workspace: Workspace | None) -> list[WorkspacePart]:
        """The parts that have changed since they were opened or saved."""
        if workspace is None:
            return []
        return [
            part
            for part, safe in self._safe.items()
            if not any(part.agrees(each, workspace) for each in safe)
        ]

    def reset(
        self, workspace: Workspace, path: Path | None, *, unsaved: Collection[WorkspacePart] = ()
    ) -> None:
        """Take this workspace as the saved one, except for the `unsaved` parts."""
        self.path = path
        for part in self._safe.keys() - unsaved:
            self._safe[part] = [workspace]

    def renew(self, renewed: Callable[[Workspace], Workspace]) -> None:
        """Follow a change to every workspace that is not the user's own doing."""
        self._safe = {part: list(map(renewed, safe)) for part, safe in self._safe.items()}

    def forget(self, parts: Collection[WorkspacePart]) -> None:
        """Take these parts as unsaved, whatever they hold."""
        for part in parts:
            self._safe[part] = []

    def accept(self, workspace: Workspace, parts: Collection[WorkspacePart]) -> None:
        """Take these parts as no loss either, because a result holds them."""
        for part in set(parts).intersection(self.changes(workspace)):
            self._safe[part].append(workspace)


def unsaved_workspace(parts: Collection[WorkspacePart]) -> list[UnsavedWork]:
    words = f"Changes to the workspace: {', '.join(part.value for part in parts)}"
    return [UnsavedWork(WorkKind.WORKSPACE, words)] if parts else []


def unsaved_batch(batch: Batch) -> list[UnsavedWork]:
    methods = ", ".join(dict.fromkeys(run.settings.method.name for run in batch.runs))
    return [] if batch.saved else [UnsavedWork(WorkKind.BATCH, f"Batch #{batch.number} ({methods})", batch)]
