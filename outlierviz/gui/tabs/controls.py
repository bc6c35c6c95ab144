"""What the left columns of Batch and Sweep share: the methods, the seeds, the painting's box and Run."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QSizePolicy,
    QSpinBox,
    QWidget,
)

from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Store
from outlierviz.gui.model.workers import Job, progress_text
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import ElidedLine, button, calm, column, row, tip
from outlierviz.gui.widgets.controls import method_tip
from outlierviz.matching.settings import Settings
from outlierviz.matching.workspace import Workspace


class PaintAllBox(QCheckBox):
    """A checkbox that is on show only while there is a painting."""

    def __init__(self, store: Store, parent: QWidget) -> None:
        super().__init__("Paint every test image", parent)
        self._store = store
        self.setToolTip(tip("Lay what you painted in Compare over every test image, as a mask"))
        store.changed.connect(self._on_state_changed)
        self._on_state_changed()

    def settings(self) -> Settings:
        """The workspace's settings, without the painting unless the box is ticked."""
        settings = self._store.workspace.settings
        return settings if self.isChecked() else replace(settings, paint=None)

    def _on_state_changed(self) -> None:
        workspace = self._store.state.workspace
        self.setVisible(painted := bool(workspace and workspace.settings.paint))
        if not painted:
            self.setChecked(False)


class RunButton(QWidget):
    """Starts one job at a time, and shows its progress in place of the button."""

    pressed = Signal()
    running_changed = Signal()
    """A job has begun or ended."""

    def __init__(self, session: Session, text: str) -> None:
        super().__init__()
        self._jobs = session.jobs
        self.job: Job | None = None
        self.go = button(
            text,
            lambda: None if self.job else self.pressed.emit(),
            primary=True,
            help="Score every test image with these settings, in the background",
        )
        self.cancel = button("Cancel", self._cancel, help="Stop this work before it has finished")
        self.bar, self.doing = QProgressBar(textVisible=False), ElidedLine("muted", 0.88)
        self.setLayout(column(row(self.go, self.bar, self.cancel), self.doing, spacing=2))
        session.jobs.progressed.connect(self._show)
        self._show()

    def start(self, title: str, work: Callable[[], Any], done: Callable[[Any], object]) -> None:
        def ended() -> None:
            self.job = None
            self.running_changed.emit()

        self.job = self._jobs.start(title, work, done, ended=ended)
        self._show()
        self.running_changed.emit()

    def _cancel(self) -> None:
        if self.job:
            self.job.cancel()
            self._show()

    def _show(self) -> None:
        job = self.job
        (self.go if job else self.cancel).clearFocus()  # Else it passes to a box, which would take the keys.
        self.go.setVisible(job is None)
        for widget in (self.bar, self.cancel, self.doing):
            widget.setVisible(job is not None)
        if job:
            # The count and the time left must not be what is cut off a long title.
            text = progress_text(job).removeprefix(f"{job.title}: ")
            self.doing.setText("Cancelling…" if job.cancelled else text)
            self.bar.setRange(0, job.total)
            self.bar.setValue(job.done)


MOST_REPEATS = 20
"""Every run is held in memory and listed by name. The command line takes more."""

_NAME, _ON, _OFF = Qt.ItemDataRole.UserRole, Qt.CheckState.Checked, Qt.CheckState.Unchecked


def repeats_box() -> QSpinBox:
    box = QSpinBox(minimum=1, maximum=MOST_REPEATS, prefix="× ")
    box.setAccessibleName("Repeats")
    box.setToolTip(tip("Run it so many times, drawing whatever is random afresh each time"))
    calm(box)
    return box


class MethodList(QListWidget):
    """The workspace's methods, each with a box to tick."""

    toggled = Signal()
    """The user has changed a tick."""

    def __init__(self) -> None:
        super().__init__()
        self._method, self._following = "", False
        self.setAccessibleName("Methods")
        self.setToolTip(tip("The methods to run, each with the parameters that it has below"))
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(4 * theme.em())
        self.itemChanged.connect(lambda: None if self._following else self.toggled.emit())

    @property
    def _items(self) -> list[QListWidgetItem]:
        return [self.item(number) for number in range(self.count())]

    @property
    def ticked(self) -> list[str]:
        return [item.data(_NAME) for item in self._items if item.checkState() == _ON]

    def plan(self, workspace: Workspace, settings: Settings) -> list[Settings]:
        """The settings with each ticked method in the list's order, or else with the one on the sliders."""
        ticked = self.ticked or [workspace.settings.method.name]
        return [replace(settings, method=each) for each in workspace.methods if each.name in ticked]

    def follow(self, workspace: Workspace) -> None:
        """List the workspace's methods. A lone tick follows the method on the sliders."""
        ticked, method = self.ticked, workspace.settings.method.name
        if method != self._method and len(ticked) < 2:
            ticked = [method]
        self._method, self._following = method, True
        if [item.data(_NAME) for item in self._items] != [each.name for each in workspace.methods]:
            self.clear()
            for each in workspace.methods:
                item = QListWidgetItem(each.title or each.name, self)
                item.setData(_NAME, each.name)
                item.setToolTip(method_tip(each))
        for item in self._items:
            item.setCheckState(_ON if item.data(_NAME) in ticked else _OFF)
        self._following = False
