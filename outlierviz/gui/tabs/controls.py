"""What the left columns of Batch and Sweep share: the methods, the seeds, the painting's box and Run."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QMenu, QProgressBar, QPushButton, QSizePolicy, QSpinBox, QWidget

from outlierviz.core.text import plural
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Store
from outlierviz.gui.model.workers import Job, progress_text
from outlierviz.gui.widgets.basic import ElidedLine, button, calm, column, plain, row, tip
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


def repeats_box() -> QSpinBox:
    box = QSpinBox(minimum=1, maximum=MOST_REPEATS, prefix="× ")
    box.setAccessibleName("Repeats")
    box.setToolTip(tip("Run it so many times, drawing whatever is random afresh each time"))
    calm(box)
    return box


class MethodList(QPushButton):
    """A menu of the methods that may run beside the one on the sliders."""

    ticks_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._method = ""
        self._others: set[str] = set()
        self.setToolTip(tip("Run other methods too, each with the parameters that it has below"))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setMenu(QMenu(self, toolTipsVisible=True))
        self.menu().triggered.connect(self._on_ticked)

    def plan(self, workspace: Workspace, settings: Settings) -> list[Settings]:
        """The settings with the method on the sliders and with each ticked one, in the menu's order."""
        wanted = {workspace.settings.method.name, *self._others}
        return [replace(settings, method=method) for method in workspace.methods if method.name in wanted]

    def follow(self, workspace: Workspace) -> None:
        """List the workspace's methods. A ticked one that comes onto the sliders changes places."""
        chosen = workspace.settings.method.name
        if chosen in self._others:
            self._others.add(self._method)
        self._method = chosen
        offered = [method for method in workspace.methods if method.name != chosen]
        self._others &= {method.name for method in offered}
        self.menu().clear()
        for method in offered:
            action = self.menu().addAction(plain(method.title or method.name))
            action.setData(method.name)
            action.setToolTip(method_tip(method))
            action.setCheckable(True)
            action.setChecked(method.name in self._others)
        self._show_count()

    def _on_ticked(self, action: QAction) -> None:
        self._others ^= {action.data()}
        self._show_count()
        self.ticks_changed.emit()

    def _show_count(self) -> None:
        count = len(self._others)
        self.setText(f"Also run {plural(count, 'other method')}" if count else "Also run other methods")
