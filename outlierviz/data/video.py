"""Frames from a camera or a video file, as entries that exist only in memory."""

import math
import os
import sys
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from outlierviz.core.errors import UserError
from outlierviz.core.threads import raise_if_cancelled
from outlierviz.core.types import Floats
from outlierviz.data.dataset import Entry
from outlierviz.data.eyes.detect import guessed
from outlierviz.data.files import readable, stamp
from outlierviz.imaging.mesh.tracker import FaceTracker

_LONGEST_SIDE = 1920
"""A larger frame is halved until it fits."""
_USUAL_RATE = 25.0
_FARTHEST_SKIP = 60
"""Up to this many frames ahead, decoding those in between is quicker than seeking."""
_LEADS = 0, 1, 4, 16, 64
"""Seconds before a frame at which to aim in turn. OpenCV assumes an even rate, and so may overshoot."""
_MOST_LOST = 250
"""OpenCV reports a damaged frame and the end alike. This many failures in a row are taken for the end."""
_ROUNDING = 0.002
"""Seconds by which two time stamps of one frame may differ."""
_HOLE = 15
"""A time without pictures is suspect if it would hold this many frames, which is about half a second."""
_MOST_STRETCH = 4
"""No real pixel is more oblong, and a damaged file must not fill the memory."""
_NEAR = 0.25
"""Seconds within which a later picture may stand for one that is lost."""


def _rgb(frame: NDArray[Any]) -> NDArray[Any]:
    while max(frame.shape) > _LONGEST_SIDE:
        frame = cv2.pyrDown(frame)
    return cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)


class Camera:
    """A camera of this computer, by its number from 0. It is on until `close`."""

    def __init__(self, number: int) -> None:
        self.name, self._answered = f"Camera {number + 1}", False
        self._capture = cv2.VideoCapture(int(number))
        if not self._capture.isOpened() and sys.platform == "darwin":
            # The first time, OpenCV has macOS ask the user, and fails without waiting for the answer.
            raise UserError(
                f"macOS has not allowed {self.name} yet, or it is not plugged in. If macOS is asking, "
                "allow it and try again. Otherwise see System Settings ▸ Privacy & Security ▸ Camera."
            )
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


def clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02d}"


@dataclass(frozen=True, eq=False)
class FrameTimes:
    """When each frame of a video is shown, in seconds. Phones and browsers record at no fixed rate."""

    starts: tuple[float, ...] = ()
    duration: float = 0.0

    def __len__(self) -> int:
        return len(self.starts)

    def number_at(self, seconds: float) -> int:
        """The frame that is on show at this time."""
        return max(bisect_right(self.starts, seconds) - 1, 0)

    def middle(self, number: int) -> float:
        """The time halfway through a frame."""
        end = self.starts[number + 1] if number + 1 < len(self) else self.duration
        return (self.starts[number] + end) / 2


def _opened(path: Path, *, decoding: bool = True) -> cv2.VideoCapture:
    name: Any = str(path.resolve())  # FFmpeg would take a relative name with a colon for an address.
    if name.encode(errors="replace").decode() != name:  # OpenCV crashes on text that has no UTF-8 form.
        name = os.fsencode(name)
    if cv2.videoio_registry.hasBackend(cv2.CAP_FFMPEG):
        capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG, [] if decoding else [cv2.CAP_PROP_FORMAT, -1])
    else:  # As on Windows on ARM, where the system decodes.
        capture = cv2.VideoCapture(name)
    if not capture.isOpened():
        raise UserError(f"{readable(str(path))} is not a video that can be read, or is damaged.")
    return capture


def _grab(capture: cv2.VideoCapture) -> int | None:
    """Go to the next frame that can be read. Returns how many were lost before it, or None at the end."""
    raise_if_cancelled()
    return next((lost for lost in range(_MOST_LOST) if capture.grab()), None)


def _seconds(capture: cv2.VideoCapture) -> float:
    """The time stamp of the frame that was last grabbed; 0 if it has none."""
    return capture.get(cv2.CAP_PROP_POS_MSEC) / 1000


@lru_cache(maxsize=1)
def _frame_times(path: Path, stamp: tuple[int, int]) -> FrameTimes:
    """Read from the file's packets, which need no decoding, and may be stored out of order."""
    capture, stamps = _opened(path, decoding=False), set()
    while _grab(capture) is not None:
        stamps.add(max(_seconds(capture), 0))
    starts = np.sort([*stamps] or [0.0])
    starts -= starts[0]
    last_lasts = starts[-1] - starts[-2] if len(starts) > 1 else 1 / _USUAL_RATE
    return FrameTimes(tuple(starts.tolist()), round(float(starts[-1] + last_lasts), 3))


class VideoFile:
    """A video on this computer, whose frames are numbered from 0 and found by their time stamps."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise UserError(f"{readable(str(path))} is not a file on this computer.")
        self.name, self._path = readable(path.name), path
        self.times = _frame_times(path, stamp(path))
        self.damage = ""
        """What has been found wrong with the file so far, as a sentence."""
        self._position = self._last_wanted = 0.0
        """The times of the frame that was last decoded, and of the one that was last asked for."""
        self._rewind()
        rate, count = self._capture.get(cv2.CAP_PROP_FPS), self._capture.get(cv2.CAP_PROP_FRAME_COUNT)
        # OpenCV seeks by counting frames. A browser's WebM states no count, or one for 1,000 frames a second.
        self._can_seek = 0 < count < 10 * len(self.times)
        if rate > 0 and count > len(self.times):
            self._look_for_hole(count / rate)

    def _look_for_hole(self, stated_duration: float) -> None:
        """FFmpeg passes over the damage in some containers in silence, and only the time stamps show it."""
        edges = *self.times.starts, stated_duration
        gaps = np.diff(edges)
        if gaps[longest := int(gaps.argmax())] > _HOLE * np.median(gaps):
            span = f"from {clock(edges[longest])} to {clock(edges[longest + 1])}"
            self.damage = f"{self.name} has no pictures {span}: it may be damaged or cut short."

    def read(self, number: int) -> NDArray[Any] | None:
        """An RGB frame, or None where the file has no picture."""
        if number >= len(self.times):
            return None
        wanted = self.times.starts[number]
        far_ahead = number - self.times.number_at(self._position) > _FARTHEST_SKIP
        if wanted < self._last_wanted or (far_ahead and self._can_seek):
            self._seek(wanted)
        self._last_wanted = wanted
        while self._position < wanted - _ROUNDING:
            self._advance()
        if self._position > wanted + _NEAR:
            return None
        delivered, frame = self._capture.retrieve()
        return _rgb(self._with_square_pixels(frame)) if delivered else None

    def _rewind(self) -> None:
        self._capture = _opened(self._path)
        if _grab(self._capture) is None:
            raise UserError(f"{self.name} has no frame that can be read.")
        self._origin = _seconds(self._capture)
        self._position = 0.0

    def _seek(self, wanted: float) -> None:
        """Go to a frame at or before this time."""
        for lead in _LEADS:
            if self._can_seek and lead < wanted:
                self._capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * (wanted - lead))
                if self._capture.grab():
                    self._position = _seconds(self._capture) - self._origin
                    if 0 < self._position <= wanted + _ROUNDING:
                        return
        self._rewind()

    def _advance(self) -> None:
        if (lost := _grab(self._capture)) is None:
            self._position = math.inf
            return
        if lost and not self.damage:
            self.damage = f"{self.name} is damaged at {clock(self._position)}: some of its frames are lost."
        if seconds := _seconds(self._capture):
            self._position = seconds - self._origin
        else:  # The last frames of an AVI or MPEG file have no stamp.
            self._position += self.times.duration / len(self.times)

    def _with_square_pixels(self, frame: NDArray[Any]) -> NDArray[Any]:
        wide, high = self._capture.get(cv2.CAP_PROP_SAR_NUM), self._capture.get(cv2.CAP_PROP_SAR_DEN)
        if min(wide, high) <= 0 or wide == high:
            return frame
        if self._capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90:  # OpenCV has turned the frame.
            wide, high = high, wide
        stretch = min(max(wide / high, 1 / _MOST_STRETCH), _MOST_STRETCH)
        return cv2.resize(frame, None, fx=max(stretch, 1), fy=max(1 / stretch, 1))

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
