"""Frames from a camera or a video file, as entries that exist only in memory."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from outlierviz.core.errors import UserError
from outlierviz.core.types import Floats
from outlierviz.data.dataset import Entry
from outlierviz.data.eyes.detect import guessed
from outlierviz.data.files import readable
from outlierviz.imaging.mesh.tracker import FaceTracker

_LONGEST_SIDE = 1920
"""A larger frame is halved until it fits."""
_USUAL_RATE = 25.0
_FARTHEST_SKIP = 60
"""Up to this many frames ahead, decoding those in between is quicker than seeking."""


def _rgb(frame: NDArray[Any]) -> NDArray[Any]:
    while max(frame.shape) > _LONGEST_SIDE:
        frame = cv2.pyrDown(frame)
    return cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)


class Camera:
    """A camera of this computer, by its number from 0. It is on until `close`."""

    def __init__(self, number: int) -> None:
        self.name, self._answered = f"Camera {number + 1}", False
        self._capture = cv2.VideoCapture(int(number))
        if not self._capture.isOpened():
            raise UserError(
                f"{self.name} was not found, or cannot be used. Plug it in, close any program that uses it, "
                "and allow this one to use cameras."
            )
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, 1280)
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, 720)

    def read(self) -> NDArray[Any]:
        """Wait for the next RGB frame. Raises UserError if none comes."""
        delivered, frame = self._capture.read()
        if not delivered and self._answered:
            raise UserError(f"{self.name} has stopped sending pictures. Was it unplugged?")
        if not delivered:
            raise UserError(f"{self.name} is busy: close the program that is using it.")
        self._answered = True
        return _rgb(frame)

    def close(self) -> None:
        self._capture.release()


class VideoFile:
    """A video on this computer, whose frames are numbered from 0."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise UserError(f"{path} is not a file on this computer.")
        self.name, self._next = readable(path.name), 0
        # FFmpeg would take a relative name with a colon for an address.
        self._capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
        if not self._capture.isOpened():
            raise UserError(f"{path} is not a video that can be read, or is damaged.")
        rate, count = self._capture.get(cv2.CAP_PROP_FPS), self._capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self.rate = rate if 0 < rate <= 1000 else _USUAL_RATE
        """Frames a second."""
        self.length = int(count) if 0 < count < 2**31 else 0
        """The number of frames that the file states, which may be wrong; 0 if it states none."""

    def read(self, number: int) -> NDArray[Any] | None:
        """An RGB frame, or None past the end."""
        if 0 <= number - self._next <= _FARTHEST_SKIP:
            for _ in range(number - self._next):
                self._capture.grab()
        else:
            self._capture.set(cv2.CAP_PROP_POS_FRAMES, number)
        delivered, frame = self._capture.read()
        self._next = number + 1
        return _rgb(frame) if delivered else None

    def close(self) -> None:
        self._capture.release()


def frame_entry(pixels: NDArray[Any], name: str) -> Entry:
    """An RGB frame as a test image, as yet without eyes. Frames of one name and size share a path."""
    entry = Entry.in_memory(pixels, name)
    return replace(entry, path=Path(f"{name} {entry.size}"), role="probe")


class EyeFollower:
    """Gives successive frames their eyes. It searches for a face once, and tracks it until it is lost."""

    SEARCH_PAUSE = 0.4
    """Seconds of the stream between searches that find nobody, since those are the slowest."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._tracked: tuple[FaceTracker, Entry] | None = None
        self._fruitless = -math.inf

    def entry(self, pixels: NDArray[Any], seconds: float) -> Entry:
        """The frame that was taken at this time, with its eyes if it shows a face."""
        entry = frame_entry(pixels, self._name)
        grey: Floats = np.divide(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 255, dtype=np.float32)
        if self._tracked:
            tracker, first = self._tracked
            if first.size == entry.size and (face := tracker.follow(grey)):
                return replace(entry.with_eyes_of(first), eyes=face[0], tracked_mesh=face[1])
            self._tracked = None
        if seconds - self._fruitless < self.SEARCH_PAUSE:
            return entry
        entry = guessed(entry)
        if entry.eyes:
            self._tracked = FaceTracker(grey, entry.eyes), replace(entry, array=None)
        else:
            self._fruitless = seconds
        return entry
