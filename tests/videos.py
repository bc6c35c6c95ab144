"""Videos made from the demo faces, and a stand-in for a camera that shows such frames."""

import math
import threading
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from outlierviz.core.files import london_folder
from outlierviz.data.eyes.detect import with_guess
from outlierviz.data.images import read_photo
from outlierviz.data.listing import list_images
from outlierviz.imaging.eyes import find_faces

CLIPS = Path(__file__).parent / "data/clips"
"""Videos that OpenCV cannot write. Its `make.py` makes them."""


@cache
def london(person, expression="neutral"):
    """A frontal photo of the colour demo, with the eyes that are found in it."""
    (entry,) = list_images(london_folder() / person / f"{expression}_front.jpg", "probe").entries
    return with_guess(entry, find_faces(read_photo(entry.path).pixels))


@cache
def _pixels(entry):
    pixels = read_photo(entry.path, 1, "display").pixels
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR if pixels.ndim == 2 else cv2.COLOR_RGB2BGR)


@cache
def _noise(size):
    return np.random.default_rng(0).integers(0, 7, (size[0] + 16, size[1], 3), np.uint8)


def frame(entry, number=0, *, size=(360, 640), sway=1.0, scarf=False):
    """A noisy BGR frame in which a face sways and leans, and where its eyes are. No entry means a wall."""
    noise = _noise(size)[number * 7 % 16 :][: size[0]]
    if entry is None:
        return noise + np.uint8(120), None
    pixels, eyes, phase = _pixels(entry).copy(), np.array(entry.eyes), number / 15
    middle, distance = eyes.mean(axis=0), math.dist(*entry.eyes)
    if scarf:
        corners = middle + distance * np.array([(-1.3, 0.85), (1.3, 2.4)])
        cv2.rectangle(pixels, *map(tuple, corners.astype(int).tolist()), (110, 50, 30), -1)
    move = cv2.getRotationMatrix2D(tuple(middle), 5 * sway * math.sin(phase / 2), size[0] / 7 / distance)
    move[:, 2] += np.array([size[1] * (0.5 + 0.06 * sway * math.sin(phase)), size[0] * 0.42]) - middle
    moved = cv2.warpAffine(pixels, move, size[::-1], borderMode=cv2.BORDER_REPLICATE)
    return cv2.add(moved, noise), eyes @ move[:, :2].T + move[:, 2]


def write_video(path, entries, *, rate=30, size=(360, 640), **options):
    """Write one frame for each entry, and return the eyes of each frame."""
    writer, eyes = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), rate, size[::-1]), []
    for number, entry in enumerate(entries):
        pixels, where = frame(entry, number, size=size, **options)
        writer.write(pixels)
        eyes.append(where)
    writer.release()
    return eyes


def damage(path):
    """Put zeros in place of the middle fifth of an MP4 file's frames."""
    content = path.read_bytes()
    fifth = content.rindex(b"moov") // 5
    path.write_bytes(content[: 2 * fifth] + bytes(fifth) + content[3 * fifth :])


class Cameras:
    """Takes the place of `cv2.VideoCapture` for camera numbers, so that no test touches a real camera."""

    def __init__(self, monkeypatch):
        self.opened, self.on = [], 0
        self.present, self.sending = True, True
        self.shows, self.scarf = None, False
        real = cv2.VideoCapture
        monkeypatch.setattr(
            cv2,
            "VideoCapture",
            lambda what, *rest: real(what, *rest) if isinstance(what, str) else self._open(what),
        )

    def _open(self, number):
        self.opened.append(number)
        self.on += self.present
        return self

    def isOpened(self):
        return self.present

    def set(self, setting, value):
        return False

    def read(self):
        threading.Event().wait(0.03)
        return (True, frame(self.shows, scarf=self.scarf)[0]) if self.sending else (False, None)

    def release(self):
        self.on -= 1
