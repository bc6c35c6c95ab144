"""The window's one immutable state, and the store that owns it and its history.

Only the window's thread may use the store. A `State` or a `Workspace` can be handed to any thread.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from typing import Any

import cv2
import numpy as np
from PySide6.QtCore import QObject, Signal

from outlierviz.core.types import Floats, Mask, Point
from outlierviz.data.dataset import Dataset, Entry, EyeEdit
from outlierviz.matching.workspace import Workspace

_RASTER = 1024
"""The side of the grid on which an outline is filled. It is finer than any lasso on the screen."""


@dataclass(frozen=True, eq=False)
class Selection:
    mask: Mask
    """Over the whole crop, at the resolution of the panel in which it was made."""

    @classmethod
    def within(cls, outline: Sequence[Point], x: Floats, y: Floats) -> "Selection":
        """The pixels whose (x, y) lie inside the outline, to a thousandth of its size. x and y broadcast."""
        points = np.array(outline)
        low = points.min(axis=0)
        step = np.maximum(points.max(axis=0) - low, 1e-9) / (_RASTER - 3)
        raster = np.zeros((_RASTER, _RASTER), np.uint8)
        cv2.fillPoly(raster, [np.rint((points - low) / step + 1).astype(np.int32)], 1)
        columns, rows = (
            np.rint((values - start) / size + 1).clip(0, _RASTER - 1).astype(np.intp)
            for values, start, size in zip((x, y), low, step, strict=True)
        )
        return cls(raster[rows, columns].astype(bool))

    def at(self, shape: tuple[int, ...]) -> Mask:
        """The mask at another panel's resolution."""
        if shape == self.mask.shape:
            return self.mask
        return np.asarray(
            cv2.resize(self.mask.view(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT), bool
        )


UNDO_STEPS = 200


class Tab(StrEnum):
    COMPARE = "Compare"
    BATCH = "Batch"
    SWEEP = "Sweep"
    EYES = "Eyes"


class Mode(Enum):
    WORK = auto()
    """The user's own workspace is on show."""
    LESSON = auto()
    """A lesson's step is on show. Edits are temporary, and the user's workspace is set aside."""


@dataclass(frozen=True)
class Brush:
    tool: str = "select"
    """`select`, `move`, or one of the tools that make strokes."""
    fill: str = "noise"
    """The default is not black, because black normalises to a flat grey that makes few outliers."""
    width: float = 0.15


@dataclass(frozen=True, eq=False)
class State:
    workspace: Workspace | None = None
    """All that is saved and can be undone; None until data are open. The other fields are never saved."""
    tab: Tab = Tab.COMPARE
    mode: Mode = Mode.WORK
    spot: Point | None = None
    """The pixel under the mouse, as fractions of the crop's width and height."""
    selection: Selection | None = None
    brush: Brush = Brush()
    viewed_row: int = 0
    """The row, A or B, whose person a one-person view shows."""
    controls: frozenset[str] | None = None
    """The controls on show, if a lesson limits them."""
    panels: frozenset[int] | None = None
    """The numbers of the panels on show in Compare, if a lesson limits them."""
    recording: bool = False
    """Whether an animation is being recorded, during which no line may come and go."""
    details: bool = False
    """Whether the user has asked Compare for its scores, keys and further controls."""

    @property
    def detailed(self) -> bool:
        """A lesson chooses its own controls, and its words may speak of any number that they come with."""
        return self.details or self.mode is Mode.LESSON or self.tab != Tab.COMPARE

    def offers(self, control: str) -> bool:
        return self.workspace is not None and (self.controls is None or control in self.controls)


@dataclass(frozen=True, eq=False)
class EyesEdited:
    """The announcement of a finished edit to the eyes."""

    dataset: Dataset
    """The data with the edit."""
    edits: tuple[EyeEdit, ...]
    from_history: bool
    """Whether an undo or a redo made it."""


@dataclass(frozen=True, eq=False)
class OutsideStep:
    """A step of the history that lies outside the workspace, such as a change to the gallery's folder."""

    undo: Callable[[], object]
    redo: Callable[[], object]


_Step = Workspace | OutsideStep


@dataclass(frozen=True, eq=False)
class _SetAside:
    """The user's own work, during a lesson."""

    state: State
    past: deque[_Step]
    future: deque[_Step]


class Store(QObject):
    changed = Signal(object, object)
    """The state has changed. It carries the old state and the new."""
    opened = Signal()
    """Another workspace, or a lesson's step, has replaced the one on show and its history."""
    reread = Signal()
    """The same data have been read again, and the history goes on."""
    eyes_edited = Signal(object)
    """Eyes were moved, by a finished gesture, an undo or a redo. It carries an `EyesEdited`."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.state = State()
        self._past: deque[_Step] = deque(maxlen=UNDO_STEPS)
        self._future: deque[_Step] = deque()
        self._gesture: str | None = None
        self._set_aside: _SetAside | None = None

    @property
    def workspace(self) -> Workspace:
        """The workspace on show. Controls may rely on it, since they are disabled until there is one."""
        assert self.state.workspace is not None
        return self.state.workspace

    @property
    def own_workspace(self) -> Workspace | None:
        """The user's own workspace, even while a lesson is on show."""
        return (self._set_aside.state if self._set_aside else self.state).workspace

    @property
    def dragging(self) -> bool:
        """Whether a gesture is under way."""
        return self._gesture is not None

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def set(self, **changes: Any) -> None:
        """Change fields of the state, leaving no step to undo."""
        old, self.state = self.state, replace(self.state, **changes)
        if self.state.workspace and not self.state.workspace.dataset.entries:
            self.state = replace(self.state, tab=Tab.COMPARE)  # The others have nothing to work on.
        self.changed.emit(old, self.state)

    def open(self, workspace: Workspace, **changes: Any) -> None:
        """Make this the user's workspace, with an empty history. That ends any lesson."""
        self.finish()
        self._set_aside = None
        self._start_afresh(workspace=workspace, mode=Mode.WORK, controls=None, panels=None, **changes)

    def open_lesson_step(self, workspace: Workspace, controls: frozenset[str], **changes: Any) -> None:
        """Show a lesson's step. The first one sets the user's own work aside."""
        self.finish()
        if self.state.workspace and self.state.workspace.frame:
            self.show_frame(None)
        self._set_aside = self._set_aside or _SetAside(self.state, self._past, self._future)
        self._start_afresh(workspace=workspace, mode=Mode.LESSON, controls=controls, **changes)

    def leave_lesson(self) -> None:
        """Return to the work that was set aside, with its history."""
        self.finish()
        if own := self._set_aside:
            self._set_aside, self._past, self._future = None, own.past, own.future
            self.set(**vars(own.state) | {"spot": None})
            self.opened.emit()

    def edit(self, workspace: Workspace, *, gesture: str | None = None) -> None:
        """Take a step that can be undone. Edits of one `gesture` are one step, which `finish` ends."""
        if gesture is None or gesture != self._gesture:
            self.finish()
            self._past.append(self.workspace)
        self._future.clear()
        self._gesture, before = gesture, self.workspace
        self.set(workspace=workspace)
        if gesture is None:
            self._announce(before)

    def record(self, step: OutsideStep) -> None:
        """Put a step that has just been taken in the history."""
        self.finish()
        self._past.append(step)
        self._future.clear()
        self.set()

    def show_frame(self, frame: Entry | None, *, playing: bool = False) -> None:
        """Test another frame, or none. That is no step to undo, and the history lets go of earlier frames."""
        kept = frame.array if frame else None
        for steps in (self._past, self._future):
            for number, step in enumerate(list(steps)):
                if isinstance(step, Workspace) and step.frame and step.frame.array is not kept:
                    steps[number] = replace(step, frame=None, playing=False)
        self.set(workspace=replace(self.workspace, frame=frame, playing=playing))

    def amend(self, workspace: Workspace) -> None:
        """Add to the last step, so that one undo takes back both."""
        self.finish()
        before = self.workspace
        self.set(workspace=workspace)
        self._announce(before)

    def finish(self) -> None:
        """End the gesture that is under way, if there is one."""
        if self._gesture is not None:
            self._gesture = None
            if isinstance(before := self._past[-1], Workspace):
                self._announce(before)

    def undo(self) -> None:
        self._travel(self._past, self._future)

    def redo(self) -> None:
        self._travel(self._future, self._past)

    def checkpoint(self) -> Callable[[], None]:
        """A function that puts the workspace and its history back as they are now."""
        self.finish()
        workspace, past, future = self.workspace, self._past.copy(), self._future.copy()

        def restore() -> None:
            self._past, self._future, self._gesture = past, future, None
            self.set(workspace=workspace)

        return restore

    def replace_data(self, renew: Callable[[Dataset], Dataset]) -> None:
        """Renew the data of every step, so that undo and redo still work after the files have changed."""
        self.finish()
        steps = *self._past, self.workspace, *self._future
        datasets = {id(step.dataset): step.dataset for step in steps if isinstance(step, Workspace)}
        renewed = {key: renew(dataset) for key, dataset in datasets.items()}

        def renewed_step(step: _Step) -> _Step:
            return replace(step, dataset=renewed[id(step.dataset)]) if isinstance(step, Workspace) else step

        self._past = deque(map(renewed_step, self._past), UNDO_STEPS)
        self._future = deque(map(renewed_step, self._future))
        self.set(workspace=renewed_step(self.workspace))
        self.reread.emit()

    def renew(self, renewed: Callable[[Workspace], Workspace]) -> None:
        """Change the workspace on show, every step of its history, and any work that a lesson set aside."""
        self.finish()
        histories = [self._past, self._future]
        if own := self._set_aside:
            state = replace(own.state, workspace=own.state.workspace and renewed(own.state.workspace))
            self._set_aside = replace(own, state=state)
            histories += [own.past, own.future]
        for steps in histories:
            for index, step in enumerate(list(steps)):
                steps[index] = renewed(step) if isinstance(step, Workspace) else step
        if self.state.workspace:
            self.set(workspace=renewed(self.workspace))

    def _start_afresh(self, **changes: Any) -> None:
        self._past, self._future = deque(maxlen=UNDO_STEPS), deque()
        self.set(**{"selection": None, "spot": None, **changes})
        self.opened.emit()

    def _travel(self, origin: deque[_Step], goal: deque[_Step]) -> None:
        self.finish()
        if not origin:
            return
        if isinstance(step := origin.pop(), OutsideStep):
            goal.append(step)
            if origin is self._past:
                step.undo()
            else:
                step.redo()
            self.set()
        else:
            before = self.workspace
            goal.append(before)
            if before.frame or step.frame:  # The frame on show stays, with the eyes that it had then.
                frame = (step.frame or before.frame) if before.frame else None
                step = replace(step, frame=frame, playing=before.playing)
            self.set(workspace=step)
            self._announce(before, from_history=True)

    def _announce(self, before: Workspace, *, from_history: bool = False) -> None:
        """Announce what the step from `before` did to the overlay of eye edits."""
        old, new = before.dataset, self.workspace.dataset
        if old is new:
            return
        edits = []
        for name in {**old.edits, **new.edits}:
            was, now = old.named.get(name), new.named.get(name)
            if was and now and (was.eyes, was.source) != (now.eyes, now.source):
                edits.append(EyeEdit(was, now))
        if edits:
            self.eyes_edited.emit(EyesEdited(new, tuple(edits), from_history))
