"""From a proposed face to its pupils: fit a face mesh, then look closely at each eye."""

import math
from dataclasses import dataclass, replace

import numpy as np

from outlierviz.core.types import Floats
from outlierviz.imaging.eyes.networks import Network, Pyramid, Square

_MESH = Network("face_landmark", ("conv2d_21", "conv2d_31"))
_IRIS = Network("iris_landmark", ("output_iris",))
# The two corners and the middles of the two lids, for each eye, among the mesh's 468 points.
LIDS = np.array([[33, 133, 159, 145], [362, 263, 386, 374]])
# The tip of the nose and the two corners of the mouth, among the same points.
NOSE_AND_MOUTH = [1, 61, 291]
# A pupil lies this far above the mean of those points, in eye distances (the median over the demo).
_PUPIL_RISE = 0.015
# The two looks at an eye: how far each is moved along both axes, and its side, in eye distances.
_LOOKS = ((0.05, 1.05), (-0.05, 0.92))
# Estimates that agree within the first figure are of a pupil. Where none shows, a look only echoes its own
# centre, and so lies beyond the second.
_STEADY, _ADRIFT = 0.03, 0.07
# How far a face may lie from the middle of the mesh network's view, in its own sides, before the fit suffers.
_OFF_CENTRE = 0.06


@dataclass(frozen=True)
class Mesh:
    """A fitted face: its points (468, 2), the middles of its eyes (2, 2), and the logit that it is a face."""

    points: Floats
    eyes: Floats
    presence: float
    depths: Floats
    """(468,): how far each point lies from the camera, in pixels from an arbitrary plane."""

    def square(self) -> Square:
        """The square around the face, turned as the eyes are."""
        angle = math.atan2(*(self.eyes[1] - self.eyes[0])[::-1])
        turn = Square(np.zeros(2), 1, angle).axes()
        low, high = np.percentile(self.points @ turn, [0, 100], axis=0)
        return Square(turn @ (low + high) / 2, float((high - low).max()), angle)

    def is_centred_in(self, square: Square) -> bool:
        """Whether the face lay in the middle of the square that it was fitted in. Only then is it exact."""
        return math.dist(self.square().centre, square.centre) <= _OFF_CENTRE * square.side


def fit_mesh(pyramid: Pyramid, square: Square, *, mirrored: bool = False) -> Mesh:
    """The mesh of the face that roughly fills the square, as seen directly or in a mirror."""
    view = replace(square, side=1.5 * square.side, mirrored=mirrored)
    output, presence = _MESH(pyramid.cut(view, 192))
    points = view.to_image(output.reshape(-1, 3)[:, :2] / 192)
    eyes = points[LIDS].mean(axis=1)
    return Mesh(points, eyes[::-1] if mirrored else eyes, float(presence[0]), output[2::3] / 192 * view.side)


def find_pupils(pyramid: Pyramid, mesh: Mesh) -> tuple[Floats, float]:
    """The pupils (2, 2), and a doubt: how far repeated looks disagree, plus half a pixel, in eye distances.

    Where no pupil shows (sunglasses, deep shadow), the mesh's estimate from the rest of the face stands.
    """
    square = mesh.square()
    twin = fit_mesh(pyramid, square, mirrored=True)
    # A turned head brings its eyes together but leaves them their size, which the face's height then gives.
    distance = max(math.dist(*mesh.eyes), 0.4 * square.side)
    guesses = (mesh.eyes + twin.eyes) / 2 - _PUPIL_RISE * distance * square.axes()[:, 1] / square.side
    mesh_gap = np.linalg.norm(mesh.eyes - twin.eyes, axis=1).max() / distance

    # The iris network knows one eye, so it sees the other in a mirror.
    eyes = [Square(guess, distance, square.angle, mirrored=bool(i)) for i, guess in enumerate(guesses)]
    pupils, gaps = zip(*(_pupil(pyramid, eye) for eye in eyes), strict=True)
    return np.array(pupils), float(min(max(gaps), _ADRIFT) + mesh_gap + 0.5 / distance)


def _pupil(pyramid: Pyramid, eye: Square) -> tuple[Floats, float]:
    """The pupil near the centre of an eye's view, and how far two looks at it differ, in eye distances.

    A second look is taken only if the first disagrees with the mesh.
    """
    first = _look(pyramid, eye, *_LOOKS[0])
    if math.dist(first, eye.centre) <= _STEADY * eye.side:
        return first, 0.0
    second = _look(pyramid, eye, *_LOOKS[1])
    gap = math.dist(first, second) / eye.side
    trust = np.interp(gap, [_STEADY, _ADRIFT], [1, 0])
    return eye.centre + trust * ((first + second) / 2 - eye.centre), gap


def _look(pyramid: Pyramid, eye: Square, move: float, zoom: float) -> Floats:
    """The centre of the iris, seen in a moved and resized copy of the eye's view."""
    view = replace(eye, centre=eye.to_image(np.full(2, 0.5 + move)), side=zoom * eye.side)
    (iris,) = _IRIS(pyramid.cut(view, 64))
    return view.to_image(iris[:2] / 64)
