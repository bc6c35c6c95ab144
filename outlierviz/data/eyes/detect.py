"""The eye finder's guesses, remembered by the content of each image."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, replace

import numpy as np

from outlierviz.core.cache import cached
from outlierviz.core.errors import UserError
from outlierviz.core.types import Point, Size
from outlierviz.data.cache import keep, recall
from outlierviz.data.dataset import FOUND, Entry
from outlierviz.data.images import PixelSource
from outlierviz.imaging.eyes import VERSION, DetectedFace
from outlierviz.imaging.eyes.detector import Detection, detect_faces
from outlierviz.imaging.eyes.finder import with_pupils, without_pupils
from outlierviz.imaging.eyes.networks import Square
from outlierviz.imaging.samples import Photo

UNKNOWN_CONFIDENCE = 0.5

_KIND = f"guesses/{VERSION}"
_FIRST_LOOK = 1400
"""The longest side at which a photo is decoded for the search, which sees no finer than half of that."""
_ENOUGH = 100
"""Pixels along a face's side, beyond which more detail hardly improves its pupils."""
_CENTRAL = 0.5
"""A face this far from the centre, as a share of the way to the side, counts as 1/e of its size."""
_LEAST_DISTANCE = 2
"""Eyes that are fewer pixels apart than this give no crop."""


def _reduction(length: float, most: float) -> int:
    """The least power of two that brings a length down to `most`."""
    return 1 << max(0, math.ceil(math.log2(length / most)))


@cached(results=4)  # The search and then the pupils read the same picture, on each of a few threads.
def _decoded(pixels: PixelSource, reduction: int) -> Photo:
    return pixels.read(reduction, "display")


def _to_source(face: DetectedFace, photo: Photo) -> DetectedFace:
    """The face in the source image, to a hundredth of a pixel and with its eyes inside the image."""

    def point(x: float, y: float) -> Point:
        last = np.array(photo.size[::-1]) - 1
        x, y = (np.array([x, y]) * photo.reduction + photo.origin).clip(0, last).round(2).tolist()
        return x, y

    left, top, width, height = face.box
    box = (*point(left, top), width * photo.reduction, height * photo.reduction)
    return DetectedFace((point(*face.eyes[0]), point(*face.eyes[1])), face.confidence, box)


def subject(faces: Sequence[DetectedFace], size: Size) -> DetectedFace:
    """The face that a photo of this size is of: a large one near its centre."""

    def prominence(face: DetectedFace) -> float:
        left, top, width, height = face.box
        across = (2 * left + width) / size[1] - 1
        down = (2 * top + height) / size[0] - 1
        # People are framed above the centre more often than beside it.
        centrality = math.exp(-(across**2 + down**2 / 2) / _CENTRAL**2)
        return max(width, height) * centrality

    return max(faces, key=prominence)


@cached(results=10_000)  # They are small. Opening finds them, and a network's crops need them again.
def _detected(entry: Entry) -> list[Detection]:
    with suppress(ValueError, TypeError):
        return [
            Detection(Square(np.array(centre), side, angle), np.array(points), score)
            for centre, side, angle, points, score in json.loads(recall(_KIND, entry, "-points"))
        ]
    photo = _decoded(entry.pixels, _reduction(max(entry.size), _FIRST_LOOK))
    faces = [face.enlarged(photo.reduction, photo.origin) for face in detect_faces(photo.pixels)]
    rows = [
        (face.square.centre.tolist(), face.square.side, face.square.angle, face.points.tolist(), face.score)
        for face in faces
    ]
    keep(_KIND, entry, json.dumps(rows).encode(), "-points")
    return faces


def _picture_alone(entry: Entry) -> Entry:
    """The entry with nothing that a guess does not depend on, so that its key stays while its eyes move."""
    if entry.problem:
        raise UserError(f"{entry.name}: {entry.problem}")
    return Entry(entry.path, entry.name, size=entry.size, stamp=entry.stamp, array=entry.array)


def detections_in(entry: Entry) -> list[Detection]:
    """The detector's faces, largest first, in the source image. Raises UserError if it is unreadable."""
    return _detected(_picture_alone(entry))


def _remembered(entry: Entry) -> list[DetectedFace] | None:
    with suppress(ValueError, TypeError):
        return [
            DetectedFace(((left_x, left_y), (right_x, right_y)), confidence, tuple(box))
            for ((left_x, left_y), (right_x, right_y)), confidence, box in json.loads(recall(_KIND, entry))
        ]
    return None


def _with_pupils(entry: Entry, face: Detection) -> DetectedFace:
    first_look = _reduction(max(entry.size), _FIRST_LOOK)
    photo = _decoded(entry.pixels, min(first_look, _reduction(face.square.side, 2 * _ENOUGH)))
    found = _to_source(with_pupils(photo.pixels, face.reduced(photo.reduction, photo.origin)), photo)
    return replace(found, box=face.box(entry.size))


@cached(results=1000)  # For images in memory, of which nothing is kept on disk.
def _found(entry: Entry) -> list[DetectedFace]:
    faces = _remembered(entry)
    if faces is None:
        faces = [_with_pupils(entry, face) for face in _detected(entry)]
        keep(_KIND, entry, json.dumps([astuple(face) for face in faces]).encode())
    return faces


def faces_in(entry: Entry, *, rough: bool = False) -> list[DetectedFace]:
    """The faces, largest first, in the source image. Raises UserError if it is unreadable.

    `rough` leaves each with the detector's eyes, which takes a fifth of the time.
    """
    if rough:
        faces = [without_pupils(face, entry.size) for face in detections_in(entry)]
    else:
        faces = _found(_picture_alone(entry))
    return [face for face in faces if math.dist(*face.eyes) >= _LEAST_DISTANCE]


def with_guess(entry: Entry, faces: Sequence[DetectedFace]) -> Entry:
    """The entry with the eyes of the face that its photo is of, or with none if there is no face."""
    if not faces:
        return replace(entry, eyes=None, source="", confidence=0.0, several_faces=False)
    face = subject(faces, entry.size)
    return replace(
        entry, eyes=face.eyes, source=FOUND, confidence=face.confidence, several_faces=len(faces) > 1
    )


def guessed(entry: Entry, *, rough: bool = False) -> Entry:
    """The entry with the finder's guess, or with the reason that it cannot be used.

    A guess that a table already holds stands.
    """
    try:
        if entry.source != FOUND:
            return with_guess(entry, faces_in(entry, rough=rough))
        faces = _remembered(entry) if entry.confidence == UNKNOWN_CONFIDENCE else None
    except UserError as error:
        return replace(entry, eyes=None, source="", problem=str(error).removeprefix(f"{entry.path}: "))
    for face in faces or ():
        if face.eyes == entry.eyes:
            return replace(entry, confidence=face.confidence, several_faces=len(faces or ()) > 1)
    return entry
