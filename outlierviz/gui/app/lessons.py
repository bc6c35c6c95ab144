"""The bar that leads through a lesson, and the dialog in which a teacher adds the present view as a step."""

from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtGui import QFontMetrics, QKeySequence, QResizeEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFormLayout,
    QFrame,
    QGridLayout,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QSizePolicy,
)

from outlierviz.documents.lessons import (
    Lesson,
    LoadedStep,
    Screen,
    Step,
    add_answer,
    add_step,
    built_in,
    open_lesson,
)
from outlierviz.gui.app import opening
from outlierviz.gui.app.body import WindowBody
from outlierviz.gui.app.help import LEAVE_LESSON, NEXT_STEP, PREVIOUS_STEP, RESTART_STEP
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Brush, Mode, Selection, State, Tab
from outlierviz.gui.model.workers import LatestJob
from outlierviz.gui.tabs.compare.tab import CompareTab
from outlierviz.gui.widgets import dialogs, theme
from outlierviz.gui.widgets.basic import (
    STRETCH,
    ElidedLine,
    IconButton,
    Segments,
    boxed,
    button,
    column,
    label,
    plain,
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


def _words(step: Step, answered: bool, choice: str = "") -> tuple[str, str]:
    """The plain words and the bold ones: the step and its question, or the question and its answer."""
    text, predict, task, answer = (
        " ".join(each.split()) for each in (step.text, step.predict, step.task, step.answer)
    )
    if answered:
        return f"{predict}\N{EM SPACE}{step.response(choice)}" if choice else predict, answer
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
        self._choice = ""
        """The prediction to which the student has committed, if the step has choices."""
        self.path: Path | None = None
        """The lesson on show, if there is one."""

        self.count, self.title = ElidedLine("muted"), _paragraph("strong")
        self.text, self.task = _paragraph(), _paragraph("strong")
        self.choices = Segments()
        self.choices.setStyleSheet("QToolButton { color: palette(text); }")
        self.choices.setToolTip("Choose what you expect to happen, and then press Answer")
        self.choices.chosen.connect(self._choose)
        self._choice_line = boxed(row(self.choices, STRETCH))
        self._choice_line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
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
        layout = row(
            self._heading, column(self.text, self.task, self._choice_line, STRETCH, spacing=2), spacing=14
        )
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
        step = self.stages[self.index].step
        if self.answered or not step.answer:
            self.go(1)
        elif step.choices and not self._choice and not theme.current.large:  # A class votes by hand.
            self._session.said.emit("Choose your prediction first.")
        else:
            self._show(self.index, answered=True)

    def _choose(self, choice: str) -> None:
        self._choice = choice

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
            asking, answering = (
                sum(metrics.boundingRect(box, Qt.TextFlag.TextWordWrap, each).height() for each in words)
                for words in (_words(step, False), _words(step, True, max(step.choices, key=len, default="")))
            )
            if step.choices:
                asking += self.choices.sizeHint().height()
            needed = max(asking, answering, self._heading.heightForWidth(self._heading.width()))
            self.setMinimumHeight(min(needed + 18, self.window().height() // 2))

    def _begin(self, path: Path, lesson: Lesson, stages: tuple[LoadedStep, ...]) -> None:
        self._sequel = dict(pairwise(built_in())).get(path)
        self._name, self.stages, self.path, self.index = lesson.title, stages, path, 0
        self.show()
        self._show(0)

    def _show(self, index: int, *, answered: bool = False) -> None:
        self.index, self.answered = index, answered
        stage, last = self.stage, index == len(self.stages) - 1
        step = stage.step
        self.count.setText(" ".join(f"{self._name}, {index + 1} of {len(self.stages)}".split()))
        self.title.setText(" ".join(step.title.split()))
        if not answered:
            self._choice = ""
            self.choices.clear()
            self.choices.offer({choice: choice for choice in step.choices})
        self._choice_line.setVisible(bool(step.choices) and not answered)
        for paragraph, words in zip(
            (self.text, self.task), _words(step, answered, self._choice), strict=True
        ):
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


_PARTS = {
    "method": ("Method", "The list of methods that can rank the gallery"),
    "paint": ("Painting tools", "The brush and the covers, above the rows"),
    "evidence": ("Evidence", "The map of where on the face A beats B"),
    "scores": ("Score strip", "Everyone's score on one line, and a verdict on whether the winner stands out"),
    "readout": ("Readout", "The two lines of arithmetic for the pixel under the mouse"),
}
_LINES = {
    "title": ("Title", 80, "A few words that head the step"),
    "predict": ("Predict", 300, "A question for the class, before anything is tried. It may stay empty."),
    "choices": ("Choices", 170, "Up to four predictions, with | between them and * before the right one"),
    "try": ("Try", 300, "What to do with the controls. It may stay empty."),
    "answer": ("Answer", 300, "It stays hidden until the class asks for it. It may stay empty."),
}


def _marks(session: Session, body: WindowBody) -> dict[str, object]:
    """The panels on show, and the rectangle round the selection."""
    state, tab = session.store.state, body.page(Tab.COMPARE)
    assert isinstance(tab, CompareTab) and state.workspace
    grid = tab.view_grid if state.workspace.view else tab.rows[0].panel_grid
    shown = [grid.all_views.index(view) + 1 for view in grid.shown_views]
    marks: dict[str, object] = {"panels": shown} if 0 < len(shown) < len(grid.all_views) else {}
    if state.selection and (places := np.argwhere(state.selection.at(state.workspace.template.size))).size:
        marks["selection"] = places.min(axis=0)[::-1].tolist(), places.max(axis=0)[::-1].tolist()
    return marks


def record_answer(session: Session, body: WindowBody, path: Path) -> None:
    """Make the present view the one that the lesson's last step shows with its answer."""
    marks = Screen.model_validate(_marks(session, body))
    session.jobs.start(
        "Adding the answer",
        partial(add_answer, path, marks, session.store.workspace),
        lambda number: session.said.emit(f"This is now the answer to step {number} of {path}"),
        essential=True,
    )


class StepDialog(QDialog):
    def __init__(self, session: Session, body: WindowBody, path: Path | None) -> None:
        """`path` is the lesson that was last added to."""
        super().__init__(body.window())
        self.setWindowTitle("Add This View as a Step")
        self._session, self._body, self.path = session, body, path
        self.lesson, self.problem = ElidedLine(), label(role="warning", wrap=True)
        self.lesson.setText(path.name if path else "None chosen yet")
        self.choose = button("Choose…", self._choose, help="A lesson to add to, or the name of a new one")
        self.add = button(
            "Add step", self._add, primary=True, help="Write the step and this view to the lesson"
        )
        self.add.setDefault(True)
        self.text = QPlainTextEdit(tabChangesFocus=True)
        self.text.setToolTip(tip("What the step explains, in a few sentences"))
        self.text.setFixedHeight(5 * theme.em())
        self.lines = {key: QLineEdit(maxLength=most) for key, (_, most, _) in _LINES.items()}
        parameters = {
            name: (control.parameter.label, control.parameter.help)
            for name, control in body.parameters.controls.items()
            if control.isVisible()
        }
        self.controls, boxes = dict[str, QCheckBox](), QGridLayout()
        for number, (name, (words, help)) in enumerate((parameters | _PARTS).items()):
            self.controls[name] = QCheckBox(plain(words))
            self.controls[name].setToolTip(tip(help))
            boxes.addWidget(self.controls[name], *divmod(number, 4))
        form, chosen = QFormLayout(), row(self.lesson, self.choose)
        chosen.setStretch(0, 1)
        form.addRow("Lesson", chosen)
        for key, (words, _, help) in _LINES.items():
            self.lines[key].setToolTip(tip(help))
            form.addRow(words, self.lines[key])
        self.lines["choices"].setPlaceholderText("Higher | *Lower | The same")
        form.insertRow(2, "Words", self.text)
        form.addRow("Show", boxes)
        cancel = button("Cancel", self.reject, help="Close this, and change no lesson")
        self.setLayout(column(form, self.problem, row(STRETCH, cancel, self.add), margin=12))
        self.setWindowModality(Qt.WindowModality.WindowModal)

    def _choose(self) -> None:
        if path := dialogs.ask_target(
            self, "Lesson to add to", "lesson", {"Lesson": "toml"}, replacing=False
        ):
            self.path = path
            self.lesson.setText(path.name)

    def _add(self) -> None:
        words = {key: line.text() for key, line in self.lines.items()} | {"text": self.text.toPlainText()}
        controls = [name for name, box in self.controls.items() if box.isChecked()]
        typed = [choice.strip() for choice in words["choices"].split("|") if choice.strip()]
        right = next((choice[1:] for choice in typed if choice.startswith("*")), None)
        choices = {"choices": [choice.removeprefix("*") for choice in typed], "right": right}
        marks = _marks(self._session, self._body)
        try:
            step = Step.model_validate({**words, **choices, **marks, "controls": controls})
        except ValidationError:
            self.problem.setText(
                "A step needs a title, and words of up to 600 characters. "
                "Choices are two to four, of up to 40 characters, and need a question and an answer."
            )
            return
        if self.path is None:
            self._choose()
        if (path := self.path) is None:
            return
        session, workspace = self._session, self._session.store.workspace

        def done(number: int) -> None:
            session.said.emit(f"Added as step {number} of {path}")
            self.accept()

        self.add.setEnabled(False)
        session.jobs.start(
            "Adding the step",
            lambda: add_step(path, step, workspace),
            done,
            failed=self.problem.setText,
            ended=lambda: self.add.setEnabled(True),
            essential=True,
        )
