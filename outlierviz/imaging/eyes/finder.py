"""From the detector's faces to their pupils, which the pixel methods need more exactly than it gives them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlierviz.core.types import Eyes, Size
from outlierviz.imaging.eyes.detector import Detection, detect_faces
from outlierviz.imaging.eyes.landmarks import find_pupils, fit_mesh
from outlierviz.imaging.eyes.networks import Pyramid
from outlierviz.imaging.opencv import serial_opencv

DETECTORS_EYES = 0.3
"""The confidence in eyes that the mesh did not confirm. It is low enough to list them for checking."""

_LEAST_PRESENCE = 0.0
"""The mesh's logit under which it sees no face."""
_FIRM_PRESENCE = 6.0
"""Under this logit a fit is rough: it is made again, and trusted less. Clear faces have 20 to 30."""
_HALVING_DOUBT = 0.09
"""The disagreement between estimates of a pupil, in eye distances, that halves the confidence."""


@dataclass(frozen=True)
class DetectedFace:
    """A face that `find_faces` found.

    Attributes
    ----------
    eyes : ((float, float), (float, float))
        The (x, y) of each pupil. The first is the one on the left when the face is seen upright.
    confidence : float
        From 0 to 1. It orders guesses for checking, and is not a probability.
    box : (float, float, float, float)
        The left, top, width and height of the face.
    """

    eyes: Eyes
    confidence: float
    box: tuple[float, float, float, float]


@serial_opencv
def with_pupils(image: NDArray[Any], face: Detection) -> DetectedFace:
    """A detected face with its pupils. Where the mesh does not fit it, the detector's eyes stand."""
    pyramid = Pyramid(image)
    mesh = fit_mesh(pyramid, face.mesh_square)
    if mesh.presence < _FIRM_PRESENCE or not mesh.is_centred_in(face.mesh_square):
        mesh = fit_mesh(pyramid, mesh.square())
    pupils, confidence = face.points[:2], DETECTORS_EYES
    if mesh.presence >= _LEAST_PRESENCE:
        found, doubt = find_pupils(pyramid, mesh)
        if face.has_eyes(found):
            pupils = found
            firmness = 1 - math.exp(-1 - mesh.presence / _FIRM_PRESENCE)
            confidence = firmness / (1 + (doubt / _HALVING_DOUBT) ** 2)
    last = np.array([pyramid.width, pyramid.height]) - 1
    if (pupils < 0).any() or (pupils > last).any():
        confidence /= 4  # An eye outside the frame is a guess.
    (left_x, left_y), (right_x, right_y) = pupils.tolist()
    box = face.box((pyramid.height, pyramid.width))
    return DetectedFace(((left_x, left_y), (right_x, right_y)), confidence, box)


def without_pupils(face: Detection, size: Size) -> DetectedFace:
    """A detected face with the detector's own eyes, for methods that are aligned by its five points."""
    return DetectedFace(face.eyes, face.score, face.box(size))


def find_faces(image: NDArray[Any]) -> list[DetectedFace]:
    """Find the faces in an image, and their pupils.

    Parameters
    ----------
    image : (h, w) or (h, w, 3) array
        Grey or RGB, as float32 in [0, 1] or as bytes. Colour helps with masks and profiles.

    Returns
    -------
    list of DetectedFace
        The largest face comes first. The list is empty if there is none.
    """
    return [with_pupils(image, face) for face in detect_faces(image)]
