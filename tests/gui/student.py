"""Takes lessons in the real window, and keeps count of which of a step's numbers have been checked."""

import re

from PySide6.QtWidgets import QDoubleSpinBox

from outlierviz.documents.lessons import built_in

NUMBER = re.compile(r"(?<![\w.√/])\d+(?:\.\d+)?")


def lesson_bar(ui):
    return ui.window.menus.lesson_bar


def start(ui, path):
    bar = lesson_bar(ui)
    bar.start(path)
    ui.settle()
    return bar


def predict(ui):
    """Make the step's right prediction, if it has choices."""
    bar = lesson_bar(ui)
    if bar.choices.isVisible():
        ui.click(bar.choices.buttons[bar.stage.step.right])
    return ui


def screen_texts(ui):
    """The words and numbers of Compare, but for the axes of its plots and the lesson's own."""
    tab = ui.compare
    lines = tab.verdict, *tab.readouts, tab.evidence.title
    yield from (each.text() for each in lines if each.isVisible())
    yield from (text for each in tab.rows if each.isVisible() for text in each.heading.lines)
    yield from (each.text() for each in ui.window.findChildren(QDoubleSpinBox) if each.isVisible())
    for grid in tab.panel_grids:
        for row, views in zip(grid.rows, grid.views, strict=True):
            for panel in (view.panel for view in views if view.isVisible()):
                yield from (row.title, panel.title, panel.caption, *getattr(panel, "lines", ()))
                if getattr(panel, "quantity", "") and hasattr(panel, "limits"):  # Its colour key.
                    yield from (f"{limit:.3g}" for limit in panel.limits)
    yield from (str(place + 1) for place in tab.ranking.cards())
    if tab.ranking.scores.isVisible():
        yield tab.ranking.scores.caption
        yield f"{ui.workspace.settings.risk:.0%}"


class Student:
    def __init__(self, ui, lesson, step):
        """Both are counted from 1."""
        self.ui, bar = ui, lesson_bar(ui)
        bar.start(built_in()[lesson - 1])
        ui.until(lambda: not ui.session.jobs.running)
        bar.go(step - 1)
        ui.settle()
        self.step = step = bar.stage.step
        self.words = self._unchecked = " ".join(
            f"{step.text} {step.predict} {step.task} {step.answer}".split()
        )

    def not_on_screen(self, words):
        """The numbers in these words that the window does not show, even rounded."""
        shown = [float(each) for each in NUMBER.findall(" ".join(screen_texts(self.ui)))]
        return [
            each
            for each in NUMBER.findall(words)
            if all(abs(value - float(each)) > 0.501 / 10 ** len(each.partition(".")[2]) for value in shown)
        ]

    def reveal(self):
        """Make the right prediction, and ask for the answer as a clicker does."""
        predict(self.ui).key("PgDown")
        assert lesson_bar(self.ui).answered

    def reads(self, *phrases):
        """Each phrase, which the caller makes from the result, must be in the step's words."""
        for phrase in phrases:
            pattern = rf"(?<![\d.]){re.escape(phrase)}(?!\.?\d)"
            assert re.search(pattern, self.words), f"{phrase!r} is not in: {self.words}"
            self._unchecked = re.sub(pattern, "…", self._unchecked)

    @property
    def unchecked(self):
        """The numbers, and the people such as s7, that no phrase has covered."""
        return re.findall(r"\S*\d\S*", self._unchecked)

    @property
    def result(self):
        return self.ui.comparison

    @property
    def truth(self):
        return self.result.case.probe.person

    @property
    def winner(self):
        return self.result.ranking[0].person

    @property
    def rival(self):
        return self.result.rows[1].candidate.person

    @property
    def pairs(self):
        """Of rows A and B."""
        return [panels[2] for panels in self.result.panels]

    @property
    def lead(self):
        """As the verdict gives it."""
        assert self.result.correct
        return self.ui.compare.verdict.text().split()[-1]

    def read_out(self, name):
        """A figure in the two lines under the pictures."""
        texts = (line.text().replace("−", "-") for line in self.ui.compare.readouts)
        return [float(re.search(rf"{name} (-?[\d.]+)", text)[1]) for text in texts]

    def enter(self, name, value):
        """Set a control, which the step must offer, through its first number box."""
        control = self.ui.control(name)
        assert control.isVisible()
        editor = control.editors[0] if hasattr(control, "editors") else control.editor
        self.ui.type(editor.box, str(value))

    def view(self, row, column):
        return self.ui.compare.rows[row].panel_grid.views[0][column]

    def loop(self, top, bottom, column=1):
        """Draw round the test face from one row of the crop to another."""
        face, (top, bottom) = self.view(0, column), (top / 160, bottom / 160)
        corners = (0.01, top), (0.99, top), (0.99, bottom), (0.01, bottom)
        self.ui.drag(face, [face.position_of(each) for each in corners])

    def drag_right_eye(self, point):
        photo = self.ui.compare.side.photo
        self.ui.drag(photo, [photo.position_of(each) for each in (self.ui.workspace.test.eyes[1], point)])
