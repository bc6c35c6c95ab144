"""The eye finder's guesses, remembered by the content of each image."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, replace

import numpy as np

from outlierviz.core.errors import UserError
from outlierviz.core.memory_cache import cached
from outlierviz.core.types import Point, Size
from outlierviz.data.dataset import FOUND, Entry
from outlierviz.data.disk_cache import keep, recall
from outlierviz.data.image_sources import PixelSource
from outlierviz.imaging.aligned_samples import Photo
from outlierviz.imaging.eyes import VERSION, DetectedFace, find_faces

_FIRST_LOOK, _CLOSEST_LOOK = 1400, 4200
"""The longest side that the finder is shown: at first, and if it then sees no face large enough."""
_ENOUGH = 36
"""Pixels between the eyes, beyond which more detail hardly improves a guess."""
UNKNOWN_CONFIDENCE = 0.5
_CENTRAL = 0.5
"""A face this far from the centre, as a share of the way to the side, counts as 1/e of its size."""
_CLEAR = 0.3
"""A face of less confidence than this counts as smaller."""


def _reduction(length: float, most: float) -> int:
    return 1 << max(0, math.ceil(math.log2(length / most)))


def _outward(face: DetectedFace, photo: Photo) -> DetectedFace:
    """The face in the source image, to a hundredth of a pixel and with its eyes inside the image."""

    def point(x: float, y: float) -> Point:
        last = np.array(photo.size[::-1]) - 1
        x, y = (np.array([x, y]) * photo.reduction + photo.origin).clip(0, last).round(2).tolist()
        return x, y

    left, top, width, height = face.box
    box = (*point(left, top), width * photo.reduction, height * photo.reduction)
    return DetectedFace((point(*face.eyes[0]), point(*face.eyes[1])), face.confidence, box)


def subject(faces: Sequence[DetectedFace], size: Size) -> DetectedFace:
    """The face that a photo of this size is of: a large and clear one near its centre."""

    def prominence(face: DetectedFace) -> float:
        left, top, width, height = face.box
        across, down = (2 * left + width) / size[1] - 1, (2 * top + height) / size[0] - 1
        # People are framed above the centre more often than beside it.
        central = math.exp(-(across**2 + down**2 / 2) / _CENTRAL**2)
        return max(width, height) * central * min(1, face.confidence / _CLEAR)

    return max(faces, key=prominence)


def _search(pixels: PixelSource, size: Size) -> list[DetectedFace]:
    def look(reduction: int) -> list[DetectedFace]:
        photo = pixels.read(reduction)
        faces = [_outward(face, photo) for face in find_faces(np.asarray(photo.pixels, np.float32))]
        return [face for face in faces if math.dist(*face.eyes) >= 2]

    faces = look(first := _reduction(max(size), _FIRST_LOOK))
    distance = math.dist(*subject(faces, size).eyes) if faces else first * _ENOUGH / 2
    closer = max(_reduction(distance, 2 * _ENOUGH), _reduction(max(size), _CLOSEST_LOOK))
    return (look(closer) or faces) if closer < first else faces


_search_in_memory = cached(results=1000)(_search)
"""Nothing of an image in memory is kept on disk."""


def _remembered(entry: Entry) -> list[DetectedFace] | None:
    with suppress(ValueError, TypeError):
        faces = json.loads(recall(f"guesses/{VERSION}", entry))
        return [
            DetectedFace(((a, b), (c, d)), confidence, tuple(box))
            for ((a, b), (c, d)), confidence, box in faces
        ]
    return None


def faces_in(entry: Entry) -> list[DetectedFace]:
    """The faces, largest first, in the source image's coordinates. Raises UserError if it is unreadable."""
    if entry.problem:
        raise UserError(f"{entry.name}: {entry.problem}")
    if entry.array:
        return _search_in_memory(entry.array, entry.size)
    if (faces := _remembered(entry)) is None:
        faces = _search(entry.pixels, entry.size)
        keep(f"guesses/{VERSION}", entry, json.dumps([astuple(face) for face in faces]).encode())
    return faces


def with_guess(entry: Entry, faces: Sequence[DetectedFace]) -> Entry:
    """The entry with the eyes of the face that its photo is of, or with none if there is no face."""
    if not faces:
        return replace(entry, eyes=None, source="", confidence=0.0, several_faces=False)
    face = subject(faces, entry.size)
    return replace(
        entry, eyes=face.eyes, source=FOUND, confidence=face.confidence, several_faces=len(faces) > 1
    )


def guessed(entry: Entry) -> Entry:
    """The entry with the finder's guess, or with the reason that it cannot be used.

    A guess that a table already holds stands.
    """
    try:
        if entry.source != FOUND:
            return with_guess(entry, faces_in(entry))
        faces = _remembered(entry) if entry.confidence == UNKNOWN_CONFIDENCE else None
    except UserError as error:
        return replace(entry, eyes=None, source="", problem=str(error).removeprefix(f"{entry.path}: "))
    same = [face.confidence for face in faces or () if face.eyes == entry.eyes]
    return replace(entry, confidence=same[0], several_faces=len(faces or ()) > 1) if same else entry
