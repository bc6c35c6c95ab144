"""The sentence that says which region decides, and the button that makes it happen."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from outlierviz.explain.comparison import Comparison
from outlierviz.gui.model.pipeline import evidence_subject
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.workers import LatestJob
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import STRETCH, column, row, small_button
from outlierviz.gui.widgets.drawing import SMALL
from outlierviz.matching.settings import NOTHING

_TRYING = "Taking out each region in turn…"


class _WrappedText(QWidget):
    """Text that wraps within a fixed number of lines, so that a drag never changes the layout."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_text(self, text: str, *, current: bool) -> None:
        if (text, current) != (self.text, self.isEnabled()):
            self.text = text
            self.setEnabled(current)
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(0, 5 * theme.em())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for scale in (1.15, 1.0, SMALL, 0.75):
                painter.setFont(theme.font(scale))
                needed = painter.boundingRect(self.rect(), Qt.TextFlag.TextWordWrap, self.text)
                if needed.height() <= self.height():
                    break
            painter.setPen(theme.colours().text if self.isEnabled() else theme.colours().muted)
            painter.drawText(self.rect(), Qt.TextFlag.TextWordWrap, self.text)


class RegionSentence(QWidget):
    """It follows the session by itself. The trial waits for the verdict, and so for a drag to rest.

    Until it is done, the last sentence on the same face and people stays, in grey.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._job = session, LatestJob(session.jobs)
        self._started: Comparison | None = None
        """The comparison whose trial is running or on show."""
        self._subject: object = None
        self._words = _WrappedText()
        self.button = small_button("Show me", "Make this change, to every face alike. Undo takes it back.")
        self.setLayout(column(self._words, row(STRETCH, self.button), spacing=0))
        self.button.setEnabled(False)
        self.button.clicked.connect(self._make_change)
        session.drawn.connect(self._follow)
        session.decider.changed.connect(self._follow)

    def text(self) -> str:
        return self._words.text

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        scene = self._session.scene
        comparison = scene.comparison if scene else None
        ranked = comparison is not None and comparison.has_gap and not comparison.provisional
        if ranked and comparison and self._started and self._started.match is comparison.match:
            return
        self._job.cancel()
        self._started = None
        self.button.setEnabled(False)
        subject = evidence_subject(comparison)
        if scene and scene.workspace.playing:
            self._words.show_text("Pause to test which region decides.", current=False)
            self._subject = None
            return
        self._words.show_text(self.text() if subject == self._subject else _TRYING, current=False)
        self._subject = subject
        if ranked and comparison and self.isVisible() and self._session.decider.decided(comparison):
            self._started = comparison
            self._job.start(
                "Taking out regions",
                lambda: comparison.trial.sentence,
                partial(self._show_result, comparison),
                quiet=True,
            )

    def _show_result(self, comparison: Comparison, sentence: str) -> None:
        self._words.show_text(sentence, current=True)
        self.button.setText("Show me" if comparison.case.settings.without == NOTHING else "Put it back")
        self.button.setEnabled(bool(comparison.trial.change))

    def _make_change(self) -> None:
        """The two rows are pinned, so that they still show the people of whom the sentence spoke."""
        if self._started and self._session.up_to_date:
            store = self._session.store
            first, second = (each.candidate.person for each in self._started.rows)
            store.edit(replace(store.workspace.changed(self._started.trial.change), pinned=(first, second)))
