"""Judge eyes that someone gave, by fitting the face mesh where they say that a face is."""

import math
from dataclasses import dataclass

import numpy as np

from outlierviz.core.types import Eyes, Floats
from outlierviz.imaging.eyes.landmarks import fit_mesh
from outlierviz.imaging.eyes.networks import Pyramid, Square
from outlierviz.imaging.opencv import serial_opencv

_SIDE, _DROP = 2.4, 0.42  # A face's square, and how far below the eyes its centre is, in eye distances.
_CLEAR = 10.0  # The mesh's logit for a face that it sees well.
_MARGIN = 6.0  # By this much a face must be likelier upside down, before the given order is overruled.


@dataclass(frozen=True)
class EyeFit:
    """How well a pair of eyes fits its image.

    Attributes
    ----------
    eyes : ((float, float), (float, float))
        The same two points, in the order that makes the face upright.
    error : float
        How far the worse one is from the eye that the mesh sees, in eye distances. It is infinite if the
        mesh sees no clear face there.
    """

    eyes: Eyes
    error: float


def square_around(eyes: Eyes) -> Square:
    """The square that a face with these eyes roughly fills."""
    points = np.array(eyes)
    x, y = points[1] - points[0]
    centre = points.mean(axis=0) + _DROP * np.array([-y, x])
    return Square(centre, _SIDE * math.hypot(x, y), math.atan2(y, x))


def _look(pyramid: Pyramid, eyes: Eyes) -> tuple[float, float]:
    """The logit that there is an upright face with these eyes, and their error."""
    mesh = fit_mesh(pyramid, square_around(eyes))
    return mesh.presence, float(np.linalg.norm(mesh.eyes - np.array(eyes), axis=1).max() / math.dist(*eyes))


@serial_opencv
def fit_eyes(image: Floats, eyes: Eyes) -> EyeFit:
    """Check a pair of eyes, and find which way up their face is. This is far quicker than `find_faces`.

    Parameters
    ----------
    image : (h, w) float32 array
        Grey levels in [0, 1].
    eyes : ((float, float), (float, float))
        Two distinct points. Their order stands unless the face is clearly the other way up.

    Returns
    -------
    EyeFit
    """
    pyramid = Pyramid(image)
    presence, error = _look(pyramid, eyes)
    if presence < _CLEAR:
        turned_presence, turned_error = _look(pyramid, turned := (eyes[1], eyes[0]))
        if turned_presence > max(presence, 0) + _MARGIN and turned_error < 0.5:
            return EyeFit(turned, turned_error)
    return EyeFit(eyes, error if presence > _CLEAR else math.inf)
