"""A camera, a video or a pasted picture as the test image, and the thread that reads its frames.

The feed lives on the window's thread, and only the reader's newest frame is kept. The next frame goes to the
workspace only when the last has been drawn, so frames are dropped and never queue.
"""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from outlierviz.core.errors import UserError
from outlierviz.data.dataset import Entry
from outlierviz.data.gallery import png_of, write_new
from outlierviz.data.video import Camera, EyeFollower, FrameTimes, VideoFile
from outlierviz.gui.model.session import Session
from outlierviz.gui.model.state import State, Tab
from outlierviz.gui.model.workers import Problem

_LONGEST_GAP = 0.1
"""Seconds for which frames go untracked while the window has not taken the last. A longer gap loses faces."""


@dataclass(frozen=True, eq=False)
class Frame:
    entry: Entry
    number: int
    due: float
    """When it was taken, or was to be shown, by `time.monotonic`."""


class FrameReader:
    """`source` is a camera's number or a video's path. `notify` is called on the reader's own thread."""

    def __init__(self, source: int | Path, notify: Callable[[], object], after: "FrameReader | None") -> None:
        self.source, self._notify, self._after = source, notify, after
        self.times = FrameTimes()
        """Of a video, once it is open."""
        self.damage = ""
        """What is wrong with a video that plays all the same."""
        self.problem = ""
        """Why the reader has stopped by itself."""
        self.at_end = False
        self._wake = threading.Condition()
        self._newest: Frame | None = None
        self._playing, self._stopped = True, False
        self._wanted: int | None = 0
        """The frame of a video to go to."""
        self.thread = threading.Thread(target=self._run, name="outlierviz-frames", daemon=True)
        self.thread.start()

    def take(self) -> Frame | None:
        """The newest frame, if it has not been taken yet."""
        with self._wake:
            frame, self._newest = self._newest, None
        return frame

    def steer(self, *, playing: bool, number: int | None = None) -> None:
        """Play or pause, and with a number, go to that frame first."""
        with self._wake:
            self._playing, self._wanted, self._newest, self.at_end = playing, number, None, False
            self._wake.notify()

    def stop(self) -> None:
        with self._wake:
            self._stopped, self._newest = True, None
            self._wake.notify()

    def _run(self) -> None:
        if self._after:  # It may still hold the same camera.
            self._after.thread.join(5)
            self._after = None
        try:
            if isinstance(self.source, Path):
                with closing(VideoFile(self.source)) as video:
                    self._play(video)
            elif not self._stopped:
                with closing(Camera(self.source)) as camera:
                    self._watch(camera)
        except Exception as error:
            self.problem = Problem.of(error).message
            self._notify()

    def _offer(self, frame: Frame, *, asked_for: bool = False) -> None:
        with self._wake:
            if not self._stopped and (self._playing or asked_for):
                self._newest = frame
        self._notify()

    def _is_needless(self, due: float) -> bool:
        """Whether a frame of this time would only take the processor from a window that is behind."""
        waiting = self._newest
        return waiting is not None and due - waiting.due < _LONGEST_GAP

    def _watch(self, camera: Camera) -> None:
        """While frozen, frames are read and dropped, so that none waits in the camera's own queue."""
        follower, number = EyeFollower(camera.name), 0
        while not self._stopped:
            pixels, now = camera.read(), time.monotonic()
            if not self._playing:
                follower = EyeFollower(camera.name)
            elif not self._is_needless(now):
                number += 1
                self._offer(Frame(follower.entry(pixels, now), number, now))

    def _play(self, video: VideoFile) -> None:
        """The clock says which frame is due, so a slow computer skips frames and never falls behind."""
        self.times = times = video.times
        follower, last = EyeFollower(video.name), len(times) - 1
        number, start = 0, 0.0  # The frame that was last read, and the clock's time at the video's start.
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._stopped or self._playing or self._wanted is not None)
                if self._wanted is None:
                    next_due = start + (times.starts[number + 1] if number < last else times.duration)
                    wait = next_due - time.monotonic()
                    self._wake.wait_for(lambda: self._stopped or self._wanted is not None, wait)
                wanted, self._wanted = self._wanted, None
                if self._stopped:
                    return
                if wanted is None and not self._playing:
                    continue
            if wanted is not None:
                follower, number = EyeFollower(video.name), min(wanted, last)
            elif number == last:
                self._end()
                continue
            else:
                number = max(number + 1, times.number_at(time.monotonic() - start))
                if number < last and self._is_needless(start + times.starts[number]):
                    continue
            pixels, seconds = video.read(number), times.starts[number]
            self.damage = video.damage
            entry = None if pixels is None else follower.entry(pixels, seconds)
            if wanted is not None:
                start = time.monotonic() - seconds
            if entry:
                self._offer(Frame(entry, number, start + seconds), asked_for=wanted is not None)
            else:
                self._notify()

    def _end(self) -> None:
        with self._wake:
            if self._wanted is None:
                self._playing, self.at_end = False, True
        self._notify()


class LiveFeed(QObject):
    changed = Signal()
    """It has started, stopped or failed, or shows another frame."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._store = session, session.store
        self.source: int | Path | None = None
        """The camera's number or the video's path, which stays after a failure. None for a still picture."""
        self.reader: FrameReader | None = None
        self.frame: Frame | None = None
        """The one that was last put in the workspace."""
        self.playing = False
        self.problem = ""
        self._last_reader: FrameReader | None = None
        self._entry: Entry | None = None
        self._damage_said = False
        self._store.changed.connect(self._on_state_changed)
        session.drawn.connect(self._advance_soon)
        session.closing.connect(self._close)

    @property
    def active(self) -> bool:
        return self.source is not None or self._entry is not None

    @property
    def camera_on(self) -> bool:
        return self.reader is not None and isinstance(self.source, int)

    def start(self, source: int | Path) -> None:
        """Turn on the camera of this number, or play the video at this path."""
        self.stop()
        self._store.set(tab=Tab.COMPARE)
        self.source, self.playing, self._damage_said = source, True, False
        self.reader = self._last_reader = FrameReader(source, self._advance_soon, self._last_reader)
        self.changed.emit()

    def show_still(self, entry: Entry) -> None:
        self.stop()
        self._store.set(tab=Tab.COMPARE)
        self._show(entry)

    def stop(self) -> None:
        """Turn the source off, and forget its picture."""
        self._release()
        self.source, self.frame, self.problem = None, None, ""
        self._show(None)

    def freeze(self) -> None:
        if self.reader and self.playing:
            self.playing = False
            self.reader.steer(playing=False)
            self._show(self._entry)

    def resume(self) -> None:
        """Go on; from the start if the video has ended, and afresh if the source has failed."""
        if self.reader:
            number = self.frame.number + 1 if self.frame else 0
            ended = self.reader.at_end or 0 < len(self.reader.times) <= number
            self._store.set(tab=Tab.COMPARE)
            self.playing = True
            self.reader.steer(playing=True, number=0 if ended else number)
            self.changed.emit()
        elif self.source is not None:
            self.start(self.source)

    def toggle(self) -> None:
        if self.playing:
            self.freeze()
        else:
            self.resume()

    def seek(self, number: int) -> None:
        """Freeze a video on this frame."""
        if self.reader:
            self.freeze()
            self._store.set(tab=Tab.COMPARE)
            self.reader.steer(playing=False, number=number)

    def keep(self, ask: Callable[[], Path | None]) -> None:
        """Freeze, and write the frame to the file that `ask` gives. Nothing else here writes to the disk."""
        self.freeze()
        image = self._entry.array if self._entry else None
        if image is None or (path := ask()) is None:
            return

        def work() -> str:
            if path.suffix.lower() != ".png":
                raise UserError(f"A frame is kept as PNG, so {path.name} must end in .png.")
            write_new(path, png_of(image))
            return f"Saved {path}"

        self._session.jobs.start("Saving", work, self._session.said.emit, essential=True)

    def _release(self) -> None:
        if self.reader:
            self.reader.stop()
        self.reader, self.playing = None, False

    def _close(self) -> None:
        self._release()
        if self._last_reader:
            self._last_reader.thread.join(2)

    def _show(self, entry: Entry | None) -> None:
        self._entry, workspace = entry, self._store.state.workspace
        if workspace and (entry or workspace.frame):
            self._store.show_frame(entry, playing=self.playing and entry is not None)
        self.changed.emit()

    def _advance_soon(self) -> None:
        """Any thread may call this."""
        self._session.jobs.post(self._advance)

    def _advance(self) -> None:
        if (reader := self.reader) is None or (workspace := self._store.state.workspace) is None:
            return
        if workspace.frame is not self._entry:  # `_follow_workspace` is about to deal with that.
            return
        if reader.damage and not self._damage_said:
            self._damage_said = True
            self._session.warned.emit(reader.damage)
        if reader.problem:
            self._release()
            self.problem = reader.problem
            self._show(self._entry)
        elif self._entry is None or self._session.up_to_date:
            if frame := reader.take():
                self.frame = frame
                self._show(frame.entry)
            elif reader.at_end and self.playing:
                self.playing = False
                self._show(self._entry)

    def _on_state_changed(self, old: State, new: State) -> None:
        """Answer what others do to the frame, once every part of the window has seen it."""
        edited = new.workspace and (new.tab != old.tab or new.workspace.frame is not self._entry)
        if self.active and edited:
            self._session.jobs.post(self._follow_workspace)

    def _follow_workspace(self) -> None:
        workspace = self._store.workspace
        if workspace.frame is None and self._entry is not None:
            if workspace.test:  # The user has turned to another test image.
                self.stop()
            else:  # The data are a gallery without test images, so the frame comes back.
                self._show(self._entry)
        elif workspace.frame is not self._entry:  # Its eyes have been moved.
            self._entry = workspace.frame
            self.freeze()
            self.changed.emit()
        if self._store.state.tab != Tab.COMPARE:
            self.freeze()
        self._advance()
