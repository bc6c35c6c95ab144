"""A video's timeline, which shows who leads at each moment and can be scrubbed."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

from PySide6.QtCore import QEvent, QLineF, QObject, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QBrush, QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from outlierviz.core.errors import UserError
from outlierviz.core.threads import raise_if_cancelled
from outlierviz.data.eyes.detect import guessed
from outlierviz.data.video import FrameTimes, VideoFile, frame_entry
from outlierviz.explain.compare import compare
from outlierviz.explain.comparison import Comparison
from outlierviz.figures import style
from outlierviz.gui.model.feed import LiveFeed
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.workers import LatestJob
from outlierviz.gui.widgets import theme
from outlierviz.gui.widgets.basic import tip
from outlierviz.gui.widgets.drawing import SMALL, draw_text, haloed
from outlierviz.matching.workspace import Workspace

MOMENTS = 120
"""A video of any length is cut into this many equal times, or into as many as it has frames."""


@dataclass(frozen=True)
class Leader:
    person: str = ""
    """Empty if there was no ranking, as when no face was found."""
    stands_out: bool = False

    @classmethod
    def of(cls, comparison: Comparison | None) -> "Leader":
        if comparison is None or not math.isfinite(comparison.ranking[0].score):
            return cls()
        return cls(comparison.ranking[0].person, comparison.stands_out)


def _scan(
    path: Path, frames: Mapping[int, int], workspace: Workspace, found: Callable[[int, Leader], object]
) -> None:
    """Find the leader of each moment. `frames` gives the number of its frame."""
    with closing(VideoFile(path)) as video:
        for moment, number in frames.items():
            raise_if_cancelled()
            comparison = None
            if (pixels := video.read(number)) is not None:
                frame = guessed(frame_entry(pixels, video.name))
                with suppress(UserError):
                    comparison = compare(replace(workspace, frame=frame).case())
            found(moment, Leader.of(comparison))


class Leaders(QObject):
    """Moments are scored as they are played. While the video is frozen, a job scores the rest."""

    changed = Signal()

    def __init__(self, session: Session, feed: LiveFeed) -> None:
        super().__init__(feed)
        self._session, self._feed = session, feed
        self._by_moment: dict[int, Leader] = {}
        self._scored_by: object = None
        self._job = LatestJob(session.jobs)
        self._scanned = False
        """Whether a scan has been started under these settings, since the video last played."""
        self.pause = QTimer(self, singleShot=True, interval=500)
        self.pause.timeout.connect(self._fill)
        session.drawn.connect(self._on_drawn)
        session.decider.changed.connect(self._on_drawn)
        session.store.changed.connect(self._renew)
        feed.changed.connect(self._renew)

    @property
    def times(self) -> FrameTimes:
        """Of the video on show; empty if there is none."""
        return self._feed.reader.times if self._feed.reader else FrameTimes()

    @property
    def _count(self) -> int:
        return min(len(self.times), MOMENTS)

    def moments(self) -> list[Leader | None]:
        """Each moment's leader; None where it has not been scored."""
        return [self._by_moment.get(moment) for moment in range(self._count)]

    def _note(self, scored_by: object, moment: int, leader: Leader) -> None:
        if scored_by is self._scored_by:
            self._by_moment[moment] = leader
            self.changed.emit()

    def _renew(self) -> None:
        """Forget what other settings gave, and keep the job out of the way of a video that plays."""
        workspace, feed = self._session.store.state.workspace, self._feed
        key = workspace and len(self.times) and (feed.reader, workspace.split.gallery, workspace.settings)
        stale = key != self._scored_by
        if stale:
            self._scored_by, self._by_moment = key, {}
            self.changed.emit()
        if stale or feed.playing:
            self._job.cancel()
            self._scanned = False
        if key and not (feed.playing or self._scanned):
            self.pause.start()

    def _on_drawn(self) -> None:
        scene, frame = self._session.scene, self._feed.frame
        # A frame without eyes may not have been searched, so it is left to the job.
        if scene and frame and frame.entry.eyes and self.times and self._session.up_to_date:
            decided = scene.comparison and self._session.decider.decided(scene.comparison)
            if decided or scene.comparison is None:
                share = self.times.middle(frame.number) / self.times.duration
                self._note(self._scored_by, int(share * self._count), Leader.of(decided))

    def _fill(self) -> None:
        """Score the frame in the middle of each moment that has no leader yet."""
        path, moments, scored_by = self._feed.source, self.moments(), self._scored_by
        missing = [moment for moment, leader in enumerate(moments) if leader is None]
        if not isinstance(path, Path) or not missing or self._feed.playing or self._scanned:
            return
        moment_lasts = self.times.duration / len(moments)
        frames = {moment: self.times.number_at((moment + 0.5) * moment_lasts) for moment in missing}

        def found(moment: int, leader: Leader) -> None:
            self._session.jobs.post(partial(self._note, scored_by, moment, leader))

        self._scanned = True
        work = partial(_scan, path, frames, self._session.store.workspace, found)
        self._job.start("Scoring the video", work, failed=self._session.said.emit, quiet=True)


_COLOURS = style.SERIES[2:]
_LEGEND = (
    "Each band names who leads the ranking, and is underlined where they stand out. Hatching means no face. "
    "Drag, or press ← and →, to go to a frame."
)


def _words(leader: Leader | None) -> str:
    if leader is None:
        return "Not scored yet."
    if not leader.person:
        return "No ranking here."
    return f"{leader.person} leads, {'and stands out' if leader.stands_out else 'but does not stand out'}."


class Timeline(QWidget):
    sought = Signal(int)
    """The number of the frame that the user wants."""

    def __init__(self) -> None:
        super().__init__()
        self.moments: Sequence[Leader | None] = ()
        self.times = FrameTimes()
        self.position = 0
        """The number of the frame on show."""
        self._colours: dict[str, str] = {}
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Timeline")

    def sizeHint(self) -> QSize:
        return QSize(6 * theme.em(), theme.em() + 8)

    def show_moments(self, moments: Sequence[Leader | None], times: FrameTimes) -> None:
        if (moments, times) != (self.moments, self.times):
            self.moments, self.times = moments, times
            self.update()

    def show_position(self, number: int) -> None:
        self.position = number
        self.update()

    def bands(self) -> list[tuple[str, QRectF]]:
        """Each stretch that one person leads, and its box. The name is empty where there is no ranking."""
        found, start, pitch = [], 0, self.width() / max(len(self.moments), 1)
        for person, run in groupby(each.person if each else None for each in self.moments):
            count = len(list(run))
            if person is not None:
                found.append((person, QRectF(start * pitch, 0, count * pitch, self.height())))
            start += count
        return found

    def _colour(self, person: str, alpha: int) -> QColor:
        colour = QColor(self._colours.setdefault(person, _COLOURS[len(self._colours) % len(_COLOURS)]))
        colour.setAlpha(alpha)
        return colour

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, pitch = theme.colours(), self.width() / max(len(self.moments), 1)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.window))
            painter.setFont(theme.font(SMALL))
            painter.setPen(colours.text)
            for person, box in self.bands():
                if not person:
                    painter.fillRect(box, QBrush(QColor(colours.muted), Qt.BrushStyle.BDiagPattern))
                    continue
                painter.fillRect(box, self._colour(person, 90))
                if box.width() > 1.5 * theme.em():
                    draw_text(painter, box.adjusted(0, 0, 0, -3), person)
            for number, leader in enumerate(self.moments):
                if leader and leader.stands_out:
                    line = QRectF(number * pitch, self.height() - 4, pitch, 4)
                    painter.fillRect(line, self._colour(leader.person, 255))
            if self.position < len(self.times):
                x = self.times.middle(self.position) / self.times.duration * self.width()
                for pen in haloed(width=2):
                    painter.setPen(pen)
                    painter.drawLine(QLineF(x, 0, x, self.height()))

    def _seek(self, number: int) -> None:
        if self.times:
            self.show_position(min(max(number, 0), len(self.times) - 1))
            self.sought.emit(self.position)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._seek(self.times.number_at(event.position().x() / self.width() * self.times.duration))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key())):
            self._seek(self.position + step)
        else:
            event.ignore()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.moments:
            moment = min(max(event.x(), 0) * len(self.moments) // self.width(), len(self.moments) - 1)
            QToolTip.showText(event.globalPos(), tip(f"{_words(self.moments[moment])}\n{_LEGEND}"), self)
            return True
        return super().event(event)
