"""Find faces with YuNet, which gives each a box, five points and a score.

YuNet knows upright faces of a moderate size. So the image is searched in a few views, the cheapest first,
and whatever is small, leaning or unclear in one of them is looked at again, close up and upright.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from outlierviz.core.types import Eyes, Floats, Point, Size
from outlierviz.imaging.eyes.landmarks import NOSE_AND_MOUTH, fit_mesh
from outlierviz.imaging.eyes.networks import Pool, Pyramid, Square, model_bytes
from outlierviz.imaging.opencv import serial_opencv

_CLOSE_UP, _COARSE, _FINE = 128, 192, 640
"""The pixels along a view's side: of one face, of the whole image, and of the same for its small faces."""
_MARGIN = 1.25
"""The whole image is seen with this much room, since YuNet misses a face that fills its view."""
_CLOSE_UP_ROOM = 2.0
"""A close-up's side, in sides of its face."""

_PROPOSED = 0.3
"""From this score on, a place is worth a close look."""
_CONFIRMED = 0.7
"""From this score in close-up on, it is a face. Clutter stays below, and masks and profiles get about 0.9."""
_SURE = 0.85
"""A face with this score ends the search."""
_UPRIGHT = 0.92
"""A face on its head, taken for an upright one, can score up to this."""
_CLEAR = 0.9
"""A masked face can score nearly this on its head, where its forehead passes for a chin."""
_TIGHT_PRESENCE = 6.0
"""The mesh's logit from which it alone may vouch for a face. Clear faces pass 20."""

_LEAST_SIDE = 16
"""The pixels along the side of the smallest image, or face, that is searched."""
_ENOUGH_DETAIL = 48
"""A face with this many pixels along its side in a view has points as exact as a close-up would give."""
_LEAN = math.radians(15)
"""Beyond this lean, the five points lag behind the face."""
_SMALL_FACE = 1 / 8
"""If no face is larger than this share of the image, there may be others too small for the coarse view."""
_SAME_EYE = 0.25
"""Two estimates of one eye are at most this far apart, in sides of the face."""
_MESH_SIDE, _MESH_DROP = 0.91, 0.055
"""A mesh's square is smaller and lower than the detector's, by these means over the London set."""
_QUARTER_TURNS = math.pi, -math.pi / 2, math.pi / 2


@dataclass(frozen=True, eq=False)
class Detection:
    """A face as YuNet sees it."""

    square: Square
    """From the forehead to the chin, and turned as the face is."""
    points: Floats
    """(5, 2): the eyes, the tip of the nose and the corners of the mouth, the left of each pair first."""
    score: float

    @property
    def eyes(self) -> Eyes:
        (left_x, left_y), (right_x, right_y) = self.points[:2].tolist()
        return (left_x, left_y), (right_x, right_y)

    def has_eyes(self, eyes: Eyes | Floats) -> bool:
        """Whether these are this face's eyes, give or take the roughness of the five points."""
        gaps = np.linalg.norm(self.points[:2] - eyes, axis=1)
        return bool(gaps.max() <= _SAME_EYE * self.square.side)

    @property
    def mesh_square(self) -> Square:
        """The square that the face's mesh will roughly fill."""
        centre = self.square.to_image(np.array([0.5, 0.5 + _MESH_DROP]))
        return Square(centre, _MESH_SIDE * self.square.side, self.square.angle)

    def box(self, size: Size) -> tuple[float, float, float, float]:
        """The left, top, width and height of the part of the face that is in an image of this size."""
        last = np.array(size[::-1]) - 1
        left, top = (self.square.centre - self.square.side / 2).clip(0, last).tolist()
        right, bottom = (self.square.centre + self.square.side / 2).clip(0, last).tolist()
        return left, top, right - left, bottom - top

    def enlarged(self, reduction: float, origin: Point) -> "Detection":
        """From a reduced copy, whose first pixel lies at `origin`, to the source image."""
        square = Square(
            self.square.centre * reduction + origin, self.square.side * reduction, self.square.angle
        )
        return Detection(square, self.points * reduction + origin, self.score)

    def reduced(self, reduction: float, origin: Point) -> "Detection":
        """The opposite of `enlarged`."""
        return self.enlarged(1 / reduction, (-origin[0] / reduction, -origin[1] / reduction))


def _load(size: int) -> cv2.FaceDetectorYN:
    # OpenCV 5 warns, as it loads any detector, that it ignores the default target.
    level = cv2.utils.logging.getLogLevel()
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    try:
        model, no_config = model_bytes("yunet_n_dynamic.onnx"), np.empty(0, np.uint8)
        return cv2.FaceDetectorYN.create("onnx", model, no_config, (size, size), _PROPOSED)
    finally:
        cv2.utils.logging.setLogLevel(level)


_DETECTORS = {size: Pool(partial(_load, size)) for size in (_CLOSE_UP, _COARSE, _FINE)}


def _faces_in_view(pyramid: Pyramid, view: Square, size: int) -> list[Detection]:
    """What YuNet sees in one view, best first."""
    patch = cv2.convertScaleAbs(pyramid.cut(view, size), alpha=255)
    with _DETECTORS[size].borrowed() as detector:
        _, rows = detector.detect(cv2.cvtColor(patch, cv2.COLOR_RGB2BGR))
    faces = []
    for row in () if rows is None else rows.astype(float):
        corner, sides, points, score = row[:2], row[2:4], row[4:14].reshape(5, 2), row[14]
        points = view.to_image(points / size)
        # The line from the eyes to the mouth gives the lean even in profile, where the eyes coincide.
        down_x, down_y = points[3:].mean(axis=0) - points[:2].mean(axis=0)
        centre = view.to_image((corner + sides / 2) / size)
        square = Square(centre, float(sides.max()) * view.side / size, math.atan2(-down_x, down_y))
        if square.side >= _LEAST_SIDE:
            faces.append(Detection(square, points, float(score)))
    return faces


@serial_opencv
def close_up(pyramid: Pyramid, square: Square) -> Detection | None:
    """The face that roughly fills this square and is upright in it, if there is one."""
    view = replace(square, side=_CLOSE_UP_ROOM * square.side)
    return next(
        (face for face in _faces_in_view(pyramid, view, _CLOSE_UP) if face.square.meets(square)), None
    )


def _leans(face: Detection, angle: float) -> bool:
    return abs(math.remainder(face.square.angle - angle, math.tau)) > _LEAN


def _upright_close_up(pyramid: Pyramid, square: Square) -> Detection | None:
    """A close-up, taken again at the face's own angle if it turns out to lean."""
    face = close_up(pyramid, square)
    if face and _leans(face, square.angle):
        straight = close_up(pyramid, face.square)
        if straight and straight.score > face.score:
            return straight
    return face


def _confirmed(
    pyramid: Pyramid, proposal: Detection, angle: float, turns: Sequence[float]
) -> Detection | None:
    """The face that was proposed in a view at this angle, seen so or at whichever turn suits it better."""
    best = _upright_close_up(pyramid, replace(proposal.square, angle=angle))
    if best and best.score < _CONFIRMED:
        best = None
    for turn in turns:
        if best and best.score >= _UPRIGHT:
            break
        # Most photos are upright, so only a clear reading the other way up overrules a confirmed one.
        score_to_beat = max(best.score, _CLEAR) if best else _SURE
        turned = _upright_close_up(pyramid, replace(proposal.square, angle=angle + turn))
        if turned and turned.score > score_to_beat:
            best = turned
    if best and not _leans(proposal, best.square.angle):
        # Each look errs in its own way, above all on a profile, so their mean is better than either.
        return replace(best, points=(best.points + proposal.points) / 2)
    return best


def _views(whole: Square) -> Iterator[tuple[Square, int]]:
    """The views of an image with their sizes in pixels, in the order in which they are worth trying."""
    has_detail = whole.side > 2 * _COARSE
    yield whole, _COARSE
    if has_detail:
        yield whole, _FINE
    yield replace(whole, side=2 * whole.side), _COARSE  # For a face that overflows the frame.
    for size in (_COARSE, _FINE) if has_detail else (_COARSE,):
        for turn in _QUARTER_TURNS:
            yield replace(whole, angle=turn), size


def _is_among(face: Detection, others: list[Detection]) -> bool:
    return any(face.square.meets(other.square) for other in others)


def _search(pyramid: Pyramid) -> list[Detection]:
    length = max(pyramid.width, pyramid.height)
    whole = Square(pyramid.centre, _MARGIN * length)
    faces: list[Detection] = []
    for number, (view, size) in enumerate(_views(whole)):
        for proposal in _faces_in_view(pyramid, view, size):
            if _is_among(proposal, faces):
                continue
            detailed = proposal.square.side * size / view.side >= _ENOUGH_DETAIL
            exact = detailed and proposal.score >= _UPRIGHT and not _leans(proposal, view.angle)
            # One plainly upright face shows which way up the others are.
            upright = any(known.score >= _UPRIGHT and not _leans(known, view.angle) for known in faces)
            turns = () if upright else _QUARTER_TURNS
            face = proposal if exact else _confirmed(pyramid, proposal, view.angle, turns)
            if face and not _is_among(face, faces):
                faces.append(face)
        least_side = _SMALL_FACE * length if number == 0 else 0
        if any(face.score >= _SURE and face.square.side > least_side for face in faces):
            break
    return faces


def _tight_crop(pyramid: Pyramid) -> list[Detection]:
    """The face that fills the frame. YuNet needs the outline of a head, which the mesh can do without."""
    frame = Square(pyramid.centre, max(pyramid.width, pyramid.height))
    mesh = fit_mesh(pyramid, fit_mesh(pyramid, frame).square())
    if mesh.presence < _TIGHT_PRESENCE:
        return []
    points = np.concatenate([mesh.eyes, mesh.points[NOSE_AND_MOUTH]])
    return [Detection(mesh.square(), points, _CONFIRMED)]


@serial_opencv
def detect_faces(image: NDArray[Any]) -> list[Detection]:
    """The faces in a grey or RGB image of bytes, or of float32 in [0, 1]. The largest comes first."""
    if min(image.shape[:2]) < _LEAST_SIDE:
        return []
    faces = _search(Pyramid(image))
    if not faces:  # A face in deep shadow shows only once the dark levels are lifted.
        levels = np.maximum(image, 0, dtype=np.float32) / (255 if image.dtype == np.uint8 else 1)
        lifted = Pyramid(np.sqrt(levels))
        faces = _search(lifted) or _tight_crop(lifted)
    return sorted(faces, key=lambda face: -face.square.side)
