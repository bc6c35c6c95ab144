"""The line above the rows for a method's notes and failures. It takes room only while it has any."""

from PySide6.QtWidgets import QWidget

from outlierviz.gui.model.pipeline import Scene
from outlierviz.gui.widgets.basic import ElidedLine, button, row
from outlierviz.gui.widgets.traceback_dialog import show_details


class WarningLine(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._line, self._traceback = ElidedLine("warning"), ""
        self.details = button(
            "Details…", self._show_details, help="Where in the method's code this went wrong"
        )
        self.setLayout(layout := row(self._line, self.details))
        layout.setStretch(0, 1)
        self.hide()

    def text(self) -> str:
        return self._line.text()

    def show_scene(self, scene: Scene) -> None:
        comparison, notes, self._traceback = scene.comparison, [], scene.details
        if comparison:
            notes += [*map(str, comparison.errors), *comparison.notes]
            self._traceback = "\n".join(error.details for error in comparison.errors)
            if failed := comparison.enrolment.failed:
                some = "; ".join(f"{entry.name}, {why}" for entry, why in failed[:3])
                notes.append(f"Left out of the gallery ({len(failed)}): {some}")
        elif scene.details:
            notes.append(scene.problem)
        self._line.setText(" ".join(notes))
        self.details.setVisible(bool(self._traceback))
        self.setVisible(bool(notes))

    def _show_details(self) -> None:
        show_details(self, self.text(), self._traceback)
