"""Follow one face from frame to frame, which is far quicker and steadier than searching each frame."""

import math

import numpy as np

from outlierviz.core.types import Eyes, Floats
from outlierviz.imaging.eyes.check import square_around
from outlierviz.imaging.eyes.landmarks import Mesh, find_pupils, fit_mesh
from outlierviz.imaging.eyes.networks import Pyramid
from outlierviz.imaging.mesh.fit import FaceMesh, refined
from outlierviz.imaging.opencv import serial_opencv

_LEAST_PRESENCE = 0.0
_LEAST_DISTANCE = 4.0
_PUPILS_EVERY = 10
"""Pupils take five times as long as a mesh, so they are looked at only in every so many frames."""
_PUPIL_WEIGHT = 0.3
_MOTION, _LEAST_WEIGHT = 0.05, 0.15
"""A step of this many eye distances is followed in full. A smaller one may be noise, and is damped."""


def _axes(mesh: Mesh) -> Floats:
    """The rows are one eye distance along the line of the eyes, and one across it."""
    x, y = mesh.eyes[1] - mesh.eyes[0]
    return np.array([[x, y], [-y, x]])


class FaceTracker:
    """Starts from the pupils that were found in one grey frame, and then takes the frames that follow."""

    def __init__(self, image: Floats, eyes: Eyes) -> None:
        self._eyes = np.array(eyes, float)
        pyramid = Pyramid(image)
        with serial_opencv:
            mesh = fit_mesh(pyramid, fit_mesh(pyramid, square_around(eyes)).square())
        self._square, self._frames = mesh.square(), 0
        self._offsets = self._offsets_of(self._eyes, mesh)
        """Where the pupils lie from the middles of the mesh's eyes, along the face's own axes."""

    @staticmethod
    def _offsets_of(pupils: Floats, mesh: Mesh) -> Floats:
        return np.asarray((pupils - mesh.eyes) @ np.linalg.pinv(_axes(mesh)))

    @serial_opencv
    def follow(self, image: Floats) -> tuple[Eyes, FaceMesh] | None:
        """The pupils and the mesh in the next frame, or None if the face is lost."""
        pyramid, square = Pyramid(image), self._square
        mesh = fit_mesh(pyramid, square)
        if not mesh.is_centred_in(square):
            mesh = fit_mesh(pyramid, mesh.square())
        distance = math.dist(*mesh.eyes)
        if mesh.presence < _LEAST_PRESENCE or distance < _LEAST_DISTANCE:
            return None
        self._square, self._frames = mesh.square(), self._frames + 1
        if self._frames % _PUPILS_EVERY == 0:
            seen = self._offsets_of(find_pupils(pyramid, mesh)[0], mesh)
            self._offsets = self._offsets + _PUPIL_WEIGHT * (seen - self._offsets)
        step = mesh.eyes + self._offsets @ _axes(mesh) - self._eyes
        weight = np.linalg.norm(step, axis=1).max() / (_MOTION * distance)
        self._eyes = self._eyes + np.clip(weight, _LEAST_WEIGHT, 1) * step
        if (self._eyes < 0).any() or (self._eyes > (pyramid.width - 1, pyramid.height - 1)).any():
            return None
        (a, b), (c, d) = self._eyes.round(2).tolist()
        return ((a, b), (c, d)), refined(pyramid, self._square, mesh)
