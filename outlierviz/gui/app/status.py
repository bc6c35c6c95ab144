"""The one line of status: what is open or the worst problem, whatever else must be seen, and progress."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from outlierviz.core.files import london_folder
from outlierviz.core.text import plural
from outlierviz.data.dataset import Source
from outlierviz.data.summary import PROBLEM
from outlierviz.evaluation.outcomes import understood
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Mode, State
from outlierviz.gui.model.workers import Job, progress_text
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import ElidedLine, IconButton, boxed, button, label, row, small_button
from outlierviz.gui.widgets.dialogs import show_details
from outlierviz.matching.workspace import Workspace

_REVIEW = "See how each photo was understood, and correct it"


def is_demo(workspace: Workspace) -> bool:
    """Whether its data are one of the two bundled sets, and nothing else."""
    return workspace.dataset.source in (Source(), Source(london_folder()))


class Banner(QFrame):
    """A problem, which stays until it is put away."""

    def __init__(self, review: Callable[[], object]) -> None:
        super().__init__()
        self.text, self._traceback, self._introducing = ElidedLine("warning"), "", False
        self.review = button("Review…", review, help=_REVIEW)
        self.details = button("Details…", self._show_details, help="The whole message, and where it arose")
        close = IconButton("close", "Put this message away", self.dismiss)
        self.setLayout(layout := row(self.text, self.details, self.review, close))
        layout.setStretch(0, 1)
        self.hide()

    def warn(self, text: str, *, review: bool = False) -> None:
        self._introducing = False
        self.text.setText(f"⚠  {text}")
        self.review.setVisible(review)
        self.offer_details("")
        self.show()

    def dismiss(self) -> None:
        self._introducing = False
        self.hide()

    def introduce(self, workspace: Workspace) -> None:
        """Give the first problem with the data, if there is any. Review has the rest."""
        lines = understood(workspace.dataset, workspace.split)
        problems = [line.removeprefix(PROBLEM) for line in lines if line.startswith(PROBLEM)]
        if problems:
            count = f"1 of {len(problems)}: " if len(problems) > 1 else ""
            self.warn(count + problems[0], review=True)
        else:
            self.hide()
        self._introducing = True

    def follow_protocol(self, old: State, new: State) -> None:
        """Another gallery may bring other problems. They are given until the user puts one away."""
        if self._introducing and old.workspace and new.workspace:
            before, now = (
                (each.settings.protocol, each.settings.seed) for each in (old.workspace, new.workspace)
            )
            if before != now:
                self.introduce(new.workspace)

    def offer_details(self, traceback: str) -> None:
        self._traceback = traceback
        self._offer_the_rest()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._offer_the_rest()

    def _offer_the_rest(self) -> None:
        cut_short = self.review.isHidden() and not self.text.fits(self.text.text())
        self.details.setVisible(bool(self._traceback) or cut_short)

    def _show_details(self) -> None:
        show_details(self, self.text.text(), self._traceback or self.text.text())


class StatusLine(QFrame):
    """Notices stand side by side, so that none takes room from the faces. They displace the usual facts."""

    tour_wanted = Signal()

    def __init__(self, session: Session, review: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self.banner, self.message = Banner(review), ElidedLine("muted")
        self.review = small_button("Review…", _REVIEW)
        self.review.clicked.connect(lambda: review())
        self.tour = button(
            "Take the tour", self.tour_wanted.emit, help="Begin the first of the short lessons"
        )
        self.own_photos = button("Use my photos", lambda: None, help="Open a folder of faces, or build one")
        self._ways_in = boxed(row(self.tour, self.own_photos))
        self.doing, self.bar = label(role="muted"), QProgressBar(textVisible=False)
        self.bar.setFixedWidth(140)
        self.cancel = IconButton("close", "Stop this work before it has finished", self._cancel)
        self._notices: list[QWidget] = []
        self._row = row(
            self.message, self.doing, self.bar, self.cancel, self.review, self._ways_in, spacing=8
        )
        self._row.setStretch(0, 1)
        self._row.setContentsMargins(10, 0, 10, 0)
        self.setLayout(self._row)
        self.add(self.banner)
        self._remark = QTimer(self, singleShot=True, interval=8000)
        self._remark.timeout.connect(self._describe)
        session.said.connect(self._say)
        session.warned.connect(self.banner.warn)
        session.explained.connect(self.banner.offer_details)
        session.store.changed.connect(self._on_state_changed)
        session.store.opened.connect(self._describe)
        session.jobs.progressed.connect(self._show_progress)
        session.worker.progressed.connect(self._show_progress)
        theme.current.changed.connect(self._make_room)
        self._show_progress()

    def add(self, notice: QWidget) -> None:
        """Take in a widget that shows itself when it has something to say."""
        self._notices.append(notice)
        self._row.insertWidget(0, notice, 2)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:  # A notice has come or gone.
            self._make_room()
        return super().event(event)

    def _say(self, text: str) -> None:
        self.message.setText(text, "text")
        self._remark.start()
        self._make_room()

    def _on_state_changed(self, old: State, new: State) -> None:
        self.banner.follow_protocol(old, new)
        if new.mode is not old.mode:
            self._remark.stop()
        changed = new.workspace is not old.workspace or new.details != old.details
        if changed and not self._remark.isActive():
            self._describe()

    def _make_room(self) -> None:
        """A lesson and a lecture do without the usual facts, and so have no line until there is a notice."""
        state = self._session.store.state
        working = state.mode is Mode.WORK and not theme.current.large
        usual = working and all(notice.isHidden() for notice in self._notices)
        self.message.setVisible(usual or self._remark.isActive())
        self.review.setVisible(usual and state.workspace is not None)
        self._ways_in.setVisible(usual and (not state.workspace or is_demo(state.workspace)))
        self.setMinimumHeight(theme.em() + 18 if working else 6)

    def _describe(self) -> None:
        state = self._session.store.state
        if workspace := state.workspace:
            split, (height, width) = workspace.split, workspace.template.size
            people = plural(len({entry.person or entry.name for entry in split.gallery}), "person", "people")
            facts = [f"The gallery has {plural(len(split.gallery), 'photo')} of {people}"]
            if state.details:
                facts += (
                    plural(len(split.probes), "test image"),
                    f"protocol {split.name}",
                    f"crop {height}×{width}",
                )
            self.message.setText("  ·  ".join(facts), "muted")
        self._make_room()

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
