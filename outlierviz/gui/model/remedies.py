"""Looks in the background for what would have changed the case on show. It lives on the window's thread."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from outlierviz.explain.remedies import Remedies
from outlierviz.explain.search import remedies
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import Mode, State, Tab
from outlierviz.gui.model.workers import LatestJob
from outlierviz.matching.workspace import Workspace

PAUSE = 400
"""Milliseconds for which a failure must stay on show before the search starts by itself."""


def _same_scores(one: Workspace | None, other: Workspace | None) -> bool:
    """Whether two workspaces differ only in how the case is shown."""
    if one is None or other is None or one is other:
        return one is other
    same_methods = [each.key for each in one.methods] == [each.key for each in other.methods]
    return (
        one.dataset is other.dataset
        and (one.probe, one.frame, one.settings) == (other.probe, other.frame, other.settings)
        and same_methods
    )


class RemedyFinder(QObject):
    """It searches by itself for a failure that has settled, and for any other case when asked.

    Any edit or lasso drops the search at once, so that it never competes with a drag.
    """

    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._store = session, session.store
        self.found: Remedies | None = None
        self.problem = ""
        """Why the search failed."""
        self.active = False
        """Whether there is an answer or one is to come. During a drag it stays as it was."""
        self._asked = False
        self._job = LatestJob(session.jobs)
        self.pause = QTimer(self, singleShot=True, interval=PAUSE)
        self.pause.timeout.connect(partial(self._follow, settled=True))
        self._store.changed.connect(self._on_state_changed)
        session.drawn.connect(self._follow)

    def ask(self) -> None:
        """Search now, whether or not the case is a failure."""
        self._asked = True
        self._follow()

    def _on_state_changed(self, old: State, new: State) -> None:
        stale = not _same_scores(old.workspace, new.workspace)
        selecting = new.selection is not old.selection
        if stale or selecting or new.tab != old.tab:
            self.pause.stop()
            self._job.cancel()
        if stale:
            self.found, self.problem, self._asked = None, "", False
            self.changed.emit()
        elif selecting:
            self.pause.start()

    def _follow(self, *, settled: bool = False) -> None:
        scene, state = self._session.scene, self._store.state
        if not (scene and self._session.up_to_date and state.tab == Tab.COMPARE):
            return
        if self._store.dragging:
            self.pause.start()
            return
        comparison = scene.comparison if state.mode is Mode.WORK and not state.recording else None
        active = comparison is not None and (self._asked or comparison.correct is False)
        if active != self.active:
            self.active = active
            self.changed.emit()
        if not (comparison and active) or self._job.running or self.found is not None or self.problem:
            return
        if settled or self._asked:
            work = partial(remedies, comparison, scene.workspace.methods)
            self._job.start("Trying remedies", work, self._on_found, failed=self._on_failed, quiet=True)
        elif not self.pause.isActive():
            self.pause.start()

    def _on_found(self, found: Remedies) -> None:
        self.found = found
        self.changed.emit()

    def _on_failed(self, problem: str) -> None:
        self.problem = problem
        self.changed.emit()
