"""The banner, for messages that must be seen, and the status bar, for progress and passing remarks."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QProgressBar, QScrollArea, QStatusBar

from outlierviz.core.text import plural
from outlierviz.evaluation.outcomes import understood
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Mode, State
from outlierviz.gui.model.workers import Job, progress_text
from outlierviz.gui.widgets.basic import ElidedLine, IconButton, button, label, row
from outlierviz.gui.widgets.dialogs import show_details
from outlierviz.matching.workspace import Workspace


class _Lines(QScrollArea):
    """Wrapped text that is as tall as it needs to be, and scrolls past a few lines."""

    MOST = 8

    def __init__(self, text: QLabel) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setStyleSheet("QScrollArea, QScrollArea > QWidget, QLabel { background: transparent; }")
        self.setWidget(text)
        self._text = text

    def fit(self) -> None:
        most = self.MOST * self._text.fontMetrics().lineSpacing()
        self.setFixedHeight(min(most, max(0, self._text.heightForWidth(self.width()))))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit()


class Banner(QFrame):
    def __init__(self, review: Callable[[], object]) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.review = button("Review…", review, help="See how each image was understood, and correct it")
        self.details = button("Details…", self._show_details, help="Where in the code this went wrong")
        self._lines, self._traceback, self._introducing = _Lines(self.text), "", False
        layout = row(
            self._lines,
            self.details,
            self.review,
            IconButton("close", "Put this message away", self.hide),
            margin=6,
        )
        layout.setStretch(0, 1)
        layout.setContentsMargins(12, 5, 6, 5)
        self.setLayout(layout)
        self.hide()

    def warn(self, text: str) -> None:
        self.tell(f"⚠  {text}", review=False)

    def tell(self, text: str, *, review: bool = True) -> None:
        self._introducing = False
        self.text.setText(text)
        self._lines.fit()
        self.review.setVisible(review)
        self.offer_details("")
        self.show()

    def introduce(self, workspace: Workspace) -> None:
        """Say what was understood of the data."""
        self.tell("\n".join(understood(workspace.dataset, workspace.split)))
        self._introducing = True

    def follow_protocol(self, old: State, new: State) -> None:
        """Keep the line on the gallery true for as long as it is on show."""
        if self._introducing and self.isVisible() and old.workspace and new.workspace:
            before, now = (
                (each.settings.protocol, each.settings.seed) for each in (old.workspace, new.workspace)
            )
            if before != now:
                self.introduce(new.workspace)

    def offer_details(self, traceback: str) -> None:
        self._traceback = traceback
        self.details.setVisible(bool(traceback))

    def _show_details(self) -> None:
        show_details(self, self.text.text(), self._traceback)


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setSizeGripEnabled(False)
        self.message, self.doing, self.bar = (
            ElidedLine("muted"),
            label(role="muted"),
            QProgressBar(textVisible=False),
        )
        self.bar.setFixedWidth(140)
        self.cancel = IconButton("close", "Stop this work before it has finished", self._cancel)
        self.setContentsMargins(8, 0, 6, 0)
        self.addWidget(self.message, 1)
        for widget in (self.doing, self.bar, self.cancel):
            self.addPermanentWidget(widget)
        policy = self.cancel.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.cancel.setSizePolicy(policy)
        self._remark = QTimer(self, singleShot=True, interval=8000)
        self._remark.timeout.connect(self._describe)
        self._remark.timeout.connect(self._make_room)
        session.said.connect(self._say)
        session.store.changed.connect(self._on_state_changed)
        session.store.opened.connect(self._describe)
        session.jobs.progressed.connect(self._show_progress)
        session.worker.progressed.connect(self._show_progress)
        self._show_progress()

    def _say(self, text: str) -> None:
        self.message.setText(text, "text")
        self._remark.start()
        self._make_room()

    def _on_state_changed(self, old: State, new: State) -> None:
        if new.workspace is not old.workspace and not self._remark.isActive():
            self._describe()
        if new.mode is not old.mode:
            self._remark.stop()
            self._describe()
            self._make_room()

    def _make_room(self) -> None:
        """In a lesson it shows only with a remark, since its usual facts have not been taught."""
        self.setVisible(self._session.store.state.mode is Mode.WORK or self._remark.isActive())

    def _describe(self) -> None:
        if workspace := self._session.store.state.workspace:
            split, (height, width) = workspace.split, workspace.template.size
            counts = plural(len(split.gallery), "gallery image"), plural(len(split.probes), "test image")
            self.message.setText(
                "  ·  ".join((*counts, f"protocol {split.name}", f"crop {height}×{width}")), "muted"
            )

    def _job(self) -> Job | None:
        return next(
            (job for job in reversed(self._session.jobs.running) if not (job.quiet or job.cancelled)), None
        )

    def _cancel(self) -> None:
        if job := self._job():
            job.cancel()
            self._show_progress()

    def _show_progress(self) -> None:
        live = self._session.worker.job
        job = self._job() or (live if live and not live.quiet else None)
        self.cancel.setVisible(self._job() is not None)
        self.doing.setVisible(job is not None)
        self.bar.setVisible(job is not None)
        if job:
            self.doing.setText(progress_text(job))
            self.bar.setRange(0, job.total)
            self.bar.setValue(job.done)
