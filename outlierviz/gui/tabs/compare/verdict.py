"""The verdict with its reason, and a method's notes and failures, which go in the line of status."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from outlierviz.explain.comparison import Comparison
from outlierviz.gui.model.pipeline import Scene
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import ElidedLine, button, defining_tip, row
from outlierviz.gui.widgets.dialogs import show_details
from outlierviz.matching.verdict import winner_verdict

_SCALE = 1.3
_SIGNS = {True: ("✓  ", "good"), False: ("✗  ", "warning"), None: ("", "text")}


def _is_kept_out(comparison: Comparison) -> bool:
    """Whether a person who is not in the gallery is known to be a stranger, and not merely unlabelled."""
    return bool(comparison.case.settings.strangers and comparison.case.probe.person)


class VerdictLine(ElidedLine):
    def __init__(self) -> None:
        super().__init__(scale=_SCALE)
        self.reason = ""

    def show_verdict(self, comparison: Comparison, decided: Comparison | None) -> None:
        """Until it is `decided`, the verdict says only who has the best score."""
        correct = comparison.correct
        if decided is None:
            words = (
                "Comparing…"
                if comparison.case.pair
                else winner_verdict(comparison.ranking, comparison.true_rank)
            )
        else:
            words = decided.verdict
            if correct and decided.decision.measured and not decided.stands_out:
                correct = None
            elif decided.stands_out and comparison.true_rank is None and _is_kept_out(comparison):
                correct = False
        sign, role = _SIGNS[correct]
        self.setText(sign + words, role)

    def set_reason(self, reason: str) -> None:
        if reason != self.reason:
            self.reason = reason
            self.setToolTip(defining_tip(f"{self.text()}\n{reason}".strip()))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """A long verdict is set smaller before any of it is cut off."""
        for scale in (_SCALE, 1.15, 1.01, 0.9, 0.8):
            self.text_scale = scale
            used = QFontMetrics(self.text_font).horizontalAdvance(self.text())
            if used <= self.width():
                break
        super().paintEvent(event)
        used += theme.em()
        room = self.rect().adjusted(used, 0, 0, 0)
        # Half a reason would mislead, so one that does not fit is left to the tooltip.
        fonts = (theme.font(scale) for scale in (1.1, 1.0, 0.9))
        font = next((f for f in fonts if QFontMetrics(f).horizontalAdvance(self.reason) < room.width()), None)
        if self.reason and font:
            with QPainter(self) as painter:
                painter.setFont(font)
                painter.setPen(theme.colours().text)
                painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, self.reason)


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
