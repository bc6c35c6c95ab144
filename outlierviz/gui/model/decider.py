"""Whether the winner on show stands out. It is worked out in the background, once the scene has settled."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from outlierviz.explain.comparison import Comparison
from outlierviz.gui.model.pipeline import Scene
from outlierviz.gui.model.workers import Jobs, LatestJob
from outlierviz.matching.decision import Decision

_SETTLED = 150
"""Milliseconds without a new ranking, after which a drag is taken to rest."""


class Decider(QObject):
    changed = Signal()

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._job = LatestJob(jobs)
        self._wanted: Comparison | None = None
        self._decided: Comparison | None = None
        self._playing = False
        self._pause = QTimer(self, singleShot=True, interval=_SETTLED)
        self._pause.timeout.connect(self._start)

    @property
    def idle(self) -> bool:
        return not (self._pause.isActive() or self._job.running)

    def decided(self, comparison: Comparison) -> Comparison | None:
        """The comparison if it has been decided, so that its `decision` and `verdict` take no time.

        A video does not wait. While it plays, a frame of a moment ago with the same winner stands in.
        """
        known = self._decided
        if known is None or comparison.provisional:
            return None
        if known.judge is comparison.judge:
            return comparison
        alike = known.match.matcher == comparison.match.matcher
        if self._playing and alike and known.ranking[0].person == comparison.ranking[0].person:
            return known
        return None

    def follow(self, scene: Scene) -> None:
        """Take note of the newest scene."""
        comparison, self._playing = scene.comparison, scene.workspace.playing
        if comparison is None or comparison.provisional:
            self._wanted = None
            self._pause.stop()
            if not self._playing:
                self._job.cancel()
            elif scene.complete:  # The face has gone, and the next may be someone else's.
                self._decided = None
        elif self._playing:
            self._wanted = comparison
            if not self._job.running:
                self._start()
        elif self._wanted is None or self._wanted.judge is not comparison.judge:
            self._wanted = comparison
            self._job.cancel()
            self._pause.start()

    def _start(self) -> None:
        if comparison := self._wanted:
            self._job.start(
                "Comparing with look-alikes",
                partial(_decide, comparison),
                partial(self._on_decided, comparison),
                quiet=True,
            )

    def _on_decided(self, comparison: Comparison, _: Decision) -> None:
        self._decided = comparison
        self.changed.emit()


def _decide(comparison: Comparison) -> Decision:
    return comparison.decision
