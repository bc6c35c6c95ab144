"""The bar across the window that leads through a lesson, and holds each step's words."""

from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtGui import QFontMetrics, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QSizePolicy

from outlierviz.documents.lessons import Lesson, LoadedStep, Step, built_in, open_lesson
from outlierviz.gui.app import opening
from outlierviz.gui.app.body import WindowBody
from outlierviz.gui.app.shortcuts_help import LEAVE_LESSON, NEXT_STEP, PREVIOUS_STEP, RESTART_STEP
from outlierviz.gui.model.pixel_selection import Selection
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Brush, Mode, State, Tab
from outlierviz.gui.model.workers import LatestJob
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import (
    STRETCH,
    ElidedLine,
    IconButton,
    boxed,
    button,
    column,
    label,
    row,
    tip,
)


def _keyed(help: str, keys: str) -> str:
    return f"{help} ({QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)})"


def _paragraph(role: str = "") -> QLabel:
    """Text that wraps, and whose longest word cannot widen the window."""
    widget = label(role=role, wrap=True)
    policy = widget.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    widget.setSizePolicy(policy)
    return widget


def _words(step: Step, answered: bool) -> tuple[str, str]:
    """The plain words and the bold ones: the step and its question, or the question and its answer."""
    text, predict, task, answer = (
        " ".join(each.split()) for each in (step.text, step.predict, step.task, step.answer)
    )
    if answered:
        return predict, answer
    asked = (f"{word}: {words}" for word, words in (("Predict", predict), ("Try", task)) if words)
    return text, "\N{EM SPACE}▸\N{EM SPACE}".join(asked)


def _selection(stage: LoadedStep) -> Selection | None:
    if stage.region is None:
        return None
    mask = np.zeros(stage.workspace.template.size, bool)
    mask[stage.region] = True
    return Selection(mask)


class LessonBar(QFrame):
    def __init__(self, session: Session, body: WindowBody, opener: opening.Opener) -> None:
        super().__init__()
        self._session, self._store, self._body, self._opener = session, session.store, body, opener
        self._job = LatestJob(session.jobs)
        self._name = ""
        self._sequel: Path | None = None
        self.stages: tuple[LoadedStep, ...] = ()
        """Empty outside a lesson."""
        self.index = 0
        self.answered = False
        """Whether the step's answer is on show, in place of its words."""
        self.path: Path | None = None
        """The lesson on show, if there is one."""

        self.count, self.title = ElidedLine("muted"), _paragraph("strong")
        self.text, self.task = _paragraph(), _paragraph("strong")
        self.again = IconButton("reset", _keyed("Restart this step", RESTART_STEP), partial(self.go, 0))
        self.back = button("Back", self.retreat, help=_keyed("The previous step", PREVIOUS_STEP))
        self.next = button("Next", self.advance, primary=True)
        self.exit = IconButton(
            "close", _keyed("Leave the lesson, and return to your work", LEAVE_LESSON), self.leave
        )
        self._buttons = row(self.back, self.next, self.again, self.exit, STRETCH, spacing=4)
        self._heading = boxed(
            column(
                self.count,
                self.title,
                STRETCH,
                self._buttons,
                spacing=1,
            )
        )
        layout = row(self._heading, column(self.text, self.task, STRETCH, spacing=2), spacing=14)
        layout.setStretch(1, 1)
        layout.setContentsMargins(10, 5, 10, 5)
        self.setLayout(layout)
        self.setProperty("role", "card")
        self.setStyleSheet('QFrame[role="card"] { border-color: palette(accent); margin: 2px 10px 0; }')
        body.above.insertWidget(0, self)
        self.hide()
        theme.current.changed.connect(self._fit)
        self._store.opened.connect(self._on_opened)
        self._store.changed.connect(self._on_state_changed)

    def start(self, path: Path) -> None:
        """Read a lesson in the background, then show its first step. If it is unsound, nothing changes."""
        session = self._session
        self._job.cancel()
        self._store.finish()

        def read() -> tuple[Lesson, tuple[LoadedStep, ...]]:
            session.autosaver.flush()
            return open_lesson(path)

        self._job.start("Opening the lesson", read, lambda found: self._begin(path, *found))

    def advance(self) -> None:
        """Show the step's answer, or else go on to the next step."""
        if self.stages[self.index].step.answer and not self.answered:
            self._show(self.index, answered=True)
        else:
            self.go(1)

    def go(self, steps: int) -> None:
        """Show a step as it was written. After the last comes the next lesson, or the end."""
        if (index := self.index + steps) < len(self.stages):
            self._job.cancel()
            self._show(max(index, 0))
        elif self._sequel:
            self.start(self._sequel)
        else:
            self.leave()

    def retreat(self) -> None:
        """Go back from an answer to its question, or else to the step before."""
        self.go(0 if self.answered else -1)

    @property
    def stage(self) -> LoadedStep:
        """What is on screen."""
        stage = self.stages[self.index]
        return (self.answered and stage.answered) or stage

    def leave(self) -> None:
        self._job.cancel()
        if self._store.own_workspace is None:
            self._opener.open(opening.demo)
        else:
            self._store.leave_lesson()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """Make room for a step's words and its answer alike, so that the pictures stay where they are."""
        self._buttons.invalidate()  # Or it would give the width that suited the button's last text.
        self._heading.setFixedWidth(max(15 * theme.em(), self._buttons.sizeHint().width()))
        if self.stages:
            metrics, step = QFontMetrics(theme.font(bold=True)), self.stages[self.index].step
            box = QRect(0, 0, self.width() - self._heading.width() - 60, 0)
            heights = (
                sum(
                    metrics.boundingRect(box, Qt.TextFlag.TextWordWrap, each).height()
                    for each in _words(step, answered)
                )
                for answered in (False, True)
            )
            self.setMinimumHeight(
                min(
                    max(*heights, self._heading.heightForWidth(self._heading.width())) + 18,
                    self.window().height() // 2,
                )
            )

    def _begin(self, path: Path, lesson: Lesson, stages: tuple[LoadedStep, ...]) -> None:
        self._sequel = dict(pairwise(built_in())).get(path)
        self._name, self.stages, self.path = lesson.title, stages, path
        self.show()
        self._show(0)

    def _show(self, index: int, *, answered: bool = False) -> None:
        self.index, self.answered = index, answered
        stage, last = self.stage, index == len(self.stages) - 1
        step = stage.step
        self.count.setText(" ".join(f"{self._name}, {index + 1} of {len(self.stages)}".split()))
        self.title.setText(" ".join(step.title.split()))
        for paragraph, words in zip((self.text, self.task), _words(step, answered), strict=True):
            paragraph.setText(words)
            paragraph.setVisible(bool(words))
        if step.answer and not answered:
            name, help = "Answer", "Show what happens, once you have made your prediction"
        elif not last:
            name, help = "Next", "Go on to the step after this one"
        else:
            name, help = (
                ("Next lesson", "Begin the lesson after this one")
                if self._sequel
                else ("Finish", "Return to your work")
            )
        self.next.setText(name)
        self.next.setToolTip(tip(_keyed(help, NEXT_STEP)))
        self.back.setEnabled(index > 0 or answered)
        self._fit()
        if answered and stage is self.stages[index]:
            return  # The answer speaks of whatever the student has done.
        self._store.open_lesson_step(
            stage.workspace,
            frozenset(step.controls),
            panels=step.panels and frozenset(number - 1 for number in step.panels),
            tab=Tab.COMPARE,
            spot=stage.spot,
            selection=_selection(stage),
            brush=Brush(),
            viewed_row=0,
        )
        self._body.show_all_panels()
        self._body.page().setFocus()

    def _on_state_changed(self, old: State, new: State) -> None:
        if self.stages and new.spot is None and self.stage.spot:
            QTimer.singleShot(0, self, self._mark_again)  # Once every view has heard of this change.

    def _mark_again(self) -> None:
        """The words speak of the marked pixel, so the mark returns when the mouse leaves the pictures."""
        if self.stages and self._store.state.spot is None and self._store.state.selection is None:
            self._session.point(self.stage.spot)

    def _on_opened(self) -> None:
        if self.stages and self._store.state.mode is not Mode.LESSON:
            self.stages, self.path = (), None
            self.hide()
