"""The thread that reads a camera or a video and follows the face. Only its newest frame is kept."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from outlierviz.core.errors import UserError
from outlierviz.data.dataset import Entry
from outlierviz.data.video import Camera, EyeFollower, VideoFile
from outlierviz.gui.model.error_message import Problem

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
        self.rate, self.length = 0.0, 0
        """Of a video, in frames a second and in frames."""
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
        self.rate, self.length = video.rate, video.length
        follower, number, start = EyeFollower(video.name), 0, 0.0
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._stopped or self._playing or self._wanted is not None)
                if self._wanted is None:
                    wait = start + (number + 1) / video.rate - time.monotonic()
                    self._wake.wait_for(lambda: self._stopped or self._wanted is not None, wait)
                wanted, self._wanted = self._wanted, None
                if self._stopped:
                    return
                if wanted is None and not self._playing:
                    continue
            if wanted is None:
                # The last frame is never skipped. Past it, go one by one: the length may be wrong.
                last = self.length - 1 if number < self.length - 1 else number + 1
                number = max(number + 1, min(int((time.monotonic() - start) * video.rate), last))
                if number < last and self._is_needless(start + number / video.rate):
                    continue
            else:
                follower, number = EyeFollower(video.name), wanted
            if (pixels := video.read(number)) is None:
                if number == 0:
                    raise UserError(f"{video.name} has no frame that can be read.")
                self._end(number)
                continue
            self.length = max(self.length, number + 1)
            entry = follower.entry(pixels, number / video.rate)
            if wanted is not None:
                start = time.monotonic() - number / video.rate
            self._offer(Frame(entry, number, start + number / video.rate), asked_for=wanted is not None)

    def _end(self, number: int) -> None:
        with self._wake:
            self.length = min(self.length, number)
            if self._wanted is None:
                self._playing, self.at_end = False, True
        self._notify()
