"""The dialog in which a teacher adds the present view to a lesson, as its last step."""

from pathlib import Path

import numpy as np
from pydantic import ValidationError
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QGridLayout, QLineEdit, QPlainTextEdit

from outlierviz.documents.lesson_authoring import add_step
from outlierviz.documents.lessons import Step
from outlierviz.gui.app.body import WindowBody
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Tab
from outlierviz.gui.tabs.compare.tab import CompareTab
from outlierviz.gui.widgets import dialogs, theme
from outlierviz.gui.widgets.basic import (
    STRETCH,
    ElidedLine,
    button,
    column,
    label,
    plain,
    row,
    tip,
)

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
    "try": ("Try", 300, "What to do with the controls. It may stay empty."),
    "answer": ("Answer", 300, "It stays hidden until the class asks for it. It may stay empty."),
}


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

    def _marks(self) -> dict[str, object]:
        """The panels on show, and the rectangle round the selection."""
        state, tab = self._session.store.state, self._body.page(Tab.COMPARE)
        assert isinstance(tab, CompareTab) and state.workspace
        grid = tab.view_grid if state.workspace.view else tab.rows[0].panel_grid
        shown = [grid.all_views.index(view) + 1 for view in grid.shown_views]
        marks: dict[str, object] = {"panels": shown} if 0 < len(shown) < len(grid.all_views) else {}
        if (
            state.selection
            and (places := np.argwhere(state.selection.at(state.workspace.template.size))).size
        ):
            marks["selection"] = places.min(axis=0)[::-1].tolist(), places.max(axis=0)[::-1].tolist()
        return marks

    def _add(self) -> None:
        words = {key: line.text() for key, line in self.lines.items()} | {"text": self.text.toPlainText()}
        controls = [name for name, box in self.controls.items() if box.isChecked()]
        try:
            step = Step.model_validate({**words, **self._marks(), "controls": controls})
        except ValidationError:
            self.problem.setText("A step needs a title, and words of up to 600 characters.")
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
