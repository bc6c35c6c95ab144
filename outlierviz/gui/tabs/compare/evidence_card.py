"""The card beside the two rows: where on the test face A beats B, in a sentence, a map and bars."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from outlierviz.explain.evidence import Evidence
from outlierviz.gui.model.pipeline import Scene, evidence_subject
from outlierviz.gui.model.pixel_selection import Selection
from outlierviz.gui.panels.grid import PanelGrid
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import ElidedLine, column, row, tip
from outlierviz.gui.widgets.drawing import SMALL
from outlierviz.methods.panels import Row

_EXACT = (
    "Each part of the test face is tinted with the colour of the candidate whom it favours. The parts add up "
    "exactly to the gap between the two scores. A click on a bar selects its region."
)
_ESTIMATED = (
    "This method does not say how its score is made up. So one patch of the test face at a time is blurred, "
    "and tinted with the colour of the candidate who loses by that. A click on a bar selects its region."
)


class _Sentence(QWidget):
    """Text that wraps within a fixed number of lines, so that a drag never changes the layout."""

    def __init__(self) -> None:
        super().__init__()
        self._text = ""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        return self._text

    def setText(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(0, 3 * theme.em())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for scale in (1.15, 1.0, SMALL, 0.75):
                painter.setFont(theme.font(scale))
                needed = painter.boundingRect(self.rect(), Qt.TextFlag.TextWordWrap, self._text)
                if needed.height() <= self.height():
                    break
            painter.setPen(theme.colours().text)
            painter.drawText(self.rect(), Qt.TextFlag.TextWordWrap, self._text)


class EvidenceCard(QFrame):
    selected = Signal(object)
    """The `Selection` of a region whose bar was clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.evidence: Evidence | None = None
        self._subject: object = None
        self.title, self.kind, self.sentence = ElidedLine("strong", 1.1), ElidedLine("muted"), _Sentence()
        self.map, self.bars = PanelGrid(), PanelGrid()
        self.setLayout(
            layout := column(row(self.title), self.kind, self.sentence, self.map, self.bars, spacing=2)
        )
        layout.setContentsMargins(10, 6, 6, 4)
        self.bars.picked.connect(self._select_region)
        self.bars.hiding_changed.connect(self._fit_bars)
        self.kind.hide()

    def show_scene(self, scene: Scene, *, up_to_date: bool) -> None:
        """While a map is being made, the last one for the same face and people stands in for it."""
        subject = evidence_subject(scene.comparison)
        kept = self.evidence if subject == self._subject else None
        self._subject = subject
        self.show_evidence(scene.evidence or kept, current=scene.evidence is not None and up_to_date)

    def show_evidence(self, evidence: Evidence | None, *, current: bool) -> None:
        """Show a map, or say that one is coming. Unless it is `current`, a newer one will replace it."""
        final = bool(evidence and evidence.final and current)
        self.map.provisional = self.bars.provisional = not final
        self.kind.setText("An estimate" if final else "A rough estimate, sharpening…")
        if evidence is self.evidence and evidence:
            return
        self.evidence = evidence
        self.kind.setVisible(bool(evidence and not evidence.exact))
        self.title.setText(evidence.title if evidence else "Why?")
        self.sentence.setText(evidence.sentence if evidence else "")
        self.setToolTip(tip(_EXACT if evidence and evidence.exact else _ESTIMATED))
        self.map.show_rows([Row("", (evidence.picture,))] if evidence else [], empty="Estimating…")
        self.bars.show_rows([Row("", (evidence.bars,))] if evidence else [])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_bars()

    def _fit_bars(self) -> None:
        """The map matters most, so the bars give way on a low screen."""
        line = theme.em(SMALL) if self.height() < 40 * theme.em() else 1.25 * theme.em()
        self.bars.setFixedHeight(round(9 * line) + 2)
        self.bars.setVisible(self.height() > 21 * theme.em() and not self.bars.hidden)

    def _select_region(self, panel: object, number: int) -> None:
        if self.evidence:
            self.selected.emit(Selection(self.evidence.mask(self.evidence.bars.labels[number])))
